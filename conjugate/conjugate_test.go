package conjugate_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func ExampleBeta_Update() {
	girls, _, _ := conjugate.Beta{A: 1, B: 1}.Update(241945, 493472)
	fmt.Printf("P(more girls than boys) = %.6e\n", math.Exp(girls.LogAbove(0.5)))
	// Output: P(more girls than boys) = 1.146058e-42
}

type values = reftest.Values

// describe adds a distribution's summaries under a prefix.
func describe(v values, prefix string, d conjugate.Distribution) values {
	v[prefix+"mean"], v[prefix+"variance"] = []float64{d.Mean()}, []float64{d.Variance()}
	for _, p := range []float64{0.025, 0.25, 0.5, 0.75, 0.975} {
		v[prefix+"quantiles"] = append(v[prefix+"quantiles"], d.Quantile(p))
	}
	v[prefix+"log_density"] = []float64{d.LogDensity(6)}
	return v
}

func must[T any](posterior T, logEvidence float64, err error) (T, values) {
	if err != nil {
		panic(err)
	}
	return posterior, values{"log_evidence": {logEvidence}}
}

func binomial(prior conjugate.Beta) values {
	d, v := must(prior.Update(7, 20))
	v["a"], v["b"] = []float64{d.A}, []float64{d.B}
	for k := range 6 {
		v["predictive_pmf"] = append(v["predictive_pmf"], math.Exp(d.LogPredictive(float64(k), 5)))
	}
	return describe(v, "", d)
}

func normal(prior conjugate.NormalInverseGamma, s conjugate.Sample) values {
	d, v := must(prior.Update(s))
	mean, variance := d.Mode()
	v["m"], v["kappa"], v["a"], v["b"], v["joint_mode"] = []float64{d.Mu}, []float64{d.Kappa}, []float64{d.Shape}, []float64{d.Scale}, []float64{mean, variance}
	return describe(describe(describe(v, "mu_", d.Mean()), "sigma2_", d.Variance()), "predictive_", d.Predictive())
}

func TestWorkedExamples(t *testing.T) {
	uniform, x := conjugate.Beta{A: 1, B: 1}, conjugate.SampleOf([]float64{4.9, 5.6, 3.8, 6.1, 5.2, 4.4, 7.0, 5.3})
	rats := reftest.ReadTable(t, "rat_tumours.csv")
	for prefix, compute := range map[string]func(name string) values{
		"paris_births": func(string) values {
			d, v := must(uniform.Update(241945, 493472))
			v["log_tail_probability"], v["tail_probability"] = []float64{d.LogAbove(0.5)}, []float64{math.Exp(d.LogAbove(0.5))}
			return describe(v, "", d)
		},
		"rule_of_succession": func(string) values {
			v := values{}
			for _, c := range [][2]float64{{0, 0}, {1, 1}, {7, 10}, {0, 20}, {1e12, 1e12}} {
				d, _ := must(uniform.Update(c[0], c[1]))
				v["success"], v["failure"] = append(v["success"], math.Exp(d.LogPredictive(1, 1))), append(v["failure"], math.Exp(d.LogPredictive(0, 1)))
			}
			return v
		},
		"binomial_evidence": func(string) values {
			v := values{"log_evidence_large": {uniform.LogPredictive(241945, 493472)}}
			for k := range 11 {
				v["evidence"] = append(v["evidence"], math.Exp(uniform.LogPredictive(float64(k), 10)))
			}
			return v
		},
		"beta_binomial": func(name string) values {
			if name == "beta_binomial_jeffreys" {
				return binomial(conjugate.JeffreysBinomial())
			}
			return binomial(conjugate.Beta{A: 2, B: 3})
		},
		"normal_unknown": func(string) values {
			return normal(conjugate.JeffreysNormal(), conjugate.Sample{N: 10, Mean: 0.15, Squares: 9 * 0.55})
		},
		"normal_inverse": func(string) values {
			return normal(conjugate.NormalInverseGamma{Mu: 3, Kappa: 0.5, Shape: 3, Scale: 2}, x)
		},
		"normal_known_variance": func(string) values {
			d, v := must(conjugate.Normal{Mu: 3, SD: 2}.Update(x, math.Sqrt(1.5)))
			return describe(describe(v, "", d), "predictive_", d.Predictive(math.Sqrt(1.5)))
		},
		"normal_known_mean": func(string) values {
			d, v := must(conjugate.InverseGamma{Shape: 3, Scale: 2}.Update(x, 5))
			v["a"], v["b"] = []float64{d.Shape}, []float64{d.Scale}
			return describe(describe(v, "", d), "predictive_", d.Predictive(5))
		},
		"gamma_poisson": func(string) values {
			counts, _ := conjugate.CountsOf([]float64{3, 0, 2, 5, 1, 4, 2, 2, 6, 3})
			d, v := must(conjugate.Gamma{Shape: 2, Rate: 0.5}.Update(counts))
			v["a"], v["b"] = []float64{d.Shape}, []float64{d.Rate}
			for k := range 8 {
				v["predictive_pmf"] = append(v["predictive_pmf"], math.Exp(d.LogPredictive(float64(k), 1)))
			}
			return describe(v, "", d)
		},
		"dirichlet": func(string) values {
			prior, seen := conjugate.Dirichlet{1, 2, 0.5, 1.5}, []float64{12, 5, 0, 8}
			d, v := must(prior.Update(seen))
			v["alpha"], v["log_evidence_sequence"] = d, []float64{prior.LogSequence(seen)}
			v["predictive_probability"] = []float64{math.Exp(d.LogPredictive([]float64{2, 1, 0, 1}))}
			for k := range d {
				v["mean"], v["variance"] = append(v["mean"], d.Marginal(k).Mean()), append(v["variance"], d.Marginal(k).Variance())
			}
			return v
		},
		"rat_tumours_empirical": func(string) values {
			d, v := must(conjugate.EmpiricalBeta(rats.Numbers("tumours"), rats.Numbers("rats")))
			return values{"a": {d.A}, "b": {d.B}, "log_marginal_likelihood": v["log_evidence"]}
		},
		"rat_tumours_hierarchical": func(string) values {
			h, err := conjugate.NewHierarchy(rats.Numbers("tumours"), rats.Numbers("rats"))
			if err != nil {
				t.Fatal(err)
			}
			v := describe(values{"population_rate_mean": {h.Predictive().Mean()}}, "theta_71_", h.Group(70))
			for name, f := range map[string]func(conjugate.Beta) float64{
				"u": func(d conjugate.Beta) float64 { return math.Log(d.A / d.B) }, "v": func(d conjugate.Beta) float64 { return math.Log(d.A + d.B) },
			} {
				mean := h.Expect(f)
				v[name+"_mean"], v[name+"_sd"] = []float64{mean}, []float64{math.Sqrt(h.Expect(func(d conjugate.Beta) float64 { return math.Pow(f(d)-mean, 2) }))}
			}
			for j := range 71 {
				v["theta_mean"], v["theta_sd"] = append(v["theta_mean"], h.Group(j).Mean()), append(v["theta_sd"], math.Sqrt(h.Group(j).Variance()))
			}
			return v
		},
	} {
		reftest.RunCases(t, "worked-examples.json", prefix, func(_ *testing.T, c reftest.Case) values { return compute(c.Name) })
	}
}

