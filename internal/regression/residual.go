package regression

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/misfit"
)

// A locator is a cursor that finds where a response lies in its own distribution.
type locator struct {
	*cursor
	low, high []float64 // P(Y < y) and P(Y ≤ y), under each draw
	spare     []float64
	rng       *rand.Rand
	class     int // that is set against the rest, of a response with a column for each
}

func newLocator(c *cursor) *locator {
	blank := func() []float64 { return make([]float64, c.draws) }
	return &locator{c, blank(), blank(), blank(), seeded.Rand(0, 0), 0}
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
	from := 0.0
	if c.design.Lower != nil {
		from = max(0, math.Ceil(c.design.Lower[i]))
	}
	switch f := c.family; {
	case f.Wide != family.Narrow:
		c.margin()
	case f.Outcome.IsClass(), f.Outcome.IsDiscrete() && (y <= fewTerms || !f.Tails && y <= manyTerms):
		clear(c.high)
		for k := from; k <= y; k++ {
			copy(c.low, c.high)
			c.chance(c.spare, family.LogLik, k)
			simd.Axpy(c.high, 1, c.spare)
		}
	case f.Tails:
		c.chance(c.high, family.LogBelow, y)
		if copy(c.low, c.high); f.Outcome.IsDiscrete() || f.Apart != nil && f.Apart(y) {
			c.chance(c.spare, family.LogLik, y)
			simd.Axpy(c.low, -1, c.spare)
		}
	default:
		c.rank(y)
	}
	switch form(c.design, i) {
	case family.LogBelow:
		clear(c.low)
	case family.LogAbove:
		copy(c.low, c.high)
		simd.Affine(c.high, 0, c.high, 1)
	case family.LogBetween:
		copy(c.low, c.high)
		c.chance(c.high, family.LogBelow, c.design.End[i])
	default:
	}
	return !math.IsNaN(simd.Sum(c.low) + simd.Sum(c.high))
}

// margin locates one class of a wide response. Its share has a beta distribution, and its count a binomial.
func (c *locator) margin() {
	row := slices.Concat(c.rows.Wide...)
	y, n := row[c.class], simd.Sum(row)
	c.family.Chances(c.spare, c.class, c.rows)
	for s, p := range c.spare {
		if p = min(max(p, 1e-12), 1-1e-12); c.family.Wide == family.Shares {
			phi := c.rows.Parameters[0][s]
			c.low[s] = distuv.Beta{Alpha: p * phi, Beta: (1 - p) * phi}.CDF(y / n)
			c.high[s] = c.low[s]
		} else {
			count := distuv.Binomial{N: n, P: p}
			c.low[s], c.high[s] = count.CDF(y-1), count.CDF(y)
		}
	}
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

// Residuals returns a randomised quantile residual, or NaN, for each response y of a
// design. All are under one draw, so that a true model makes them standard normal.
// The rows of a wide response take its classes in turn.
func (p *Posterior) Residuals(d *formula.Design, y []float64) []float64 {
	p, _ = p.Thinned(1).follow(d, passage{y: y})
	c, z := newLocator(p.newCursor(d, 0)), make([]float64, len(y))
	for i := range y {
		if c.class = 0; c.family.Wide != family.Narrow {
			c.class = i % len(c.Classes)
		}
		if z[i] = math.NaN(); c.locate(i, y[i]) {
			z[i] = misfit.Score(c.low[0] + c.rng.Float64()*(c.high[0]-c.low[0]))
		}
	}
	return z
}
