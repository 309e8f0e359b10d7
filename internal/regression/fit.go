package regression

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/table"
)

// state is what a saved regression predicts by, beside its draws.
type state struct {
	Coding *formula.Coding `json:"coding"`
	Layout Layout          `json:"layout"`
}

const estimateArray = "estimate"

// Fit fits the run's formula to a table.
func (r Request) Fit(ctx context.Context, t *table.Table, run fitting.Run) (*fit.Fit, error) {
	m, coding, err := r.build(ctx, t, run)
	if err == nil && !r.PriorOnly {
		err = m.checkSpread()
	}
	if err != nil {
		return nil, err
	}
	problem, err := m.quickest(ctx, t, r.rows(), r.Sampling, run.Seed)
	if err != nil {
		return nil, err
	}
	if problem.Data, err = fitting.Observe(t, coding, m.design, m.Task()); err != nil {
		return nil, err
	}
	problem.Data.Discrete = m.Discrete()
	s := r.Sampling
	if r.PriorOnly {
		s.NoEvidence, s.NoLOO = true, true
	}
	f, err := bayes.Infer(ctx, problem, s, run)
	if err != nil {
		return nil, err
	}
	summary := &f.Summary
	summary.Title, summary.Notes = m.Title(), slices.Concat(m.Notes, summary.Notes)
	if !r.method().IgnoresPrior {
		summary.Priors, summary.Notes = prior.List(m.slots()), append(m.jointPriors(), summary.Notes...)
	}
	summary.Warnings = slices.Concat(m.design.Notes, m.Warnings, summary.Warnings)
	m.Fold(summary.Parameters)
	if f.State, err = json.Marshal(state{coding, m.Layout}); err != nil {
		return nil, err
	}
	var values []float64
	if f.Draws == nil {
		for _, p := range summary.Parameters {
			values = append(values, p.Estimate)
		}
		f.SetVector(estimateArray, values)
	} else {
		values, f.Prior = f.Draws.Values, m.priorDraws(seeded.Rand(run.Seed, 0x9107))
	}
	p := m.Posterior(values)
	f.Predictor = Predictor{Posterior: p, Coding: coding, ends: m.keepEnds(f, p)}
	if r.PriorOnly {
		summary.Title = "Prior of a " + summary.Title
		fitting.Note(f, "the response was ignored, so these draws are from the prior; occam report shows the data that they imply")
		return f, nil
	}
	if r2 := m.R2(p); !math.IsNaN(r2) {
		fitting.SetMetric(f, "r2", r2)
	}
	if written := coding.Formula().String(); written != r.Written(run.Formula) {
		fitting.Note(f, "the formula is read as %s, so predictions are successes out of each row's trials", written)
	}
	r.doubt(ctx, f, m, p, t, coding, run)
	return f, ctx.Err()
}

// doubt says what the answer rests on, where that is not the data.
func (r Request) doubt(ctx context.Context, f *fit.Fit, m *Model, p *Posterior, t *table.Table, coding *formula.Coding, run fitting.Run) {
	var unlimited []string
	if f.Draws != nil {
		if cause := m.Collapse(p, t); cause != "" {
			f.Summary.Fail(cause)
			f.Summary.Verdict.Unusable = cause
		}
		if f.Usable() != nil {
			return
		}
		if unlimited = m.unlimited(p); unlimited != nil {
			fitting.Warn(f, "%s", m.unlimitedWarning(unlimited))
		}
	}
	f.Summary.Checks = m.checks(p, t, coding, unlimited)
	if len(r.Priors) == 0 || r.method().IgnoresPrior || m.flat() || m.Curve != nil {
		return
	}
	if defaults, err := r.underDefaults(ctx, t, run); err != nil {
		fitting.Note(f, "your priors were not checked against the data, since the fit under the default priors failed: %v", err)
	} else if warning := m.Overruled(f.Summary.Parameters, defaults); warning != "" {
		fitting.Warn(f, "%s", warning)
	}
}

// underDefaults returns a short run of the same model without the user's priors.
func (r Request) underDefaults(ctx context.Context, t *table.Table, run fitting.Run) (*Posterior, error) {
	m, _, err := Request{Family: r.Family, Link: r.Link, Matrices: r.Matrices}.build(ctx, t, run)
	if err != nil {
		return nil, err
	}
	p, err := m.quickest(ctx, t, nil, bayes.Sampling{Chains: 1}, run.Seed)
	if err != nil {
		return nil, err
	}
	d, err := mcmc.Sample(ctx, p.Target(), mcmc.Settings{Chains: 1, Draws: 300, Warmup: 200, Thin: 1, Init: p.Init, Seed: run.Seed, Threads: run.Threads})
	if err == nil {
		d, err = p.Generated.Present(d)
	}
	if err != nil {
		return nil, err
	}
	return m.Posterior(d.Values), nil
}

// Revive returns the predictor of a saved regression.
func Revive(f *fit.Fit) (fit.Predictor, error) {
	var s state
	if err := fitting.ReadState(f, &s, &s.Coding); err != nil {
		return nil, err
	}
	values, draws := f.Arrays[estimateArray].Values, 1
	if f.Draws != nil {
		values, draws = f.Draws.Values, f.Draws.Len()
	}
	p, err := newPosterior(s.Layout, values, draws)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, err)
	}
	return Predictor{Posterior: p, Coding: s.Coding, ends: f.Arrays[endsArray].Values}, nil
}
