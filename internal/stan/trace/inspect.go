package trace

import (
	"context"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Datum returns a variable of the data or transformed data, which must not be changed.
func (p *Bound) Datum(slot int) value.Value { return p.globals[slot].Value }

// A Caller calls a program's own functions on plain numbers.
type Caller struct {
	bound *Bound
	b     *graph.Builder
	// Steps is the work of all calls so far.
	Steps int
}

// NewCaller returns a Caller for one goroutine.
func (p *Bound) NewCaller() *Caller { return &Caller{bound: p, b: graph.NewBuilder()} }

// Call returns the result of a function that gives a real.
func (c *Caller) Call(f *check.Function, args []value.Value) (y float64, err error) {
	m := c.bound.newMachine(context.Background(), c.b)
	c.b.Restore(everywhere)
	err = m.protect(func() { y = m.enter(f, args).X.Float() })
	c.Steps += m.steps
	return y, err
}
