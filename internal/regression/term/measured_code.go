package term

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

const trueValues = `// Rows of true values that are multi_normal(centre, covariance), and are seen with normal noise.
// They are measured from their distribution given what was seen, so z is standard normal.
matrix true_values_lp(matrix z, matrix seen, matrix noise, vector centre, matrix covariance) {
  int U = rows(z);
  int M = cols(z);
  matrix[U, M] x = rep_matrix(centre', U);
  array[M, M] vector[U] C;
  for (a in 1:M) for (b in 1:M) C[a, b] = rep_vector(covariance[a, b], U);
  for (k in 1:M) {
    array[M] vector[U] tie = C[k];
    vector[U] total = tie[k] + square(noise[:, k]);
    vector[U] gap = seen[:, k] - x[:, k];
    target += normal_lpdf(gap | 0, sqrt(total));
    for (a in 1:M) {
      x[:, a] += tie[a] ./ total .* gap;
      for (b in 1:M) C[a, b] -= tie[a] ./ total .* tie[b];
    }
    for (a in 1:M) { // the same, without rounding
      C[a, k] = tie[a] ./ total .* square(noise[:, k]);
      C[k, a] = C[a, k];
    }
  }
  for (k in 1:M) {
    x[:, k] += sqrt(C[k, k]) .* z[:, k];
    for (a in (k + 1):M) {
      x[:, a] += C[k, a] ./ sqrt(C[k, k]) .* z[:, k];
      for (b in (k + 1):M) C[a, b] -= C[k, a] ./ C[k, k] .* C[k, b];
    }
  }
  target += std_normal_lpdf(to_vector(z));
  return x;
}`

func (m *measured) declare(at Place, s formula.Special) unknownWriter {
	w := measuredWriter{at: at, s: s, sets: map[int]*setWriter{}}
	for n := range m.Sets {
		set := &setWriter{measuredSet: &m.Sets[n], id: setID(at, n)}
		size := len(set.Names)
		set.seen, set.noise, set.members = make([]float64, size*set.Units), make([]float64, size*set.Units), set.calls(s)
		for k, call := range set.members {
			c := s.Calls[call]
			for i, x := range c.Column {
				set.seen[k*set.Units+unit(c, i)], set.noise[k*set.Units+unit(c, i)] = x, c.Arguments["sdx"].Values[i]
			}
			set.means = append(set.means, prior.Free(at.Name("meanme", set.Names[k]), at.All("meanme")))
			set.sds = append(set.sds, prior.Positive(at.Name("sdme", set.Names[k]), at.All("sdme")))
			w.sets[call] = set
		}
		if set.slots = slices.Concat(set.means, set.sds); size > 1 {
			set.slots = append(set.slots, &prior.Slot{Name: at.All("corme"), Lower: -1, Upper: 1, Dist: prior.New(prior.LKJ, 1)})
		}
		w.writers = append(w.writers, set)
	}
	return w
}

type measuredWriter struct {
	writers
	at   Place
	s    formula.Special
	sets map[int]*setWriter // by call
}

func (w measuredWriter) value(p *code.Program, _, call int) string {
	set, units := w.sets[call], make([]int, len(p.Rows))
	for k, row := range p.Rows {
		units[k] = unit(w.s.Calls[call], row) + 1
	}
	return fmt.Sprintf("Xme%s[%s, %d]", set.id, p.Datum("array[N] int<lower=1>", "unit"+set.id, stan.Ints(units), ""), slices.Index(set.members, call)+1)
}

type setWriter struct {
	*measuredSet
	slots
	id          string
	members     []int     // its calls
	seen, noise []float64 // of each call, by unit
	means, sds  []*prior.Slot
}

func (w *setWriter) Defaults(Scale) {
	for k := range w.Names {
		mean, sd := stat.MeanStdDev(w.seen[k*w.Units:][:w.Units], nil)
		width := prior.ThreeDigits(defaultWidth * sd)
		w.means[k].Fill("", "student_t", 3, prior.Rounded(mean, width), width)
		w.sds[k].FillScale("", width)
		w.means[k].Start, w.means[k].Reach, w.sds[k].Start = mean, sd/math.Sqrt(float64(w.Units)), sd/1.5
	}
}

func (w *setWriter) Write(p *code.Program) []string {
	size, id := len(w.Names), w.id
	prior.Vector(p, "meanme"+id, w.means, code.Comment(w.Names...))
	prior.Vector(p, "sdme"+id, w.sds, "")
	covariance := fmt.Sprintf("diag_matrix(square(sdme%s))", id)
	if size > 1 {
		p.Parameters.Add("cholesky_factor_corr[%d] Lme%s;", size, id)
		p.Priors.Add("target += lkj_corr_cholesky_lpdf(Lme%s | %s);", id, w.slots[2*size].Arguments())
		p.Generated.Add("matrix[%d, %[1]d] corme%s = multiply_lower_tri_self_transpose(Lme%[2]s);", size, id)
		covariance = fmt.Sprintf("multiply_lower_tri_self_transpose(diag_pre_multiply(sdme%s, Lme%[1]s))", id)
	}
	shape := fmt.Sprintf("matrix[%d, %d]", w.Units, size)
	datum := func(name string, x []float64) string {
		return p.Datum(fmt.Sprintf("matrix[%d, %d]", size, w.Units), name+id, stan.Reals(x, size, w.Units), "") + "'"
	}
	p.Define(trueValues)
	p.Parameters.Add("%s zme%s;", shape, id)
	p.Transformed.Add("%s Xme%s = true_values_lp(zme%[2]s, %s, %s, meanme%[2]s,\n  %[5]s);", shape, id, datum("seen", w.seen), datum("noise", w.noise), covariance)
	return nil
}

func (w *setWriter) Start(start Start) {
	var means, sds []float64
	for k, s := range w.means {
		means, sds = append(means, s.Within(s.Start+s.Reach*start.Jitter())), append(sds, w.sds[k].Pick(start.Jitter()/2))
	}
	start.Values["meanme"+w.id], start.Values["sdme"+w.id] = stan.Reals(means), stan.Reals(sds)
}
