package occam_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/posterior"
)

func integral(f func(float64) float64, from, to float64) float64 {
	return quad.Fixed(f, from, to, 400, nil, 0)
}

func phi(x, mean, sd float64) float64 { return distuv.Normal{Mu: mean, Sigma: sd}.Prob(x) }

func program(t testing.TB, source string, s occam.Sampling) *fit.Fit {
	t.Helper()
	return fitted(t, nil, "", occam.Stan{Source: source, Sampling: s})
}

func halfNormalEvidence() float64 {
	return integral(func(s float64) float64 { return 2 * phi(s, 0, 1) * phi(0.8, 0, s) }, 0, 9)
}

var knownEvidences = []struct {
	name, parameters, model string
	evidence                float64
	smc                     bool
}{
	{"dropped constants", "real<lower=0, upper=1> p;", "p ~ beta(1, 1); 2 ~ binomial(10, p);", 1.0 / 11, true},
	{"kept constants", "real<lower=0, upper=1> p;", "target += beta_lpdf(p | 2, 3) + binomial_lpmf(7 | 20, p);", 77520 * mathext.Beta(9, 16) / mathext.Beta(2, 3), true},
	{"implicit uniform", "real<lower=-1, upper=4> m;", "1 ~ normal(m, 2);", integral(func(m float64) float64 { return phi(1, m, 2) / 5 }, -1, 4), true},
	{"normal", "real m;", "m ~ normal(3, 2); 5 ~ normal(m, 1);", phi(5, 3, math.Sqrt(5)), true},
	{"gamma and Poisson", "real<lower=0> r;", "r ~ gamma(2, 0.5); {3, 0} ~ poisson(r);", 0.25 * 24 / math.Pow(2.5, 5) / 6, true},
	{"cut by its bound", "real<lower=0> s;", "s ~ normal(0, 1); 0.8 ~ normal(0, s);", halfNormalEvidence(), true},
	{"cut by T", "real<lower=0> s;", "s ~ normal(0, 1) T[0, ]; 0.8 ~ normal(0, s);", halfNormalEvidence(), false},
	{"cut by hand", "real<lower=0> s;", "target += normal_lpdf(s | 0, 1) - normal_lccdf(0 | 0, 1); 0.8 ~ normal(0, s);", halfNormalEvidence(), false},
	{"cut by log 2", "real<lower=0> s;", "target += normal_lpdf(s | 0, 1) + log(2); 0.8 ~ normal(0, s);", halfNormalEvidence(), false},
	{"cut on both sides", "real<lower=1, upper=2> m;", "m ~ cauchy(0, 1); 3 ~ normal(m, 1);",
		integral(func(m float64) float64 { return phi(3, m, 1) / (1 + m*m) }, 1, 2) / (math.Atan(2) - math.Atan(1)), false},
	{"simplex", "simplex[4] p;", "p ~ dirichlet([1, 2, 0.5, 1.5]'); {12, 5, 0, 8} ~ multinomial(p);", math.Exp(-7.07810768892422) /* dirichlet_multinomial of worked-examples.json */, true},
	{"uniform simplex", "simplex[3] p;", "{2, 1, 1} ~ multinomial(p);", 1.0 / 15, false},
	{"ordered", "ordered[2] m;", "m ~ normal(0, 1); 1.5 ~ normal(m[2], 0.5);",
		integral(func(m float64) float64 { return 2 * phi(m, 0, 1) * distuv.UnitNormal.CDF(m) * phi(1.5, m, 0.5) }, -8, 8), false},
	{"positive ordered", "positive_ordered[3] m;", "m ~ exponential(1); 0.5 ~ normal(m[1], 0.3);",
		integral(func(m float64) float64 { return 3 * math.Exp(-3*m) * phi(0.5, m, 0.3) }, 0, 6), false},
	{"correlation matrix", "corr_matrix[3] R;", "R ~ lkj_corr(2); 0.6 ~ normal(R[1, 3], 0.2);",
		integral(func(r float64) float64 { return math.Pow(1-r*r, 1.5) * 8 / (3 * math.Pi) * phi(0.6, r, 0.2) }, -1, 1), false},
	{"its Cholesky factor", "cholesky_factor_corr[2] L;", "L ~ lkj_corr_cholesky(2); 0.6 ~ normal(L[2, 1], 0.2);",
		integral(func(r float64) float64 { return 0.75 * (1 - r*r) * phi(0.6, r, 0.2) }, -1, 1), false},
	{"uniform correlation", "corr_matrix[2] R;", "0.6 ~ normal(R[1, 2], 0.2);", integral(func(r float64) float64 { return phi(0.6, r, 0.2) / 2 }, -1, 1), false},
	{"hierarchy", "real<lower=0> tau; vector[2] z;", "tau ~ exponential(1); z ~ std_normal(); [2, -1]' ~ normal(tau * z, 1);",
		integral(func(tau float64) float64 {
			sd := math.Hypot(tau, 1)
			return math.Exp(-tau) * phi(2, 0, sd) * phi(-1, 0, sd)
		}, 0, 30), false},
}

