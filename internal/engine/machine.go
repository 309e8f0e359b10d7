package engine

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// A Machine runs a Program for one goroutine.
type Machine struct {
	// Rand feeds the program's random nodes.
	Rand *rand.Rand
	// Threads is how many cores may share a large batch. It changes no result.
	Threads int

	p     *Program
	frame *backend.Frame
	room  *Room // or nil, if the frame has memory of its own

	exact    *Machine // without shortcuts, once that has been needed
	strained bool     // the last Forward was exact's
}

// NewMachine allocates the memory for running p.
func (p *Program) NewMachine() *Machine { return &Machine{p: p, frame: backend.NewFrame(p.plan)} }

// Forward stores the outputs at the inputs x, and reports whether every guard holds.
func (m *Machine) Forward(outputs, x []float64) bool { return m.forward(outputs, x, false) }

// forward is told whether Backward will follow, which changes no result.
func (m *Machine) forward(outputs, x []float64, eager bool) bool {
	if m.room != nil {
		m.room.enter(m)
	}
	p, v := m.p, m.frame.Values
	copy(v, x[:p.plan.Inputs])
	m.frame.Rand, m.frame.Threads, m.frame.Eager, m.strained = m.Rand, m.Threads, eager, false
	p.routine.Forward(m.frame)
	if p.inOrder {
		copy(outputs[:len(p.outputs)], v[p.outputs[0]:])
	} else {
		for i, slot := range p.outputs {
			outputs[i] = v[slot]
		}
	}
	for i := range p.plan.Checks {
		if !p.plan.Checks[i].Holds(v) {
			return false
		}
	}
	if m.strained = p.shortcuts > 0 && p.isStrained(v); !m.strained {
		return true
	}
	if m.exact == nil && m.room != nil {
		m.exact = m.room.NewMachine(p.exact())
	} else if m.exact == nil {
		m.exact = p.exact().NewMachine()
	}
	m.exact.Rand, m.exact.Threads = m.Rand, m.Threads
	return m.exact.forward(outputs, v[:p.plan.Inputs], eager)
}

// isStrained reports whether the shortcuts lost too much in a run. A lone output
// that is itself large, as a log density is far from its mode, can bear more.
func (p *Program) isStrained(values []float64) bool {
	scale := float64(p.shortcuts)
	if len(p.outputs) == 1 && finite.Is(values[p.outputs[0]]) {
		scale += math.Abs(values[p.outputs[0]]) / 16
	}
	return !(math.Abs(values[p.strain]) <= graph.MaxStrain*scale)
}

// Backward stores the gradient of Σ seed[i] × output[i] at the last Forward.
// It may be called several times.
func (m *Machine) Backward(dst, seed []float64) {
	if m.strained {
		m.exact.Backward(dst, seed)
		return
	}
	gradient := m.frame.Adjoints[:m.p.plan.Inputs]
	// A branch not taken has a zero adjoint, but may have NaN slopes. Testing
	// for that is slow, so it is done only once a NaN has come through.
	if m.backward(seed, false); !graph.NotNaN.ContainsAll(gradient) {
		m.backward(seed, true)
	}
	copy(dst, gradient)
}

func (m *Machine) backward(seed []float64, careful bool) {
	f := m.frame
	f.Careful = careful
	for _, span := range m.p.plan.Adjoints {
		clear(span.In(f.Adjoints))
	}
	for i, slot := range m.p.outputs {
		f.Adjoints[slot] += seed[i]
	}
	m.p.routine.Backward(f)
}

// Value returns the only output at x, or −Inf where a guard fails or it is NaN.
func (m *Machine) Value(x []float64) float64 { return m.value(x, false) }

func (m *Machine) value(x []float64, eager bool) float64 {
	var y [1]float64
	if !m.forward(y[:], x, eager) || y[0] != y[0] {
		return math.Inf(-1)
	}
	return y[0]
}

// Gradient returns Value and, unless that is −Inf, stores its gradient in dst.
func (m *Machine) Gradient(dst, x []float64) float64 {
	y := m.value(x, true)
	if !math.IsInf(y, -1) {
		m.Backward(dst, []float64{1})
	}
	return y
}
