package plan

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// A Span is the slots of a step's results.
type Span struct{ At, N int32 }

// In returns the span's part of the values or adjoints.
func (s Span) In(memory []float64) []float64 { return memory[s.At : s.At+s.N] }

func (e *emitter) spanOf(nodes []int32) Span { return Span{e.slot[nodes[0]], int32(len(nodes))} }

func (e *emitter) bufferFor(nodes []int32) Span { return Span{e.buffer(len(nodes)), int32(len(nodes))} }

func (e *emitter) scalarsOf(nodes []int32) {
	for _, id := range nodes {
		e.scalar(id)
	}
}

func (e *emitter) products(nodes []int32, columns [][]int32) {
	if !e.isVectorWorthy(len(nodes), columns) {
		e.scalarsOf(nodes)
		return
	}
	if slices.Equal(columns[0], columns[1]) {
		s := &Square{e.spanOf(nodes), e.operand(columns[0])}
		e.step(s, 1.5*s.X.cost())
		return
	}
	s := &Mul{e.spanOf(nodes), e.operand(columns[0]), e.operand(columns[1])}
	if s.X.Access == Repeated {
		s.X, s.Y = s.Y, s.X
	}
	e.step(s, s.X.cost()+s.Y.cost())
}

// A Mul multiplies two vectors, of which y may be one value.
type Mul struct {
	Dst  Span
	X, Y Operand
}

// A Square squares a vector.
type Square struct {
	Dst Span
	X   Operand
}

func (e *emitter) functions(nodes []int32, columns [][]int32) {
	f := e.Function(nodes[0])
	if f.Cost*float64(len(nodes)) < 36 || len(nodes) < graph.MinBatch/2 {
		e.scalarsOf(nodes)
		return
	}
	s := &Apply{Func: f, Dst: e.spanOf(nodes)}
	cost := 15 + f.Cost*float64(len(nodes))/10
	for _, column := range columns {
		in := FuncOperand{e.operand(column), s.Dst}
		if f.Slope == graph.SlopeStored {
			in.Slope = e.bufferFor(nodes)
		}
		s.In, cost = append(s.In, in), cost+in.cost()
	}
	e.step(s, cost)
}

// An Apply applies a function of one or two operands by its vector form.
type Apply struct {
	Func *graph.Func
	Dst  Span
	In   []FuncOperand
}

// A FuncOperand is an operand, and where the slopes for it are kept.
type FuncOperand struct {
	Operand
	Slope Span
}
