// Package mend rescores the rows that move a posterior too much for plain
// leave-one-out: by integrating out their group's effects, by moving the draws
// to the posterior without the row, or by sampling that posterior.
//
// Costs are rough nanoseconds, counted from operations.
package mend

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/parallel"
	"github.com/occam-bayes/occam/internal/psis"
	"github.com/occam-bayes/occam/internal/sampling"
	"github.com/occam-bayes/occam/posterior"
)

// A Problem is a fit whose rows may need mending.
type Problem struct {
	evidence.Pointwise
	Target density.Target
	Draws  *posterior.Draws // of Target

	// Integrals, if set, lists the ways to integrate for a row, the best first.
	Integrals func(row int) []Integral
	// Without, if set, returns Target less what is left out of a row.
	Without func(ctx context.Context, row int) (density.Target, error)
	// Setup is the cost of compiling Target, and Rebuild that of a call of Without.
	Setup, Rebuild float64

	// Unlimited lifts the budget of the refits.
	Unlimited bool
	Seed      uint64
	Threads   int
	// Refitting, if set, is told of each refit before it starts, and of the cost of all.
	Refitting func(done, total int, cost float64)
}

// An Integral is a row's log likelihood with some parameters integrated out of
// their posterior without the row.
type Integral struct {
	LogLik   func(dst []float64) // under each draw; not finite if it fails
	Cost     float64
	Variance float64 // that those parameters give the row's linear predictor
}

// Mended lists the rows that each method rescored.
type Mended struct{ Integrated, Matched, Refitted []int }

// Integrals may cost this many times what the fit did, and so may the other
// methods together. A fit is taken to cost at least leastCost.
const (
	costRatio = 3
	leastCost = 1e8
)

// Rows mends the scores in l, as far as its budget goes. What it mended before an
// error stands. Threads change no result.
func Rows(ctx context.Context, p Problem, l *evidence.LOO) (Mended, error) {
	run := p.Draws.Run
	own := p.Setup + stepCost(p.Target)*(float64(run.Gradients)+float64(run.Evaluations)/2)
	m := &mender{Problem: p, scores: l, budget: costRatio * max(own, leastCost)}
	err := m.integrate(ctx)
	if err == nil && p.Without != nil {
		err = m.leaveOut(ctx)
	}
	for _, rows := range [][]int{m.Integrated, m.Matched, m.Refitted} {
		slices.Sort(rows)
	}
	return m.Mended, err
}

// stepCost is that of one step of a sampler.
func stepCost(target density.Target) float64 {
	return sampling.Cost(target) + 200 + 10*float64(target.Dim())
}

type mender struct {
	Problem
	Mended
	scores *evidence.LOO
	budget float64

	frame *frame              // made by the first match
	whole *posterior.Evidence // the log integral of Target, once needed
}

func (m *mender) worstFirst(rows []int) []int {
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(m.scores.ParetoK[b], m.scores.ParetoK[a]) })
	return rows
}

// integrate also takes rows that pass, but weigh much. Their scores are too
// high just when the draws missed the tail that would have raised their k.
func (m *mender) integrate(ctx context.Context) error {
	const suspectK, suspectP, scoreCost = 0.5, 0.25, 40
	if m.Integrals == nil {
		return nil
	}
	l := m.scores
	var rows []int
	for row, k := range l.ParetoK {
		if k > min(suspectK, l.Threshold) || l.LPD[row]-l.ELPD[row] > suspectP {
			rows = append(rows, row)
		}
	}
	rows, left, better := m.worstFirst(rows), m.budget, make([]bool, m.Rows)
	for way := 0; len(rows) > 0; way++ {
		var tried []int
		var integrals []Integral
		for _, row := range rows {
			if ways := m.Integrals(row); way < len(ways) && ways[way].Cost <= left {
				left -= ways[way].Cost + scoreCost*float64(m.Draws.Len())
				tried, integrals = append(tried, row), append(integrals, ways[way])
			}
		}
		err := parallel.For(ctx, len(tried), m.Threads, func() func(int) error {
			var smoother psis.Smoother
			logLik := make([]float64, m.Draws.Len())
			return func(k int) error {
				if integrals[k].LogLik(logLik); sampling.AllFinite(logLik) {
					if row, score := tried[k], smoother.Score(logLik, m.Chains); score.K < max(l.ParetoK[row], l.Threshold) {
						l.ELPD[row], l.ParetoK[row], better[row] = score.ELPD, score.K, true
					}
				}
				return nil
			}
		})
		if err != nil {
			return err
		}
		rows = slices.DeleteFunc(tried, func(row int) bool { return l.ParetoK[row] <= l.Threshold })
	}
	for row, is := range better {
		if is {
			m.Integrated = append(m.Integrated, row)
		}
	}
	return nil
}

// An omission is the posterior without one row.
type omission struct {
	row        int
	rest, term density.Target
	logLik     []float64 // of the row, under the fit's draws
}

// leaveOut matches moments, and refits where that fails. One row left unreliable
// spoils the total, so it stops as soon as it cannot afford them all.
func (m *mender) leaveOut(ctx context.Context) error {
	rows, refitCost := m.worstFirst(m.scores.Unreliable()), m.refitCost(m.Target)
	cheapest := m.Rebuild + refitCost
	if m.canMatch() {
		cheapest = m.Rebuild + m.roundCost(m.Target)
	}
	if m.Unlimited {
		m.budget = math.Inf(1)
	}
	var hard []omission
	for done, row := range rows {
		if float64(len(rows)-done)*cheapest+float64(len(hard))*refitCost > m.budget {
			return nil
		}
		o, err := m.omit(ctx, row)
		if err != nil {
			return err
		}
		if m.canMatch() {
			if err := m.match(ctx, o); err != nil {
				return err
			}
		}
		if m.scores.ParetoK[row] > m.scores.Threshold {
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
		if err := m.refit(ctx, o); err != nil {
			return err
		}
		if m.scores.ParetoK[o.row] > m.scores.Threshold && !m.Unlimited {
			return nil
		}
	}
	return nil
}

func (m *mender) omit(ctx context.Context, row int) (o omission, err error) {
	o = omission{row: row, logLik: make([]float64, m.Draws.Len())}
	m.budget -= m.Rebuild
	if o.rest, err = m.Without(ctx, row); err != nil {
		return o, err
	}
	o.term = Sum{{1, m.Target}, {-1, o.rest}}
	if err := m.LogLik([][]float64{o.logLik}, []int{row}); err != nil {
		return o, err
	}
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
