package regression

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// correlate gives the residuals a correlation if the formula asks, or as in brms, if
// mvbind() binds responses that are all Gaussian or all Student-t. Those share their nu.
func (j *joint) correlate(s formula.Several) error {
	first := j.models[0]
	asked := s.Bound && !slices.ContainsFunc(j.models, func(m *Model) bool {
		whole, _, _ := family.Find(m.Family, "")
		return m.Family != first.Family || !whole.Elliptical()
	})
	if s.Rescor != nil {
		asked = *s.Rescor
	}
	if !asked {
		return nil
	}
	for k, m := range j.models {
		if m.Family != first.Family || !m.family.Elliptical() || m.design.Censored != nil || m.series() != nil || imputedIn(m.design) != nil {
			return fmt.Errorf("a residual correlation needs Gaussian responses, or Student-t ones, without cens(), trunc(), a series or mi() as a predictor, and %s is not one; add '; rescor = FALSE', and correlate the responses by a group term such as (1 | ID | row)", m.Response)
		}
		for at, a := range m.family.Parameters {
			switch {
			case a.Role == family.Scale:
			case m.predicted(a) >= 0 || m.Fixed[a.Name] != first.Fixed[a.Name]:
				return fmt.Errorf("correlated residuals have one %s, so it takes no formula, and any fixed value must be that of every response", a.Name)
			case k == 0:
				m.auxPrior[at].Name = a.Name
			case !m.isFixed(a.Name):
				m.tied = map[string]string{a.Name: code.Scope(0) + a.Name}
			}
		}
	}
	j.rescor = term.Correlation("rescor")
	return nil
}

// writeCorrelated returns the program of responses with a residual correlation. Every row with a gap
// is in it. If that is not among the rows that count, its imputed values have their own responses' priors.
func (j *joint) writeCorrelated(rows []int) *code.Program {
	all, counts, weights := slices.Clone(rows), make([]float64, len(j.design().Rows)), j.design().Weights
	for _, g := range j.gaps {
		if g != nil && g.rows != nil { // sorting no rows would give nil, which means all
			all = slices.Compact(slices.Sorted(slices.Values(append(all, g.rows...))))
		}
	}
	for _, i := range rows {
		if counts[i] = 1; weights != nil {
			counts[i] = weights[i]
		}
	}
	p, size := code.New(all), len(j.models)
	var residuals, logScales, args []string
	for k, m := range j.models {
		var idle []int
		g, y, scope := j.gaps[k], "y", code.Scope(k)
		if g != nil && g.rows != nil {
			y, idle = "completed", slices.DeleteFunc(slices.Clone(g.rows), func(i int) bool { return counts[i] > 0 })
		}
		if len(idle) > 0 {
			m = m.scoring(idle)
		}
		own := g.write(m, all)
		if len(idle) == 0 {
			own.Likelihood = nil
		}
		p.Include(own, scope)
		args = m.arguments(scope)
		mean, scale := args[len(args)-2], args[len(args)-1]
		residuals, logScales = append(residuals, fmt.Sprintf("((%s - %s) ./ %s)'", scope+y, mean, scale)), append(logScales, "log("+scale+")")
	}
	term.WriteFactor(p, "L_rescor", size, j.rescor)
	p.Generated.Add("matrix[%d, %[1]d] rescor = multiply_lower_tri_self_transpose(L_rescor);", size)
	p.Likelihood.Add("// Each row's residuals have the correlation rescor.\nmatrix[%d, N] residuals = [%s];", size, strings.Join(residuals, ",\n  "))
	p.Likelihood.Add("vector[N] log_scales = rep_vector(0, N) + %s;", strings.Join(logScales, " + "))
	weight, density := "", fmt.Sprintf("multi_normal_cholesky_lpdf(residuals[:, n] | rep_vector(0, %d), L_rescor)", size)
	if weights != nil || len(all) > len(rows) {
		weight = p.Column("weights", counts, "") + "[n] * "
	}
	if len(args) > 2 {
		density = fmt.Sprintf("multi_student_t_cholesky_lpdf(residuals[:, n] | %s, rep_vector(0, %d), L_rescor)", args[0], size)
	} else if weight == "" {
		p.Likelihood.Add("target += std_normal_lpdf(to_vector(mdivide_left_tri_low(L_rescor, residuals))) - N * sum(log(diagonal(L_rescor))) - sum(log_scales);")
		return p
	}
	p.Likelihood.Add("for (n in 1:N) target += %s(%s - log_scales[n]);", weight, density)
	return p
}

// arguments returns the Stan of those of the family, for all rows, in a scope.
func (m *Model) arguments(scope string) []string {
	v := family.Variables{Eta: []string{"mu"}}
	for _, a := range m.family.Parameters {
		v.Parameters = append(v.Parameters, a.Name)
	}
	return code.Lines(m.family.Arguments(m.link, v)).Renamed(func(name string, called bool) string {
		if called {
			return name
		}
		return scope + name
	})
}

