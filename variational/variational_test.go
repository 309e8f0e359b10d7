package variational

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
)

// The coordinates of tilted have a correlation of 0.8, in very different units.
var tilted = stan.MustCompile(`parameters { vector[2] x; } model { x ~ multi_normal([300, -0.02]', [[2500, 0.4], [0.4, 0.0001]]); }`)

func near(t *testing.T, what string, got, want, distance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= distance) {
		t.Errorf("%s = %g, want %g within %g", what, got, want, distance)
	}
}

func coordinate(a *Approximation, j int) (x []float64) {
	for _, point := range a.Points {
		x = append(x, point[j])
	}
	return x
}

func TestSecantSolvesItsEquation(t *testing.T) {
	const dim = 5
	rng, zero := sampling.Stream(1, 0), make([]float64, dim)
	var pairs []pair
	for range 3 {
		s := make([]float64, dim)
		fillNormal(s, rng)
		pairs = append(pairs, pair{s, floats.MulTo(make([]float64, dim), s, []float64{1, 2, 3, 40, 0.5})})
	}
	// A Newton step on the last fall of the gradient is the last step.
	n := newSecant(zero, pairs[2].y, []float64{1, 0.5, 2, 1, 3}, pairs)
	if !floats.EqualApprox(n.mean, pairs[2].s, 1e-12) {
		t.Errorf("the step is %v, want %v", n.mean, pairs[2].s)
	}
	zs := linalg.New(30, dim)
	fillNormal(zs.Data, rng)
	xs := zs.Clone()
	n.colour(xs)
	if n.standardise(xs); !floats.EqualApprox(xs.Data, zs.Data, 1e-12) {
		t.Errorf("draws standardise to %v, want %v", xs.Data, zs.Data)
	}
	logDet, _ := mat.LogDet(n.axes().Dense())
	near(t, "the log determinant", n.logVolume(), logDet, 1e-12)
}

func TestCurvedIsExactForANormal(t *testing.T) {
	eval, stop := sampling.NewEvaluator(t.Context(), tilted, tilted)
	defer stop()
	n := newSecant([]float64{250, 0}, []float64{0, 0}, []float64{1, 1}, nil).curved(eval)
	covariance := linalg.New(2, 2)
	linalg.AddAtA(covariance, 1, n.axes())
	if !floats.EqualApprox(n.mean, []float64{300, -0.02}, 1e-8) || !floats.EqualApprox(covariance.Data, []float64{2500, 0.4, 0.4, 0.0001}, 1e-8) {
		t.Errorf("the mean is %v, and the covariance %v", n.mean, covariance.Data)
	}
}

func TestADVIFindsTheClosedForms(t *testing.T) {
	const draws = 20_000
	for _, c := range []struct {
		full        bool
		shrink, cor float64 // a mean-field normal has the conditional variances
	}{{false, 0.6, 0}, {true, 1, 0.8}} {
		a := reftest.Must(ADVI{FullRank: c.full}.Approximate(t.Context(), tilted, Settings{Draws: draws}))
		x, y := coordinate(a, 0), coordinate(a, 1)
		near(t, "a mean", a.Mean[0], 300, 1)
		// The optimiser's 800 last steps leave an error of about 2%.
		near(t, "an sd", stat.StdDev(x, nil)/50, c.shrink, 0.06*c.shrink)
		near(t, "the other sd", stat.StdDev(y, nil)/0.01, c.shrink, 0.06*c.shrink)
		near(t, "the correlation", stat.Correlation(x, y, nil), c.cor, 4/math.Sqrt(draws))
		if !a.Converged || c.full && math.Abs(a.LogDensity[0]-a.LogApprox[0]) > 0.01 {
			t.Errorf("converged is %v, and the densities %g and %g", a.Converged, a.LogDensity[0], a.LogApprox[0])
		}
	}
}

