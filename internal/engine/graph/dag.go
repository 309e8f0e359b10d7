package graph

import (
	"math"
	"slices"
)

// The sizes of batches, which the simplifier must know to group terms.
const (
	MinBatch = 8    // the fewest nodes for which a vector kernel beats scalar code
	MaxStep  = 4096 // the most nodes of one step, so that its memory stays in cache
)

// A DAG is a simplified graph, which package plan schedules. Equal nodes are one
// node, and all affine arithmetic is OpLinear.
type DAG struct {
	Nodes []Expr
	Args  []int32
	Coefs []float64 // beside Args: the weights of OpLinear and OpReduce, else 1
	table []uint64  // open addressing; an entry is a hash above a node's number plus 1
	count []int32   // by node: scratch for the passes, which leave it zero

	Funcs   []*Func
	Calls   []Call
	Inputs  int
	Outputs []int32
	Guards  []Bound

	Gradient bool // whether its gradient will be asked for

	// Shortcuts counts those in use. If there are any, the last output is the sum
	// of their sizes, and Exact simplifies the recording again without them.
	Shortcuts int
	Exact     func() *DAG
}

// An Expr is a node of a DAG. Its operands are Args[Start:End].
type Expr struct {
	Op         Op
	Aux        int32
	Start, End int32
	C          float64 // the value of OpConst, or the constant of OpLinear
}

// A Bound is a Guard on a node of a DAG.
type Bound struct {
	Node  int32
	Range Range
}

// A Term is a multiple of a node.
type Term struct {
	Node int32
	Coef float64
}

// Operands returns what a node is computed from.
func (g *DAG) Operands(id int32) []int32 { return g.Args[g.Nodes[id].Start:g.Nodes[id].End] }

// Weights returns the weight of each of a node's operands.
func (g *DAG) Weights(id int32) []float64 { return g.Coefs[g.Nodes[id].Start:g.Nodes[id].End] }

// Function returns the function that a node applies, or nil.
func (g *DAG) Function(id int32) *Func {
	if n := g.Nodes[id]; n.Op == OpFunc {
		return g.Funcs[n.Aux]
	}
	return nil
}

// IsSquare reports whether a node multiplies another by itself.
func (g *DAG) IsSquare(id int32) bool {
	n := g.Nodes[id]
	return n.Op == OpMul && g.Args[n.Start] == g.Args[n.Start+1]
}

func (g *DAG) readyCount() {
	g.count = Grow(g.count, len(g.Nodes)-len(g.count))[:len(g.Nodes)]
}

func (g *DAG) unmark(nodes []int32) {
	for _, id := range nodes {
		g.count[id] = 0
	}
}

func (g *DAG) push(node int32, coef float64) {
	g.Args, g.Coefs = append(Grow(g.Args, 1), node), append(Grow(g.Coefs, 1), coef)
}

// stage stores the operands of a node that add or intern then makes.
func (g *DAG) stage(o Op, aux int32, operands ...int32) Expr {
	start := int32(len(g.Args))
	for _, x := range operands {
		g.push(x, 1)
	}
	return Expr{Op: o, Aux: aux, Start: start, End: int32(len(g.Args))}
}

func (g *DAG) stageTerms(o Op, aux int32, c float64, terms []Term) Expr {
	start := int32(len(g.Args))
	for _, t := range terms {
		g.push(t.Node, t.Coef)
	}
	return Expr{o, aux, start, int32(len(g.Args)), c}
}

// add makes a node that is shared with no other.
func (g *DAG) add(e Expr) int32 {
	g.Nodes = append(Grow(g.Nodes, 1), e)
	return int32(len(g.Nodes) - 1)
}

// intern returns the node equal to e, which was staged last.
func (g *DAG) intern(e Expr) int32 {
	if 2*len(g.Nodes) >= len(g.table) {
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
		if id := int32(uint32(entry)) - 1; entry>>32 == hash && g.equal(g.Nodes[id], e) {
			g.Args, g.Coefs = g.Args[:e.Start], g.Coefs[:e.Start]
			return id
		}
	}
}

