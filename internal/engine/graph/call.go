package graph

import (
	"math"
	"math/rand/v2"
)

// A Block is a function of many scalars with a derivative rule of its own, such
// as a matrix factorisation or the solution of a differential equation.
type Block interface {
	// NewKernel returns the block's working state for one goroutine.
	NewKernel() Kernel
	// Cost is roughly the nanoseconds of one Forward and one Backward.
	Cost() float64
}

// A Kernel evaluates a Block, without allocating once it is warm.
type Kernel interface {
	// Forward stores the results for the operands in, which may be anything, NaN
	// included. An error rejects the point.
	Forward(out, in []float64) error
	// Backward adds to inAdj the gradient of Σ outAdj[i] × out[i]. It follows a
	// successful Forward, perhaps several times, and changes only inAdj.
	Backward(inAdj, outAdj, in, out []float64)
}

// A Draw stores random numbers that depend on args, which may be anything, NaN
// included. It is called concurrently. An error rejects the point.
type Draw func(dst, args []float64, rng *rand.Rand) error

// A Call applies a block or, when that is nil, a draw.
type Call struct {
	Block   Block
	Draw    Draw
	Results int
}

// Call returns the n results of a block. The error is the block's own when the
// operands are known; otherwise a failure becomes a guard.
func (b *Builder) Call(block Block, n int, in []Val) ([]Val, error) {
	if AllConst(in) {
		out := make([]float64, n)
		err := block.NewKernel().Forward(out, b.force(make([]float64, len(in)), in))
		return Consts(out), err
	}
	return b.record(Call{Block: block, Results: n}, in)
}

// Random returns n random numbers. They are drawn at once if b.Rand is set, and
// otherwise each time that a compiled program runs. No gradient passes through them.
func (b *Builder) Random(draw Draw, n int, args []Val) ([]Val, error) {
	if b.Rand == nil {
		b.drawn = true
		return b.record(Call{Draw: draw, Results: n}, args)
	}
	s := b.floats(n + len(args))
	err := draw(s[:n], b.force(s[n:], args), b.Rand)
	return Consts(s[:n]), err
}

// record adds a call's node, with the nodes of its results right after it.
func (b *Builder) record(c Call, in []Val) ([]Val, error) {
	b.calls = append(b.calls, c)
	head := b.add(OpCall, int32(len(b.calls)-1), in...)
	out := make([]Val, c.Results)
	for i := range out {
		out[i] = b.add(OpResult, int32(i), head)
	}
	if b.tape != nil {
		return out, b.tape.calls[len(b.calls)-1].err
	}
	b.Require(head)
	return out, nil
}

func (b *Builder) force(dst []float64, v []Val) []float64 {
	for i := range v {
		dst[i] = b.Force(v[i])
	}
	return dst
}

// Run evaluates a call, leaving NaN in out when it fails.
func (c Call) Run(k Kernel, out, in []float64, rng *rand.Rand) (err error) {
	if c.Block != nil {
		err = k.Forward(out, in)
	} else {
		err = c.Draw(out, in, rng)
	}
	if err != nil {
		for i := range out {
			out[i] = math.NaN()
		}
	}
	return err
}