func TestSamplersMatchASkewedPosterior(t *testing.T) {
	coin := stan.MustCompile(`parameters { real<lower=0, upper=1> p; real<lower=0> r; } model { 30 ~ binomial(40, p); 25 ~ poisson(r); }`)
	for _, m := range []mcmc.Sampler{Pathfinder{}, ADVI{}, ADVI{FullRank: true}} {
		d := reftest.Must(mcmc.Sample(t.Context(), coin, mcmc.Settings{Sampler: m, Threads: 1}))
		for name, want := range map[string][2]float64{"p": {31.0 / 42, math.Sqrt(31.0 * 11 / (42 * 42 * 43))}, "r": {26, math.Sqrt(26)}} {
			mean, sd := stat.MeanStdDev(d.Of(name), nil)
			near(t, "the mean of "+name, mean, want[0], 4*want[1]/math.Sqrt(2000))
			near(t, "the sd of "+name, sd, want[1], 4*want[1]/math.Sqrt(4000))
		}
		if again := reftest.Must(mcmc.Sample(t.Context(), coin, mcmc.Settings{Sampler: m, Threads: 3})); !reflect.DeepEqual(again.Values, d.Values) {
			t.Errorf("%T: threads change the draws", m)
		}
	}
}

// The mode of eight schools, non-centred, has a scale of about 28, far from the mass.
func TestPathfinderLeavesTheModeForTheMass(t *testing.T) {
	schools := stan.MustCompile(`parameters { real mu; real<lower=0> tau; vector[8] z; }
		model { z ~ std_normal(); mu ~ normal(0, 5); tau ~ cauchy(0, 5); [28, 8, -3, 7, -1, 1, 18, 12]' ~ normal(mu + tau * z, [15, 10, 16, 11, 9, 11, 10, 18]'); }`)
	a := reftest.Must(Pathfinder{}.Approximate(t.Context(), schools, Settings{}))
	tau := coordinate(a, 1)
	simd.Exp(tau, tau)
	// These are posteriordb's means, with four standard errors of 300 effective draws.
	near(t, "mu", stat.Mean(coordinate(a, 0), nil), 4.41, 4*3.3/math.Sqrt(300))
	near(t, "tau", stat.Mean(tau, nil), 3.60, 4*3.2/math.Sqrt(300))
}

func TestPathsWeighTheirModes(t *testing.T) {
	modes := stan.MustCompile(`parameters { real x; } model { target += log_mix(0.2, normal_lpdf(x | -8, 0.5), normal_lpdf(x | 8, 2)); }`)
	s := Settings{Draws: 4000, Init: [][]float64{{-7}, {5}, {-9}, {-8.2}}}
	a := reftest.Must(Pathfinder{}.Approximate(t.Context(), modes, s))
	left := slices.DeleteFunc(coordinate(a, 0), func(x float64) bool { return x > -4 })
	near(t, "the lesser mode's share", float64(len(left))/4000, 0.2, 0.02)
	if raw := reftest.Must(Pathfinder{NoResample: true, Draws: 10}.Approximate(t.Context(), modes, s)); len(raw.Points) != 40 || raw.Path[39] != 3 {
		t.Errorf("the paths are %v", raw.Path)
	}
}

func TestParetoKExposesAPoorFit(t *testing.T) {
	funnel := stan.MustCompile(`parameters { real v; vector[20] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }`)
	if a := reftest.Must(Pathfinder{}.Approximate(t.Context(), funnel, Settings{})); a.ParetoK <= 0.7 {
		t.Errorf("Pareto k is %g", a.ParetoK)
	}
}

func TestRefusals(t *testing.T) {
	_, err := Pathfinder{Paths: -1}.Approximate(t.Context(), tilted, Settings{})
	reftest.Refused(t, err, "paths")
	_, err = ADVI{}.Approximate(t.Context(), tilted, Settings{Init: [][]float64{{1}}})
	reftest.Refused(t, err, "dimension")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = (ADVI{}).Approximate(ctx, tilted, Settings{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gives %v", err)
	}
}
