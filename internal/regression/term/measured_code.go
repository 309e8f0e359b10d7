package term

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

const trueValues = `// Rows of true values that are multi_normal(centre, covariance), and are seen with normal noise.
// They are measured from their distribution given what was seen, so z is standard normal. If
// there is a residual, which is normal(slopes · (true − seen), sigma), that guides them too.
matrix true_values_lp(matrix z, matrix seen, matrix noise, vector centre, matrix covariance,
                      vector residual, matrix slopes, real sigma) {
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
  if (rows(residual) > 0) {
    matrix[U, M] tie = rep_matrix(0, U, M);
    for (a in 1:M) for (b in 1:M) tie[:, a] += C[a, b] .* slopes[:, b];
    vector[U] total = rows_dot_product(tie, slopes) + square(sigma);
    vector[U] gap = residual - rows_dot_product(slopes, x - seen);
    target += normal_lpdf(gap | 0, sqrt(total));
    for (a in 1:M) {
      x[:, a] += tie[:, a] ./ total .* gap;
      for (b in 1:M) C[a, b] -= tie[:, a] ./ total .* tie[:, b];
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
  if (rows(residual) > 0) target += -normal_lpdf(residual | rows_dot_product(slopes, x - seen), sigma);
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
	if size > 1 {
		p.Parameters.Add("cholesky_factor_corr[%d] Lme%s;", size, id)
		p.Priors.Add("target += lkj_corr_cholesky_lpdf(Lme%s | %s);", id, w.slots[2*size].Arguments())
		p.Generated.Add("matrix[%d, %[1]d] corme%s = multiply_lower_tri_self_transpose(Lme%[2]s);", size, id)
	}
	return nil
}

// call returns the Stan of the true values. guide is "", or the function's last three arguments.
func (w *setWriter) call(p *code.Program, z, guide string) string {
	size, id := len(w.Names), w.id
	covariance := fmt.Sprintf("diag_matrix(square(sdme%s))", id)
	if size > 1 {
		covariance = fmt.Sprintf("multiply_lower_tri_self_transpose(diag_pre_multiply(sdme%s, Lme%[1]s))", id)
	}
	p.Define(trueValues)
	return fmt.Sprintf("true_values_lp(%s, %s', %s', meanme%s,\n  %s,\n  %s)", z, p.Constants("seen"+id, linalg.Wrap(size, w.Units, w.seen), ""),
		p.Constants("noise"+id, linalg.Wrap(size, w.Units, w.noise), ""), id, covariance, cmp.Or(guide, "rep_vector(0, 0), rep_matrix(0, 0, 0), 1"))
}

// measured returns the sum's products, and the writers of its calls of me().
func (s *Sum) measured() (t *productsWriter, sets []*setWriter) {
	for _, other := range s.others {
		if w, ok := other.(*productsWriter); ok {
			for _, u := range w.writers {
				if m, ok := u.(measuredWriter); ok {
					for _, set := range m.writers {
						t, sets = w, append(sets, set.(*setWriter))
					}
				}
			}
		}
	}
	return t, sets
}

// WriteTrueValues declares those of me(), after the coefficients. y is nil, or all the rows of a response
// that is normal about the sum and nothing else, with the scale sigma. Where a row fixes its true values more
// closely than its measurements do, they would otherwise make a funnel with sigma.
func (s *Sum) WriteTrueValues(p *code.Program, y []float64) {
	t, sets := s.measured()
	for _, w := range sets {
		guide := ""
		if y != nil && len(s.others) == 2 && w.By == "" && len(w.members) == len(t.s.Calls) && s.X.Cols > 0 && // the other is the offset
			!slices.ContainsFunc(t.s.Products, func(p formula.Product) bool { return len(p.Calls) > 1 }) {
			slopes := slices.Repeat([]string{fmt.Sprintf("rep_vector(0, %d)", w.Units)}, len(w.members))
			for k, product := range t.s.Products {
				slopes[product.Calls[0]] += fmt.Sprintf(" + b[%d] * %s", product.Place+1, p.Numbers(fmt.Sprintf("all_times_%d", k+1), product.Rest, ""))
			}
			guide = fmt.Sprintf("%s - %s - %s * %s,\n  [(%s)']', sigma", p.Numbers("all_y", y, GuideRemark), s.AtMeans(), p.Constants("all_X", s.X, ""), s.Sampled(), strings.Join(slopes, ")', ("))
		}
		shape := fmt.Sprintf("matrix[%d, %d]", w.Units, len(w.Names))
		p.Parameters.Add("%s zme%s;", shape, w.id)
		p.Transformed.Add("%s Xme%s = %s;", shape, w.id, w.call(p, "zme"+w.id, guide))
	}
}

// WriteMeasurements writes the model of the measurements alone, and gives it starting values.
func (s *Sum) WriteMeasurements(p *code.Program, start Start) {
	_, sets := s.measured()
	for _, w := range sets {
		w.Write(p)
		w.Start(start)
		zeros := fmt.Sprintf("rep_matrix(0, %d, %d)", w.Units, len(w.Names))
		p.Priors.Add("matrix[%d, %d] Xme%s = %s;\ntarget += -std_normal_lpdf(to_vector(%s));", w.Units, len(w.Names), w.id, w.call(p, zeros, ""), zeros)
	}
}

func (w *setWriter) Start(start Start) {
	var means, sds []float64
	for k, s := range w.means {
		means, sds = append(means, s.Within(s.Start+s.Reach*start.Jitter())), append(sds, w.sds[k].Pick(start.Jitter()/2))
	}
	start.Values["meanme"+w.id], start.Values["sdme"+w.id] = stan.Reals(means), stan.Reals(sds)
}
