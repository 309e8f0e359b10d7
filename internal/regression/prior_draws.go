package regression

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

type quantiler interface {
	CDF(x float64) float64
	Quantile(p float64) float64
}

func (p prior) distribution() quantiler {
	a, b, c := p.args[0], p.args[1], p.args[2]
	return map[string]quantiler{
		"normal": distuv.Normal{Mu: a, Sigma: b}, "student_t": distuv.StudentsT{Nu: a, Mu: b, Sigma: c},
		"cauchy": distuv.StudentsT{Nu: 1, Mu: a, Sigma: b}, "logistic": distuv.Logistic{Mu: a, S: b},
		"double_exponential": distuv.Laplace{Mu: a, Scale: b}, "uniform": distuv.Uniform{Min: a, Max: b},
		"exponential": distuv.Exponential{Rate: a}, "gamma": distuv.Gamma{Alpha: a, Beta: b},
		"inv_gamma": distuv.InverseGamma{Alpha: a, Beta: b}, "lognormal": distuv.LogNormal{Mu: a, Sigma: b},
		"weibull": distuv.Weibull{K: a, Lambda: b}, "beta": distuv.Beta{Alpha: a, Beta: b},
	}[p.name]
}

// The size of what [Model.PriorDraws] returns.
const priorDraws, priorVariables = 400, 30

// stratified returns draws between two bounds, one from each of equal shares of
// the mass, so that few show a smooth density.
func stratified(of quantiler, lower, upper float64, rng *rand.Rand) []float64 {
	from, to := 0.0, 1.0
	if !math.IsInf(lower, 0) {
		from = of.CDF(lower)
	}
	if !math.IsInf(upper, 0) {
		to = of.CDF(upper)
	}
	x := make([]float64, priorDraws)
	for i, rank := range rng.Perm(priorDraws) {
		x[i] = of.Quantile(min(from+(to-from)*(float64(rank)+0.5)/priorDraws, 1))
	}
	return x
}

func (s *slot) draws(rng *rand.Rand) []float64 {
	return stratified(s.distribution(), s.lower, s.upper, rng)
}

// PriorDraws returns a sample of the marginal priors of the leading parameters, for a picture.
func (m *Model) PriorDraws(rng *rand.Rand) *posterior.Draws {
	drawn := map[string][]float64{}
	for _, s := range m.auxPrior {
		if s != nil {
			drawn[s.name] = s.draws(rng)
		}
	}
	for part := range m.terms {
		p, t := &m.Parts[part], &m.terms[part]
		t.drawCoefficients(drawn, rng)
		for n := range p.Groups {
			m.drawGroup(drawn, part, n, rng)
		}
		for _, s := range t.sds {
			drawn[s.name] = s.draws(rng)
		}
	}
	d := &posterior.Draws{Chains: 1, PerChain: priorDraws}
	for _, v := range m.variables {
		if x := drawn[v.name]; x != nil && len(d.Variables) < priorVariables {
			d.Variables, d.Values = append(d.Variables, v.described()), append(d.Values, x...)
		}
	}
	return d
}

func (t *terms) drawCoefficients(drawn map[string][]float64, rng *rand.Rand) {
	coefficients, own := linalg.New(t.x.Cols, priorDraws), t.ownSlots()
	for c := range coefficients.Rows {
		if c < t.whitened {
			copy(coefficients.Row(c), stratified(distuv.Normal{Sigma: t.width()}, math.Inf(-1), math.Inf(1), rng))
		} else {
			copy(coefficients.Row(c), own[c-t.whitened].draws(rng))
		}
	}
	var level []float64
	if t.level != nil {
		level = t.level.draws(rng)
		drawn[t.level.name] = slices.Clone(level)
		for c := 0; c < len(t.means) && t.centred(); c++ {
			simd.Axpy(drawn[t.level.name], -t.means[c], coefficients.Row(c))
		}
	}
	if t.back.Rows > 0 {
		coefficients = product(t.back, coefficients)
	}
	for j, s := range t.b {
		if drawn[s.name] = coefficients.Row(j); t.constant != nil {
			simd.Axpy(drawn[s.name], t.constant[j], level)
		}
	}
}

// drawGroup draws a group's scales and correlations. The rows of an LKJ factor
// are independent (Lewandowski, Kurowicka and Joe 2009): row k, from 0, is k
// standard normals and a chi with 2η + q − 1 − k degrees of freedom, scaled to length 1.
func (m *Model) drawGroup(drawn map[string][]float64, part, n int, rng *rand.Rand) {
	t, g := &m.terms[part], &m.Parts[part].Groups[n]
	q := len(g.Effects)
	for _, s := range t.sd[n] {
		drawn[s.name] = s.draws(rng)
	}
	for i := 0; i < priorDraws && q > 1 && q < priorVariables; i++ {
		factor := linalg.New(q, q)
		for k := range q {
			row := factor.Row(k)
			for j := range k {
				row[j] = rng.NormFloat64()
			}
			row[k] = math.Sqrt(distuv.ChiSquared{K: 2*t.cor[n].args[0] + float64(q-1-k), Src: rng}.Rand())
			floats.Scale(drawn[t.sd[n][k].name][i]/floats.Norm(row, 2), row)
		}
		if undo := t.groups[n].undo; undo.Rows > 0 {
			factor = product(undo, factor)
		}
		at := g.cor
		for k, s := range t.sd[n] {
			drawn[s.name][i] = floats.Norm(factor.Row(k), 2)
			for j := range k {
				name := m.variables[at].name
				drawn[name] = append(drawn[name], simd.Dot(factor.Row(j), factor.Row(k))/(drawn[s.name][i]*drawn[t.sd[n][j].name][i]))
				at++
			}
		}
	}
}
