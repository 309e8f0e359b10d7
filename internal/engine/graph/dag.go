package graph

import (
	"math"
	"slices"
)

// A dag is a graph in the form that the compiler works on. Equal nodes are one
// node, and all affine arithmetic is opLinear.
type dag struct {
	nodes []expr
	args  []int32
	coefs []float64 // beside args: the weights of opLinear and opReduce, else 1
	table []uint64  // open addressing; an entry is a hash above a node's number plus 1
	count []int32   // by node: scratch for the passes, which leave it zero

	funcs   []*Func
	calls   []call
	inputs  int
	outputs []int32
	guards  []bound

	shortcuts int // if there are any, the last output is their strain
}

type expr struct {
	op         op
	aux        int32
	start, end int32
	c          float64 // the value of opConst, or the constant of opLinear
}

// A bound is a Guard on a node of a dag.
type bound struct {
	node int32
	r    Range
}

// A term is a multiple of a node.
type term struct {
	node int32
	coef float64
}

func (g *dag) operands(id int32) []int32 { return g.args[g.nodes[id].start:g.nodes[id].end] }

func (g *dag) weights(id int32) []float64 { return g.coefs[g.nodes[id].start:g.nodes[id].end] }

// function returns the function that a node applies, or nil.
func (g *dag) function(id int32) *Func {
	if n := g.nodes[id]; n.op == opFunc {
		return g.funcs[n.aux]
	}
	return nil
}

func (g *dag) isSquare(id int32) bool {
	n := g.nodes[id]
	return n.op == opMul && g.args[n.start] == g.args[n.start+1]
}

func (g *dag) readyCount() {
	g.count = grow(g.count, len(g.nodes)-len(g.count))[:len(g.nodes)]
}

func (g *dag) unmark(nodes []int32) {
	for _, id := range nodes {
		g.count[id] = 0
	}
}

func (g *dag) push(node int32, coef float64) {
	g.args, g.coefs = append(grow(g.args, 1), node), append(grow(g.coefs, 1), coef)
}

// stage stores the operands of a node that add or intern then makes.
func (g *dag) stage(o op, aux int32, operands ...int32) expr {
	start := int32(len(g.args))
	for _, x := range operands {
		g.push(x, 1)
	}
	return expr{op: o, aux: aux, start: start, end: int32(len(g.args))}
}

func (g *dag) stageTerms(o op, aux int32, c float64, terms []term) expr {
	start := int32(len(g.args))
	for _, t := range terms {
		g.push(t.node, t.coef)
	}
	return expr{o, aux, start, int32(len(g.args)), c}
}

// add makes a node that is shared with no other.
func (g *dag) add(e expr) int32 {
	g.nodes = append(grow(g.nodes, 1), e)
	return int32(len(g.nodes) - 1)
}

// intern returns the node equal to e, which was staged last.
func (g *dag) intern(e expr) int32 {
	if 2*len(g.nodes) >= len(g.table) {
		g.growTable()
	}
	hash, mask := g.hash(e), uint64(len(g.table)-1)
	for i := hash & mask; ; i = (i + 1) & mask {
		entry := g.table[i]
		if entry == 0 {
			id := g.add(e)
			g.table[i] = hash<<32 | uint64(id+1)
			return id
		}
		if id := int32(uint32(entry)) - 1; entry>>32 == hash && g.equal(g.nodes[id], e) {
			g.args, g.coefs = g.args[:e.start], g.coefs[:e.start]
			return id
		}
	}
}

func (g *dag) growTable() {
	size := max(256, len(g.table))
	for size < 4*len(g.nodes) {
		size *= 2
	}
	table, mask := make([]uint64, size), uint64(size-1)
	for _, entry := range g.table {
		if entry != 0 {
			i := entry >> 32 & mask
			for table[i] != 0 {
				i = (i + 1) & mask
			}
			table[i] = entry
		}
	}
	g.table = table
}

