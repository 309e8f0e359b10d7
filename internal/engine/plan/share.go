package plan

import "slices"

// minShared is the least work, in nanoseconds, that repays waking other cores.
const minShared = 40e3

// A Shared is independent steps that several cores may run. Each writes
// only its own memory, and what they add to common adjoints is added in one
// order, so the results do not depend on the number of cores.
type Shared struct{ Steps []Step }

// share merges the steps of one batch, from first on, if they are heavy enough.
func (e *emitter) share(first int) {
	var shared, rest []Step
	var cost float64
	for i, s := range e.p.Steps[first:] {
		switch s.(type) {
		case *Scalar, *Call: // these use the frame's scratch and random numbers
			rest = append(rest, s)
		default:
			shared, cost = append(shared, s), cost+e.costs[first+i]
		}
	}
	if len(shared) < 2 || cost < minShared {
		return
	}
	// Scalar code goes first, since it may compute products that the others read.
	e.p.Steps = slices.Concat(e.p.Steps[:first], rest, []Step{&Shared{shared}})
	e.costs, e.scalars = e.costs[:len(e.p.Steps)], nil
}
