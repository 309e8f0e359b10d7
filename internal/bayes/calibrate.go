package bayes

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes/sbc"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// A Simulator makes the data sets of a calibration.
type Simulator struct {
	Title, Note string
	// Next returns simulation i, ready to fit, and the values that it came from.
	Next func(ctx context.Context, i int, rng *rand.Rand) (Problem, Truth, error)
}

// A Truth gives the value of a parameter that data were simulated from, if it is known.
type Truth = func(name string) (float64, bool)

// Trial fits simulation i, and ranks its truth among the draws.
func (s Simulator) Trial(ctx context.Context, i int, settings Sampling, run fitting.Run) (sbc.Trial, error) {
	rng := seeded.Rand(run.Seed, 0x5bc<<32+uint64(i))
	run.Seed = rng.Uint64()
	p, truth, err := s.Next(ctx, i, rng)
	var f *fit.Fit
	if err == nil {
		f, err = Infer(ctx, p, settings, run)
	}
	if _, short := errors.AsType[*memory.Shortfall](err); short {
		return sbc.Trial{}, err
	} else if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return sbc.Trial{Failure: cause}, ctx.Err()
	}
	if p.Generated != nil {
		p.Generated.Fold(f.Summary.Parameters)
	}
	return sbc.Rank(f, truth, rng), nil
}

// Conclude tests that the ranks of all the trials are uniform.
func (s Simulator) Conclude(trials []sbc.Trial) (*fit.Fit, error) {
	f, err := sbc.Conclude(s.Title, trials)
	if err == nil {
		fitting.Note(f, "%s", s.Note)
	}
	return f, err
}

// DrawPrior returns at least n draws that are as good as independent.
func DrawPrior(ctx context.Context, prior density.Target, init [][]float64, n int, seed uint64) (*posterior.Draws, error) {
	d, err := mcmc.Independent(ctx, prior, mcmc.Settings{Chains: 4, Draws: max(n, 500), Init: init, Seed: seed})
	if err != nil {
		return nil, fmt.Errorf("the prior cannot be drawn from: %w", err)
	}
	return d, nil
}
