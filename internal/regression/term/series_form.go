package term

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// A form is a covariance of the residuals of a [Series]. Their density is written as
// that of each given the earlier ones, so all that serves an autoregression serves it too.
type form string

const (
	stationary   form = "stationary" // cov = TRUE
	compound     form = "cosy"       // every two have one correlation
	unstructured form = "unstr"      // every two times have their own
)

// SigmaGiven is the Stan of each row's standard deviation given the earlier rows, if the series has a form.
const SigmaGiven = "sigma_given"

func (s *Series) learnTimes(call formula.Special) error {
	const most = 30 // the work grows as the cube
	if s.Form == unstructured {
		s.Times = call.Arguments["time"].Levels
	}
	if len(s.Times) > most {
		return fmt.Errorf("it has %d times, and the limit is %d; use ar() or cosy()", len(s.Times), most)
	}
	return nil
}

func (s *Series) formVariables(w *Walk) {
	if s.Form == compound {
		w.Add(s.at.All("cosy"), "cosy"+s.at.ID)
	}
	for k, time := range s.Times {
		w.Each(k, func(j int) { w.Add(s.at.Name("cortime", s.Times[j]+","+time), code.Indexed("cortime"+s.at.ID, j, k)) })
	}
}

// filter is the innovations algorithm for one lag of each kind. The past is the next
// residual's mean and variance. One correlation for all is the case of ar = 1 and ma = −1.
func (s *Series) filter(past [][]float64, d Draws) Step {
	lags := func(draw int) (ar, ma, noise float64) {
		if s.Form == compound {
			return 1, -1, 1 - d.Column(s.first)[draw]
		}
		if s.P > 0 {
			ar = d.Column(s.first)[draw]
		}
		if s.Q > 0 {
			ma = d.Column(s.first + s.P)[draw]
		}
		return ar, ma, 1
	}
	if past == nil {
		past = [][]float64{make([]float64, d.Len), slices.Repeat([]float64{1}, d.Len)}
		for draw := 0; draw < d.Len && s.Form == stationary; draw++ {
			ar, ma, _ := lags(draw)
			past[1][draw] = (1 + 2*ar*ma + ma*ma) / (1 - ar*ar)
		}
	}
	step := Step{Carried: past[0], Spread: make([]float64, d.Len)}
	simd.Sqrt(step.Spread, past[1])
	step.Then = func(z []float64) [][]float64 {
		variance := make([]float64, d.Len)
		for draw := range z {
			ar, ma, noise := lags(draw)
			gain := ma * noise / past[1][draw]
			z[draw], variance[draw] = ar*z[draw]+gain*(z[draw]-past[0][draw]), noise*(1+ma*ma-gain*ma)
		}
		return [][]float64{z, variance}
	}
	return step
}

// condition keeps as the past the mean of every time's residual, and then their covariances.
func (s *Series) condition(past [][]float64, time int, d Draws) Step {
	n := len(s.Times)
	if past == nil {
		past = make([][]float64, n+n*n)
		for k, at := 0, s.first; k < n; k++ {
			past[k], past[n+k*n+k] = make([]float64, d.Len), slices.Repeat([]float64{1}, d.Len)
			for j := range k {
				x := slices.Clone(d.Column(at))
				past[n+j*n+k], past[n+k*n+j], at = x, x, at+1
			}
		}
	}
	b := belief{past[:n], slices.Collect(slices.Chunk(past[n:], n))}
	step := Step{Carried: slices.Clone(b.mean[time]), Spread: make([]float64, d.Len)}
	simd.Sqrt(step.Spread, b.covariance[time][time])
	step.Then = func(z []float64) [][]float64 {
		simd.Axpy(z, -1, b.mean[time])
		b.observe(time, z, 0)
		return past
	}
	return step
}

