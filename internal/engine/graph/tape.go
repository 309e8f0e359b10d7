package graph

import (
	"math"
	"slices"
)

// A tape holds the value of each node at one point, and the partial derivative
// for each operand. It applies no optimisation, which makes it the reference
// for compiled programs.
type tape struct {
	point    []float64
	values   []float64 // by node
	partials []float64 // beside Builder.args
	adjoints []float64
	calls    []tapedCall
	x        []float64
}

type tapedCall struct {
	kernel  Kernel
	in, out []float64
	err     error
}

// NewTape returns a Builder that also evaluates each node as it is recorded,
// with the inputs at point. Code whose course depends on the inputs can run on
// it, once for every point.
func NewTape(point []float64) *Builder {
	b := NewBuilder()
	b.tape = &tape{point: point}
	return b
}

// Replay evaluates a recording at a point on a new tape, in which its Vals keep
// their meaning.
func (b *Builder) Replay(point []float64) *Builder {
	r := *b
	r.nodes, r.args = slices.Clip(b.nodes), slices.Clip(b.args)
	r.tape = &tape{point: point}
	for id := range r.nodes {
		r.tape.evaluate(&r, int32(id))
	}
	return &r
}

// Rewind empties a tape for use at another point, keeping its memory.
func (b *Builder) Rewind(point []float64) {
	b.nodes, b.args, b.calls, b.guards = b.nodes[:0], b.args[:0], b.calls[:0], b.guards[:0]
	b.inputs, b.path = 0, One
	t := b.tape
	t.point, t.values, t.partials, t.calls = point, t.values[:0], t.partials[:0], t.calls[:0]
}

// NeedsValue is the panic with which Force asks to be run on a tape.
type NeedsValue struct{}

// Known returns the value of a constant, or of any node on a tape.
func (b *Builder) Known(v Val) (float64, bool) {
	switch {
	case v.IsConst():
		return v.Float(), true
	case b.tape != nil:
		return b.tape.values[v.ID()], true
	}
	return 0, false
}

// Force returns a known value. For any other it panics with NeedsValue, which
// the owner of the Builder must recover.
func (b *Builder) Force(v Val) float64 {
	x, ok := b.Known(v)
	if !ok {
		panic(NeedsValue{})
	}
	return x
}

func (t *tape) evaluate(b *Builder, id int32) {
	n := b.nodes[id]
	t.partials = Grow(t.partials, int(n.end-n.start))[:n.end]
	d := t.partials[n.start:]
	clear(d)
	x, want := t.x[:0], Wanted(0)
	for i, v := range b.operands(n) {
		if v.IsConst() {
			x = append(x, v.Float())
		} else {
			x, want = append(x, t.values[v.ID()]), want|1<<i
		}
	}
	t.x = x

	var y float64
	switch n.op {
	case OpInput:
		y = t.point[n.aux]
	case OpSum:
		for i := range x {
			y += x[i]
			d[i] = 1
		}
	case OpSub:
		y, d[0], d[1] = x[0]-x[1], 1, -1
	case OpDiv:
		y = x[0] / x[1]
		d[0], d[1] = 1/x[1], -y/x[1]
	case OpMul, OpDot:
		for i := 0; i < len(x); i += 2 {
			y += x[i] * x[i+1]
			d[i], d[i+1] = x[i+1], x[i]
		}
	case OpFunc:
		y = b.funcs[n.aux].Eval(d, x, want)
	case OpPick:
		y = math.NaN()
		if i, ok := Choice(x[0], len(x)-1); ok {
			y, d[1+i] = x[1+i], 1
		}
	case OpCall:
		c := b.calls[n.aux]
		taped := tapedCall{in: append([]float64(nil), x...), out: make([]float64, c.Results)}
		if c.Block != nil {
			taped.kernel = c.Block.NewKernel()
		}
		taped.err = c.Run(taped.kernel, taped.out, taped.in, b.Rand)
		t.calls = append(t.calls, taped)
		y = Bool(taped.err == nil).Float()
	case OpResult:
		y = t.calls[len(t.calls)-1].out[n.aux]
	}
	t.values = append(Grow(t.values, 1), y)
}

// Holds reports whether every guard of a tape holds.
func (b *Builder) Holds() bool {
	for _, g := range b.guards {
		if !g.r.Contains(b.Force(g.v)) {
			return false
		}
	}
	return true
}

// Gradient stores the gradient of a tape's node with respect to the inputs.
func (b *Builder) Gradient(dst []float64, of Val) {
	clear(dst)
	if of.IsConst() {
		return
	}
	t := b.tape
	t.adjoints = Grow(t.adjoints[:0], len(b.nodes))[:len(b.nodes)]
	adj := t.adjoints
	clear(adj)
	adj[of.ID()] = 1
	for id := of.ID(); id >= 0; id-- {
		n, g := b.nodes[id], adj[id]
		d := t.partials[n.start:n.end]
		switch {
		case n.op == OpInput:
			dst[n.aux] = g
			continue
		case n.op == OpCall:
			c := t.calls[n.aux]
			outAdj := adj[id+1:][:len(c.out)]
			if c.kernel == nil || c.err != nil || AllZero(outAdj) {
				continue
			}
			clear(d)
			c.kernel.Backward(d, outAdj, c.in, c.out)
			g = 1
		case g == 0: // skipping these keeps the NaN of a branch not taken out
			continue
		}
		for i, v := range b.operands(n) {
			if !v.IsConst() && d[i] != 0 {
				adj[v.ID()] += g * d[i]
			}
		}
	}
}

// AllZero reports whether every element is 0, as adjoints that need no passing on are.
func AllZero(x []float64) bool {
	for _, v := range x {
		if v != 0 {
			return false
		}
	}
	return true
}
