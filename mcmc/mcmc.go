// Package mcmc draws from a [density.Target] by Markov chain Monte Carlo.
//
// [Sample] runs NUTS unless [Settings] names another [Sampler]. Every sampler
// returns the same [posterior.Draws], and equal seeds give equal draws on any
// number of threads.
package mcmc

import (
	"context"
	"errors"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/posterior"
)

// Settings tunes Sample. The zero value is ready to use.
type Settings struct {
	Sampler Sampler // nil means NUTS{}

	Chains int    // 0 means 4
	Draws  int    // kept per chain; 0 means 1000
	Warmup int    // iterations discarded per chain; 0 means the sampler's choice, NoWarmup none
	Thin   int    // iterations for each draw kept; 0 means 1, or more if the chains mix slowly
	Seed   uint64 // 0 is an ordinary seed; equal seeds give equal draws

	Threads int // chains that run at once; 0 means GOMAXPROCS

	// Init holds starting points in the target's unconstrained coordinates:
	// one for all chains, or one for each. Nil means random points.
	Init [][]float64

	// Progress, if set, is told from time to time how many iterations of all
	// chains are done. Its calls do not overlap, and should return quickly.
	Progress func(done, total int)

	// Judge, if set, gives the verdict by which a Markov chain decides whether to
	// draw again, for a caller that summarises the draws anyway. Its last call is
	// on the draws that are returned. Nil means [posterior.Draws.Diagnose].
	Judge func(*posterior.Draws) (posterior.Verdict, error)
}

// NoWarmup as [Settings.Warmup] keeps the draws from the first iteration on.
const NoWarmup = -1

// A Sampler is a method of drawing from a target, with its own settings.
// Package montecarlo has those that need no Markov chain.
type Sampler interface {
	// Sample returns s.Chains × s.Draws draws. It ignores s.Sampler.
	Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error)
}

// Sample draws from target. Chains that diverge or mix poorly draw again, within
// a budget of gradients and as far as the settings left at zero allow;
// [posterior.Run.Notes] says what was done. When ctx is cancelled it stops promptly and
// returns the context's error.
func Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	if s.Sampler == nil {
		s.Sampler = NUTS{}
	}
	return s.Sampler.Sample(ctx, target, s)
}

func (s Settings) plan() sampling.Plan {
	return sampling.Plan{
		Chains: s.Chains, Draws: s.Draws, Warmup: s.Warmup, Thin: s.Thin, Threads: s.Threads,
		Seed: s.Seed, Init: s.Init, Progress: s.Progress, Judge: s.Judge,
	}
}

// Independent returns draws that are close to independent, from NUTS or, if the
// target has no gradient, from the slice sampler. It sets s.Sampler and s.Thin
// itself, and fails if the chains do not mix.
func Independent(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	if target == nil {
		return nil, errors.New("there is no target to sample")
	}
	if _, ok := target.NewEvaluator().(density.Gradienter); ok {
		s.Sampler = NUTS{TargetAccept: 0.9}
	} else {
		s.Sampler = Slice{}
	}
	const thinnest = 48
	for s.Thin = 3; s.Thin <= thinnest; s.Thin *= 4 {
		d, err := Sample(ctx, target, s)
		if err != nil {
			return nil, err
		}
		ess, enough := sampling.LeastESS(d, s.Threads), 0.4*float64(d.Len())
		if !(ess < enough) {
			return d, nil
		}
		// The ESS grows at most as the thinning does, and the last run is the dearest.
		if ess*thinnest/float64(s.Thin) < enough/2 {
			break
		}
	}
	return nil, errors.New("its chains do not mix")
}
