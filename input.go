package occam

import (
	"context"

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
	if m, ok := s.Model.(interface{ withoutFolders(noData bool) Model }); ok {
		s.Model = m.withoutFolders(s.NoData)
	}
	return s
}