const (
	filteredFunction = `// The mean and the standard deviation of each residual, given the earlier ones. The rows
// are in_time in that order, and each is so many rows into its series.
matrix filtered(vector z, array[] int in_time, array[] int into, real ar, real ma, real noise, real first) {
  matrix[rows(z), 2] given;
  real expected;
  real uncertainty;
  for (t in 1:rows(z)) {
    int n = in_time[t];
    if (into[t] == 0) {
      expected = 0;
      uncertainty = first;
    }
    given[n] = [expected, sqrt(uncertainty)];
    real gain = ma * noise / uncertainty;
    expected = ar * z[n] + gain * (z[n] - expected);
    uncertainty = noise * (1 + square(ma) - gain * ma);
  }
  return given;
}`
	conditionedFunction = `// The mean and the standard deviation of each residual, given the earlier ones. The rows
// are in_time in that order, and each is so many rows into its series.
matrix conditioned(vector z, array[] int in_time, array[] int into, array[] int time, matrix cortime) {
  matrix[rows(z), 2] given;
  for (t in 1:rows(z)) if (t == rows(z) || into[t + 1] == 0) {
    array[into[t] + 1] int own = in_time[(t - into[t]):t];
    matrix[size(own), size(own)] root = cholesky_decompose(cortime[time[own], time[own]]);
    given[own, 1] = z[own] - diagonal(root) .* mdivide_left_tri_low(root, z[own]);
    given[own, 2] = diagonal(root);
  }
  return given;
}`
)

// given returns the Stan call of the form's function, whose first arguments are at hand.
func (s *Series) given(p *code.Program, call formula.Special, arguments string) string {
	id := s.at.ID
	if s.Form == unstructured {
		p.Define(conditionedFunction)
		return fmt.Sprintf("conditioned(%s, %s, cortime%s)", arguments, p.Datum("array[N] int<lower=1>", "time"+id, code.Ints(call.Arguments["time"].Index, p.Rows, 1), ""), id)
	}
	if p.Define(filteredFunction); s.Form == compound {
		return fmt.Sprintf("filtered(%s, 1, -1, 1 - cosy%s, 1)", arguments, id)
	}
	lag := func(name string, size int) string {
		if size == 0 {
			return "0.0"
		}
		return name + id + "[1]"
	}
	return fmt.Sprintf("filtered(%s, %s, %s, 1, (1 + 2 * %[2]s * %[3]s + square(%[3]s)) / (1 - square(%[2]s)))", arguments, lag("ar", s.P), lag("ma", s.Q))
}

func (s *Series) formWriters() writers {
	switch s.Form {
	case compound:
		return writers{formWriter{slots{{Name: s.at.All("cosy"), Upper: 1, Dist: prior.New("beta", 1, 1), Start: 0.3}}, s}}
	case unstructured:
		return writers{formWriter{slots{Correlation(s.at.All("cortime"))}, s}}
	}
	return nil
}

// A formWriter writes the correlations of cosy() or unstr().
type formWriter struct {
	slots
	series *Series
}

func (formWriter) Defaults(Scale) {}

func (w formWriter) Write(p *code.Program) []string {
	id, n := w.series.at.ID, len(w.series.Times)
	if w.series.Form == compound {
		prior.Scalar(p, "cosy"+id, w.slots[0], "")
		return nil
	}
	WriteFactor(p, "Ltime"+id, n, w.slots[0])
	p.Transformed.Add("matrix[%d, %[1]d] cortime%s = multiply_lower_tri_self_transpose(Ltime%[2]s);%s", n, id, code.Comment(w.series.Times...))
	return nil
}

func (w formWriter) Start(start Start) {
	id, n := w.series.at.ID, len(w.series.Times)
	if w.series.Form == compound {
		start.Values["cosy"+id] = stan.Real(w.slots[0].Pick(start.Jitter() / 2))
		return
	}
	none := linalg.New(n, n)
	none.AddDiagonal(1)
	start.Values["Ltime"+id] = stan.Reals(none.Data, n, n)
}