func TestEvidenceOfPrograms(t *testing.T) {
	for _, c := range knownEvidences {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			source := "parameters {" + c.parameters + "} model {" + c.model + "}"
			s := program(t, source, occam.Sampling{}).Summary
			if s.Evidence == nil || !s.Evidence.Reliable {
				t.Fatal(s.Warnings)
			}
			t.Logf("off by %.4f", float64(s.Evidence.Log)-math.Log(c.evidence))
			if within(t, "the log evidence", s.Evidence.Log, math.Log(c.evidence), 0.03); c.smc {
				e := program(t, source, occam.Sampling{Sampler: occam.SMC}).Summary.Evidence
				within(t, "by SMC", e.Log, math.Log(c.evidence), 3*min(float64(e.Error), 0.05))
			}
		})
	}
}

func TestEvidenceWithPriorsThatUsersWrite(t *testing.T) {
	// Each prior of m is normal(3, 2), perhaps without its constant.
	for name, c := range map[string]struct{ function, parameters, prior, m string }{
		"scalar":       {"real f_lpdf(real y, real s) { return -0.5 * square((y - 3) / s); }", "real m;", "m ~ f(2);", "m"},
		"by increment": {"real f_lpdf(real y) { return normal_lpdf(y | 3, 2); }", "real m;", "target += f_lpdf(m);", "m"},
		"vector":       {"real f_lpdf(vector y) { return -dot_self(y - 3) / 8; }", "vector[2] m;", "m ~ f();", "m[2]"},
		"overload":     {"real normal_lpdf(vector y, vector s) { return normal_lpdf(y | 3, s[1]); }", "vector[2] m;", "m ~ normal([2]');", "m[2]"},
		"tuple": {"real f_lpdf(tuple(real, real) y) { return normal_lpdf(y.2 | 3, 2) + beta_lpdf(y.1 / 5 | 2, 2); }",
			"tuple(real<lower=0, upper=5>, real<lower=-20, upper=26>) m;", "m ~ f();", "m.2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := fmt.Sprintf("functions { %s } parameters { %s } model { %s 5 ~ normal(%s, 1); }", c.function, c.parameters, c.prior, c.m)
			s := program(t, source, occam.Sampling{}).Summary
			if s.Evidence == nil || !s.Evidence.Reliable {
				t.Fatal(s.Warnings)
			}
			within(t, "the log evidence", s.Evidence.Log, math.Log(phi(5, 3, math.Sqrt(5))), 0.03)
		})
	}
}

func TestEvidenceWithoutParameters(t *testing.T) {
	for _, sampler := range []occam.Sampler{occam.NUTS, occam.SMC, occam.Laplace, occam.Grid, occam.Importance} {
		e := program(t, "model { 1 ~ normal(0, 2); }", occam.Sampling{Sampler: sampler}).Summary.Evidence
		within(t, fmt.Sprint("the log evidence by ", sampler), e.Log, math.Log(phi(1, 0, 2)), 1e-12)
	}
}

