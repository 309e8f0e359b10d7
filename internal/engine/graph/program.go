package graph

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Spec says what to compile.
type Spec struct {
	Outputs  []Val
	Guards   []Guard // usually Builder.Guards at the time of the last output
	Gradient bool    // whether Backward will be called
}

// A Program is a compiled computation from all the inputs of a Builder. It is
// immutable and safe for concurrent use.
//
// Its memory is one array of slots: the inputs, the other nodes, and then
// constants and buffers. Only nodes have adjoints.
type Program struct {
	inputs, nodes, slots int
	widest               int    // the longest operand
	constants            []term // by slot
	steps                []step
	blocks               []Block // nil for a draw
	outputs              []int32
	checks               []check
	cost                 float64
	fallback             *fallback // nil without shortcuts
}

// A step computes some nodes, and passes their adjoints to their operands.
type step interface {
	forward(m *Machine)
	backward(m *Machine)
}

// A check guards the slots from one up to another.
type check struct {
	from, to int32
	r        Range
}

// Compile optimises and schedules what spec needs of the recording. It changes
// nothing in b, which may go on recording. The Program keeps a hold on the
// recording only if it takes a [Builder.Shortcut].
func (b *Builder) Compile(spec Spec) *Program {
	g := b.lower(spec)
	g.rewriteSums()
	p := g.emit(spec.Gradient)
	if g.shortcuts > 0 {
		p.fallback = b.newFallback(p, g.shortcuts, spec)
	}
	return p
}

// Cost is roughly the nanoseconds of one run, with its gradient if it has one.
func (p *Program) Cost() float64 { return p.cost }

// A Machine runs a Program for one goroutine.
type Machine struct {
	// Rand feeds the program's random nodes.
	Rand *rand.Rand
	// Threads is how many cores may share a large batch. It changes no result.
	Threads int

	p                      *Program
	values, adjoints, temp []float64
	kernels                []Kernel
	crew                   crew
	careful                bool // zero times NaN is zero in this backward pass

	exact    *Machine // without shortcuts, once that has been needed
	strained bool     // the last Forward was exact's
}

// NewMachine allocates the memory for running p.
func (p *Program) NewMachine() *Machine {
	// The padding keeps small machines on different cores out of one cache line.
	const pad = 16
	memory := make([]float64, p.slots+p.nodes+p.widest+2*pad)[pad:]
	m := &Machine{p: p, values: memory[:p.slots], adjoints: memory[p.slots:][:p.nodes],
		temp: memory[p.slots+p.nodes:][:p.widest], kernels: make([]Kernel, len(p.blocks))}
	for _, c := range p.constants {
		m.values[c.node] = c.coef
	}
	for i, block := range p.blocks {
		if block != nil {
			m.kernels[i] = block.NewKernel()
		}
	}
	return m
}

// Forward stores the outputs at the inputs x, and reports whether every guard holds.
func (m *Machine) Forward(outputs, x []float64) bool {
	p, v := m.p, m.values
	copy(v, x[:p.inputs])
	m.strained = false
	for _, s := range p.steps {
		s.forward(m)
	}
	for i, slot := range p.outputs {
		outputs[i] = v[slot]
	}
	for _, c := range p.checks {
		if !c.r.containsAll(v[c.from:c.to]) {
			return false
		}
	}
	if m.strained = m.isStrained(); m.strained {
		return m.forwardExactly(outputs, v[:p.inputs])
	}
	return true
}

func (r Range) containsAll(x []float64) bool {
	if len(x) >= minBatch {
		return simd.InRange(x, r.Lo, r.Hi)
	}
	for _, v := range x {
		if !r.Contains(v) {
			return false
		}
	}
	return true
}

// Backward stores the gradient of Σ seed[i] × output[i] at the last Forward.
// It may be called several times.
func (m *Machine) Backward(dst, seed []float64) {
	if m.strained {
		m.exact.Backward(dst, seed)
		return
	}
	gradient := m.adjoints[:m.p.inputs]
	// A branch not taken has a zero adjoint, but may have NaN slopes. Testing
	// for that is slow, so it is done only once a NaN has come through.
	if m.backward(seed, false); !NotNaN.containsAll(gradient) {
		m.backward(seed, true)
	}
	copy(dst, gradient)
}

func (m *Machine) backward(seed []float64, careful bool) {
	m.careful = careful
	clear(m.adjoints)
	for i, slot := range m.p.outputs {
		m.adjoints[slot] += seed[i]
	}
	for i := len(m.p.steps) - 1; i >= 0; i-- {
		m.p.steps[i].backward(m)
	}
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
