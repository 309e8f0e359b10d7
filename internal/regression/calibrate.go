package regression

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// Simulator returns the maker of n data sets from the prior of the run's formula.
func (r Request) Simulator(ctx context.Context, t *table.Table, run fitting.Run, n int) (s bayes.Simulator, err error) {
	if t == nil || r.PriorOnly {
		return s, errors.New("calibrating a formula needs a table, and no --prior-only")
	}
	m, err := r.author(ctx, t, run)
	if err != nil {
		return s, err
	}
	if err := m.checkSimulable(); err != nil {
		return s, err
	}
	r.PriorOnly = true
	unfitted, err := r.author(ctx, t, run)
	if err != nil {
		return s, err
	}
	if j, ok := unfitted.(*joint); ok {
		j.closeGaps()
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
	s = bayes.Simulator{Title: m.Title(), Note: "each simulation keeps the table's predictors, its gaps and limits of censoring, and the priors that its own response gave"}
	s.Next = func(ctx context.Context, i int, rng *rand.Rand) (bayes.Problem, bayes.Truth, error) {
		at := i * draws.Len() / n
		other, err := m.simulated(draws.Values, at, rng)
		if err != nil {
			return bayes.Problem{}, nil, err
		}
		p, err := other.problem(ctx, t, nil, bayes.Chains(r.Sampling), rng.Uint64())
		return p, func(name string) (float64, bool) {
			if j := draws.Index(name); j >= 0 {
				return draws.Column(j)[at], true
			}
			if j, ok := other.(*joint); ok {
				return j.hidden(name)
			}
			return 0, false
		}, err
	}
	return s, nil
}

var errBeyondRange = errors.New("the prior gave a response beyond the family's range")

func (m *Model) checkSimulable() error {
	if m.design.Weights != nil {
		return errors.New("weights() does not say how data arise, so it cannot be simulated; calibrate the model without it")
	}
	return nil
}

func (m *Model) simulated(values []float64, draw int, rng *rand.Rand) (author, error) {
	y := m.Simulate(m.Posterior(values), draw, rng)
	if y == nil {
		return nil, errBeyondRange
	}
	return m.recording(y), nil
}

// recording returns the model of what the table would record of some true responses, which it
// overwrites. A censored row stays so if its response lies where that says, and else is exact.
func (m *Model) recording(y []float64) *Model {
	if m.design.Censored == nil {
		return m.WithResponse(y)
	}
	other, d := *m, *m.design
	other.design, d.Censored = &d, slices.Clone(d.Censored)
	for i, limit := range m.y {
		if f := form(m.design, i); f == family.LogBelow && y[i] <= limit || y[i] > limit && (f == family.LogAbove || f == family.LogBetween && y[i] <= d.End[i]) {
			y[i] = limit
		} else {
			d.Censored[i] = 0
		}
	}
	return other.WithResponse(y)
}
