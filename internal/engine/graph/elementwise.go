package graph

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A span is the slots of a step's results.
type span struct{ at, n int32 }

func (s span) in(memory []float64) []float64 { return memory[s.at : s.at+s.n] }

func (e *emitter) spanOf(nodes []int32) span { return span{e.slot[nodes[0]], int32(len(nodes))} }

func (e *emitter) bufferFor(nodes []int32) span { return span{e.buffer(len(nodes)), int32(len(nodes))} }

func (e *emitter) scalarsOf(nodes []int32) {
	for _, id := range nodes {
		e.scalar(id)
	}
}

func (e *emitter) products(nodes []int32, columns [][]int32) {
	if !isVectorWorthy(len(nodes), columns) {
		e.scalarsOf(nodes)
		return
	}
	if slices.Equal(columns[0], columns[1]) {
		s := &squareStep{e.spanOf(nodes), e.operand(columns[0])}
		e.step(s, 1.5*s.x.cost())
		return
	}
	s := &mulStep{e.spanOf(nodes), e.operand(columns[0]), e.operand(columns[1])}
	if s.x.access == repeated {
		s.x, s.y = s.y, s.x
	}
	e.step(s, s.x.cost()+s.y.cost())
}

// A mulStep multiplies two vectors, of which y may be one value.
type mulStep struct {
	dst  span
	x, y operand
}

func (s *mulStep) forward(m *Machine) {
	v := m.values
	if s.y.access == repeated {
		simd.Affine(s.dst.in(v), v[s.y.from], s.x.load(v), 0)
	} else {
		simd.Mul(s.dst.in(v), s.x.load(v), s.y.load(v))
	}
}

func (s *mulStep) backward(m *Machine) {
	v, g := m.values, s.dst.in(m.adjoints)
	if s.y.access == repeated {
		s.x.addScaled(m, v[s.y.from], g)
	} else {
		s.x.addProduct(m, g, s.y.values(v))
	}
	s.y.addProduct(m, g, s.x.values(v))
}

type squareStep struct {
	dst span
	x   operand
}

func (s *squareStep) forward(m *Machine) {
	x := s.x.load(m.values)
	simd.Mul(s.dst.in(m.values), x, x)
}

func (s *squareStep) backward(m *Machine) {
	g := s.dst.in(m.adjoints) // no one reads these again
	simd.Affine(g, 2, g, 0)
	s.x.addProduct(m, g, s.x.values(m.values))
}

func (e *emitter) functions(nodes []int32, columns [][]int32) {
	f := e.function(nodes[0])
	if f.cost*float64(len(nodes)) < 36 || len(nodes) < minBatch/2 {
		e.scalarsOf(nodes)
		return
	}
	s := &funcStep{f: f, dst: e.spanOf(nodes)}
	cost := 15 + f.cost*float64(len(nodes))/10
	for _, column := range columns {
		in := funcOperand{e.operand(column), s.dst}
		if f.slope == slopeStored {
			in.slope = e.bufferFor(nodes)
		}
		s.in, cost = append(s.in, in), cost+in.cost()
	}
	e.step(s, cost)
}

// A funcStep applies a function of one or two operands by its vector form.
type funcStep struct {
	f   *Func
	dst span
	in  []funcOperand
}

type funcOperand struct {
	operand
	slope span
}

func (s *funcStep) forward(m *Machine) {
	v, x := m.values, &s.in[0]
	if len(s.in) == 1 {
		s.f.vector(s.dst.in(v), x.slope.in(v), x.load(v))
		return
	}
	y := &s.in[1]
	s.f.binary(s.dst.in(v), x.slope.in(v), y.slope.in(v), x.load(v), y.load(v))
}

func (s *funcStep) backward(m *Machine) {
	for i := range s.in {
		s.in[i].addProduct(m, s.dst.in(m.adjoints), s.in[i].slope.in(m.values))
	}
}
