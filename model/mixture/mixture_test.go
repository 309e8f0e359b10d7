package mixture_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/model/mixture"
	"github.com/occam-bayes/occam/stan"
)

func TestReference(t *testing.T) {
	reftest.RunCases(t, "unsupervised.json", "gaussian_mixture_", func(t *testing.T, c reftest.Case) reftest.Values {
		x := mltest.Features(t, c)
		best := func(k float64) *mixture.Model {
			return reftest.Must(mixture.Fit(t.Context(), x, mixture.Settings{Components: int(k), Restarts: 20}))
		}
		if !strings.HasSuffix(c.Name, "per_k") {
			m := best(mltest.Suffix(c.Name, "_k"))
			_, densities, _ := m.Predict(x)
			return reftest.Values{"log_likelihood": {floats.Sum(densities)}, "weights": m.Weights.RawMatrix().Data,
				"means": m.Means.RawMatrix().Data, "covariances": m.Covariances.RawMatrix().Data}
		}
		v := reftest.Values{"k": c.Numbers(t, "k")}
		for _, k := range v["k"] {
			m := best(k)
			for key, value := range map[string]float64{"log_likelihood": m.LogLikelihood, "parameters": float64(m.Parameters), "bic": m.BIC} {
				v[key] = append(v[key], value)
			}
		}
		v["best_k"] = []float64{v["k"][floats.MinIdx(v["bic"])]}
		return v
	})
}

const program = `
data { int N; vector[N] x; real concentration, kappa, df, centre, spread; }
parameters { real<lower=0, upper=1> weight; ordered[2] location; vector<lower=0>[2] v; }
transformed parameters { vector[2] s = sqrt(v); }
model {
  weight ~ beta(concentration, concentration);
  v ~ inv_gamma(df / 2, spread / 2);
  location ~ normal(centre, s / sqrt(kappa));
  for (value in x) target += log_mix(weight, normal_lpdf(value | location[1], s[1]), normal_lpdf(value | location[2], s[2]));
}`

func TestMAPAndGibbsAgreeWithStan(t *testing.T) {
	x := reftest.ReadTable(t, "faithful.csv").Matrix("waiting")
	prior := mixture.DefaultPrior(x, 2)
	model := reftest.Must(stan.Compile(t.Context(), program, stan.Values{"N": stan.Int(x.RawMatrix().Rows), "x": stan.Reals(x.RawMatrix().Data),
		"concentration": stan.Real(prior.Concentration), "kappa": stan.Real(prior.Kappa), "df": stan.Real(prior.DF),
		"centre": stan.Real(prior.Mean[0]), "spread": stan.Real(prior.Scale[0])}))
	start := []float64{0, 50, 3, 3, 3}
	mode := reftest.Must(estimate.MAP(t.Context(), model, estimate.Settings{Init: start}))
	nuts := reftest.Must(mcmc.Sample(t.Context(), model, mcmc.Settings{Init: [][]float64{start}}))
	m := reftest.Must(mixture.Fit(t.Context(), x, mixture.Settings{Components: 2, Method: mixture.MAP}))
	gibbs := reftest.Must(mixture.Fit(t.Context(), x, mixture.Settings{Components: 2, Method: mixture.Gibbs, Names: []string{"x"}})).Draws
	theirs, ours := reftest.Must(nuts.Summarize(t.Context(), 1)), reftest.Must(gibbs.Summarize(t.Context(), 1))
	names, estimates := m.Describe([]string{"x"})
	for j, name := range []string{"weight", "", "location[1]", "location[2]", "s[1]", "s[2]"} {
		if name == "" {
			continue
		}
		want, _ := mode.Of(name)
		reftest.Near(t, "the mode of "+names[j], estimates[j], want, 1e-4)
		a, b := ours[gibbs.Index(names[j])], theirs[nuts.Index(name)]
		if !(math.Abs(a.Mean-b.Mean) < 4*math.Hypot(a.MCSEMean, b.MCSEMean) && math.Abs(a.SD/b.SD-1) < 4*math.Sqrt(0.5/a.ESSBulk+0.5/b.ESSTail)) {
			t.Errorf("%s is %g ± %g by Gibbs, and %g ± %g by NUTS", names[j], a.Mean, a.SD, b.Mean, b.SD)
		}
	}
}

func TestCollapseIsNamed(t *testing.T) {
	x := mat.NewDense(9, 1, []float64{5, 5, 5, 5, 20, 21, 23, 26, 22})
	_, err := mixture.Fit(t.Context(), x, mixture.Settings{Components: 2})
	reftest.Refused(t, err, "collapses", "map")
	if m, err := mixture.Fit(t.Context(), x, mixture.Settings{Components: 2, Method: mixture.MAP}); err != nil || m.Covariances.At(0, 0) < 0.1 {
		t.Errorf("the prior does not hold the variance up: %v", err)
	}
}
