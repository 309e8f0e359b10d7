package estimate_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// gamma is a·log x − b·x.
func gamma(a, b float64) density.Term {
	return density.Term{Gradient: func(dst, x []float64) float64 {
		dst[0] = a/x[0] - b
		return a*math.Log(x[0]) - b*x[0]
	}}
}

// Four Poisson counts that sum to 20, under a gamma(3, 1) prior.
var counts = density.Model{
	Args:       density.Args{density.Positive("rate")},
	Prior:      gamma(2, 1),
	Likelihood: []density.Term{gamma(3, 1), gamma(8, 1), gamma(4, 1), gamma(5, 1)},
}

func TestEveryOptimizerFindsTheClosedForm(t *testing.T) {
	for _, optimizer := range []estimate.Optimizer{
		estimate.LBFGS{}, estimate.Anneal{Sweeps: 500}, estimate.SGD{},
		estimate.SGD{Rule: estimate.Momentum, Schedule: estimate.Exponential}, estimate.SGD{Rule: estimate.Plain, Schedule: estimate.InverseTime},
	} {
		t.Run(fmt.Sprintf("%T%v", optimizer, optimizer), func(t *testing.T) {
			s := estimate.Settings{Optimizer: optimizer}
			// With the Jacobian the mode would be 23/5. A fiftieth of a standard error is allowed.
			mode, _ := reftest.Must(estimate.MAP(t.Context(), counts, s)).Of("rate")
			reftest.Near(t, "the mode", mode, 22./5, 0.02)
			best, se := reftest.Must(estimate.MLE(t.Context(), counts, s)).Of("rate")
			reftest.Near(t, "the maximum likelihood", best, 5, 0.02)
			reftest.Near(t, "its standard error", se, math.Sqrt(5./4), 0.01)
		})
	}
}

func TestTheLikelihoodMustBeToldFromThePrior(t *testing.T) {
	if _, err := estimate.MLE(t.Context(), density.Func{Args: counts.Args, Gradient: gamma(2, 1).Gradient}, estimate.Settings{}); err == nil {
		t.Error("a bare density gave a maximum likelihood")
	}
}

func TestARidgeHasNoStandardError(t *testing.T) {
	ridge := density.Func{Args: density.Vector("x", 2), Gradient: func(dst, x []float64) float64 {
		gap := x[0] + x[1] - 1
		dst[0], dst[1] = -gap, -gap
		return -gap * gap / 2
	}}
	p := reftest.Must(estimate.MAP(t.Context(), ridge, estimate.Settings{}))
	reftest.Near(t, "the sum", p.Values[0]+p.Values[1], 1, 1e-6)
	if len(p.Problems) == 0 || !math.IsNaN(p.SE[0]) {
		t.Errorf("its standard errors are %v, with the problems %q", p.SE, p.Problems)
	}
}
