package occam

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// A bayesian is a Stan program bound to its data, whether a user wrote it or a
// formula did.
type bayesian struct {
	model *stan.Model
	init  [][]float64 // as in mcmc.Settings
	data  *fit.Data   // nil if there is no table

	// present, if set, returns the draws with the variables that users should
	// see, in place of the program's own.
	present func(*posterior.Draws) (*posterior.Draws, error)
}

// infer is the one road from a bound program to a finished fit.
func (s Sampling) infer(ctx context.Context, job bayesian, spec Spec) (*fit.Fit, error) {
	if err := job.model.Prepare(ctx); err != nil {
		return nil, err
	}
	method, err := s.method()
	if err != nil {
		return nil, err
	}
	if method.optimizer != nil {
		return s.estimate(ctx, method, job, spec)
	}
	draws, err := s.sample(ctx, method, job, spec)
	if err != nil {
		return nil, err
	}
	ownEvidence := s.ownEvidence(method, job.model, draws)
	if job.present != nil {
		if draws, err = job.present(draws); err != nil {
			return nil, err
		}
	}
	f, err := fit.FromDraws(ctx, draws, spec.Threads)
	if err != nil {
		return nil, err
	}
	f.Source, f.Data = job.model.Program().Source(), job.data
	f.Summary.Evidence = ownEvidence
	f.Summary.Warnings = append(f.Summary.Warnings, job.model.Notes()...)
	return f, nil
}