func (g *DAG) growTable() {
	size := max(256, len(g.table))
	for size < 4*len(g.Nodes) {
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
func (g *DAG) hash(e Expr) uint64 {
	mix := func(h, x uint64) uint64 {
		h = (h ^ x) * 0x9E3779B97F4A7C15
		return h ^ h>>32
	}
	h := mix(mix(uint64(e.Op)<<32, uint64(e.Aux)), math.Float64bits(e.C))
	if e.Op == OpMul {
		x, y := g.Args[e.Start], g.Args[e.Start+1]
		h = mix(h, uint64(min(x, y))<<32|uint64(max(x, y)))
	} else {
		for i := e.Start; i < e.End; i++ {
			h = mix(h, uint64(g.Args[i])+math.Float64bits(g.Coefs[i]))
		}
	}
	return mix(h, 0) >> 32
}

func (g *DAG) equal(a, b Expr) bool {
	if a.Op != b.Op || a.Aux != b.Aux || math.Float64bits(a.C) != math.Float64bits(b.C) {
		return false
	}
	x, y := g.Args[a.Start:a.End], g.Args[b.Start:b.End]
	if a.Op == OpMul && x[0] == y[1] && x[1] == y[0] {
		return true
	}
	return slices.Equal(x, y) && slices.Equal(g.Coefs[a.Start:a.End], g.Coefs[b.Start:b.End])
}

func (g *DAG) constant(c float64) int32 { return g.intern(g.stageTerms(OpConst, 0, c, nil)) }

func (g *DAG) mul(x, y int32) int32 { return g.intern(g.stage(OpMul, 0, x, y)) }

func (g *DAG) apply(f *Func, x ...int32) int32 {
	id := slices.Index(g.Funcs, f)
	if id < 0 {
		id, g.Funcs = len(g.Funcs), append(g.Funcs, f)
	}
	return g.intern(g.stage(OpFunc, int32(id), x...))
}

// linear returns c + Σ terms, leaving a lone multiple of a node as it is.
func (g *DAG) linear(c float64, terms []Term) Term {
	switch {
	case len(terms) == 0:
		return Term{g.constant(c), 1}
	case len(terms) == 1 && c == 0 && terms[0].Coef != 0:
		return terms[0]
	}
	return Term{g.intern(g.stageTerms(OpLinear, 0, c, terms)), 1}
}

// node returns a node whose value is t.
func (g *DAG) node(t Term) int32 {
	if t.Coef == 1 {
		return t.Node
	}
	return g.intern(g.stageTerms(OpLinear, 0, 0, []Term{t}))
}

// multiple undoes [DAG.node]: it returns a node as a multiple of another, if it is one.
func (g *DAG) multiple(id int32) Term {
	if n := g.Nodes[id]; n.Op == OpLinear && n.C == 0 && n.End-n.Start == 1 {
		return Term{g.Args[n.Start], g.Coefs[n.Start]}
	}
	return Term{id, 1}
}

// Live returns the nodes that the outputs and guards need, operands first, and
// how many times each node is used. A square uses its operand once.
func (g *DAG) Live() (order, uses []int32) {
	order, uses = make([]int32, 0, len(g.Nodes)), make([]int32, len(g.Nodes))
	type frame struct{ node, next int32 }
	var stack []frame
	use := func(id int32) {
		if uses[id]++; uses[id] == 1 {
			next := g.Nodes[id].Start
			if g.IsSquare(id) {
				next++
			}
			stack = append(stack, frame{id, next})
		}
	}
	visit := func(root int32) {
		for use(root); len(stack) > 0; {
			top := &stack[len(stack)-1]
			if top.next < g.Nodes[top.node].End {
				top.next++
				use(g.Args[top.next-1])
			} else {
				order, stack = append(order, top.node), stack[:len(stack)-1]
			}
		}
	}
	for _, id := range g.Outputs {
		visit(id)
	}
	for _, b := range g.Guards {
		visit(b.Node)
	}
	return order, uses
}

// A termList adds up multiples of nodes, merging those of one node and keeping
// their order.
type termList struct {
	terms []Term
	place []int32 // by node: its position in terms plus 1, or 0
}

func (l *termList) add(t Term) {
	if int(t.Node) >= len(l.place) {
		l.place = append(l.place, make([]int32, max(int(t.Node)+1, len(l.place)))...)
	}
	if at := l.place[t.Node]; at != 0 {
		l.terms[at-1].Coef += t.Coef
		return
	}
	l.terms = append(Grow(l.terms, 1), t)
	l.place[t.Node] = int32(len(l.terms))
}

// take empties the list. The result is valid until the next add.
func (l *termList) take() []Term {
	terms := l.terms
	for _, t := range terms {
		l.place[t.Node] = 0
	}
	l.terms = terms[:0]
	return terms
}