func TestTailsQuantilesAndDrawsAgree(t *testing.T) {
	const n = 20_000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, d := range []conjugate.Distribution{
		conjugate.Beta{A: 2, B: 0.7}, conjugate.Gamma{Shape: 3, Rate: 2}, conjugate.InverseGamma{Shape: 3, Scale: 2},
		conjugate.Normal{Mu: 1, SD: 2}, conjugate.Student{DF: 4, Mu: -1, Scale: 3},
	} {
		x, below := d.Quantile(0.3), 0.0
		reftest.Near(t, fmt.Sprintf("%T below", d), math.Exp(d.LogBelow(x)), 0.3, 1e-9)
		reftest.Near(t, fmt.Sprintf("%T above", d), math.Exp(d.LogAbove(x)), 0.7, 1e-9)
		for range n {
			if d.Rand(rng) < x {
				below++
			}
		}
		reftest.Near(t, fmt.Sprintf("%T draws", d), below/n, 0.3, 4*math.Sqrt(0.21/n))
	}
}

func TestJeffreysFromTheLikelihood(t *testing.T) {
	inf := math.Inf(1)
	for name, c := range map[string]struct {
		conjugate.Likelihood
		theta, want float64
	}{
		"bernoulli": {conjugate.Likelihood{LogDensity: func(y, p float64) float64 { return y*math.Log(p) + (1-y)*math.Log1p(-p) }, Upper: 1, Discrete: true}, 0.2, 2.5},
		"poisson": {conjugate.Likelihood{LogDensity: func(y, r float64) float64 {
			f, _ := math.Lgamma(y + 1)
			return y*math.Log(r) - r - f
		}, Upper: inf, Discrete: true}, 4, 0.5},
		"normal scale": {conjugate.Likelihood{LogDensity: func(y, s float64) float64 { return conjugate.Normal{SD: s}.LogDensity(y) }, Lower: -inf, Upper: inf}, 2, math.Sqrt2 / 2},
		"exponential":  {conjugate.Likelihood{LogDensity: func(y, r float64) float64 { return math.Log(r) - r*y }, Upper: inf}, 5, 0.2},
	} {
		got, err := c.Jeffreys(c.theta)
		if reftest.Near(t, name, got, c.want, 1e-7); err != nil {
			t.Error(err)
		}
	}
	if _, err := (conjugate.Likelihood{LogDensity: func(y, _ float64) float64 { return -y * y }, Lower: -inf, Upper: inf}).Jeffreys(1); err == nil {
		t.Error("a likelihood that is not normalised is accepted")
	}
}
