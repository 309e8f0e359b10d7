package montecarlo_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/montecarlo"
)

// The kernel of beta(3, 2): its integral is 1/12, its mean 0.6, its sd 0.2 and its height 4/27.
var beta = density.Func{
	Args:  density.Args{density.Between("p", 0, 1)},
	Value: func(x []float64) float64 { return 2*math.Log(x[0]) + math.Log1p(-x[0]) },
}

func box(height float64) montecarlo.Proposal {
	return montecarlo.Proposal{
		Draw:       func(dst []float64, rng *rand.Rand) { dst[0] = rng.Float64() },
		LogDensity: func([]float64) float64 { return math.Log(height) },
	}
}

func TestAGridIntegrates(t *testing.T) {
	for _, grid := range []montecarlo.Grid{{}, {Lower: []float64{0}, Upper: []float64{1}}} {
		table := reftest.Must(grid.Evaluate(t.Context(), beta, mcmc.Settings{}))
		reftest.Near(t, "the log integral", table.LogIntegral, -math.Log(12), 1e-6)
		reftest.Near(t, "the second moment", table.Expect(func(x []float64) float64 { return x[0] * x[0] }), 0.4, 1e-6)
		reftest.Near(t, "the marginal's mean", floats.Dot(table.Marginal(0)), 0.6, 1e-6)
	}
}

func TestDrawsHaveTheMean(t *testing.T) {
	for _, sampler := range []mcmc.Sampler{montecarlo.Grid{}, montecarlo.Inverse{}, montecarlo.Rejection{}, montecarlo.Importance{}} {
		d := reftest.Must(mcmc.Sample(t.Context(), beta, mcmc.Settings{Sampler: sampler}))
		reftest.Near(t, fmt.Sprintf("the mean by %T", sampler), d.Mean("p"), 0.6, 4*0.2/math.Sqrt(4000))
	}
}

func TestRejectionKeepsTheShareUnderItsEnvelope(t *testing.T) {
	d := reftest.Must(mcmc.Sample(t.Context(), beta, mcmc.Settings{Sampler: montecarlo.Rejection{Envelope: box(1. / 6)}}))
	reftest.Near(t, "the acceptance", d.Acceptance(), 0.5, 4*0.5/math.Sqrt(8000))
	_, err := mcmc.Sample(t.Context(), beta, mcmc.Settings{Sampler: montecarlo.Rejection{Envelope: box(0.1)}})
	reftest.Refused(t, err, "envelope")
}

func TestImportanceWeighsTheIntegral(t *testing.T) {
	run := reftest.Must(mcmc.Sample(t.Context(), beta, mcmc.Settings{Sampler: montecarlo.Importance{Proposal: box(1)}})).Run
	// The weights' second moment is 144/105 of their squared mean.
	err := math.Sqrt((144./105 - 1) / float64(run.Weights.Points))
	reftest.Near(t, "the log integral", run.Evidence.Log, -math.Log(12), 4*err)
	reftest.Near(t, "its error", run.Evidence.Error, err, err/10)
	reftest.Near(t, "the effective share", run.Weights.ESS/float64(run.Weights.Points), 105./144, 0.01)
}

func TestLaplaceWorksInTheCoordinates(t *testing.T) {
	// In the log odds the density is p³(1 − p)², with its peak at 0.6 and the curvature 5 × 0.24.
	run := reftest.Must(mcmc.Sample(t.Context(), beta, mcmc.Settings{Sampler: montecarlo.Laplace{}})).Run
	reftest.Near(t, "the log integral", run.Evidence.Log, math.Log(0.216*0.16*math.Sqrt(2*math.Pi/1.2)), 1e-4)
}
