package regression

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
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
	switch s, err := r.split(t, run.Formula); {
	case err != nil:
		return nil, err
	case len(s.Responses) > 1:
		return r.fitJoint(ctx, t, s, run)
	}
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
	f, values, err := infer(ctx, r, problem, m, []*Model{m}, state{coding, m.Layout}, run)
	if err != nil {
		return nil, err
	}
	p := m.Posterior(values)
	f.Predictor = Predictor{Posterior: p, Coding: coding, ends: m.keepEnds(f, p)}
	if r.PriorOnly {
		return f, nil
	}
	m.explain(f, p)
	if written := coding.Formula().String(); written != r.Written(run.Formula) {
		fitting.Note(f, "the formula is read as %s, so predictions are successes out of each row's trials", written)
	}
	f.Summary.Checks = m.vet(f, p, t, coding)
	if !m.flat() && !m.curved() {
		r.doubtPriors(ctx, f, []*Model{m}, run, func() (bayes.Problem, error) {
			m, err := newModel(ctx, m.design, t, r.byDefault().settings(coding.Formula()))
			if err != nil {
				return bayes.Problem{}, err
			}
			return m.quickest(ctx, t, nil, bayes.Sampling{Chains: 1}, run.Seed)
		})
	}
	return f, ctx.Err()
}

// infer fits the problem of an author, which is made of some models, and saves their
// state. It also returns the draws of the variables, or their estimates.
func infer[T state | jointState](ctx context.Context, r Request, problem bayes.Problem, a author, models []*Model, saved T, run fitting.Run) (f *fit.Fit, values []float64, err error) {
	s := r.Sampling
	if r.PriorOnly {
		s.NoEvidence, s.NoLOO = true, true
	}
	s.NoEvidence = s.NoEvidence || slices.ContainsFunc(models, (*Model).unlabelled)
	if f, err = bayes.Infer(ctx, problem, s, run); err != nil {
		return nil, nil, err
	}
	summary := &f.Summary
	var notes, warnings []string
	for _, m := range models {
		if !r.method().IgnoresPrior {
			notes = appendNew(notes, m.jointPriors()...)
		}
		notes, warnings = appendNew(notes, m.Notes...), appendNew(warnings, slices.Concat(m.design.Notes, m.Warnings)...)
	}
	summary.Title, summary.Notes, summary.Warnings = a.Title(), append(notes, summary.Notes...), append(warnings, summary.Warnings...)
	if !r.method().IgnoresPrior {
		summary.Priors = prior.List(a.slots())
	}
	problem.Generated.Fold(summary.Parameters)
	if r.PriorOnly {
		summary.Title = "Prior of a " + summary.Title
		fitting.Note(f, "the response was ignored, so these draws are from the prior; occam report shows the data that they imply")
	}
	if f.Draws == nil {
		for _, p := range summary.Parameters {
			values = append(values, p.Estimate)
		}
		f.SetVector(estimateArray, values)
	} else {
		values, f.Prior = f.Draws.Values, priorDraws(models, seeded.Rand(run.Seed, 0x9107))
	}
	f.State, err = json.Marshal(saved)
	return f, values, err
}

// vet says what the answer rests on, where that is not the data, and returns the checks of the model.
func (m *Model) vet(f *fit.Fit, p *Posterior, t *table.Table, coding *formula.Coding) []fit.Check {
	unlimited, usable := m.doubt(f, p, t)
	if !usable {
		return nil
	}
	return m.checks(p, t, coding, unlimited)
}

// doubt is the first half of [Model.vet]. It names the coefficients that only their default prior limits.
func (m *Model) doubt(f *fit.Fit, p *Posterior, t *table.Table) (unlimited []string, usable bool) {
	if f.Draws != nil {
		if cause := m.Collapse(p, t); cause != "" {
			f.Summary.Fail(cause)
			f.Summary.Verdict.Unusable = cause
		}
		if s := f.Summary.Sampler; s != nil && s.Divergences > 0 && m.edge() != "" {
			fitting.Warn(f, "%s", m.edge())
		}
		if f.Usable() != nil {
			return nil, false
		}
		if unlimited = m.unlimited(p); unlimited != nil {
			fitting.Warn(f, "%s", m.unlimitedWarning(unlimited))
		}
	}
	return unlimited, true
}

// byDefault returns the request for the same model without the user's priors.
func (r Request) byDefault() Request {
	return Request{Family: r.Family, Link: r.Link, Matrices: r.Matrices}
}

// doubtPriors sets a fit beside a short run of the problem that its default priors give.
func (r Request) doubtPriors(ctx context.Context, f *fit.Fit, models []*Model, run fitting.Run, byDefault func() (bayes.Problem, error)) {
	if len(r.Priors) == 0 || r.method().IgnoresPrior || f.Draws != nil && f.Usable() != nil {
		return
	}
	var d *posterior.Draws
	p, err := byDefault()
	if err == nil {
		d, err = mcmc.Sample(ctx, p.Target(), mcmc.Settings{Chains: 1, Draws: 300, Warmup: 200, Thin: 1, Init: p.Init, Seed: run.Seed, Threads: run.Threads})
	}
	if err == nil {
		d, err = p.Generated.Present(d)
	}
	if err != nil {
		fitting.Note(f, "your priors were not checked against the data, since the fit under the default priors failed: %v", err)
		return
	}
	first := 0
	for _, m := range models {
		if warning := m.Overruled(f.Summary.Parameters[first:], m.Posterior(d.Values[first*d.Len():][:len(m.variables)*d.Len()])); warning != "" {
			fitting.Warn(f, "%s", warning)
		}
		first += len(m.variables)
	}
}

// Revive returns the predictor of a saved regression.
func Revive(f *fit.Fit) (fit.Predictor, error) {
	values, draws := f.Arrays[estimateArray].Values, 1
	if f.Draws != nil {
		values, draws = f.Draws.Values, f.Draws.Len()
	}
	if f.Data != nil && f.Data.Task == fit.Several {
		s, err := reviveSeveral(f, values, draws)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, err)
		}
		return s, nil
	}
	var s state
	if err := fitting.ReadState(f, &s, &s.Coding); err != nil {
		return nil, err
	}
	p, err := newPosterior(s.Layout, values, draws)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, err)
	}
	return Predictor{Posterior: p, Coding: s.Coding, ends: f.Arrays[endsArray].Values}, nil
}
