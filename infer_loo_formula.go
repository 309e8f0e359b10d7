package occam

import (
	"context"
	"sync"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/mend"
	"github.com/occam-bayes/occam/stan"
)

func (a *assessment) formulaRows(ctx context.Context) pointwise {
	g := a.generated
	rows := g.Rows(g.Posterior(a.fit.Draws.Values))
	p := pointwise{number: func(row int) int { return g.table.Row(g.design.Rows[row]) }}
	p.Pointwise = evidence.Pointwise{Rows: len(g.design.Rows), LogLik: rows.LogLik, Counts: rows.Counts,
		Screen: func(ctx context.Context, elpd, lpd []float64) error {
			return rows.Screen(ctx, a.spec.Threads, elpd, lpd)
		}}
	p.Integrals, p.Rebuild = rows.Integrals(), compileCost(a.model.Dim())

	// A row's term is the program of that row less that of none, which spares compiling all the others again.
	none := sync.OnceValues(func() (*stan.Model, error) { return g.bind(ctx, []int{}) })
	p.Without = func(ctx context.Context, row int) (density.Target, error) {
		prior, err := none()
		if err != nil {
			return nil, err
		}
		one, err := g.bind(ctx, []int{row})
		share := 1.0
		if rows.Counts != nil {
			share /= rows.Counts[row]
		}
		return mend.Sum{{Weight: 1, Target: a.model}, {Weight: -share, Target: one}, {Weight: share, Target: prior}}, err
	}
	return p
}
