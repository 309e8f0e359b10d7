package graph

import (
	"math/bits"
	"slices"
)

// minDot is the fewest products that are worth a node of their own.
const minDot = 16

// A lowering turns a recording into a dag. It shares equal nodes, and flattens
// each tree of affine nodes into one. Constant factors are carried beside
// nodes, not applied to them, so that x·β·γ is one product for every row.
type lowering struct {
	*dag
	b       *Builder
	usage   []usage
	terms   []term // by recorded node
	sum     termList
	stack   []pending
	ids     []int32
	defined map[int32]bool // square roots whose NaN a guard rejects
}

// A pending is a part of an affine tree that has yet to be flattened.
type pending struct {
	v    Val
	coef float64
}

func (b *Builder) lower(spec Spec) *dag {
	l := lowering{
		dag:     &dag{funcs: slices.Clone(b.funcs), inputs: b.inputs},
		b:       b,
		usage:   b.usages(spec),
		terms:   make([]term, len(b.nodes)),
		defined: map[int32]bool{},
	}
	l.reserve()
	for id, u := range l.usage {
		if u&used == 0 || l.isInline(int32(id)) {
			continue
		}
		t := l.lowerNode(int32(id))
		l.terms[id] = t
		if u&checked != 0 && l.function(t.node) == sqrtFunc {
			l.defined[t.node] = true
		}
		if u&needFinite != 0 {
			l.guards = append(l.guards, bound{l.node(t), Finite})
		} else if u&needNumber != 0 {
			l.guards = append(l.guards, bound{l.node(t), NotNaN})
		}
	}
	for _, g := range spec.Guards {
		if g.v.IsConst() || g.r != Finite && g.r != NotNaN {
			l.guards = append(l.guards, bound{l.node(l.term(g.v)), g.r})
		}
	}
	for _, v := range spec.Outputs {
		l.outputs = append(l.outputs, l.node(l.term(v)))
	}
	l.lowerStrain()
	return l.dag
}

// reserve sizes the dag ahead, since growing a large one copies and touches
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
	l.nodes, l.args, l.coefs = make([]expr, 0, nodes), make([]int32, 0, args), make([]float64, 0, args)
	l.table, l.sum.place = make([]uint64, 1<<bits.Len(uint(nodes))), make([]int32, nodes)
}

func (l *lowering) isAffine(n node) bool {
	x := l.b.operands(n)
	return n.op == opDot || isAffineIn(n.op, x, 0) || n.op == opMul && isAffineIn(n.op, x, 1)
}

// isInline reports whether a node is flattened into its only user.
func (l *lowering) isInline(id int32) bool {
	return l.usage[id]&kept == 0 && l.isAffine(l.b.nodes[id])
}

func (l *lowering) term(v Val) term {
	if v.IsConst() {
		return term{l.constant(v.Float()), 1}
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

func (l *lowering) lowerNode(id int32) term {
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
	case opMul:
		return l.product(l.term(x[0]), l.term(x[1]))
	case opDiv:
		if isScale(x[0]) {
			return l.scaled(x[0].Float(), l.inverse(l.term(x[1])))
		}
		return l.product(l.term(x[0]), l.inverse(l.term(x[1])))
	case opFunc:
		if l.b.funcs[n.aux] == logFunc {
			return l.logarithm(l.node(l.term(x[0])))
		}
	case opCall:
		c := l.b.calls[n.aux]
		l.calls = append(l.calls, c)
		head := l.add(l.stage(opCall, int32(len(l.calls)-1), l.nodesOf(x)...))
		for i := range c.results {
			l.add(l.stage(opResult, int32(i), head))
		}
		return term{head, 1}
	case opResult:
		return term{l.terms[x[0].ID()].node + 1 + n.aux, 1}
	}
	return term{l.intern(l.stage(n.op, n.aux, l.nodesOf(x)...)), 1}
}

// scaling takes apart a node that multiplies or divides by a constant.
func scaling(o op, x []Val) (v Val, scale float64, ok bool) {
	switch {
	case o == opDiv:
		return x[0], 1 / x[1].Float(), true
	case o == opMul && x[0].IsConst():
		return x[1], x[0].Float(), true
	case o == opMul:
		return x[0], x[1].Float(), true
	}
	return Val{}, 0, false
}

// scaled returns scale × t, applying t's own factor first if the two would
// leave the range in which products of factors are safe.
func (l *lowering) scaled(scale float64, t term) term {
	if isScale(Const(scale * t.coef)) {
		return term{t.node, scale * t.coef}
	}
	return term{l.node(t), scale}
}

func (l *lowering) product(x, y term) term {
	if !isScale(Const(x.coef * y.coef)) {
		x, y = term{l.node(x), 1}, term{l.node(y), 1}
	}
	if x.node == y.node && l.defined[x.node] {
		return term{l.operands(x.node)[0], x.coef * y.coef}
	}
	return term{l.mul(x.node, y.node), x.coef * y.coef}
}

func (l *lowering) inverse(x term) term { return term{l.apply(invFunc, x.node), 1 / x.coef} }

func (l *lowering) logarithm(x int32) term {
	switch l.function(x) {
	case expFunc:
		return term{l.operands(x)[0], 1}
	case sqrtFunc:
		return l.scaled(0.5, l.logarithm(l.operands(x)[0]))
	}
	return term{l.apply(logFunc, x), 1}
}

// flatten lowers the affine tree at root, which is opened even if it is kept
// when open is set.
func (l *lowering) flatten(root Val, open bool) term {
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
	terms := slices.DeleteFunc(l.sum.take(), func(t term) bool { return t.coef == 0 && l.nodes[t.node].op == opInput })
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
	case opSub:
		l.stack = append(l.stack, pending{x[1], -coef}, pending{x[0], coef})
	case opSum:
		for _, v := range slices.Backward(x) {
			l.stack = append(grow(l.stack, 1), pending{v, coef})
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
		l.sum.add(term{l.intern(l.stage(opDot, 0, l.nodesOf(products)...)), coef})
		return
	}
	for i := 0; i < len(products); i += 2 {
		l.sum.add(l.scaled(coef, l.product(l.term(products[i]), l.term(products[i+1]))))
	}
}
