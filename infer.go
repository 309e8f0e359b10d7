package occam

import (
	"context"
	"errors"
	"sync"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// A bayesian is a Stan program bound to its data, whether a user wrote it or a
// formula did.
type bayesian struct {
	model     *stan.Model
	init      [][]float64 // as in mcmc.Settings
	data      *fit.Data   // nil if there is no table
	generated *generated  // nil if a user wrote it

	// present, if set, returns the draws with the variables that users should
	// see, in place of the program's own.
	present func(*posterior.Draws) (*posterior.Draws, error)
}

// infer is the one road from a bound program to a finished fit.
func (s Sampling) infer(ctx context.Context, job bayesian, spec Spec) (*fit.Fit, error) {
	method, err := s.method()
	if err != nil {
		return nil, err
	}
	if err := job.model.Prepare(ctx); err != nil {
		return nil, err
	}
	if method.optimizer != nil {
		return s.estimate(ctx, method, job, spec)
	}
	a, err := s.assess(ctx, method, job, spec, true)
	if err == nil && a.move != nil {
		a, err = a.startAgain(ctx)
	}
	if err != nil {
		return nil, err
	}
	return a.fit, nil
}

// assess samples a job, and assesses the fit. If it may move, it stops short
// on finding that a fresh start would do better.
func (s Sampling) assess(ctx context.Context, method method, job bayesian, spec Spec, mayMove bool) (*assessment, error) {
	f, err := s.draw(ctx, method, job, spec)
	if err != nil {
		return nil, err
	}
	f.Source, f.Data = job.model.Program().Source(), job.data
	f.Summary.Warnings = append(f.Summary.Warnings, job.model.Notes()...)
	if method.name == Laplace {
		note(f, "these draws are from a normal approximation, not from the posterior; its error is unknown")
	}

	a := &assessment{Sampling: s, bayesian: job, method: method, spec: spec, fit: f, mayMove: mayMove}
	a.anatomy = sync.OnceValues(func() (*anatomy.Anatomy, error) {
		parts, err := anatomy.Of(ctx, job.model)
		if err == nil {
			parts.Typical = spreadPoints(f.Draws, 3)
		}
		return parts, err
	})
	if job.model.Dim() > 0 || !s.NoEvidence {
		a.run(ctx)
	}
	return a, ctx.Err()
}

// An assessment adds to a sampled fit what compares it with others. Where a
// figure cannot be had, it says why in a warning, and the fit stands.
type assessment struct {
	Sampling
	bayesian
	method  method
	spec    Spec
	fit     *fit.Fit
	anatomy func() (*anatomy.Anatomy, error)

	mayMove bool
	move    *move // if the draws are found wanting
}

func (a *assessment) run(ctx context.Context) {
	hasData := a.generated != nil || (!a.NoEvidence || !a.NoLOO || a.BIC) && a.observe()
	for _, step := range []struct {
		what string
		skip bool
		do   func(context.Context) error
	}{
		{"evidence", a.NoEvidence, a.weigh},
		{"BIC", !a.BIC, a.addBIC},
		{"leave-one-out cross-validation", a.NoLOO || a.method.name == Laplace || !hasData && a.declaredRows() == nil, a.crossValidate},
	} {
		if step.skip || ctx.Err() != nil || a.move != nil {
			continue
		}
		if err := step.do(ctx); err != nil && !errors.Is(err, anatomy.ErrNoData) {
			warn(a.fit, "there is no %s: %v", step.what, err)
		}
	}
}

// observe records which data a user's program models, and reports whether it may have any.
func (a *assessment) observe() bool {
	parts, err := a.anatomy()
	if err != nil {
		return true
	}
	values, name, measure := parts.Observed()
	if len(values) == 0 {
		return parts.HasData()
	}
	response, data := table.Numbers(name, values), &fit.Data{Task: fit.Regression, Discrete: measure.Discrete}
	data.MeasureHash = fit.Measure(values, measure.Weights, measure.Sides)
	if measure.Auxiliary != nil { // a weight of 0 makes every value count in the digest
		data.AuxiliaryHash = fit.Measure(measure.Auxiliary, make([]float64, len(measure.Auxiliary)), nil)
	}
	if t, err := table.New(response); err == nil && data.Observe(t, nil, response) == nil {
		data.RowsHash = "" // a program has no rows but its observations
		a.fit.Data = data
	}
	return true
}
