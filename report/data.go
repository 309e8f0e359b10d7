package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/fitting/tablefile"
)

// A search is the outcome of looking for a fit's data, which is done once, when
// a plot first needs them.
type search struct {
	mu    sync.Mutex
	found *fit.Fit
	err   error
}

// DataError returns why a plot went without the fit's data, or nil if none has.
func (r *Report) DataError() error {
	r.data.mu.Lock()
	defer r.data.mu.Unlock()
	return r.data.err
}

// withData returns the fit with its data.
func (r *Report) withData(ctx context.Context) (*fit.Fit, error) {
	s := &r.data
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.found != nil || s.err != nil {
		return s.found, s.err
	}
	f, err := findData(ctx, r.fits[0].Fit)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		s.err = fmt.Errorf("%w; give the data that were fitted with --data", err)
	default:
		s.found = f
	}
	return s.found, s.err
}

func findData(ctx context.Context, f *fit.Fit) (*fit.Fit, error) {
	switch {
	case f.Traits.Program:
		return occam.WithStanData(ctx, f, "")
	case f.Data != nil && f.Data.Sample != nil:
		return f, nil
	}
	t, err := tablefile.Fitted(f.Input)
	if err != nil {
		return nil, err
	}
	whole, err := occam.WithTable(f, t)
	if errors.Is(err, occam.ErrOtherData) {
		err = fitting.Changed(f.Input)
	}
	return whole, err
}

// forPlots keeps some of the rows, and of them the columns that predict.
func forPlots(f *fit.Fit) *fit.Fit {
	if f.Data == nil || f.Data.Sample == nil {
		return f
	}
	thin := *f
	thin.Data = fitting.Thin(*f.Data)
	predictors := slices.DeleteFunc(f.Data.Sample.Names(), func(name string) bool { return slices.Contains(f.Data.Outcome, name) })
	thin.Data.Sample, _ = thin.Data.Sample.Select(predictors...) // it has them all
	return &thin
}

// needData gives the subject its data, or says why it cannot.
func (s *subject) needData() error {
	f, err := s.report.withData(s.ctx)
	if err == nil && s.whole == nil {
		s.Fit, s.whole = forPlots(f), f
	}
	return err
}
