package graph

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// This file has the steps that turn many operands into one value.

// sortedTerms returns the slots of a node's operands in order, with their weights.
func (e *emitter) sortedTerms(id int32) (slots []int32, coefs []float64) {
	terms := make([]term, len(e.operands(id)))
	for i, x := range e.operands(id) {
		terms[i] = term{e.slot[x], e.weights(id)[i]}
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(a.node, b.node) })
	slots, coefs = make([]int32, len(terms)), make([]float64, len(terms))
	for i, t := range terms {
		slots[i], coefs[i] = t.node, t.coef
	}
	return slots, coefs
}

// A sumStep computes one long weighted sum.
type sumStep struct {
	dst  int32
	c    float64
	runs []weightedRun
	rest []term // by slot
}

type weightedRun struct {
	span
	coefs []float64
}

func (e *emitter) sum(id int32) {
	e.computeWaiting(e.operands(id))
	s := &sumStep{dst: e.slot[id], c: e.nodes[id].c}
	slots, coefs := e.sortedTerms(id)
	cost := 4.0
	for i := 0; i < len(slots); {
		if n, stride := run(slots[i:]); n >= minBatch && stride == 1 {
			s.runs = append(s.runs, weightedRun{span{slots[i], int32(n)}, coefs[i : i+n]})
			i, cost = i+n, cost+8+0.12*float64(n)
		} else {
			s.rest = append(s.rest, term{slots[i], coefs[i]})
			i, cost = i+1, cost+1
		}
	}
	e.step(s, cost)
}

func (s *sumStep) forward(m *Machine) {
	v, sum := m.values, s.c
	for _, t := range s.rest {
		sum += t.coef * v[t.node]
	}
	for _, r := range s.runs {
		sum += simd.Dot(r.coefs, r.in(v))
	}
	v[s.dst] = sum
}

func (s *sumStep) backward(m *Machine) {
	adjoints := m.adjoints
	g := adjoints[s.dst]
	for _, t := range s.rest {
		adjoints[t.node] += t.coef * g
	}
	for _, r := range s.runs {
		simd.Axpy(r.in(adjoints), g, r.coefs)
	}
}

// A dotStep computes one inner product.
type dotStep struct {
	dst   int32
	parts []dotPart
}

type dotPart struct {
	x, y   operand
	square bool // y is x
}

func (e *emitter) dot(id int32) {
	operands := e.operands(id)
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
	s, cost := &dotStep{dst: e.slot[id]}, 4.0
	for p := range parts(cuts) {
		x := p.of(columns)
		d := dotPart{x: e.operand(x[0]), square: slices.Equal(x[0], x[1])}
		cost += d.x.cost()
		if !d.square {
			d.y = e.operand(x[1])
			cost += d.y.cost()
		}
		s.parts = append(s.parts, d)
	}
	e.step(s, cost)
}

func (s *dotStep) forward(m *Machine) {
	var sum float64
	for i := range s.parts {
		p := &s.parts[i]
		x := p.x.load(m.values)
		if p.square {
			sum += simd.Dot(x, x)
		} else {
			sum += simd.Dot(x, p.y.load(m.values))
		}
	}
	m.values[s.dst] = sum
}

func (s *dotStep) backward(m *Machine) {
	v, g := m.values, m.adjoints[s.dst]
	for i := range s.parts {
		if p := &s.parts[i]; p.square {
			p.x.addScaled(m, 2*g, p.x.values(v))
		} else {
			p.x.addScaled(m, g, p.y.values(v))
			p.y.addScaled(m, g, p.x.values(v))
		}
	}
}

// A reduceStep computes Σ f(coef·x).
type reduceStep struct {
	f     *Func
	dst   int32
	parts []reducePart
}

type reducePart struct {
	x     operand
	coefs []float64 // nil when they are all 1
	slope span
}

func (e *emitter) reduce(id int32) {
	s := &reduceStep{f: e.funcs[e.nodes[id].aux], dst: e.slot[id]}
	slots, coefs := e.sortedTerms(id)
	cuts, _ := cut([][]int32{slots}, len(slots))
	var cost float64
	for p := range parts(cuts) {
		r := reducePart{e.operand(slots[p.from:p.to]), coefs[p.from:p.to], e.bufferFor(slots[p.from:p.to])}
		if allEqual(r.coefs, 1) {
			r.coefs = nil
		}
		s.parts, cost = append(s.parts, r), cost+25+r.x.cost()+s.f.cost*float64(r.x.n)/24
	}
	e.step(s, cost)
}

func (s *reduceStep) forward(m *Machine) {
	var sum float64
	for i := range s.parts {
		p := &s.parts[i]
		x, slope := p.x.load(m.values), p.slope.in(m.values)
		if p.coefs == nil {
			sum += s.f.reduce(slope, x)
			continue
		}
		simd.Mul(slope, p.coefs, x)
		sum += s.f.reduce(slope, slope)
		simd.Mul(slope, slope, p.coefs)
	}
	m.values[s.dst] = sum
}

func (s *reduceStep) backward(m *Machine) {
	for i := range s.parts {
		p := &s.parts[i]
		p.x.addScaled(m, m.adjoints[s.dst], p.slope.in(m.values))
	}
}
