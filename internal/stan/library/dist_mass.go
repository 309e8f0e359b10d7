package library

import (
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
	tail := func(above bool, at graph.Val) graph.Val {
		args := []value.Value{value.OfReal(at)}
		for _, p := range params {
			args = append(args, value.OfReal(p))
		}
		return d.logTail(above)(c, args).X
	}
	switch {
	case !cutAbove:
		return tail(true, lower), true
	case !cutBelow:
		return tail(false, upper), true
	}
	near, far := tail(false, upper), tail(false, lower)
	if far.Float() > -1 { // the upper tails are then the precise ones
		near, far = tail(true, lower), tail(true, upper)
	}
	return c.Add(near, c.Log(c.Sub(graph.One, c.Exp(c.Sub(far, near))))), true
}
