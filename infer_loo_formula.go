package occam

import (
	"context"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/multilevel"
	"github.com/occam-bayes/occam/posterior"
)

func (g *generated) pointwise(d *posterior.Draws, s Sampling, spec Spec) pointwise {
	all := g.Posterior(d.Values)
	var thinned sync.Map
	n := len(g.design.Rows)
	return pointwise{
		Pointwise: evidence.Pointwise{Rows: n, Chains: d.Chains, PerChain: d.PerChain, LogLik: func(dst [][]float64, rows []int) error {
			p, ok := thinned.Load(len(dst[0]))
			if !ok {
				p, _ = thinned.LoadOrStore(len(dst[0]), all.Thinned(len(dst[0])))
			}
			logLik := g.LogLik(p.(*multilevel.Posterior))
			for i, row := range rows {
				logLik(dst[i], row)
			}
			return nil
		}},
		number: func(row int) int { return g.table.Row(g.design.Rows[row]) },
		refit: func(ctx context.Context, row int) ([]float64, error) {
			job, err := g.job(ctx, slices.Delete(learn.Sequence(n), row, row+1), s, spec.Seed)
			if err != nil {
				return nil, err
			}
			without, err := s.resample(ctx, job.model, d, spec)
			if err == nil {
				without, err = g.Present(without)
			}
			if err != nil {
				return nil, err
			}
			logLik := make([]float64, without.Len())
			g.LogLik(g.Posterior(without.Values))(logLik, row)
			return logLik, nil
		},
	}
}
