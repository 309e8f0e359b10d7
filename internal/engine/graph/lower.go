package graph

import (
	"math/bits"
	"slices"
)

// minDot is the fewest products that are worth a node of their own.
const minDot = 16

// A lowering turns a recording into a DAG. It shares equal nodes, and flattens
// each tree of affine nodes into one. Constant factors are carried beside
// nodes, not applied to them, so that x·β·γ is one product for every row.
type lowering struct {
	*DAG
	b         *Builder
	usage     []usage
	terms     []Term // by recorded node
	sum       termList
	stack     []pending
	ids       []int32
	defined   map[int32]bool // square roots whose NaN a guard rejects
	inverted  map[int32]bool // powers that stand for a reciprocal
	divisions map[int32]int  // how many there are by each of those
}

// A pending is a part of an affine tree that has yet to be flattened.
type pending struct {
	v    Val
	coef float64
}

// A Spec says what to compile.
type Spec struct {
	Outputs  []Val
	Guards   []Guard // usually Builder.Guards at the time of the last output
	Gradient bool    // whether Backward will be called
}

// Simplify returns what spec needs of the recording, rewritten to cost less. It
// changes nothing in b, which may go on recording.
func (b *Builder) Simplify(spec Spec) *DAG {
	g := b.Lower(spec)
	g.rewriteSums()
	g.table, g.count = nil, nil
	return g
}

// Lower is [Builder.Simplify] without the rewriting of long sums.
func (b *Builder) Lower(spec Spec) *DAG {
	l := lowering{
		DAG:       &DAG{Funcs: slices.Clone(b.funcs), Inputs: b.inputs, Gradient: spec.Gradient},
		b:         b,
		usage:     b.usages(spec),
		terms:     make([]Term, len(b.nodes)),
		defined:   map[int32]bool{},
		divisions: map[int32]int{},
		inverted:  map[int32]bool{},
	}
	divisions := b.divisionsByRoots()
	l.reserve()
	for id, u := range l.usage {
		if u&used == 0 || l.isInline(int32(id)) {
			continue
		}
		t := l.lowerNode(int32(id))
		l.terms[id] = t
		if u&checked != 0 && l.Function(t.Node) == sqrtFunc {
			l.defined[t.Node] = true
			l.divisions[t.Node] += divisions[b.operands(b.nodes[id])[0]]
		}
		if u&needFinite != 0 {
			l.Guards = append(l.Guards, Bound{l.node(t), Finite})
		} else if u&needNumber != 0 {
			l.Guards = append(l.Guards, Bound{l.node(t), NotNaN})
		}
	}
	for _, g := range spec.Guards {
		if g.v.IsConst() || g.r != Finite && g.r != NotNaN {
			l.Guards = append(l.Guards, l.inward(Bound{l.node(l.term(g.v)), g.r}))
		}
	}
	for _, v := range spec.Outputs {
		l.Outputs = append(l.Outputs, l.node(l.term(v)))
	}
	l.lowerStrain(spec)
	return l.DAG
}

// reserve sizes the DAG ahead, since growing a large one copies and touches
// twice its memory.
func (l *lowering) reserve() {
	nodes, args := 64, 64
	for id, u := range l.usage {
		if u&used == 0 {
			continue
		}
		if !l.isInline(int32(id)) {
			nodes++
		}
		for _, v := range l.b.operands(l.b.nodes[id]) {
			if !v.IsConst() {
				args++
			}
		}
	}
	l.Nodes, l.Args, l.Coefs = make([]Expr, 0, nodes), make([]int32, 0, args), make([]float64, 0, args)
	l.table, l.sum.place = make([]uint64, 2<<bits.Len(uint(nodes))), make([]int32, nodes)
}

func (l *lowering) isAffine(n node) bool {
	x := l.b.operands(n)
	return n.op == OpDot || isAffineIn(n.op, x, 0) || n.op == OpMul && isAffineIn(n.op, x, 1)
}

// isInline reports whether a node is flattened into its only user.
func (l *lowering) isInline(id int32) bool {
	return l.usage[id]&kept == 0 && l.isAffine(l.b.nodes[id])
}

func (l *lowering) term(v Val) Term {
	if v.IsConst() {
		return Term{l.constant(v.Float()), 1}
	}
	return l.terms[v.ID()]
}

func (l *lowering) nodesOf(x []Val) []int32 {
	l.ids = l.ids[:0]
	for _, v := range x {
		l.ids = append(l.ids, l.node(l.term(v)))
	}
	return l.ids
}

