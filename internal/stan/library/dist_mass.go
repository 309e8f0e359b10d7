package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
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
// takes the difference of the smaller tails, or where even that cancels, integrates.
func (d *distribution) exactMass(from, to, near, far, a, b, c column) column {
	left, over := far.less(far.constant(-math.Ln2)), d.wholeTail(true, to, a, b, c)
	near, far = left.choose(near, d.wholeTail(true, from, a, b, c)), left.choose(far, over)
	mass, loss := near.zip(far, scalarLogDiffExp), near.apply(cancellationFunc, far)
	// An end beyond the support has no density, and may not be asked for one.
	narrow := from.c.And(far.constant(math.Inf(-1)).less(over).x, far.constant(1e6).less(loss).x)
	if known, ok := from.c.Known(narrow); ok && known == 0 || over.x.Is(math.Inf(-1)) {
		return mass
	}
	defer from.c.Restore(from.c.Assume(narrow))
	integral, change := d.simpson(from, to, func(y column) column { return d.density(y, a, b, c) })
	better := change.square().square().less(loss.scale(1e-12)) // its error is a fourth power over 2880
	return column{c: from.c, x: from.c.And(narrow, better.x)}.choose(integral, mass)
}

// simpson returns the log mass of an interval from the density at its ends and its
// middle, and how much the log density changes among the three.
func (d *distribution) simpson(from, to column, density func(column) column) (mass, change column) {
	width, weight := to.sub(from), to.constant(1.0/6)
	at, centre := density, from.add(to).scale(0.5)
	switch {
	case d.variate.integer: // the weight that sums a quadratic
		from, centre = from.shift(1), centre.shift(0.5)
		weight = width.shift(-1).choose(width.shift(1).div(width.shift(-1)).scale(1.0/6), weight)
	case d.variate.support == graph.NonNegative: // over log y, in which a tiny shape is flat
		width = width.div(from).log1p()
		at, centre = func(y column) column { return density(y).add(y.log()) }, width.scale(0.5).exp().mul(from)
	}
	middle := at(centre)
	left, right := at(from).sub(middle), at(to).sub(middle)
	mean := left.exp().add(right.exp()).shift(-2).mul(weight).log1p()
	return mean.add(middle).add(width.log()), left.abs().add(right.abs())
}
