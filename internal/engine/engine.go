// Package engine compiles recorded computations into programs that give values
// and gradients without allocating.
//
// Package graph records and simplifies, plan schedules, and a back end runs the
// steps. Guards, shortcuts and the care for NaN are here, the same for every back end.
package engine

import (
	"sync"

	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/native"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

// A Program is a compiled computation from all the inputs of a Builder. It is
// immutable and safe for concurrent use.
type Program struct {
	plan    *plan.Plan
	routine backend.Routine
	outputs []int32 // their slots
	inOrder bool    // there are several, and they follow one another

	shortcuts int             // how many it takes
	strain    int32           // the slot of the sum of their sizes
	exact     func() *Program // without them
}

// Compile simplifies and schedules what spec needs of a recording, for the best
// back end. It changes nothing in b, which may go on recording. The Program keeps
// a hold on the recording only if it takes a [graph.Builder.Shortcut].
func Compile(b *graph.Builder, spec graph.Spec) *Program {
	return New(b.Simplify(spec), native.Best())
}

// New schedules a graph for a given back end.
func New(g *graph.DAG, on backend.Backend) *Program {
	p := &Program{plan: plan.New(g, on.Grain()), shortcuts: g.Shortcuts}
	p.routine, p.outputs = on.Load(p.plan), p.plan.Outputs
	if exact, last := g.Exact, len(p.outputs)-1; p.shortcuts > 0 {
		p.outputs, p.strain = p.outputs[:last], p.outputs[last]
		p.exact = sync.OnceValue(func() *Program { return New(exact(), on) })
	}
	p.inOrder = len(p.outputs) > 1
	for i, slot := range p.outputs {
		p.inOrder = p.inOrder && slot == p.outputs[0]+int32(i)
	}
	return p
}

// Cost is roughly the nanoseconds of one run, with its gradient if it has one.
// It is counted from the plan, and reads no clock.
func (p *Program) Cost() float64 { return p.plan.Cost }
