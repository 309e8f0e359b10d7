// Package montecarlo has the samplers that need no Markov chain: a grid, the
// inverse transform, rejection, importance sampling and Laplace's approximation.
// Each is an [mcmc.Sampler], and suits a few dimensions.
//
// Left to themselves they find their range, envelope or proposal from a short
// pilot run of parallel tempering.
package montecarlo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// A Proposal is a distribution of a target's arguments, on their own scale, that
// can be sampled. Its functions must be safe for concurrent use.
type Proposal struct {
	Draw       func(dst []float64, rng *rand.Rand)
	LogDensity func(x []float64) float64
}

func run(ctx context.Context, name string, target density.Target, s mcmc.Settings, maxDim int, sample func(*sampling.Job) error) (*posterior.Draws, error) {
	plan := sampling.Plan{Chains: s.Chains, Draws: s.Draws, Warmup: s.Warmup, Thin: s.Thin, Threads: s.Threads, Seed: s.Seed, Init: s.Init, Progress: s.Progress}
	return sampling.Run(ctx, name, target, plan, func(j *sampling.Job) error {
		if err := cmp.Or(j.NoChain(name), tooWide(name, j.Dim, maxDim)); err != nil {
			return err
		}
		j.Expect(j.Out.Len())
		for _, c := range j.Chain {
			c.Eval.Lenient = true // the tails reach to where any formula overflows
		}
		return cmp.Or(sample(j), j.ReportNaN())
	})
}

func tooWide(name string, dim, most int) error {
	if dim > most {
		return fmt.Errorf("the work of the %s method grows exponentially with the dimension, which is %d and may be at most %d; use nuts, or slice if there is no gradient", name, dim, most)
	}
	return nil
}

// survey returns the shape of a target, and the draws that show it.
func survey(ctx context.Context, target density.Target, s mcmc.Settings) (*sampling.Shape, linalg.Matrix, error) {
	pilot := mcmc.Settings{Sampler: mcmc.Tempering{Temperatures: 8}, Chains: 2, Draws: 400, Warmup: 400, Thin: 1, Seed: s.Seed + 1, Threads: s.Threads}
	if len(s.Init) > 0 {
		pilot.Init = s.Init[:1]
	}
	if target.Dim() > 4 {
		if pilot.Sampler, pilot.Warmup, pilot.Chains, pilot.Draws = (mcmc.Slice{}), 0, 4, 1000; isSloped(target) {
			pilot.Sampler = mcmc.NUTS{}
		}
	}
	d, err := mcmc.Sample(ctx, target, pilot)
	if err != nil {
		return nil, linalg.Matrix{}, err
	}
	points := linalg.Wrap(d.Len(), d.Dim, d.Points)
	return sampling.FitShape(points.Clone(), 1e6, sampling.DiagonalShape(slices.Repeat([]float64{1}, d.Dim), 1)), points, nil
}

func isSloped(target density.Target) bool {
	_, ok := target.NewEvaluator().(density.Gradienter)
	return ok
}

// A source proposes unconstrained points. It serves one goroutine.
type source struct {
	draw       func(dst []float64, rng *rand.Rand)
	logDensity func(u []float64) float64
}

// sourceOf returns a user's proposal in a target's coordinates. A draw outside
// the bounds is not finite there.
func sourceOf(p Proposal, target density.Target) source {
	args, x := sampling.Arguments(target), make([]float64, target.Dim())
	return source{
		func(dst []float64, rng *rand.Rand) { p.Draw(dst, rng); args.Unconstrain(dst, dst) },
		func(u []float64) float64 { args.Constrain(x, u); return p.LogDensity(x) + args.LogJacobian(u) },
	}
}

// student returns a t distribution of the given shape.
func student(shape *sampling.Shape, df float64) source {
	z, logVolume := make([]float64, len(shape.Mean)), shape.LogVolume()
	return source{
		func(dst []float64, rng *rand.Rand) {
			sampling.DrawStudent(z, df, rng)
			shape.Stretch(dst, z)
			simd.Axpy(dst, 1, shape.Mean)
		},
		func(u []float64) float64 {
			shape.Standardise(z, u)
			return sampling.LogStudent(z, df) - logVolume
		},
	}
}

// weigh returns the target's log density at u, and its log ratio to the source's.
func (s source) weigh(eval *sampling.Evaluator, u []float64) (logp, logRatio float64) {
	if logp = eval.Try(nil, u); math.IsInf(logp, -1) {
		return logp, logp
	}
	return logp, logp - s.logDensity(u)
}
