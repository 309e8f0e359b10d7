package bayes

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/table"
)

// Infer is the one road from a bound program to a finished fit.
func Infer(ctx context.Context, p Problem, s Sampling, run fitting.Run) (*fit.Fit, error) {
	method, err := p.choose(s)
	if err != nil {
		return nil, err
	}
	if err := (*compiled.Model)(p.Model).Prepare(ctx); err != nil {
		return nil, err
	}
	if !method.Draws() {
		return findPoint(ctx, method, p, run)
	}
	a, err := s.assess(ctx, method, p, run, true)
	if err == nil && a.move != nil {
		a, err = a.startAgain(ctx)
	}
	if err == nil && a.walled() {
		a, err = a.bySlices(ctx)
	}
	if err != nil {
		return nil, err
	}
	return a.fit, nil
}

// assess samples a problem, and assesses the fit. If it may move, it stops short
// on finding that a fresh start would do better.
func (s Sampling) assess(ctx context.Context, method Method, p Problem, run fitting.Run, mayMove bool) (*assessment, error) {
	f, err := s.draw(ctx, method, p, run)
	if err != nil {
		return nil, err
	}
	f.Source, f.Data = p.source(), p.Data
	f.Summary.Warnings = append(f.Summary.Warnings, p.Model.Notes()...)
	if method.Approximate() {
		method.qualify(f)
	}

	a := &assessment{Sampling: s, Problem: p, method: method, run: run, fit: f, mayMove: mayMove}
	a.anatomy = sync.OnceValues(func() (*anatomy.Anatomy, error) {
		parts, err := (*compiled.Model)(p.Model).Anatomy(ctx)
		if err == nil {
			parts.Typical = spreadPoints(f.Draws, 3)
		}
		return parts, err
	})
	if p.Model.Dim() > 0 || !s.NoEvidence {
		a.add(ctx)
	}
	return a, ctx.Err()
}

// qualify says that a fit's draws are approximate, and withholds them if their weights show them to be poor.
func (m Method) qualify(f *fit.Fit) {
	const poor = 0.7
	f.Summary.Sampler.Approximate = true
	w := f.Summary.Sampler.Weights
	if w == nil {
		fitting.Note(f, "these draws are from %s, not from the posterior; its error is unknown", m.approximation)
		return
	}
	fitting.Note(f, "these draws are approximate: they are from %s, resampled by importance weights with a Pareto k of %.2f, and give no evidence or elpd", m.approximation, w.ParetoK)
	if w.ParetoK > poor {
		f.Summary.Verdict.Unusable = fmt.Sprintf("the approximation is poor: its Pareto k is %.2f, over %g; use --sampler nuts", w.ParetoK, poor)
	}
}

// An assessment adds to a sampled fit what compares it with others. Where a
// figure cannot be had, it says why in a warning, and the fit stands.
type assessment struct {
	Sampling
	Problem
	method  Method
	run     fitting.Run
	fit     *fit.Fit
	anatomy func() (*anatomy.Anatomy, error)

	searched bool // for mass that the draws missed
	mayMove  bool
	move     *move // if the draws are found wanting
}

func (a *assessment) add(ctx context.Context) {
	hasData := a.Generated != nil || (!a.NoEvidence || !a.NoLOO || a.BIC) && a.observe()
	for _, step := range []struct {
		what string
		skip bool
		do   func(context.Context) error
	}{
		{"evidence", a.NoEvidence || a.method.Approximate() && a.method.evidence == "", a.weigh},
		{"search for other modes", a.Generated != nil || !a.fit.Draws.Run.Pooled || a.fit.Draws.Run.Improper, a.searchPooled},
		{"BIC", !a.BIC, a.addBIC},
		{"leave-one-out cross-validation", a.NoLOO || a.method.Approximate() || !hasData && a.declaredRows() == nil, a.crossValidate},
	} {
		if step.skip || ctx.Err() != nil || a.move != nil {
			continue
		}
		if err := step.do(ctx); err != nil && !errors.Is(err, anatomy.ErrNoData) {
			fitting.Warn(a.fit, "there is no %s: %v", step.what, err)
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
	data.MeasureHash = fitting.Measure(values, measure.Weights, measure.Sides)
	if measure.Auxiliary != nil { // a weight of 0 makes every value count in the digest
		data.AuxiliaryHash = fitting.Measure(measure.Auxiliary, make([]float64, len(measure.Auxiliary)), nil)
	}
	if t, err := table.New(response); err == nil && fitting.Describe(data, t, nil, response) == nil {
		data.RowsHash = "" // a program has no rows but its observations
		a.fit.Data = data
	}
	return true
}