func TestNoNumberIsBetterThanAWrongOne(t *testing.T) {
	s := program(t, "parameters { real m; real flat; } model { m ~ normal(0, 1); [1, 2]' ~ normal([m, flat]', 1); }", occam.Sampling{}).Summary
	if says(t, s.Warnings, "flat"); s.Evidence != nil {
		t.Error("an improper prior has an evidence")
	}
	series := "transformed data { vector[4] y = [1, 0.4, 0.7, -1]'; } parameters { real<lower=-1, upper=1> a; } " +
		"model { real e = 0; for (t in 1:4) { e = y[t] - a * e; e ~ normal(0, 1); } }"
	if s := program(t, series, occam.Sampling{}).Summary; s.LOO != nil {
		t.Error("a moving average has a leave-one-out score")
	}
	short := multilevels(t)[4].fit(t, 1, occam.Sampling{Draws: 30})
	if e := short.Summary.Evidence; e != nil && e.Reliable {
		t.Error("120 draws of 65 parameters give a reliable evidence")
	}
	c := must(occam.Compare(occam.Candidate{Name: "short", Fit: short.Force()}, occam.Candidate{Name: "long", Fit: multilevels(t)[4].fit(t, 1, occam.Sampling{})}))
	if !math.IsNaN(float64(c.Models[1].LogBayesFactor)) {
		t.Error("an unreliable evidence gives a Bayes factor")
	}
}

// The model is y ~ normal(m, 1) with m ~ normal(0, 2), and the data are 1, 2 and 3.
func TestExplanationsMatchClosedForms(t *testing.T) {
	const source = "transformed data { vector[3] y = [1, 2, 3]'; } parameters { real m; } model { m ~ normal(0, 2); y ~ normal(m, 1); }"
	best := -1.5*math.Log(2*math.Pi) - 1
	evidence := func(sd float64) float64 {
		return best + math.Log(phi(2, 0, math.Sqrt(sd*sd+1.0/3))/phi(0, 0, math.Sqrt(1.0/3)))
	}
	variance := 1 / 3.25
	goodness := best - 1.5*(variance+(6*variance-2)*(6*variance-2))
	s := program(t, source, occam.Sampling{BIC: true, Draws: 10_000}).Summary
	const mc = 4 / 100.0 // four errors of a mean with sd under 1, from over 10,000 effective draws
	within(t, "the fit", *s.Evidence.Fit, goodness, mc)
	within(t, "the Occam factor", *s.Evidence.OccamFactor, evidence(2)-goodness, mc)
	within(t, "wider priors", *s.Evidence.Wider, evidence(4)-evidence(2), mc)
	within(t, "narrower priors", *s.Evidence.Narrower, evidence(1)-evidence(2), mc)
	within(t, "BIC", s.Metrics["bic"], math.Log(3)-2*best, 1e-6)
	elpd := 0.0
	for _, y := range []float64{1, 2, 3} {
		elpd += math.Log(phi(y, (6-y)/2.25, math.Sqrt(1+1/2.25)))
	}
	within(t, "the elpd", s.LOO.ELPD, elpd, mc)
	for _, sampling := range []occam.Sampling{{Evidence: fit.EvidenceLaplace}, {Sampler: occam.Laplace}} {
		within(t, "Laplace's evidence", program(t, source, sampling).Summary.Evidence.Log, evidence(2), 1e-5)
	}
}

