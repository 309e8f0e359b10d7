package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// IsUnivariate reports whether family is a distribution of single numbers.
func IsUnivariate(family string) bool {
	load()
	return distributions[family] != nil
}

// LogMass returns the log probability that a continuous univariate family gives
// to the interval from lower to upper, or false if it has no CDF to tell.
func (c *Call) LogMass(family string, lower, upper graph.Val, params []graph.Val) (graph.Val, bool) {
	load()
	d := distributions[family]
	cutBelow, cutAbove := !(lower.Float() <= d.variate.support.Lo), !(upper.Float() >= d.variate.support.Hi)
	if !cutBelow && !cutAbove {
		return graph.Val{}, true
	}
	if d.tail == nil {
		return graph.Val{}, false
	}
	args := []value.Value{value.OfReal(lower)}
	for _, p := range params {
		args = append(args, value.OfReal(p))
	}
	switch {
	case !cutAbove:
		return d.logTail(true)(c, args).X, true
	case !cutBelow:
		args[0] = value.OfReal(upper)
		return d.logTail(false)(c, args).X, true
	}
	return c.LogMassBetween(family, lower, upper, args[1:])[0], true
}

// LogMassBetween returns log P(lower < Y ≤ upper) for a univariate family that has
// a CDF: once, or for each row of its parameters.
func (c *Call) LogMassBetween(family string, lower, upper graph.Val, params []value.Value) []graph.Val {
	load()
	d := distributions[family]
	if commonLength(c, params) == 0 {
		return nil
	}
	c.Check("the lower bound", lower, d.variate.inTail)
	c.Check("the upper bound", upper, d.variate.inTail)
	p, from, to := d.checked(c, params), column{c: c, x: lower}, column{c: c, x: upper}
	near, far := d.wholeTail(false, to, p[0], p[1], p[2]), d.wholeTail(false, from, p[0], p[1], p[2])
	mass := near.byRow(func(i int) graph.Val {
		quick := scalarLogDiffExp(c.Builder, near.at(i), far.at(i))
		if far.at(i).Is(math.Inf(-1)) {
			return quick
		}
		return c.Shortcut(c.Apply(cancellationFunc, near.at(i), far.at(i)), quick, func() graph.Val {
			return d.exactMass(from, to, near.row(i), far.row(i), p[0].row(i), p[1].row(i), p[2].row(i)).x
		})
	}, far)
	if mass.rows == nil {
		return []graph.Val{mass.x}
	}
	return mass.rows
}

// cancellationFunc is how many times the difference of two log tails magnifies
// their rounding. Tails that are about to underflow count as rounded.
var cancellationFunc = graph.NewStep("cancellation", func(x []float64) float64 {
	if math.IsInf(x[1], -1) {
		return 1
	}
	return math.Abs((1e-100 - x[1]) / (x[0] - x[1]))
})

// exactMass is the log mass of an interval, given the log CDFs at its two ends. It
// takes the difference of the smaller tails, or if the density is nearly flat
// across the interval, uses Simpson's rule.
func (d *distribution) exactMass(from, to, near, far, a, b, c column) column {
	above := d.wholeTail(true, from, a, b, c).zip(d.wholeTail(true, to, a, b, c), scalarLogDiffExp)
	mass := far.less(far.constant(-math.Ln2)).choose(near.zip(far, scalarLogDiffExp), above)
	if d.variate.integer || math.IsInf(to.x.Float(), 1) {
		return mass
	}
	middle := d.density(from.add(to).scale(0.5), a, b, c)
	left, right := d.density(from, a, b, c).sub(middle), d.density(to, a, b, c).sub(middle)
	simpson := left.exp().add(right.exp()).shift(4).mul(to.sub(from)).scale(1.0 / 6).log().add(middle)
	return left.abs().add(right.abs()).less(middle.constant(1e-5)).choose(simpson, mass)
}
