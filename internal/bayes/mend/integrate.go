package mend

import (
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// integrate tries the first integral of every heavy row, then the next of those still doubtful.
func (m *mender) integrate(ctx context.Context, budget float64) error {
	const scoreCost = 40 // for each draw
	l := m.scores
	rows := m.worstFirst(m.heavy)
	for way := 0; len(rows) > 0; way++ {
		var tried []int
		var integrals []Integral
		for _, row := range rows {
			if ways := m.Integrals(row); way < len(ways) && ways[way].Cost <= budget {
				budget -= ways[way].Cost + scoreCost*float64(m.Draws.Len())
				tried, integrals = append(tried, row), append(integrals, ways[way])
			}
		}
		scores := slices.Repeat([]psis.Score{{K: math.NaN()}}, len(tried))
		err := parallel.For(ctx, len(tried), m.Threads, func() func(int) error {
			var smoother psis.Smoother
			return func(k int) error {
				if logLik := integrals[k].LogLik(); finite.All(logLik) {
					scores[k] = smoother.Score(logLik, m.Chains)
				}
				return nil
			}
		})
		if err != nil {
			return err
		}
		for k, row := range tried {
			if score := scores[k]; score.K < max(l.ParetoK[row], l.Threshold) {
				l.ELPD[row], l.ParetoK[row], m.sway[row] = score.ELPD, score.K, score.LPD-score.ELPD
				m.method[row], m.grouped[row] = integrated, true
			}
		}
		rows = slices.DeleteFunc(tried, func(row int) bool { return !m.doubtful(row) })
	}
	return nil
}
