package plan

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// sortedTerms returns the slots of a node's operands in order, with their weights.
func (e *emitter) sortedTerms(id int32) (slots []int32, coefs []float64) {
	terms := make([]graph.Term, len(e.Operands(id)))
	for i, x := range e.Operands(id) {
		terms[i] = graph.Term{Node: e.slot[x], Coef: e.Weights(id)[i]}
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

// A Dot computes one inner product.
type Dot struct {
	Dst   int32
	Parts []DotPart
}

// A DotPart is some of the products of a [Dot].
type DotPart struct {
	X, Y   Operand
	Square bool // y is x
}

func (e *emitter) dot(id int32) {
	operands := e.Operands(id)
	if len(operands) <= 2*e.grain.Terms {
		e.scalarDot(id)
		return
	}
	pairs := make([][2]int32, len(operands)/2)
	for i := range pairs {
		pairs[i] = [2]int32{e.slot[operands[2*i]], e.slot[operands[2*i+1]]}
	}
	slices.SortStableFunc(pairs, func(a, b [2]int32) int { return cmp.Compare(a[0], b[0]) })
	columns := [][]int32{make([]int32, len(pairs)), make([]int32, len(pairs))}
	for i, pair := range pairs {
		columns[0][i], columns[1][i] = pair[0], pair[1]
	}
	cuts, _ := cut(columns, len(pairs))
	s, cost := &Dot{Dst: e.slot[id]}, 4.0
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
}

// A Reduce computes Σ f(coef·x).
type Reduce struct {
	Func  *graph.Func
	Dst   int32
	Parts []ReducePart
}

// A ReducePart is some of the terms of a [Reduce].
type ReducePart struct {
	X     Operand
	Coefs []float64 // nil when they are all 1
	Slope Span
}

func (e *emitter) reduce(id int32) {
	s := &Reduce{Func: e.Funcs[e.Nodes[id].Aux], Dst: e.slot[id]}
	slots, coefs := e.sortedTerms(id)
	cuts, _ := cut([][]int32{slots}, len(slots))
	var cost float64
	for p := range parts(cuts) {
		r := ReducePart{e.operand(slots[p.from:p.to]), coefs[p.from:p.to], e.bufferFor(slots[p.from:p.to])}
		if allEqual(r.Coefs, 1) {
			r.Coefs = nil
		}
		s.Parts, cost = append(s.Parts, r), cost+25+r.X.cost()+s.Func.Cost*float64(r.X.N)/24
	}
	e.step(s, cost)
}
