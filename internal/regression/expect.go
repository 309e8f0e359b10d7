package regression

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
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
}

// Expect implements [fitting.Expecter].
func (p Predictor) Expect(q fitting.Query) (*fitting.Expectation, error) {
	f, e := p.family, &expectation{Predictor: p, Query: q}
	e.Expectation, e.back = fitting.NewExpectation(p.Coding, q, p.Classes, f.Outcome == family.Binary || f.Outcome == family.Successes)
	switch {
	case q.Groups == fitting.AverageGroups && slices.ContainsFunc(p.Parts, entangled):
		return nil, errors.New("--groups average cannot serve mm(), gr(cov = …), or effects that (x | ID | g) correlates across formulas; use --groups fitted or zero")
	case q.Link && f.Outcome != family.Unordered && p.means() > 1:
		return nil, errors.New("a mixture has a linear predictor for each part; leave out --scale link")
	case q.Link && f.Outcome == family.Unordered:
		e.Outcomes = fitting.ClassOutcomes(p.Classes[1:])
	case q.Link:
	case f.Circular:
		return nil, fmt.Errorf("the %s family is of angles, which cannot be averaged as numbers; use --scale link, or occam predict", p.Family)
	case f.Outcome == family.Successes && p.Coding.Formula().Has(formula.Truncation):
		return nil, errors.New("successes under trunc() have no one probability; use --scale link, or occam predict --mean")
	case q.Survival && (!f.Tails || f.Outcome.IsDiscrete()):
		return nil, fmt.Errorf("survival is of a continuous time, and this fit's family is %s; fit Surv(time, event) ~ …", p.Family)
	case p.series() != nil && (q.Survival || e.back != nil && e.back.Bend != formula.NoBend):
		return nil, errors.New("under autocorrelation occam averages only the response as it is modelled; use --scale link")
	case q.Survival && (e.Response == "" || e.back != nil && e.back.Inner.Slope*e.back.Outer.Slope < 0):
		return nil, errors.New("survival needs a response that is a time, or rises with one as its logarithm does")
	case !q.Survival && e.back != nil && e.back.Bend != formula.NoBend && f != family.Gaussian:
		return nil, fitting.NotNormal(p.Coding)
	}
	e.Sum = e.sum
	return e.Expectation, nil
}

// stripes is how many partial sums the rows are split into, whatever the threads.
const stripes = 16

func (e *expectation) sum(ctx context.Context, t *table.Table, weights, times []float64) ([][]float64, error) {
	d, err := e.design(t)
	if err != nil {
		return nil, err
	}
	n := min(stripes, 1+len(d.Rows)/64)
	partial := make([][]float64, n)
	err = parallel.Each(ctx, n, e.Threads, func(stripe int) error {
		sums, x := make([]float64, max(len(e.Outcomes), len(times))*e.draws), make([]float64, e.draws)
		partial[stripe] = sums
		c := e.newCursor(d, 1)
		add := func(weight float64) {
			for k := range len(sums) / e.draws {
				e.value(x, c, k, times)
				simd.Axpy(sums[k*e.draws:][:e.draws], weight, x)
			}
		}
		visit := func(i int, weight float64, add func(float64)) error { c.move(i); add(weight); return nil }
		if e.Groups == fitting.AverageGroups {
			visit = c.overNewGroups(e.tilt())
		}
		for i := stripe * len(d.Rows) / n; i < (stripe+1)*len(d.Rows)/n; i++ {
			if err := errors.Join(ctx.Err(), visit(i, weights[d.Rows[i]], add)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, sums := range partial[1:] {
		simd.Axpy(partial[0], 1, sums)
	}
	return slices.Collect(slices.Chunk(partial[0], e.draws)), nil
}

// tilt is as [cursor.overNewGroups] takes it.
func (e *expectation) tilt() float64 {
	plain := !e.Survival && e.back == nil && e.family.Outcome.HasMean() && e.family.Mean == ""
	switch {
	case e.Curve != nil || e.means() > 1:
	case e.Link, plain && e.link == family.Identity:
		return 0
	case plain && e.link == family.Log:
		return 0.5
	}
	return math.NaN()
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

// value stores the k-th outcome of the cursor's row, or its survival to the k-th time.
func (e *expectation) value(x []float64, c *cursor, k int, times []float64) {
	switch f := e.family; {
	case e.Link:
		copy(x, c.rows.Eta[k])
	case e.Survival:
		rows := c.rows
		if rows.Y = times[k : k+1]; e.back != nil {
			rows.Y = []float64{e.back.Forward(times[k])}
		}
		f.Log(x, family.LogAbove, &rows)
		simd.Exp(x, x)
	case !f.Outcome.HasMean():
		f.Chances(x, k, c.rows)
	default:
		f.Means(x, &c.rows)
		if e.back != nil {
			var sd []float64
			if f.HasScale() {
				sd = c.rows.Parameters[0]
			}
			fitting.TakeBack(e.back, x, sd)
		}
	}
}
