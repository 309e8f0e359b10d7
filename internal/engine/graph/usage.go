package graph

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// A usage says how a recorded node is used by what a Spec asks for.
type usage uint8

const (
	used       usage = 1 << iota // its value is needed
	kept                         // by more than one affine node, or by anything else
	whole                        // by something other than a product
	checked                      // a guard rejects its NaN
	needFinite                   // a guard, or what remains of one
	needNumber                   // likewise, for NotNaN
	wild                         // it can be infinite without overflowing
)

// usages classifies the nodes of a recording. It moves the commonest guards
// from arithmetic to its operands: a sum or product is finite when they are,
// overflow aside. The check on each row's mean thus becomes one on the
// coefficients, and the mean need not be computed for it.
func (b *Builder) usages(spec Spec) []usage {
	u := make([]usage, len(b.nodes))
	for id, n := range b.nodes {
		if b.isWild(n, u) {
			u[id] = wild
		}
	}
	for _, v := range spec.Outputs {
		if !v.IsConst() {
			u[v.ID()] |= used | kept | whole
		}
	}
	for _, g := range spec.Guards {
		switch {
		case g.v.IsConst():
		case g.r == Finite:
			u[g.v.ID()] |= needFinite
		case g.r == NotNaN:
			u[g.v.ID()] |= needNumber
		default:
			u[g.v.ID()] |= used | kept | whole | checked
		}
	}
	shortcuts := b.shortcuts
	for id := len(u) - 1; id >= 0; id-- {
		var size Val
		if last := len(shortcuts) - 1; last >= 0 && int(shortcuts[last].node) == id {
			size, shortcuts = shortcuts[last].size, shortcuts[:last]
		}
		if u[id]&^wild == 0 {
			continue
		}
		n := b.nodes[id]
		var pass usage
		if needs := u[id] & (needFinite | needNumber); needs != 0 {
			if b.isPolynomial(n) && (needs&needFinite != 0 || u[id]&wild == 0) {
				u[id] &^= needs
				pass = needFinite
			} else {
				u[id] |= used | kept | whole | checked
			}
		}
		if u[id]&used != 0 && !size.IsConst() {
			u[size.ID()] |= used | kept
		}
		x := b.operands(n)
		for i, v := range x {
			if v.IsConst() {
				continue
			}
			of := &u[v.ID()]
			*of |= pass
			switch {
			case u[id]&used == 0:
			case isAffineIn(n.op, x, i):
				*of |= (*of&used)<<1 | used | whole // a second use makes it kept
			case n.op == OpMul || n.op == OpDiv:
				*of |= used | kept
			default:
				*of |= used | kept | whole
			}
		}
	}
	return u
}

// isScale reports whether v is a constant that can be folded into a weight.
func isScale(v Val) bool { return IsScale(v.Float()) }

// IsScale reports whether a product of a few such numbers stays in range.
func IsScale(x float64) bool { return 1e-100 <= math.Abs(x) && math.Abs(x) <= 1e100 }

// isAffineIn reports whether operand i enters a node with a constant weight.
func isAffineIn(o Op, x []Val, i int) bool {
	switch o {
	case OpSum, OpSub:
		return true
	case OpMul, OpDot:
		return isScale(x[i^1])
	case OpDiv:
		return i == 0 && isScale(x[1])
	}
	return false
}

// isPolynomial reports whether n only adds and multiplies nodes and finite constants.
func (b *Builder) isPolynomial(n node) bool {
	x := b.operands(n)
	switch n.op {
	case OpSum, OpSub, OpMul, OpDot:
		for _, v := range x {
			if v.IsConst() && finite.Not(v.Float()) {
				return false
			}
		}
		return true
	case OpDiv:
		return isScale(x[1])
	}
	return false
}

func (b *Builder) isWild(n node, u []usage) bool {
	if n.op == OpFunc {
		switch b.funcs[n.aux] {
		case invLogitFunc, tanhFunc:
			return false
		case ExpFunc, sqrtFunc, absFunc, log1pExpFunc:
		default:
			return true
		}
	} else if n.op != OpInput && !b.isPolynomial(n) {
		return true
	}
	for _, v := range b.operands(n) {
		if !v.IsConst() && u[v.ID()]&wild != 0 {
			return true
		}
	}
	return false
}
