package engine

import "github.com/occam-bayes/occam/internal/engine/backend"

// A Room is memory that machines take turns in, so that many programs need no more
// than the largest. It serves one goroutine, and the zero value is ready to use.
type Room struct{ memory []float64 }

// NewMachine returns a machine that runs p in the room. Its Backward must come
// before another's Forward.
func (r *Room) NewMachine(p *Program) *Machine {
	return &Machine{p: p, frame: backend.EmptyFrame(p.plan), room: r}
}

func (r *Room) enter(m *Machine) {
	if n := backend.FrameSize(m.p.plan); n > len(r.memory) {
		r.memory = make([]float64, n)
	}
	m.frame.Occupy(r.memory, m.p.plan)
}

// Inputs is the number of the program's inputs.
func (p *Program) Inputs() int { return p.plan.Inputs }

// Outputs is the number of its outputs.
func (p *Program) Outputs() int { return len(p.outputs) }