func TestAveragedPredictions(t *testing.T) {
	rows, at := csv("x,y\n-1,0.1\n0,0.3\n1,1.2\n2,0.9\n"), csv("x,z\n3,0\n")
	x, y := []float64{-1, 0, 1, 2}, []float64{0.1, 0.3, 1.2, 0.9}
	var candidates []occam.Candidate
	var weights, means, variances []float64
	for order := range 2 {
		model := occam.Basis{Basis: linear.Polynomial, Order: occam.Fixed(order), PriorVariance: 1, NoiseVariance: 0.25, Scaling: occam.Scaling{Standardize: new(false)}}
		candidates = append(candidates, occam.Candidate{Name: fmt.Sprint(order), Fit: fitted(t, rows, "y ~ x", model)})
		// The same model as a Gaussian process, with the new row last.
		all, covariance := append(x[:4:4], 3), mat.NewSymDense(5, nil)
		for i, a := range all {
			for j, b := range all {
				covariance.SetSym(i, j, 1+float64(order)*a*b+map[bool]float64{true: 0.25}[i == j])
			}
		}
		joint, _ := distmv.NewNormal(make([]float64, 5), covariance, nil)
		seen, _ := joint.MarginalNormal([]int{0, 1, 2, 3}, nil)
		next, _ := joint.ConditionNormal([]int{0, 1, 2, 3}, y, nil)
		only := next.MarginalNormalSingle(0, nil)
		weights, means, variances = append(weights, seen.Prob(y)), append(means, only.Mu), append(variances, only.Variance())
	}
	mean := stat.Mean(means, weights)
	p := must(must(occam.Average("", candidates...)).Predict(t.Context(), at, fit.PredictSettings{}))
	within(t, "the mean", p.Value[0], mean, 1e-10)
	within(t, "the sd", p.SD[0], math.Sqrt(stat.Mean(variances, weights)+stat.PopVariance(means, weights)), 1e-10)
	below := func(q float64) float64 {
		return stat.Mean([]float64{distuv.UnitNormal.CDF((q - means[0]) / math.Sqrt(variances[0])), distuv.UnitNormal.CDF((q - means[1]) / math.Sqrt(variances[1]))}, weights)
	}
	within(t, "the mass below q95", below(p.Q95[0]), 0.95, 4*math.Sqrt(0.05*0.95/4000))
}

func TestLOOEqualsRs(t *testing.T) {
	want := reftest.Load[struct {
		Models []struct {
			Name  string
			Files []string
			LOO   struct {
				ELPD      float64   `json:"elpd_loo"`
				P         float64   `json:"p_loo"`
				SE        float64   `json:"se_elpd_loo"`
				K         []float64 `json:"pareto_k"`
				Pointwise []float64 `json:"pointwise_elpd_loo"`
			}
		} `json:"loo_models"`
		Comparison struct {
			Diff    []float64 `json:"elpd_diff"`
			SE      []float64 `json:"se_diff"`
			Weights []float64 `json:"stacking_weights_converged"`
		}
	}](t, "diagnostics/expect.json")
	var candidates []occam.Candidate
	for _, m := range want.Models {
		for i, file := range m.Files {
			m.Files[i] = reftest.Path(t, "reference/diagnostics/"+file)
		}
		draws := must(posterior.ReadStanCSV(m.Files...))
		f := must(occam.FromDraws(t.Context(), draws))
		l := f.Summary.LOO
		got := slices.Concat([]float64{float64(l.ELPD), float64(l.P), float64(l.SE)}, f.Arrays[fit.ParetoK].Values, f.Arrays[fit.ELPD].Values)
		if !floats.EqualApprox(got, slices.Concat([]float64{m.LOO.ELPD, m.LOO.P, m.LOO.SE}, m.LOO.K, m.LOO.Pointwise), 1e-7) {
			t.Errorf("%s gives %v, want %v", m.Name, got, m.LOO)
		}
		l.Reliable = true // R ranks them whatever their Pareto k
		candidates = append(candidates, occam.Candidate{Name: m.Name, Fit: f})

		floats.AddConst(-1500, draws.Of("log_lik[1]"))
		shifted := must(occam.FromDraws(t.Context(), draws))
		within(t, "the elpd of an underflowing row", shifted.Summary.LOO.ELPD, m.LOO.ELPD-1500, 1e-6)
		within(t, "its k", shifted.Arrays[fit.ParetoK].Values[0], m.LOO.K[0], 1e-6)
	}
	for _, m := range must(occam.Compare(candidates...)).Models {
		within(t, "the difference", m.ELPDDiff, want.Comparison.Diff[m.Index], 1e-7)
		within(t, "its error", m.SEDiff, want.Comparison.SE[m.Index], 1e-7)
		within(t, "the weight", m.Weight, want.Comparison.Weights[m.Index], 1e-5)
	}
}