// A coupling is the draws of the residual correlation R.
type coupling struct {
	roots   []linalg.Matrix // upper, under each draw
	inverse [][]draws
	logDet  draws

	d     term.Draws
	first int      // the position of the correlations
	some  sync.Map // the couplings of fewer responses, by their list
}

// coupling returns that of the joint's draws, or nil if it has none.
func (j *joint) coupling(values []float64) *coupling {
	if j.rescor == nil {
		return nil
	}
	first := 0
	for _, m := range j.models {
		first += len(m.variables)
	}
	return newCoupling(subset.Sequence(len(j.models)), j.draws(values), first)
}

// newCoupling reads the correlations of some responses. Those of all start at a position.
func newCoupling(responses []int, d term.Draws, first int) *coupling {
	k := len(responses)
	c := &coupling{d: d, first: first, inverse: zeros(k, k, d.Len), logDet: make(draws, d.Len)}
	for s := range d.Len {
		r := linalg.New(k, k)
		for a, later := range responses {
			for b, earlier := range responses[:a] {
				r.Set(b, a, d.Column(first + later*(later-1)/2 + earlier)[s])
			}
		}
		r.AddDiagonal(1 + 1e-15)
		linalg.Cholesky(r)
		c.roots = append(c.roots, r.Clone())
		for a := range k {
			c.logDet[s] += 2 * math.Log(r.At(a, a))
		}
		linalg.CholeskyInvert(r)
		for a := range k {
			for b := range a + 1 {
				c.inverse[a][b][s], c.inverse[b][a][s] = r.At(b, a), r.At(b, a)
			}
		}
	}
	return c
}

// ellipse returns the mean and the scale of an elliptical response in the present row, and any degrees of freedom.
func (c *cursor) ellipse() (mean, scale, nu draws) {
	args := c.family.Evaluate(&c.rows, c.draws)
	if len(args) > 2 {
		nu = args[0]
	}
	return args[len(args)-2], args[len(args)-1], nu
}

// standardised moves to row i, and returns its residual in units of its scale.
func (c *scorer) standardised(i int) (z, scale, nu draws) {
	c.move(i)
	z, scale, nu = c.ellipse()
	simd.Affine(z, -1, z, c.y[i])
	simd.Div(z, z, scale)
	return z, scale, nu
}

// observed stores the log density of those responses of row i that are not missing.
func (c *coupling) observed(dst draws, scorers []*scorer, i int, missing func(response int) bool) {
	switch seen := slices.DeleteFunc(subset.Sequence(len(scorers)), missing); len(seen) {
	case 0:
		clear(dst)
	case len(scorers):
		c.logLik(dst, scorers, i)
	default:
		key := fmt.Sprint(seen)
		some, made := c.some.Load(key)
		if !made {
			some, _ = c.some.LoadOrStore(key, newCoupling(seen, c.d, c.first))
		}
		some.(*coupling).logLik(dst, subset.Pick(scorers, seen), i)
	}
}

// logLik stores the joint log density of row i.
func (c *coupling) logLik(dst draws, scorers []*scorer, i int) {
	var scale, nu draws
	z, k := make([]draws, len(scorers)), float64(len(scorers))
	simd.Affine(dst, -0.5, c.logDet, -k/2*math.Log(2*math.Pi))
	for a, s := range scorers {
		z[a], scale, nu = s.standardised(i)
		simd.Log(scale, scale)
		simd.Axpy(dst, -1, scale)
	}
	distance := make(draws, len(dst))
	for a := range z {
		simd.MulAdd(distance, z[a], dot(c.inverse[a], z), distance)
	}
	if nu == nil {
		simd.Axpy(dst, -0.5, distance)
	}
	for s, nu := range nu {
		more, _ := math.Lgamma((nu + k) / 2)
		less, _ := math.Lgamma(nu / 2)
		dst[s] += more - less - k/2*math.Log(nu/2) - (nu+k)/2*math.Log1p(distance[s]/nu)
	}
}

// simulate returns each response under posteriors of one draw.
func (c *coupling) simulate(models []*Model, posteriors []*Posterior, rng *rand.Rand) [][]float64 {
	y, z := make([][]float64, len(models)), make([]float64, len(models))
	var cursors []*cursor
	for k, m := range models {
		cursors = append(cursors, posteriors[k].newCursor(m.design, 0))
	}
	for i := range models[0].y {
		stretch := 1.0
		for k, at := range cursors {
			at.move(i)
			mean, scale, nu := at.ellipse()
			if k == 0 && nu != nil {
				stretch = math.Sqrt(nu[0] / distuv.ChiSquared{K: nu[0], Src: rng}.Rand())
			}
			z[k] = stretch * rng.NormFloat64()
			for l := range k + 1 {
				mean[0] += scale[0] * c.roots[0].At(l, k) * z[l]
			}
			y[k] = append(y[k], mean[0])
		}
	}
	return y
}
