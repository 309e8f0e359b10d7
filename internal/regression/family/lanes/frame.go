package lanes

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A frame is the memory of one run. A node has a value for each row, or one for all.
type frame struct {
	*graph.DAG
	values, own [][]float64       // by node
	work        [4][width]float64 // for slopes, which go unused, and for operands
	args        []float64
}

func newFrame(g *graph.DAG) *frame {
	return &frame{DAG: g, values: make([][]float64, len(g.Nodes)), own: make([][]float64, len(g.Nodes))}
}

// at returns a node's value in row k.
func at(x []float64, k int) float64 { return x[min(k, len(x)-1)] }

// spread stores a node's value in each row of dst, and returns that.
func spread(dst, x []float64) []float64 {
	if len(x) == 1 {
		simd.Fill(dst, x[0])
	} else {
		copy(dst, x)
	}
	return dst
}

// room gives a node memory of its own for n values.
func (f *frame) room(id int32, n int) []float64 {
	if len(f.own[id]) < n {
		f.own[id] = make([]float64, n)
	}
	f.values[id] = f.own[id][:n]
	return f.values[id]
}

// row returns the operands in row k, and then extra numbers of scratch.
func (f *frame) row(operands []int32, k, extra int) (x, scratch []float64) {
	if n := len(operands) + extra; len(f.args) < n {
		f.args = make([]float64, n)
	}
	for j, id := range operands {
		f.args[j] = at(f.values[id], k)
	}
	return f.args[:len(operands)], f.args[len(operands):][:extra]
}

// step computes a node in the given number of rows.
func (f *frame) step(id int32, rows int, rng *rand.Rand) {
	node, operands, n := f.Nodes[id], f.Operands(id), 1
	for _, x := range operands {
		n = max(n, len(f.values[x]))
	}
	switch node.Op {
	case graph.OpConst, graph.OpLinear:
		f.linear(f.room(id, n), node.C, operands, f.Weights(id))
	case graph.OpMul:
		product(f.room(id, n), f.values[operands[0]], f.values[operands[1]])
	case graph.OpDot:
		dst := f.room(id, n)
		clear(dst)
		for j := 0; j < len(operands); j += 2 {
			product(f.work[0][:n], f.values[operands[j]], f.values[operands[j+1]])
			simd.Axpy(dst, 1, f.work[0][:n])
		}
	case graph.OpFunc:
		f.apply(f.room(id, n), f.Function(id), operands)
	case graph.OpPick:
		f.pick(id, n, f.values[operands[0]], operands[1:])
	case graph.OpCall:
		f.call(id, rows, rng)
	case graph.OpResult: // its call has stored it
	default:
		panic("lanes: an operation that lowering does not make")
	}
}

func (f *frame) linear(dst []float64, c float64, operands []int32, weights []float64) {
	for j, id := range operands {
		if x := f.values[id]; len(x) == 1 {
			c += weights[j] * x[0]
		}
	}
	dst[0] = c
	begun := false
	for j, id := range operands {
		switch x := f.values[id]; {
		case len(x) == 1:
		case begun:
			simd.Axpy(dst, weights[j], x)
		default:
			simd.Affine(dst, weights[j], x, c)
			begun = true
		}
	}
}

func product(dst, x, y []float64) {
	switch {
	case len(x) == 1 && len(y) == 1:
		for k := range dst {
			dst[k] = x[0] * y[0]
		}
	case len(x) == 1:
		simd.Affine(dst, x[0], y, 0)
	case len(y) == 1:
		simd.Affine(dst, y[0], x, 0)
	default:
		simd.Mul(dst, x, y)
	}
}

func (f *frame) apply(dst []float64, fn *graph.Func, operands []int32) {
	switch n := len(dst); {
	case n > 1 && fn.Vector != nil:
		fn.Vector(dst, f.work[0][:n], f.values[operands[0]])
	case n > 1 && fn.Binary != nil:
		fn.Binary(dst, f.work[0][:n], f.work[1][:n], spread(f.work[2][:n], f.values[operands[0]]), spread(f.work[3][:n], f.values[operands[1]]))
	default:
		for k := range dst {
			x, partials := f.row(operands, k, len(operands))
			dst[k] = fn.Eval(partials, x, 0)
		}
	}
}

func (f *frame) pick(id int32, n int, index []float64, choices []int32) {
	if i, ok := graph.Choice(index[0], len(choices)); ok && len(index) == 1 {
		f.values[id] = f.values[choices[i]]
		return
	}
	dst := f.room(id, n)
	for k := range dst {
		dst[k] = math.NaN()
		if i, ok := graph.Choice(at(index, k), len(choices)); ok {
			dst[k] = at(f.values[choices[i]], k)
		}
	}
}

// call runs a block or a draw in every row. Its results are the nodes after it.
func (f *frame) call(id int32, rows int, rng *rand.Rand) {
	c := f.Calls[f.Nodes[id].Aux]
	var kernel graph.Kernel
	if c.Block != nil {
		kernel = c.Block.NewKernel()
	}
	for k := range rows {
		x, out := f.row(f.Operands(id), k, c.Results)
		f.room(id, rows)[k] = graph.Bool(c.Run(kernel, out, x, rng) == nil).Float()
		for j, y := range out {
			f.room(id+1+int32(j), rows)[k] = y
		}
	}
}
