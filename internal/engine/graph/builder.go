package graph

import (
	"math"
	"math/rand/v2"
)

// An Op is the operation of a node.
type Op uint8

// The operations.
const (
	OpInput  Op = iota // aux is the input's position
	OpSum              // any number of operands
	OpSub              //
	OpMul              //
	OpDiv              //
	OpDot              // the operands are pairs to multiply
	OpFunc             // aux indexes funcs
	OpPick             // the first operand chooses among the rest, from 0
	OpCall             // aux indexes calls; its value is 1 if the call succeeded
	OpResult           // aux is the position among the results of its operand, a call
	OpConst            // in a DAG only
	OpLinear           // in a DAG only: a constant plus weighted operands
	OpReduce           // in a DAG only: Σ f(weight × operand); aux indexes funcs
)

type node struct {
	op         Op
	aux        int32
	start, end int32 // the operands, in args
}

// A Builder records a computation. It is not safe for concurrent use, but the
// programs compiled from it are.
//
// Multiplying a node by the constant 0 gives 0, whatever the node's value.
type Builder struct {
	// Rand, when set, makes Random draw at once instead of recording a node.
	Rand *rand.Rand
	// Watcher, when set, hears of growth before it happens.
	Watcher Watcher

	nodes   []node
	args    []Val
	funcs   []*Func
	funcIDs map[*Func]int32
	calls   []Call
	guards  []Guard
	inputs  int
	path    Val

	shortcuts []shortcut
	drawn     bool // some node is random

	tape    *tape // set when every node is evaluated as it is recorded
	scratch []float64
}

// A Watcher bounds the memory of a recording. It stops one by a panic.
type Watcher interface {
	// Growing is called each time that a long recording needs more room.
	Growing()
	// Allocating is called before a container of that many Vals is made.
	Allocating(vals int)
}

// Expect tells the Watcher that the caller is about to make n Vals.
func (b *Builder) Expect(n int) {
	if b.Watcher != nil && n >= watched {
		b.Watcher.Allocating(n)
	}
}

// watched is the least length of which a Watcher hears.
const watched = 1 << 16