func TestUnlikeFitsAreRefused(t *testing.T) {
	cars := data(t, "mtcars.csv")
	rows := subset.Sequence(cars.Len())
	base := occam.Candidate{Name: "a.occam", Fit: fitted(t, cars.Subset(rows[1:]), "mpg ~ wt", occam.Regression{})}
	against := func(rows []int, formula string, s occam.Sampling) error {
		_, err := occam.Compare(base, occam.Candidate{Name: "b.occam", Fit: fitted(t, cars.Subset(rows), formula, occam.Regression{Sampling: s})})
		return err
	}
	reftest.Refused(t, against(rows, "mpg ~ wt", occam.Sampling{}), "a.occam", "b.occam", "different rows")
	reftest.Refused(t, against(rows[:31], "mpg ~ wt", occam.Sampling{}), "different rows")
	reftest.Refused(t, against(rows[1:], "log(mpg) ~ wt", occam.Sampling{}), `"mpg"`, `"log(mpg)"`)
	if err := against(rows[1:], "mpg ~ hp", occam.Sampling{Draws: 700}); err != nil {
		t.Error(err)
	}
}

func TestPointEstimatesMatchClosedForms(t *testing.T) {
	// A Gamma(3, 1) prior and the counts 4, 6, 2 and 8 give Gamma(23, 5).
	const source = "transformed data { array[4] int y = {4, 6, 2, 8}; } parameters { real<lower=0> r; } model { r ~ gamma(3, 1); y ~ poisson(r); }"
	for sampler, want := range map[occam.Sampler][2]float64{occam.MAP: {22.0 / 5, math.Sqrt(22) / 5}, occam.Anneal: {22.0 / 5, math.Sqrt(22) / 5}, occam.MLE: {5, math.Sqrt(1.25)}} {
		f := program(t, source, occam.Sampling{Sampler: sampler})
		p := parameter(t, f, "r")
		within(t, string(sampler), p.Estimate, want[0], 1e-6)
		if within(t, "its error", p.SE, want[1], 1e-4); f.Draws != nil || p.Basis != fit.Point {
			t.Error("a point is presented as a posterior")
		}
	}
	// On the log scale the peak is at 23/5, with curvature 23.
	logs := program(t, source, occam.Sampling{Sampler: occam.Laplace}).Draws.Points
	mean, sd := stat.MeanStdDev(logs, nil)
	within(t, "Laplace's mean", mean, math.Log(4.6), 4/math.Sqrt(23*4000))
	within(t, "Laplace's sd", sd, 1/math.Sqrt(23), 4/math.Sqrt(23*8000))

	rows, formula := data(t, "breast_cancer.csv"), "diagnosis ~ mean_radius + mean_texture + mean_smoothness"
	mle := fitted(t, rows, formula, occam.Regression{Sampling: occam.Sampling{Sampler: occam.MLE}})
	within(t, "the likelihood beside glm's", mle.Summary.Metrics["log_likelihood"], float64(fitted(t, rows, formula, occam.GLM{}).Summary.Metrics["log_likelihood"]), 1e-6)
	best := float64(fitted(t, rows, formula, occam.Regression{Sampling: occam.Sampling{Sampler: occam.MAP}}).Summary.Metrics["objective"])
	for _, rule := range []estimate.Rule{estimate.Adam, estimate.Momentum, estimate.Plain} {
		s := fitted(t, rows, formula, occam.Regression{Sampling: occam.Sampling{Sampler: occam.SGD, Optimizer: rule}}).Summary
		within(t, "the objective by "+string(rule), s.Metrics["objective"], best, best/100)
	}
}
