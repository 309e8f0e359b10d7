package regression

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Simulator returns the maker of n data sets from the prior of the run's formula.
func (r Request) Simulator(ctx context.Context, t *table.Table, run fitting.Run, n int) (s bayes.Simulator, err error) {
	if t == nil || r.PriorOnly {
		return s, errors.New("calibrating a formula needs a table, and no --prior-only")
	}
	m, _, err := r.build(ctx, t, run)
	if err != nil {
		return s, err
	}
	if m.design.Weights != nil || m.design.Censored != nil {
		return s, errors.New("weights() and cens() do not say how data arise, so they cannot be simulated; calibrate the model without them")
	}
	r.PriorOnly = true
	unfitted, _, err := r.build(ctx, t, run)
	if err != nil {
		return s, err
	}
	p, err := unfitted.problem(ctx, t, r.rows(), bayes.Chains(bayes.Sampling{}), run.Seed)
	if err != nil {
		return s, err
	}
	draws, err := bayes.DrawPrior(ctx, p.Model, p.Init, n, run.Seed)
	if err == nil {
		draws, err = unfitted.Present(draws)
	}
	if err != nil {
		return s, err
	}
	s = bayes.Simulator{Title: m.Title(), Note: "each simulation keeps the table's predictors, and the priors that its own response gave"}
	s.Next = func(ctx context.Context, i int, rng *rand.Rand) (bayes.Problem, bayes.Truth, error) {
		at := i * draws.Len() / n
		y := m.Simulate(m.Posterior(draws.Values), at, rng)
		if y == nil {
			return bayes.Problem{}, nil, errors.New("the prior gave a response beyond the family's range")
		}
		p, err := m.WithResponse(y).problem(ctx, t, nil, bayes.Chains(r.Sampling), rng.Uint64())
		return p, func(name string) (float64, bool) {
			if j := draws.Index(name); j >= 0 {
				return draws.Column(j)[at], true
			}
			return 0, false
		}, err
	}
	return s, nil
}
