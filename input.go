package occam

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// ErrOtherData is the error of giving a fit data that it was not fitted to.
var ErrOtherData = fitting.ErrOtherData

// WithTable returns a fit that shares all of f, and has in [fit.Data.Sample] all
// the rows that f was fitted to, taken from their table. If any cell that the
// model used has changed, the error is [ErrOtherData].
func WithTable(f *fit.Fit, t *table.Table) (*fit.Fit, error) { return fitting.WithTable(f, t) }

// WithStanData is [WithTable] for a Stan program and its data file. An empty path
// means the file that the fit refers to.
func WithStanData(ctx context.Context, f *fit.Fit, path string) (*fit.Fit, error) {
	return bayes.WithData(ctx, f, path)
}

func (s Spec) keep() fit.Keep {
	switch {
	case s.NoData:
		return fit.KeepNothing
	case s.KeepData:
		return fit.KeepRows
	}
	return fit.KeepPath
}

// recorded returns a spec as a fit records it, with no folder in it.
func (s Spec) recorded() Spec {
	m, ok := s.Model.(Stan)
	if pointer, is := s.Model.(*Stan); is {
		m, ok = *pointer, true
	}
	if !ok {
		return s
	}
	name := func(path string) string { _, name := filepath.Split(path); return name }
	m.File, m.DataFile, m.IncludePaths, m.Init = name(m.File), name(m.DataFile), nil, slices.Clone(m.Init)
	for i, path := range m.Init {
		m.Init[i] = name(path)
	}
	if s.NoData {
		m.DataFile = ""
	}
	s.Model = m
	return s
}
