package mend

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/sampling"
)

// An omission is the posterior without one row.
type omission struct {
	row        int
	rest, term density.Target
	logLik     []float64 // of the row, under the fit's draws
}

// rescue matches moments for the unreliable rows, and refits where that fails.
// One such row spoils the total, so it stops as soon as it cannot afford them all.
func (m *mender) rescue(ctx context.Context, budget float64) error {
	share := fairShare
	if m.crowded {
		share = goodShare
	}
	rows, each, refitCost := m.worstFirst(m.fails), m.leastCost(), m.refitCost(m.Target)
	if m.budget = budget; m.Unlimited {
		m.budget = math.Inf(1)
	}
	var hard []omission
	for done, row := range rows {
		if m.budget < budget*2/3 { // enough is spent to tell what a row takes
			each = (budget - m.budget + float64(len(hard))*refitCost) / float64(done)
		}
		if float64(len(rows)-done)*each+float64(len(hard))*refitCost > m.budget {
			return nil
		}
		o, err := m.omit(ctx, row)
		if err == nil {
			err = m.match(ctx, o, share)
		}
		if err != nil {
			return err
		}
		if m.fails(row) {
			hard, refitCost = append(hard, o), m.refitCost(o.rest)
		}
	}
	for done, o := range hard {
		if float64(len(hard)-done)*refitCost > m.budget {
			return nil
		}
		if m.Refitting != nil {
			m.Refitting(done, len(hard), float64(len(hard))*refitCost)
		}
		if err := m.refit(ctx, o); err != nil || m.fails(o.row) && !m.Unlimited {
			return err
		}
	}
	return nil
}

// confirm rescores the doubtful rows by a close match, or else by a refit.
func (m *mender) confirm(ctx context.Context, budget float64) error {
	m.budget = budget
	least := m.leastCost()
	for _, row := range m.worstFirst(m.doubtful) {
		if m.grouped[row] || least > m.budget {
			continue
		}
		o, err := m.omit(ctx, row)
		if err == nil {
			err = m.match(ctx, o, closeShare)
		}
		if err == nil && m.doubtful(row) && m.refitCost(o.rest) <= m.budget {
			err = m.refit(ctx, o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leastCost is that of leaving out a row.
func (m *mender) leastCost() float64 {
	if m.canMatch() {
		return m.Rebuild + m.roundCost(m.Target)
	}
	return m.Rebuild + m.refitCost(m.Target)
}

func (m *mender) omit(ctx context.Context, row int) (o omission, err error) {
	o = omission{row: row, logLik: make([]float64, m.Draws.Len())}
	m.budget -= m.Rebuild
	if err := m.LogLik([][]float64{o.logLik}, []int{row}); err != nil {
		return o, err
	}
	if o.rest, err = m.Without(ctx, row, stat.Variance(o.logLik, nil)); err != nil {
		return o, err
	}
	o.term = Sum{{1, m.Target}, {-1, o.rest}}
	// A program's log_lik need not be a function of its parameters.
	term, err := m.evaluate(ctx, o.term, 1, m.Draws.Point)
	if err == nil && !(math.Abs(term[0]-o.logLik[0]) <= 1e-4*(1+math.Abs(term[0]))) {
		err = errors.New("the log likelihood of a row does not follow from the parameters alone")
	}
	return o, err
}

// evaluate returns a target's log density at n points.
func (m *mender) evaluate(ctx context.Context, target density.Target, n int, point func(i int) []float64) ([]float64, error) {
	const chunk = 250
	logp := make([]float64, n)
	m.budget -= float64(n) * sampling.Cost(target) / 2
	return logp, parallel.Each(ctx, (n+chunk-1)/chunk, m.Threads, func(c int) error {
		eval, stop := sampling.NewEvaluator(ctx, target, target)
		defer stop()
		for i := c * chunk; i < min(n, (c+1)*chunk); i++ {
			logp[i] = eval.Try(nil, point(i))
		}
		return eval.Err()
	})
}