// extend is [grow] for the slices of b.
func extend[T any](b *Builder, s []T, n int) []T {
	if len(s)+n > cap(s) && len(s)+n >= watched && b.Watcher != nil {
		b.Watcher.Growing()
	}
	return Grow(s, n)
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder {
	return &Builder{funcIDs: map[*Func]int32{}, path: One}
}

// Input adds the next input.
func (b *Builder) Input() Val {
	b.inputs++
	return b.add(OpInput, int32(b.inputs-1))
}

// Inputs adds the next n inputs.
func (b *Builder) Inputs(n int) []Val {
	v := make([]Val, n)
	for i := range v {
		v[i] = b.Input()
	}
	return v
}

// NumInputs is the number of inputs recorded.
func (b *Builder) NumInputs() int { return b.inputs }

// Len is the number of nodes recorded.
func (b *Builder) Len() int { return len(b.nodes) }

// Size is the number of bytes that the recording holds, for callers that limit it.
func (b *Builder) Size() int { return 16*len(b.nodes) + 8*len(b.args) + 24*len(b.guards) }

// Operands returns what a node is computed from. The caller must not change them.
func (b *Builder) Operands(v Val) []Val {
	if v.IsConst() {
		return nil
	}
	return b.operands(b.nodes[v.ID()])
}

// InputIndex returns the position of v among the inputs, if it is one.
func (b *Builder) InputIndex(v Val) (int, bool) {
	if v.IsConst() || b.nodes[v.ID()].op != OpInput {
		return 0, false
	}
	return int(b.nodes[v.ID()].aux), true
}

func (b *Builder) operands(n node) []Val { return b.args[n.start:n.end:n.end] }

func (b *Builder) add(o Op, aux int32, operands ...Val) Val {
	start := len(b.args)
	b.args = append(extend(b, b.args, len(operands)), operands...)
	return b.finish(o, aux, start)
}

// finish adds a node whose operands are args[start:].
func (b *Builder) finish(o Op, aux int32, start int) Val {
	b.nodes = append(extend(b, b.nodes, 1), node{o, aux, int32(start), int32(len(b.args))})
	id := int32(len(b.nodes) - 1)
	if b.tape != nil {
		b.tape.evaluate(b, id)
	}
	return nodeVal(id)
}

// Grow makes room for n more elements by doubling, which copies a long recording far less
// often than append's own growth does. Past some megabytes the spare room matters more.
func Grow[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	const doubled = 1 << 20
	return append(make([]T, 0, len(s)+max(n, min(len(s), doubled), len(s)/4, 64)), s...)
}

// Add returns x + y.
func (b *Builder) Add(x, y Val) Val {
	switch {
	case x.IsConst() && y.IsConst():
		return Const(x.Float() + y.Float())
	case x.Is(0):
		return y
	case y.Is(0):
		return x
	}
	return b.add(OpSum, 0, x, y)
}

// Sub returns x − y.
func (b *Builder) Sub(x, y Val) Val {
	switch {
	case x.IsConst() && y.IsConst():
		return Const(x.Float() - y.Float())
	case y.Is(0):
		return x
	}
	return b.add(OpSub, 0, x, y)
}

// Mul returns x × y.
func (b *Builder) Mul(x, y Val) Val {
	switch {
	case x.IsConst() && y.IsConst():
		return Const(x.Float() * y.Float())
	case x.Is(0) || y.Is(0):
		return Val{}
	case x.Is(1):
		return y
	case y.Is(1):
		return x
	}
	return b.add(OpMul, 0, x, y)
}

// Div returns x / y.
func (b *Builder) Div(x, y Val) Val {
	switch {
	case x.IsConst() && y.IsConst():
		return Const(x.Float() / y.Float())
	case y.Is(1):
		return x
	}
	return b.add(OpDiv, 0, x, y)
}

// Neg returns −x.
func (b *Builder) Neg(x Val) Val { return b.Scale(-1, x) }

// Scale returns c × x.
func (b *Builder) Scale(c float64, x Val) Val { return b.Mul(Const(c), x) }

// Shift returns c + x.
func (b *Builder) Shift(c float64, x Val) Val { return b.Add(Const(c), x) }

// Square returns x².
func (b *Builder) Square(x Val) Val { return b.Mul(x, x) }

// Sum adds any number of terms.
func (b *Builder) Sum(terms ...Val) Val {
	start, c := len(b.args), 0.0
	for _, t := range terms {
		if t.IsConst() {
			c += t.Float()
		} else {
			b.args = append(extend(b, b.args, 1), t)
		}
	}
	if len(b.args) == start {
		return Const(c)
	}
	if c != 0 {
		b.args = append(b.args, Const(c))
	}
	if len(b.args) == start+1 {
		only := b.args[start]
		b.args = b.args[:start]
		return only
	}
	return b.finish(OpSum, 0, start)
}

// Dot returns Σ x[i] × y[i] as one node. The slices have equal lengths.
func (b *Builder) Dot(x, y []Val) Val {
	start, c := len(b.args), 0.0
	for i, u := range x {
		switch v := y[i]; {
		case u.IsConst() && v.IsConst():
			c += u.Float() * v.Float()
		case !u.Is(0) && !v.Is(0):
			b.args = append(extend(b, b.args, 2), u, v)
		}
	}
	if len(b.args) == start {
		return Const(c)
	}
	if c != 0 {
		b.args = append(b.args, Const(c), One)
	}
	return b.finish(OpDot, 0, start)
}

// Select returns yes where cond is not 0, and otherwise no. Whatever the side
// not taken holds, NaN included, reaches neither the value nor the gradient.
func (b *Builder) Select(cond, yes, no Val) Val {
	switch {
	case yes == no:
		return yes
	case cond.IsConst() && cond.Is(0):
		return no
	case cond.IsConst():
		return yes
	}
	return b.add(OpPick, 0, b.Truth(cond), no, yes)
}

// Pick returns choices[index], counted from 0, or NaN for any other index.
func (b *Builder) Pick(index Val, choices []Val) Val {
	if index.IsConst() {
		if i, ok := Choice(index.Float(), len(choices)); ok {
			return choices[i]
		}
		return Const(math.NaN())
	}
	start := len(b.args)
	b.args = append(append(extend(b, b.args, 1+len(choices)), index), choices...)
	return b.finish(OpPick, 0, start)
}

// Choice returns the position that the index of a pick chooses among n, if any.
func Choice(index float64, n int) (int, bool) {
	if index >= 0 && index < float64(n) {
		return int(index), true
	}
	return 0, false
}
