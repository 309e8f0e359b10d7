// Package interp is the reference back end. It runs each step of a plan on the
// vector kernels or in a scalar loop, and so runs anywhere.
package interp

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

// Backend interprets every step.
type Backend struct{}

// Grain implements [backend.Backend].
func (Backend) Grain() plan.Grain { return plan.Interpreted }

// Load implements [backend.Backend].
func (Backend) Load(p *plan.Plan) backend.Routine {
	return Around(p.Steps, func([]plan.Step) (backend.Routine, int) { return nil, 0 })
}

// An Emitter returns a routine for the first n of some steps, or n = 0 to leave
// the first to the interpreter. The steps of a [plan.Shared] that it leaves are
// then offered one at a time, and their routines must write only their own
// memory in Forward.
type Emitter func(steps []plan.Step) (r backend.Routine, n int)

// Around returns a routine that runs what emit takes of the steps, and interprets the rest.
func Around(steps []plan.Step, emit Emitter) backend.Routine {
	var all sequence
	for len(steps) > 0 {
		r, n := emit(steps)
		if n == 0 {
			r, n = interpret(steps[0], emit), 1
		}
		all, steps = append(all, r), steps[n:]
	}
	if len(all) == 1 {
		return all[0]
	}
	return all
}

func interpret(s plan.Step, emit Emitter) backend.Routine {
	switch s := s.(type) {
	case *plan.Scalar:
		return (*scalarStep)(s)
	case *plan.Mul:
		return (*mulStep)(s)
	case *plan.Square:
		return (*squareStep)(s)
	case *plan.Apply:
		return (*funcStep)(s)
	case *plan.Linear:
		return (*linearStep)(s)
	case *plan.Sum:
		return (*sumStep)(s)
	case *plan.Dot:
		return (*dotStep)(s)
	case *plan.Reduce:
		return (*reduceStep)(s)
	case *plan.Rows:
		return (*rowsStep)(s)
	case *plan.Call:
		return (*callStep)(s)
	case *plan.Shared:
		return share(s, emit)
	}
	panic(fmt.Sprintf("interp: no rule for %T", s))
}

type sequence []backend.Routine

func (s sequence) Forward(f *backend.Frame) {
	for _, r := range s {
		r.Forward(f)
	}
}

func (s sequence) Backward(f *backend.Frame) {
	for _, r := range slices.Backward(s) {
		r.Backward(f)
	}
}
