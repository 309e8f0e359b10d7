package plan

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// minRows is the fewest terms of a total for which rows are fused.
const minRows = 128

// blockSize is the most numbers of a [Rows], so that it stays in the second cache.
const blockSize = 1 << 15

// A Rows is a block of a likelihood in one pass: it computes linear predictors
// that nothing else reads, and adds up a function of them. Their slots hold the
// slopes in place of their values, and their adjoints are not used.
type Rows struct {
	Parts []*Linear   // whose results follow one another
	Span  Span        // all of those
	Func  *graph.Func // nil for the square, whose slopes are then stored halved
	Share
}

// A Share is a step's part of a node that is a total.
type Share struct {
	Dst int32 // where the part is stored
	Of  int32 // the total, whose adjoint is the part's
}

// markRows finds the linear predictors that only one total reads.
func (e *emitter) markRows(order, uses []int32) {
	e.inner = make([]bool, len(e.Nodes))
	for _, id := range order {
		x, op := e.Operands(id), e.Nodes[id].Op
		if len(x) < minRows || op != graph.OpReduce && op != graph.OpDot {
			continue
		}
		for i, row := range x {
			if op == graph.OpDot {
				e.inner[row] = uses[row] == 2 && x[i^1] == row
			} else {
				e.inner[row] = uses[row] == 1 && e.Weights(id)[i] == 1
			}
			e.inner[row] = e.inner[row] && e.Nodes[row].Op == graph.OpLinear
		}
	}
}

// total writes a node that is OpDot or OpReduce.
func (e *emitter) total(id int32) {
	e.place(id)
	var f *graph.Func
	if n := e.Nodes[id]; n.Op == graph.OpReduce {
		f = e.Funcs[n.Aux]
	}
	shares := e.rows(id, f)
	first := len(e.p.Steps)
	if f != nil {
		shares = append(shares, e.reduce(id, f)...)
	} else {
		shares = append(shares, e.dot(id, len(shares) == 0)...)
	}
	e.share(first)
	if len(shares) == 1 {
		shares[0].Dst = e.slot[id]
		return
	}
	sum := e.zero
	for _, s := range shares {
		s.Dst = e.buffer(1)
		e.instruction(Instruction{1, e.slot[id], e.one, s.Dst, sum, CodeProduct}, e.grain.Cost)
		sum = e.slot[id]
	}
}

// rows writes the inner rows of a total. Those that turn out to be scalars cease to be inner.
func (e *emitter) rows(id int32, f *graph.Func) (shares []*Share) {
	rows := slices.Compact(slices.DeleteFunc(slices.Clone(e.Operands(id)), func(x int32) bool { return !e.inner[x] }))
	if len(rows) == 0 {
		return nil
	}
	first, from := len(e.p.Steps), e.next
	e.scalars = nil
	e.linearBatch(rows)
	steps, costs := slices.Clone(e.p.Steps[first:]), slices.Clone(e.costs[first:])
	e.p.Steps, e.costs = e.p.Steps[:first], e.costs[:first]
	for i, s := range steps {
		if _, ok := s.(*Linear); !ok { // these may compute products that the others read
			e.p.Steps, e.costs = append(e.p.Steps, s), append(e.costs, costs[i])
		}
	}
	first, e.scalars = len(e.p.Steps), nil
	fused, size := make([]bool, e.next-from), 0
	var block *Rows
	for i, s := range steps {
		part, ok := s.(*Linear)
		if !ok {
			continue
		}
		n := part.Dst.N
		size += len(part.Dense) + int(n)*(2+2*len(part.Layers))
		if block == nil || block.Span.At+block.Span.N != part.Dst.At || block.Span.N+n > graph.MaxStep || size > blockSize {
			block, size = &Rows{Span: Span{part.Dst.At, 0}, Func: f, Share: Share{Of: e.slot[id]}}, len(part.Dense)
			shares = append(shares, &block.Share)
			e.step(block, 25)
		}
		block.Parts, block.Span.N = append(block.Parts, part), block.Span.N+n
		cost := 0.1 * float64(n)
		if f != nil {
			cost += f.Cost * float64(n) / 24
		}
		e.p.Cost += cost
		e.costs[len(e.costs)-1] += cost + costs[i]
		for row := range n {
			fused[part.Dst.At+row-from] = true
		}
		e.dropAdjoints(part.Dst)
	}
	for _, row := range rows {
		e.inner[row] = fused[e.slot[row]-from]
	}
	e.share(first)
	return shares
}

// dropAdjoints takes a span, later than any before, out of those whose adjoints are used.
func (e *emitter) dropAdjoints(s Span) {
	last := &e.p.Adjoints[len(e.p.Adjoints)-1]
	rest := Span{s.At + s.N, last.At + last.N - s.At - s.N}
	if last.N = s.At - last.At; last.N == 0 {
		*last = rest
	} else {
		e.p.Adjoints = append(e.p.Adjoints, rest)
	}
}
