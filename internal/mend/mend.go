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
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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
	// Without, if set, returns Target less what is left out of a row. It is told
	// the variance of that over the draws.
	Without func(ctx context.Context, row int, variance float64) (density.Target, error)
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
	LogLik func() []float64 // under evenly spaced draws, or all; not finite if it fails
	Cost   float64
}

// Mended lists the rows that each method rescored, and those that still need it.
type Mended struct{ Integrated, Matched, Refitted, Unreliable []int }

// Integrals may cost costRatio times what the fit did, and so may the rows that
// they leave unreliable. Those that are only doubtful get spareRatio. A fit is
// taken to cost at least smallFit.
const (
	costRatio, spareRatio = 3, 0.5
	smallFit              = 2e8
)

// Rows mends the scores in l, as far as its budget goes. What it mended before an
// error stands. Threads change no result.
func Rows(ctx context.Context, p Problem, l *evidence.LOO) (Mended, error) {
	run := p.Draws.Run
	own := max(smallFit, p.Setup+stepCost(p.Target)*(float64(run.Gradients)+float64(run.Evaluations)/2))
	m := &mender{Problem: p, scores: l, sway: floats.SubTo(make([]float64, p.Rows), l.LPD, l.ELPD), method: map[int]method{}, grouped: map[int]bool{}}
	var err error
	if p.Integrals != nil {
		err = m.integrate(ctx, costRatio*own)
	}
	if err == nil && p.Without != nil {
		err = m.rescue(ctx, costRatio*own)
	}
	if err == nil && p.Without != nil && len(m.worstFirst(m.fails)) == 0 {
		err = m.confirm(ctx, spareRatio*own)
	}
	var by [methods][]int
	for _, row := range slices.Sorted(maps.Keys(m.method)) {
		by[m.method[row]] = append(by[m.method[row]], row)
	}
	return Mended{by[integrated], by[matched], by[refitted], slices.Sorted(slices.Values(m.worstFirst(m.fails)))}, err
}

// stepCost is that of one step of a sampler.
func stepCost(target density.Target) float64 {
	return sampling.Cost(target) + 200 + 10*float64(target.Dim())
}

type method uint8

const (
	integrated method = iota
	matched
	refitted
	methods
)

type mender struct {
	Problem
	scores *evidence.LOO
	// sway is about the variance of the log likelihood that each score rests on.
	sway   []float64
	method map[int]method
	// grouped marks the rows that were integrated. What that leaves is their
	// pull on the scales, which no affine map follows closely.
	grouped map[int]bool
	// crowded means that so many rows failed that the doubtful ones passed by luck.
	crowded bool
	budget  float64 // that is left for matching and refitting

	frame *frame              // made by the first match
	whole *posterior.Evidence // the log integral of Target, once needed
}

// worstFirst returns the rows that are chosen: the unreliable ones, then the others, each by their sway.
func (m *mender) worstFirst(chosen func(row int) bool) (rows []int) {
	for row := range m.Rows {
		if chosen(row) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(m.sway[b], m.sway[a]) })
	return slices.Concat(slices.DeleteFunc(slices.Clone(rows), m.passes), slices.DeleteFunc(rows, m.fails))
}

func (m *mender) passes(row int) bool { return !m.fails(row) }

func (m *mender) fails(row int) bool {
	return m.scores.ParetoK[row] > m.scores.Threshold || m.crowded && m.doubtful(row)
}

// heavy reports whether a row has enough sway that its passing proves little: a
// score is too high just when the draws miss the tail that would have raised its k.
func (m *mender) heavy(row int) bool {
	return m.scores.ParetoK[row] > m.scores.Threshold || m.sway[row] > 0.25
}

// doubtful is the higher bar for the dearer methods.
func (m *mender) doubtful(row int) bool {
	return m.heavy(row) && (m.sway[row] > 0.5 || m.scores.ParetoK[row] > min(0.5, m.scores.Threshold))
}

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
				if logLik := integrals[k].LogLik(); sampling.AllFinite(logLik) {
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

// An omission is the posterior without one row.
type omission struct {
	row        int
	rest, term density.Target
	logLik     []float64 // of the row, under the fit's draws
}

// rescue matches moments for the unreliable rows, and refits where that fails.
// One such row spoils the total, so it stops as soon as it cannot afford them all.
func (m *mender) rescue(ctx context.Context, budget float64) error {
	// In a hard model a doubtful score, or one from a fair match, is too high by about 0.2. That adds up.
	const crowd = 8
	share := fairShare
	if m.crowded = len(m.scores.Unreliable()) >= crowd; m.crowded {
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
