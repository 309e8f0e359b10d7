package regression

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/misfit"
	"github.com/occam-bayes/occam/table"
)

// A locator is a cursor that finds where a response lies in its own distribution.
type locator struct {
	*cursor
	low, high []float64 // P(Y < y) and P(Y ≤ y), under each draw
	spare     []float64
	rng       *rand.Rand
}

func newLocator(c *cursor) *locator {
	blank := func() []float64 { return make([]float64, c.draws) }
	return &locator{c, blank(), blank(), blank(), seeded.Rand(0, 0)}
}

// chance stores a probability of the present row at y.
func (c *locator) chance(dst []float64, form family.Form, y float64) {
	c.rows.Y = []float64{y}
	c.family.Log(dst, form, &c.rows)
	simd.Exp(dst, dst)
}

// locate moves to row i, whose response is y, and reports whether it has a distribution.
func (c *locator) locate(i int, y float64) bool {
	const fewTerms, manyTerms = 12, 60
	c.move(i)
	switch f := c.family; {
	case f.Outcome.IsClass(), f.Outcome.IsDiscrete() && (y <= fewTerms || !f.Tails && y <= manyTerms):
		clear(c.high)
		for k := range int(y) + 1 {
			copy(c.low, c.high)
			c.chance(c.spare, family.LogLik, float64(k))
			simd.Axpy(c.high, 1, c.spare)
		}
	case f.Tails:
		c.chance(c.high, family.LogBelow, y)
		copy(c.low, c.high)
		if f.Outcome.IsDiscrete() {
			c.chance(c.spare, family.LogLik, y)
			simd.Axpy(c.low, -1, c.spare)
		} else if y == 0 || y == 1 { // where a continuous family may have an atom
			c.chance(c.low, family.LogBelow, y-1e-12)
		}
	default:
		c.rank(y)
	}
	if censored(c.design, i) {
		for s, below := range c.high {
			if c.low[s], c.high[s] = 0, below; c.design.Censored[i] > 0 {
				c.low[s], c.high[s] = below, 1
			}
		}
	}
	return !math.IsNaN(simd.Sum(c.low) + simd.Sum(c.high))
}

// rank locates y among simulated responses. Its rank is uniform however few they are.
func (c *locator) rank(y float64) {
	const share = 1.0 / 16
	for s := range c.low {
		c.low[s], c.high[s] = 0, share
	}
	for range int(1/share) - 1 {
		c.family.Draw(c.spare, &c.rows, c.rng)
		for s, x := range c.spare {
			switch {
			case x < y:
				c.low[s], c.high[s] = c.low[s]+share, c.high[s]+share
			case x == y:
				c.high[s] += share
			case math.IsNaN(x):
				c.low[s] = x
			}
		}
	}
}

// Residuals returns a randomised quantile residual for each row of t, which has the
// response, or NaN. All are under one draw, so that a true model makes them standard normal.
func (p Predictor) Residuals(t *table.Table) ([]float64, error) {
	d, err := p.Coding.Design(t, formula.Use{Response: true})
	if err != nil {
		return nil, err
	}
	y := slices.Clone(d.Responses[0].Values)
	if p.family.Outcome.IsClass() {
		labels, codes := d.Responses[0].Classes()
		for i, code := range codes {
			y[i] = float64(slices.Index(p.Classes, labels[code]))
		}
	}
	c, z := newLocator(p.Thinned(1).newCursor(d, 0)), slices.Repeat([]float64{math.NaN()}, t.Len())
	for i, row := range d.Rows {
		if c.locate(i, y[i]) {
			z[row] = misfit.Score(c.low[0] + c.rng.Float64()*(c.high[0]-c.low[0]))
		}
	}
	return z, nil
}
