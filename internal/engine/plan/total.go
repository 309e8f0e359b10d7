package plan

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// sortedTerms returns the slots of a node's operands in order, with their weights.
// It leaves out the inner ones.
func (e *emitter) sortedTerms(id int32) (slots []int32, coefs []float64) {
	terms := make([]graph.Term, 0, len(e.Operands(id)))
	for i, x := range e.Operands(id) {
		if !e.inner[x] {
			terms = append(terms, graph.Term{Node: e.slot[x], Coef: e.Weights(id)[i]})
		}
	}
	slices.SortStableFunc(terms, func(a, b graph.Term) int { return cmp.Compare(a.Node, b.Node) })
	slots, coefs = make([]int32, len(terms)), make([]float64, len(terms))
	for i, t := range terms {
		slots[i], coefs[i] = t.Node, t.Coef
	}
	return slots, coefs
}

// A Sum computes one long weighted sum.
type Sum struct {
	Dst  int32
	C    float64
	Runs []WeightedRun
	Rest []Weighted
}

// A Weighted is a multiple of a slot.
type Weighted struct {
	Slot int32
	Coef float64
}

// A WeightedRun is consecutive slots, each with its weight.
type WeightedRun struct {
	Span
	Coefs []float64
}

func (e *emitter) sum(id int32) {
	e.computeWaiting(e.Operands(id))
	s := &Sum{Dst: e.slot[id], C: e.Nodes[id].C}
	slots, coefs := e.sortedTerms(id)
	cost := 4.0
	for i := 0; i < len(slots); {
		if n, stride := run(slots[i:]); n >= graph.MinBatch && stride == 1 {
			s.Runs = append(s.Runs, WeightedRun{Span{slots[i], int32(n)}, coefs[i : i+n]})
			i, cost = i+n, cost+8+0.12*float64(n)
		} else {
			s.Rest = append(s.Rest, Weighted{slots[i], coefs[i]})
			i, cost = i+1, cost+1
		}
	}
	e.step(s, cost)
}

// A Dot computes an inner product, or a share of one.
type Dot struct {
	Share
	Parts []DotPart
}

// A DotPart is some of the products of a [Dot].
type DotPart struct {
	X, Y   Operand
	Square bool // y is x
}

// dot writes the products that are not inner. A few that are the whole node become scalar code.
func (e *emitter) dot(id int32, whole bool) (shares []*Share) {
	if whole && len(e.Operands(id)) <= 2*e.grain.Terms {
		e.scalarDot(id)
		return nil
	}
	var pairs [][2]int32
	for x := range slices.Chunk(e.Operands(id), 2) {
		if !e.inner[x[0]] {
			pairs = append(graph.Grow(pairs, 1), [2]int32{e.slot[x[0]], e.slot[x[1]]})
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]int32) int { return cmp.Compare(a[0], b[0]) })
	for chunk := range slices.Chunk(pairs, graph.MaxStep) {
		columns := [][]int32{make([]int32, len(chunk)), make([]int32, len(chunk))}
		for i, pair := range chunk {
			columns[0][i], columns[1][i] = pair[0], pair[1]
		}
		cuts, _ := cut(columns, len(chunk))
		s, cost := &Dot{Share: Share{Of: e.slot[id]}}, 4.0
		for p := range parts(cuts) {
			x := p.of(columns)
			d := DotPart{X: e.operand(x[0]), Square: slices.Equal(x[0], x[1])}
			cost += d.X.cost()
			if !d.Square {
				d.Y = e.operand(x[1])
				cost += d.Y.cost()
			}
			s.Parts = append(s.Parts, d)
		}
		e.step(s, cost)
		shares = append(shares, &s.Share)
	}
	return shares
}

// A Reduce computes a share of Σ f(coef·x).
type Reduce struct {
	Share
	Func  *graph.Func
	Parts []ReducePart
}

// A ReducePart is some of the terms of a [Reduce].
type ReducePart struct {
	X     Operand
	Coefs []float64 // nil when they are all 1
	Slope Span
}

// reduce writes the terms that are not inner.
func (e *emitter) reduce(id int32, f *graph.Func) (shares []*Share) {
	allSlots, allCoefs := e.sortedTerms(id)
	for chunk := range parts([]int{len(allSlots)}) {
		slots, coefs := allSlots[chunk.from:chunk.to], allCoefs[chunk.from:chunk.to]
		cuts, _ := cut([][]int32{slots}, len(slots))
		s, cost := &Reduce{Share: Share{Of: e.slot[id]}, Func: f}, 0.0
		for p := range parts(cuts) {
			r := ReducePart{e.operand(slots[p.from:p.to]), coefs[p.from:p.to], e.bufferFor(slots[p.from:p.to])}
			if allEqual(r.Coefs, 1) {
				r.Coefs = nil
			}
			s.Parts, cost = append(s.Parts, r), cost+25+r.X.cost()+f.Cost*float64(r.X.N)/24
		}
		e.step(s, cost)
		shares = append(shares, &s.Share)
	}
	return shares
}
