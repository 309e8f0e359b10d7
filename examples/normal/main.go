// Normal finds one posterior, of a mean and a variance, in three ways.
package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/montecarlo"
)

func main() { lesson.Main(run) }

func run(ctx context.Context, l *lesson.Lesson) {
	s := conjugate.Sample{N: 10, Mean: 0.15, Squares: 9 * 0.55}
	target := density.Func{
		Args: density.Args{density.Real("mu"), density.Positive("sigma2")},
		Value: func(x []float64) float64 { // with the prior 1/σ²
			return -(s.N/2+1)*math.Log(x[1]) - (s.Squares+s.N*(s.Mean-x[0])*(s.Mean-x[0]))/(2*x[1])
		},
	}
	grid := lesson.Must(montecarlo.Grid{}.Evaluate(ctx, target, mcmc.Settings{}))
	l.Say("grid means", grid.Expect(func(x []float64) float64 { return x[0] }), grid.Expect(func(x []float64) float64 { return x[1] }))

	exact, rng := lesson.Posterior(conjugate.JeffreysNormal().Update(s)), rand.New(rand.NewPCG(1, 0))
	mu, sigma2 := make([]float64, 4000), make([]float64, 4000)
	for i := range mu {
		mu[i], sigma2[i] = exact.Rand(rng)
	}
	l.SayMean("direct mu", mu)
	l.SayMean("direct sigma2", sigma2)

	// Given either unknown, the other has a conjugate posterior.
	gibbs := mcmc.Gibbs{Blocks: []mcmc.Block{
		{Arguments: []int{0}, Draw: func(x []float64, rng *rand.Rand) {
			x[0] = lesson.Posterior(conjugate.JeffreysMean().Update(s, math.Sqrt(x[1]))).Rand(rng)
		}},
		{Arguments: []int{1}, Draw: func(x []float64, rng *rand.Rand) {
			x[1] = lesson.Posterior(conjugate.JeffreysVariance().Update(s, x[0])).Rand(rng)
		}},
	}}
	draws := lesson.Must(mcmc.Sample(ctx, target, mcmc.Settings{Sampler: gibbs}))
	l.SayMean("Gibbs mu", draws.Of("mu"))
	l.SayMean("Gibbs sigma2", draws.Of("sigma2"))
	l.Draw("Gibbs draws of the mean", "μ", "density", lesson.Histogram(draws.Of("mu"), -1, 1.3), lesson.Density("exact", -1, 1.3, exact.Mean().LogDensity))
	l.Draw("and of the variance", "σ²", "density", lesson.Histogram(draws.Of("sigma2"), 0, 3), lesson.Density("exact", 0.01, 3, exact.Variance().LogDensity))
}
