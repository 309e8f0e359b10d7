package regression

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Recheck returns a function that does the checks of a fit again.
func (r Request) Recheck(ctx context.Context, f *fit.Fit, t *table.Table, run fitting.Run) (func(), error) {
	m, coding, err := r.build(ctx, t, run)
	return func() { m.checks(m.Posterior(f.Draws.Values), t, coding, nil) }, err
}
