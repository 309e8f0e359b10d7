package regression

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/table"
)

// Inputs implements [fitting.Expecter].
func (p Predictor) Inputs() ([]formula.Input, error) { return p.Coding.Inputs(), nil }

// An expectation computes one quantity from a cursor.
type expectation struct {
	Predictor
	fitting.Query
	*fitting.Expectation
	back *formula.Transform
	// fill, if it is set, gives a cursor of some draws the imputed values of a table.
	fill func(c *cursor, t *table.Table, draws []int)

	moved      []target // see [expectation.chooseMoved]
	dimensions int
	tilt       float64
	stretched  sync.Map // the nodes of a [stretch], by its degrees of freedom

	slabs  []func() slab
	few    slab
	latest *summation
}

// Expect implements [fitting.Expecter].
func (p Predictor) Expect(q fitting.Query) (*fitting.Expectation, error) { return p.expect(q, nil) }

func (p Predictor) expect(q fitting.Query, fill func(*cursor, *table.Table, []int)) (*fitting.Expectation, error) {
	f, e := p.family, &expectation{Predictor: p, Query: q, fill: fill}
	e.Expectation, e.back = fitting.NewExpectation(p.Coding, q, p.Classes, f.Outcome == family.Binary || f.Outcome == family.Successes)
	switch {
	case q.Link && f.Outcome == family.Unordered:
		e.Outcomes = fitting.ClassOutcomes(p.Classes[1:])
	case q.Link && p.means() > 1:
		e.Outcomes = nil
		for k := range p.means() {
			e.Outcomes = append(e.Outcomes, fitting.Outcome{Class: fmt.Sprint("mu", k+1)})
		}
	case q.Link:
	case f.Circular:
		e.Warnings = append(e.Warnings, "the rows' mean directions are averaged as numbers from -pi to pi, which misleads if they lie on both sides of pi")
	case q.Survival && (!f.Tails || f.Outcome.IsDiscrete()):
		return nil, fmt.Errorf("survival is of a continuous time, and this fit's family is %s; fit Surv(time, event) ~ …", p.Family)
	case q.Survival && p.series() != nil:
		return nil, errors.New("under autocorrelation a row has no survival curve of its own; leave out the ar(), ma() or arma()")
	case q.Survival && (e.Response == "" || e.back != nil && e.back.Inner.Slope*e.back.Outer.Slope < 0):
		return nil, errors.New("survival needs a response that is a time, or rises with one as its logarithm does")
	case !q.Survival && e.back != nil && e.back.Bend != formula.NoBend && (f != family.Gaussian || p.series() != nil):
		e.back = e.KeepScale(p.Coding)
	}
	if e.chooseMoved(); e.unbounded() {
		return nil, errors.New("over new groups with Student-t effects this mean may be infinite, as any is under a log link; use --groups fitted or zero, or --scale link, or fit normal effects")
	}
	e.SumAlike = e.sum
	e.Sum = func(ctx context.Context, t *table.Table, weights, times []float64) ([][]float64, error) {
		return e.sum(ctx, []*table.Table{t}, weights, times)
	}
	return e.Expectation, nil
}

// design codes the rows, each as one trial.
func (e *expectation) design(t *table.Table) (*formula.Design, error) {
	use := e.Coding.Formula().ForMeans()
	use.NoGroups = e.Groups == fitting.ZeroGroups
	d, err := e.Coding.Design(t, use)
	if err != nil {
		return nil, err
	}
	if d.TakeAsTrue(); len(d.Rows) < t.Len() {
		return nil, errors.New(d.Notes[0])
	}
	if _, err := e.bind(d, 0); err != nil {
		return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, term.ErrShape)
	}
	for _, predictor := range append([]formula.Predictor{d.Predictor}, d.Others...) {
		for _, g := range predictor.Groups {
			if len(g.New) > 0 && e.Groups == fitting.FittedGroups {
				e.Warnings = append(e.Warnings, fmt.Sprintf("%s has levels that were not fitted (%s); their effects are drawn from those of the population", g.Name, spell.List(g.New)))
			}
		}
	}
	return d, nil
}

// value returns the k-th outcome of the cursor's row, or its survival to the k-th time. It lasts until the next.
func (w *walker) value(k int) []float64 {
	e, c, x, times := w.expectation, w.cursor, w.x, w.times
	switch f := e.family; {
	case e.Link:
		return c.rows.Eta[k]
	case e.Survival:
		rows := c.rows
		if rows.Y = times[k : k+1]; e.back != nil {
			rows.Y = []float64{e.back.Forward(times[k])}
		}
		f.Log(x, family.LogAbove, &rows)
		simd.Exp(x, x)
	case !f.Outcome.HasMean():
		f.Chances(x, k, c.rows)
	case e.link == family.Logit && (f == family.Bernoulli || f == family.Binomial): // the commonest, without a program's copies
		simd.InvLogit(x, c.rows.Eta[0])
	default:
		if f.Means(x, &c.rows); f.Outcome == family.Successes && c.rows.Trials[0] > 1 {
			simd.Affine(x, 1/c.rows.Trials[0], x, 0)
		}
		if e.back != nil {
			var sd []float64
			if f.HasScale() {
				sd = c.rows.Parameters[0]
			}
			fitting.TakeBack(e.back, x, sd)
		}
	}
	return x
}

// addShares adds a multiple of the chance of each unordered class, with each exponential
// found once. It reports false, and adds nothing, for another quantity or if one overflows.
func (w *walker) addShares(sums []float64, weight float64) bool {
	if w.Query.Link || w.family.Outcome != family.Unordered {
		return false
	} else if w.odds == nil {
		w.odds = zeros(1, len(w.rows.Eta), len(w.x))[0] // against the first class
	}
	first := w.x
	for class, odds := range w.odds {
		if w.growth != nil {
			simd.Mul(odds, odds, w.growth[class])
		} else {
			simd.Exp(odds, w.rows.Eta[class])
		}
		if class == 0 {
			simd.Affine(first, 1/weight, odds, 1/weight)
		} else {
			simd.Axpy(first, 1/weight, odds)
		}
	}
	if !(simd.Sum(first) < 1e300) {
		return false
	}
	simd.AddInv(sums[:len(first)], first, first)
	for class, odds := range w.odds {
		sum := sums[(class+1)*len(first):][:len(first)]
		simd.MulAdd(sum, odds, first, sum)
	}
	return true
}
