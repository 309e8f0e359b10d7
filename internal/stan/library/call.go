package library

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// MaxElements is the most scalars that one value may hold.
const MaxElements = 200_000_000

// A Call is what a function may use of its caller.
type Call struct {
	*graph.Builder
	Name string // of the function, for messages

	// Terms is set by a log density or log CDF to its value for each element of
	// the variate, or for each vector of a multivariate one. They sum to its result.
	Terms []graph.Val
	// Jacobian is set by a built-in whose name ends in _jacobian to what the
	// caller must add to the log Jacobian.
	Jacobian graph.Val
}

// An Error is the panic with which a function fails. The tracer recovers it and
// adds the position.
type Error struct {
	Message string
	// Domain marks an argument's value as the fault, which rejects one point.
	// Any other fault, such as unequal sizes, is the program's at every point.
	Domain bool
}

func (e *Error) Error() string { return e.Message }

// Reject fails because of a known value.
func (c *Call) Reject(format string, args ...any) {
	panic(&Error{c.Name + ": " + fmt.Sprintf(format, args...), true})
}

// Fail fails because of sizes or indices.
func (c *Call) Fail(format string, args ...any) {
	panic(&Error{c.Name + ": " + fmt.Sprintf(format, args...), false})
}

// Check requires x, the argument called what, to lie in r. A known value that
// does not is rejected at once; a node gets a guard.
func (c *Call) Check(what string, x graph.Val, r graph.Range) {
	known, ok := c.Known(x)
	if !ok {
		c.guard(x, r)
	} else if !r.Contains(known) {
		c.Reject("%s is %g, but must be %s", what, known, describe(r))
	}
}

// guard checks a probit by its argument, since the density may not need Φ(z) itself.
func (c *Call) guard(x graph.Val, r graph.Range) {
	if z, ok := c.ArgumentOf(phiFunc, x); ok && r == graph.Probability {
		x, r = z, graph.NotNaN
	}
	c.Guard(x, r)
}

// CheckAll is Check for each scalar of v, naming the one at fault.
func (c *Call) CheckAll(what string, v value.Value, r graph.Range) {
	if v.IsScalar() {
		c.Check(what, v.X, r)
		return
	}
	for i, x := range v.Data {
		if known, ok := c.Known(x); !ok {
			c.guard(x, r)
		} else if !r.Contains(known) {
			c.Check(fmt.Sprintf("%s[%d]", what, i+1), x, r)
		}
	}
}

// Ensure requires cond not to be 0. It calls why only when the values are known
// to fail, so why may use Force.
func (c *Call) Ensure(cond graph.Val, why func() string) {
	if known, ok := c.Known(cond); !ok {
		c.Require(cond)
	} else if known == 0 {
		c.Reject("%s", why())
	}
}

// Int returns an int that must be known, such as a size.
func (c *Call) Int(v value.Value) int { return int(c.Force(v.X)) }

// New returns a value of zeros, after checking its sizes.
func (c *Call) New(k value.Kind, shape ...int) value.Value {
	count := float64(k.Width())
	for _, size := range shape {
		if size < 0 {
			c.Fail("a size is %d, but must not be negative", size)
		}
		count *= float64(size)
	}
	if count > MaxElements {
		c.Fail("a value of sizes %v would hold %.0f numbers; the limit is %d", shape, count, MaxElements)
	}
	c.Expect(int(count))
	return value.Zeros(k, shape...)
}

// Run returns the n results of a block, and rejects what it rejects.
func (c *Call) Run(block graph.Block, n int, in []graph.Val) []graph.Val {
	out, err := c.Call(block, n, in)
	if err != nil {
		c.Reject("%v", err)
	}
	return out
}

// Draw returns n random numbers, and rejects what draw rejects.
func (c *Call) Draw(draw graph.Draw, n int, args []graph.Val) []graph.Val {
	out, err := c.Random(draw, n, args)
	if err != nil {
		c.Reject("%v", err)
	}
	return out
}

func describe(r graph.Range) string {
	switch r {
	case graph.NotNaN:
		return "a number"
	case graph.Finite:
		return "finite"
	case graph.Positive:
		return "positive"
	case graph.PositiveFinite:
		return "positive and finite"
	case graph.NonNegativeFinite:
		return "finite and at least 0"
	}
	switch {
	case r.Hi >= math.MaxFloat64:
		return fmt.Sprintf("at least %g", r.Lo)
	case r.Lo <= -math.MaxFloat64:
		return fmt.Sprintf("at most %g", r.Hi)
	}
	return fmt.Sprintf("between %g and %g", r.Lo, r.Hi)
}
