package graph

import (
	"math"
	"math/rand/v2"
)

// A Spec says what to compile.
type Spec struct {
	Outputs  []Val
	Guards   []Guard // usually Builder.Guards at the time of the last output
	Gradient bool    // whether Backward will be called
}

// A Program is a compiled computation from all the inputs of a Builder. It is
// immutable and safe for concurrent use.
type Program struct {
	b    Builder
	spec Spec
}

// Compile optimises and schedules what spec needs of the recording. It changes
// nothing in b, which may go on recording, and the Program keeps no hold on it.
func (b *Builder) Compile(spec Spec) *Program { return &Program{*b, spec} }

// Cost is roughly the nanoseconds of one run, with its gradient if it has one.
func (p *Program) Cost() float64 { return 10 * float64(len(p.b.nodes)) }

// A Machine runs a Program on one goroutine.
type Machine struct {
	// Rand feeds the program's random nodes.
	Rand *rand.Rand

	p *Program
	t *Builder
}

// NewMachine allocates the memory for running p.
func (p *Program) NewMachine() *Machine { return &Machine{p: p} }

// Forward stores the outputs at the inputs x, and reports whether every guard holds.
func (m *Machine) Forward(outputs, x []float64) bool {
	b := m.p.b
	b.Rand, b.guards = m.Rand, m.p.spec.Guards
	m.t = b.replay(x)
	m.t.force(outputs, m.p.spec.Outputs)
	return m.t.Holds()
}

// Backward stores the gradient of Σ seed[i] × output[i] at the last Forward.
// It may be called several times.
func (m *Machine) Backward(dst, seed []float64) {
	t := *m.t
	t.nodes, t.args = append([]node(nil), t.nodes...), append([]Val(nil), t.args...)
	tp := *t.tape
	t.tape = &tp
	t.Gradient(dst, t.Dot(Consts(seed), m.p.spec.Outputs))
}

// Value returns the only output at x, or −Inf where a guard fails or it is NaN.
func (m *Machine) Value(x []float64) float64 {
	var y [1]float64
	if !m.Forward(y[:], x) || y[0] != y[0] {
		return math.Inf(-1)
	}
	return y[0]
}

// Gradient returns Value and, unless that is −Inf, stores its gradient in dst.
func (m *Machine) Gradient(dst, x []float64) float64 {
	y := m.Value(x)
	if !math.IsInf(y, -1) {
		m.Backward(dst, []float64{1})
	}
	return y
}
