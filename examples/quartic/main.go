// Quartic draws from one density, which has two modes, by every sampler.
package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/montecarlo"
	"github.com/occam-bayes/occam/posterior"
)

func main() { lesson.Main(run) }

func logF(t float64) float64 { return -(t*t*t*t - 3*t*t - 2*t + 5) / 2 }

// SMC starts from a prior, so the density is split into a standard normal and the rest.
var target = density.Model{
	Args: density.Args{density.Real("t")},
	Prior: density.Term{Gradient: func(dst, x []float64) float64 {
		dst[0] = -x[0]
		return distuv.UnitNormal.LogProb(x[0])
	}},
	Likelihood: []density.Term{{Gradient: func(dst, x []float64) float64 {
		t := x[0]
		dst[0] = -2*t*t*t + 4*t + 1
		return logF(t) - distuv.UnitNormal.LogProb(t)
	}}},
}

var samplers = []mcmc.Sampler{
	mcmc.NUTS{}, mcmc.HMC{}, mcmc.Metropolis{}, mcmc.Slice{}, mcmc.Gibbs{}, mcmc.Ensemble{}, mcmc.Tempering{}, mcmc.SMC{},
	montecarlo.Grid{}, montecarlo.Inverse{}, montecarlo.Rejection{}, montecarlo.Importance{},
}

func run(ctx context.Context, l *lesson.Lesson) {
	sample := func(s mcmc.Settings) *posterior.Draws { return lesson.Must(mcmc.Sample(ctx, target, s)) }
	grid := lesson.Must(montecarlo.Grid{}.Evaluate(ctx, target, mcmc.Settings{}))
	l.Say("log normaliser", grid.LogIntegral)
	l.Say("mean", grid.Expect(func(x []float64) float64 { return x[0] }))
	for _, sampler := range samplers {
		d := sample(mcmc.Settings{Sampler: sampler})
		l.SayMean("mean by "+d.Run.Sampler, d.Of("t"))
	}
	l.Say("mean by laplace, which sees one mode", sample(mcmc.Settings{Sampler: montecarlo.Laplace{}}).Mean("t"))

	for name, optimizer := range map[string]estimate.Optimizer{"climbing": estimate.LBFGS{}, "annealing": estimate.Anneal{}} {
		l.Say("mode by "+name+" from -1.2", lesson.Must(estimate.MAP(ctx, target, estimate.Settings{Optimizer: optimizer, Init: []float64{-1.2}})).Values...)
	}

	// A box of height 1 over [−3, 3] covers the density, all but a tail of 1e-14.
	box := montecarlo.Proposal{
		Draw:       func(dst []float64, rng *rand.Rand) { dst[0] = 6*rng.Float64() - 3 },
		LogDensity: func([]float64) float64 { return 0 },
	}
	l.Say("rejection acceptance rate", sample(mcmc.Settings{Sampler: montecarlo.Rejection{Envelope: box}, Draws: 25_000}).Acceptance())
	weights := sample(mcmc.Settings{Sampler: montecarlo.Importance{Proposal: box}}).Run.Weights
	l.Say("importance ess fraction", weights.ESS/float64(weights.Points))

	widths := []float64{0.1, 0.5, 1, 2, 2.5, 3, 10}
	var rates, times []float64
	for _, width := range widths {
		d := sample(mcmc.Settings{Sampler: mcmc.Metropolis{StepSize: width}, Draws: 500_000, Thin: 1})
		rates, times = append(rates, d.Acceptance()), append(times, posterior.AutocorrelationTime(d.Of("t"), d.Chains))
		if width == 0.1 || width == 1 || width == 10 {
			panel := l.Draw(fmt.Sprintf("Metropolis steps of %g", width), "iteration", "t",
				lesson.Layer{X: floats.Span(make([]float64, 600), 1, 600), Y: d.Of("t")[:600], Size: 0.7})
			panel.Y.Min, panel.Y.Max = -2.3, 2.3
		}
	}
	l.Say("proposal sd", widths...)
	l.Say("acceptance rate", rates...)
	l.Say("autocorrelation time", times...)
	l.Draw("NUTS", "t", "density", lesson.Histogram(sample(mcmc.Settings{}).Of("t"), -2.5, 2.5),
		lesson.Density("exact", -2.5, 2.5, func(t float64) float64 { return logF(t) - grid.LogIntegral }))
	l.Figure.Columns = 2
}