func (l *lowering) lowerNode(id int32) Term {
	n := l.b.nodes[id]
	x := l.b.operands(n)
	if l.isAffine(n) {
		// A product can take the factor of (y − μ)/σ outside, which rounds less.
		if v, scale, ok := scaling(n.op, x); ok && l.usage[id]&whole == 0 {
			return l.scaled(scale, l.flatten(v, false))
		}
		return l.flatten(nodeVal(id), true)
	}
	switch n.op {
	case OpMul:
		return l.product(l.term(x[0]), l.term(x[1]))
	case OpDiv:
		if isScale(x[0]) {
			return l.scaled(x[0].Float(), l.reciprocal(l.term(x[1])))
		}
		return l.product(l.term(x[0]), l.inverse(l.term(x[1])))
	case OpFunc:
		if l.b.funcs[n.aux] == logFunc {
			return l.logarithm(l.node(l.term(x[0])))
		}
	case OpCall:
		c := l.b.calls[n.aux]
		l.Calls = append(l.Calls, c)
		head := l.add(l.stage(OpCall, int32(len(l.Calls)-1), l.nodesOf(x)...))
		for i := range c.Results {
			l.add(l.stage(OpResult, int32(i), head))
		}
		return Term{head, 1}
	case OpResult:
		return Term{l.terms[x[0].ID()].Node + 1 + n.aux, 1}
	}
	return Term{l.intern(l.stage(n.op, n.aux, l.nodesOf(x)...)), 1}
}

// scaling takes apart a node that multiplies or divides by a constant.
func scaling(o Op, x []Val) (v Val, scale float64, ok bool) {
	switch {
	case o == OpDiv:
		return x[0], 1 / x[1].Float(), true
	case o == OpMul && x[0].IsConst():
		return x[1], x[0].Float(), true
	case o == OpMul:
		return x[0], x[1].Float(), true
	}
	return Val{}, 0, false
}

// scaled returns scale × t, applying t's own factor first if the two would
// leave the range in which products of factors are safe.
func (l *lowering) scaled(scale float64, t Term) Term {
	if isScale(Const(scale * t.Coef)) {
		return Term{t.Node, scale * t.Coef}
	}
	return Term{l.node(t), scale}
}

func (l *lowering) product(x, y Term) Term {
	if !isScale(Const(x.Coef * y.Coef)) {
		x, y = Term{l.node(x), 1}, Term{l.node(y), 1}
	}
	if x.Node == y.Node && l.defined[x.Node] {
		return Term{l.Operands(x.Node)[0], x.Coef * y.Coef}
	}
	if x.Node == y.Node {
		return Term{l.square(x.Node), x.Coef * y.Coef}
	}
	return Term{l.mul(x.Node, y.Node), x.Coef * y.Coef}
}

func (l *lowering) inverse(x Term) Term { return Term{l.apply(invFunc, x.Node), 1 / x.Coef} }

func (l *lowering) logarithm(x int32) Term {
	switch l.Function(x) {
	case ExpFunc:
		return l.exponent(x)
	case sqrtFunc:
		return l.scaled(0.5, l.logarithm(l.Operands(x)[0]))
	}
	return Term{l.apply(logFunc, x), 1}
}

// flatten lowers the affine tree at root, which is opened even if it is kept
// when open is set.
func (l *lowering) flatten(root Val, open bool) Term {
	var c float64
	for l.stack = append(l.stack, pending{root, 1}); len(l.stack) > 0; open = false {
		p := l.stack[len(l.stack)-1]
		l.stack = l.stack[:len(l.stack)-1]
		switch {
		case p.v.IsConst():
			c += p.coef * p.v.Float()
		case open || l.isInline(p.v.ID()):
			l.expand(l.b.nodes[p.v.ID()], p.coef)
		default:
			l.sum.add(l.scaled(p.coef, l.terms[p.v.ID()]))
		}
	}
	// An input is finite, so a term of one that cancels can go. Any other may
	// be NaN, which must show.
	terms := slices.DeleteFunc(l.sum.take(), func(t Term) bool { return t.Coef == 0 && l.Nodes[t.Node].Op == OpInput })
	return l.linear(c, terms)
}

// expand stacks the operands of an affine node, the first on top.
func (l *lowering) expand(n node, coef float64) {
	x := l.b.operands(n)
	if v, scale, ok := scaling(n.op, x); ok {
		l.stack = append(l.stack, pending{v, coef * scale})
		return
	}
	switch n.op {
	case OpSub:
		l.stack = append(l.stack, pending{x[1], -coef}, pending{x[0], coef})
	case OpSum:
		for _, v := range slices.Backward(x) {
			l.stack = append(Grow(l.stack, 1), pending{v, coef})
		}
	default:
		l.expandDot(x, coef)
	}
}

func (l *lowering) expandDot(x []Val, coef float64) {
	var products []Val
	squares := true
	for i := len(x) - 2; i >= 0; i -= 2 {
		switch {
		case isScale(x[i+1]):
			l.stack = append(l.stack, pending{x[i], coef * x[i+1].Float()})
		case isScale(x[i]):
			l.stack = append(l.stack, pending{x[i+1], coef * x[i].Float()})
		default:
			products, squares = append(products, x[i+1], x[i]), squares && x[i] == x[i+1]
		}
	}
	slices.Reverse(products)
	// Squares stay apart so that they can be reduced.
	if len(products) >= 2*minDot && !squares {
		l.sum.add(Term{l.intern(l.stage(OpDot, 0, l.nodesOf(products)...)), coef})
		return
	}
	for i := 0; i < len(products); i += 2 {
		l.sum.add(l.scaled(coef, l.product(l.term(products[i]), l.term(products[i+1]))))
	}
}
