package occam

import (
	"context"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/bayes/mend"
	"github.com/occam-bayes/occam/stan"
)

func (a *assessment) formulaRows(ctx context.Context) pointwise {
	g := a.generated
	rows := g.Rows(g.Posterior(a.fit.Draws.Values))
	p := pointwise{number: func(row int) int { return g.table.Row(g.design.Rows[row]) }}
	p.Pointwise = evidence.Pointwise{Rows: len(g.design.Rows), LogLik: rows.LogLik, Counts: rows.Counts, Lone: rows.Lone(),
		Screen: func(ctx context.Context, elpd, lpd []float64) error {
			return rows.Screen(ctx, a.spec.Threads, elpd, lpd)
		}}
	const small = 5000 // rows
	p.Integrals, p.Rebuild = rows.Integrals(), compileCost(a.model.Dim()+min(p.Rows, small))
	none := sync.OnceValues(func() (*stan.Model, error) { return g.bind(ctx, []int{}) })
	p.Without = func(ctx context.Context, row int, variance float64) (density.Target, error) {
		count := 1.0
		if rows.Counts != nil {
			count = rows.Counts[row]
		}
		// Subtracting the row's term spares compiling the others again, but that
		// of a row which rivals them all would leave only rounding.
		if count == 1 && (p.Rows <= small || variance > float64(p.Rows)/4) {
			return g.bind(ctx, slices.Delete(subset.Sequence(p.Rows), row, row+1))
		}
		prior, err := none()
		if err != nil {
			return nil, err
		}
		one, err := g.bind(ctx, []int{row})
		return mend.Sum{{Weight: 1, Target: a.model}, {Weight: -1 / count, Target: one}, {Weight: 1 / count, Target: prior}}, err
	}
	return p
}
