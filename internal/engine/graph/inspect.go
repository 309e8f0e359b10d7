package graph

import "slices"

// Addends splits v into a constant and weighted parts, through sums,
// differences and constant factors. It leaves whole the nodes that keep accepts.
func (b *Builder) Addends(v Val, keep func(Val) bool, visit func(part Val, weight float64)) (constant float64) {
	stack := []pending{{v, 1}}
	for len(stack) > 0 {
		p := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; p.v.IsConst() {
			constant += p.coef * p.v.Float()
			continue
		}
		n := b.nodes[p.v.ID()]
		switch x := b.operands(n); {
		case keep(p.v):
			visit(p.v, p.coef)
		case n.op == OpSum:
			for _, term := range slices.Backward(x) {
				stack = append(stack, pending{term, p.coef})
			}
		case n.op == OpSub:
			stack = append(stack, pending{x[1], -p.coef}, pending{x[0], p.coef})
		case n.op == OpMul && x[0].IsConst():
			stack = append(stack, pending{x[1], p.coef * x[0].Float()})
		case n.op == OpMul && x[1].IsConst():
			stack = append(stack, pending{x[0], p.coef * x[1].Float()})
		case n.op == OpDiv && x[1].IsConst():
			stack = append(stack, pending{x[0], p.coef / x[1].Float()})
		case n.op == OpDot && isWeightedSum(x):
			for pair := range slices.Chunk(x, 2) {
				if pair[0].IsConst() {
					stack = append(stack, pending{pair[1], p.coef * pair[0].Float()})
				} else {
					stack = append(stack, pending{pair[0], p.coef * pair[1].Float()})
				}
			}
		default:
			visit(p.v, p.coef)
		}
	}
	return constant
}

func isWeightedSum(pairs []Val) bool {
	for pair := range slices.Chunk(pairs, 2) {
		if !pair[0].IsConst() && !pair[1].IsConst() {
			return false
		}
	}
	return true
}

// ArgumentOf returns x, if v was recorded as f(x).
func (b *Builder) ArgumentOf(f *Func, v Val) (x Val, ok bool) {
	if v.IsConst() {
		return x, false
	}
	if n := b.nodes[v.ID()]; n.op == OpFunc && b.funcs[n.aux] == f {
		return b.args[n.start], true
	}
	return x, false
}

// Fingerprints returns a function that hashes how a value is computed, so that
// an expression recorded twice has one hash. It serves the nodes recorded so far.
func (b *Builder) Fingerprints() func(Val) uint64 {
	hashes := make([]uint64, len(b.nodes))
	of := func(v Val) uint64 {
		if v.IsConst() {
			return v.bits
		}
		return hashes[v.ID()]
	}
	for id, n := range b.nodes {
		h := Mix(uint64(n.op)+1, uint64(n.aux))
		for _, x := range b.operands(n) {
			h = Mix(h, of(x))
		}
		hashes[id] = h
	}
	return of
}

// Mix adds a word to a hash.
func Mix(hash, word uint64) uint64 {
	z := (hash^hash>>29)*0x9e3779b97f4a7c15 + word
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
