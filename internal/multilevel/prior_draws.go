package multilevel

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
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

// PriorDraws returns a sample of the marginal priors of the leading parameters,
// for a picture. It is stratified, so that few draws show a smooth density.
func (m *Model) PriorDraws(rng *rand.Rand) *posterior.Draws {
	d := &posterior.Draws{Chains: 1, PerChain: priorDraws}
	sample := func(of quantiler, lower, upper float64) []float64 {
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
	add := func(name string, x []float64) {
		d.Variables, d.Values = append(d.Variables, density.Variable{Name: name}), append(d.Values, x...)
	}
	for _, s := range m.slots {
		if s.prior.name != "lkj" && s != m.cutPrior && len(d.Variables) < priorVariables {
			add(s.name, sample(s.distribution(), s.lower, s.upper))
		}
	}
	for i, t := range m.terms {
		p := &m.Parts[i]
		if x := d.Of(p.name("intercept")); x != nil && t.centred() {
			for k, s := range t.b {
				b := d.Of(s.name)
				if b == nil {
					b = sample(s.distribution(), s.lower, s.upper)
				}
				for i := range x {
					x[i] -= t.means[k] * b[i]
				}
			}
		}
		for n, g := range p.Groups {
			for k := g.cor; k < g.cor+len(g.Effects)*(len(g.Effects)-1)/2 && len(d.Variables) < priorVariables; k++ {
				shape := t.cor[n].args[0] - 1 + float64(len(g.Effects))/2
				x := sample(distuv.Beta{Alpha: shape, Beta: shape}, 0, 1)
				for i := range x {
					x[i] = 2*x[i] - 1
				}
				add(m.variables[k].name, x)
			}
		}
	}
	return d
}