// hash returns 32 bits. A product's operands count in either order.
func (g *dag) hash(e expr) uint64 {
	mix := func(h, x uint64) uint64 {
		h = (h ^ x) * 0x9E3779B97F4A7C15
		return h ^ h>>32
	}
	h := mix(mix(uint64(e.op)<<32, uint64(e.aux)), math.Float64bits(e.c))
	if e.op == opMul {
		x, y := g.args[e.start], g.args[e.start+1]
		h = mix(h, uint64(min(x, y))<<32|uint64(max(x, y)))
	} else {
		for i := e.start; i < e.end; i++ {
			h = mix(h, uint64(g.args[i])+math.Float64bits(g.coefs[i]))
		}
	}
	return mix(h, 0) >> 32
}

func (g *dag) equal(a, b expr) bool {
	if a.op != b.op || a.aux != b.aux || math.Float64bits(a.c) != math.Float64bits(b.c) {
		return false
	}
	x, y := g.args[a.start:a.end], g.args[b.start:b.end]
	if a.op == opMul && x[0] == y[1] && x[1] == y[0] {
		return true
	}
	return slices.Equal(x, y) && slices.Equal(g.coefs[a.start:a.end], g.coefs[b.start:b.end])
}

func (g *dag) constant(c float64) int32 { return g.intern(g.stageTerms(opConst, 0, c, nil)) }

func (g *dag) mul(x, y int32) int32 { return g.intern(g.stage(opMul, 0, x, y)) }

func (g *dag) apply(f *Func, x ...int32) int32 {
	id := slices.Index(g.funcs, f)
	if id < 0 {
		id, g.funcs = len(g.funcs), append(g.funcs, f)
	}
	return g.intern(g.stage(opFunc, int32(id), x...))
}

// linear returns c + Σ terms, leaving a lone multiple of a node as it is.
func (g *dag) linear(c float64, terms []term) term {
	switch {
	case len(terms) == 0:
		return term{g.constant(c), 1}
	case len(terms) == 1 && c == 0 && terms[0].coef != 0:
		return terms[0]
	}
	return term{g.intern(g.stageTerms(opLinear, 0, c, terms)), 1}
}

// node returns a node whose value is t.
func (g *dag) node(t term) int32 {
	if t.coef == 1 {
		return t.node
	}
	return g.intern(g.stageTerms(opLinear, 0, 0, []term{t}))
}

// live returns the nodes that the outputs and guards need, operands first, and
// how many times each node is used. A square uses its operand once.
func (g *dag) live() (order, uses []int32) {
	uses = make([]int32, len(g.nodes))
	type frame struct{ node, next int32 }
	var stack []frame
	use := func(id int32) {
		if uses[id]++; uses[id] == 1 {
			next := g.nodes[id].start
			if g.isSquare(id) {
				next++
			}
			stack = append(stack, frame{id, next})
		}
	}
	visit := func(root int32) {
		for use(root); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if top.next < g.nodes[top.node].end {
				top.next++
				use(g.args[top.next-1])
			} else {
				order, stack = append(grow(order, 1), top.node), stack[:len(stack)-1]
			}
		}
	}
	for _, id := range g.outputs {
		visit(id)
	}
	for _, b := range g.guards {
		visit(b.node)
	}
	return order, uses
}

// A termList adds up multiples of nodes, merging those of one node and keeping
// their order.
type termList struct {
	terms []term
	place []int32 // by node: its position in terms plus 1, or 0
}

func (l *termList) add(t term) {
	if int(t.node) >= len(l.place) {
		l.place = append(l.place, make([]int32, max(int(t.node)+1, len(l.place)))...)
	}
	if at := l.place[t.node]; at != 0 {
		l.terms[at-1].coef += t.coef
		return
	}
	l.terms = append(grow(l.terms, 1), t)
	l.place[t.node] = int32(len(l.terms))
}

// take empties the list. The result is valid until the next add.
func (l *termList) take() []term {
	terms := l.terms
	for _, t := range terms {
		l.place[t.node] = 0
	}
	l.terms = terms[:0]
	return terms
}
