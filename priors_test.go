package occam_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

// Two orthogonal columns, each with a sum of squares of 4, and a known sigma of 2.
const twoColumns = "a,b,y\n1,1,4.1\n1,-1,2.7\n-1,1,-2.2\n-1,-1,-3.4\n"

// Given the priors' scales the evidence is normal, so it is their mean of that.
func TestShrinkagePriorsHaveTheirEvidence(t *testing.T) {
	const sigma, draws = 2, 200_000
	half := func(r *rand.Rand) float64 { return math.Abs(r.NormFloat64() / r.NormFloat64()) }
	for prior, scales := range map[string]func(r *rand.Rand) [2]float64{
		"horseshoe()": func(r *rand.Rand) (s [2]float64) {
			tau, slab := sigma*half(r), 4*distuv.InverseGamma{Alpha: 2, Beta: 2, Src: r}.Rand()
			for j := range s {
				square := math.Pow(tau*half(r), 2)
				s[j] = math.Sqrt(slab * square / (slab + square))
			}
			return s
		},
		"R2D2(mean_R2 = 0.6, prec_R2 = 5)": func(r *rand.Rand) [2]float64 {
			r2, share := distuv.Beta{Alpha: 3, Beta: 2, Src: r}.Rand(), distuv.Beta{Alpha: 0.5, Beta: 0.5, Src: r}.Rand()
			return [2]float64{sigma * math.Sqrt(share*r2/(1-r2)), sigma * math.Sqrt((1-share)*r2/(1-r2))}
		},
	} {
		// y is 6.2 along a, 1.3 along b, and 0.6 and 0.1 along the two other axes.
		r, each, means := seeded.Rand(1, 0), make([]float64, draws), make([]float64, draws)
		for i := range each {
			s := scales(r)
			each[i] = math.Exp(distuv.Normal{Sigma: math.Hypot(sigma, 2*s[0])}.LogProb(6.2) + distuv.Normal{Sigma: math.Hypot(sigma, 2*s[1])}.LogProb(1.3) +
				distuv.Normal{Sigma: sigma}.LogProb(0.6) + distuv.Normal{Sigma: sigma}.LogProb(0.1))
			means[i] = 3.1 * s[0] * s[0] / (s[0]*s[0] + 1)
		}
		f := fitted(t, csv(twoColumns), "y ~ 0 + a + b", occam.Regression{Priors: []string{"b ~ " + prior, "sigma ~ constant(2)"}, Sampling: occam.Sampling{NoLOO: true}})
		e, a := f.Summary.Evidence, parameter(t, f, "b[a]")
		within(t, prior+": the evidence", e.Log, math.Log(stat.Mean(each, nil)), 4*math.Hypot(float64(e.Error), 0.002))
		within(t, prior+": b[a]", a.Mean, stat.Mean(means, each), 4*a.MCSEMean)
	}
}

func TestConstantsBoundsAndTheCentredIntercept(t *testing.T) {
	rows := csv("x,y\n2009,3.1\n2010,2.2\n2011,4.9\n2012,5.8\n")
	with := func(priors ...string) *fit.Fit {
		return reloaded(fitted(t, rows, "y ~ x", occam.Regression{Priors: append(priors, "sigma ~ constant(2)")}))
	}
	// The mean of y is 4, with a precision of 1.
	f := with("centered_intercept ~ normal(0, 1)", "b ~ constant(0.5)")
	p := parameter(t, f, "intercept")
	within(t, "the intercept", p.Mean, 2-0.5*2010.5, 4*p.MCSEMean)
	within(t, "its sd", p.SD, math.Sqrt(0.5), 0.05)
	within(t, "the slope", parameter(t, f, "b[x]").Mean, 0.5, 0)
	// The slope is 1.08 with a precision of 1.25, and is cut at that mean.
	p = parameter(t, with("b ~ normal(1.08, 2, lb = 1.08)"), "b[x]")
	within(t, "a bounded slope", p.Mean, 1.08+math.Sqrt(2/math.Pi/1.5), 4*p.MCSEMean)

	sleep := fitted(t, data(t, "sleepstudy.csv").Subset([]int{0, 1, 2, 10, 11, 12, 20, 21, 22}), "reaction ~ days + (days || subject)", occam.Regression{Priors: []string{"sd[subject:days] ~ constant(6)"}})
	if within(t, "a constant sd", parameter(t, sleep, "sd[subject:days]").Mean, 6, 0); !sleep.Summary.Verdict.OK() {
		t.Error(sleep.Summary.Verdict.Problems)
	}
	for prior, want := range map[string]string{
		"sigma ~ horseshoe()": "coefficients alone", "sigma ~ constant(-1)": "no mass", "b ~ normal(0, 1, lb = 2, ub = 1)": "no mass",
		"b ~ R2D2(mean_R2 = 1)": "below 1", "b ~ horseshoe(lb = 0)": "no bounds", "centred_intercept ~ normal(0, 1)": "a prior already",
	} {
		_, err := occam.Fit(t.Context(), rows, occam.Spec{Formula: "y ~ x", Model: occam.Regression{Priors: []string{"intercept ~ normal(0, 9)", prior}}})
		reftest.Refused(t, err, want)
	}
}

func TestSmoothsOfEveryShape(t *testing.T) {
	const n, noise = 300, 0.2
	for terms, truth := range map[string]func(x, z float64) float64{
		"s(x, z)":                          func(x, z float64) float64 { return math.Sin(3*x) * math.Cos(2*z) },
		"t2(x, I(1000 * z))":               func(x, z float64) float64 { return x*x*z + math.Sin(3*z) },
		`s(x, bs = "cc", knots = c(0, 2))`: func(x, _ float64) float64 { return math.Exp(math.Sin(math.Pi * x)) },
		"s(x, by = z)":                     func(x, z float64) float64 { return z * (1 + math.Sin(3*x)) },
	} {
		t.Run(terms, func(t *testing.T) {
			t.Parallel()
			r := seeded.Rand(2, 0)
			x, z := fill(n, func(int) float64 { return 2 * r.Float64() }), fill(n, func(int) float64 { return 2 * r.Float64() })
			y := fill(n, func(i int) float64 { return truth(x[i], z[i]) + noise*r.NormFloat64() })
			f := reloaded(fitted(t, must(table.New(table.Numbers("x", x), table.Numbers("z", z), table.Numbers("y", y))), "y ~ "+terms, occam.Regression{Sampling: occam.Sampling{Draws: 400}}))
			x, z = floats.Span(make([]float64, 9), 0.1, 1.9), []float64{1, 0.3, 1.6, 0.7, 1.2, 1.8, 0.2, 0.9, 1.4}
			p := must(f.Predict(t.Context(), must(table.New(table.Numbers("x", x), table.Numbers("z", z))), fit.PredictSettings{Mean: true}))
			for i := range x {
				within(t, "the surface", p.Value[i], truth(x[i], z[i]), 4*min(p.SD[i], noise/2))
			}
			within(t, "sigma", parameter(t, f, "sigma").Mean, noise, 4*noise/math.Sqrt(2*n))
		})
	}
}
