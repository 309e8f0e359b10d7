package graph

import "slices"

// Node returns the node with an ID below [Builder.Len].
func (b *Builder) Node(id int) Val { return nodeVal(int32(id)) }

// Products visits each pair of different nodes that are multiplied together.
func (b *Builder) Products(visit func(x, y Val)) {
	for _, n := range b.nodes {
		if n.op != OpMul && n.op != OpDot {
			continue
		}
		for pair := range slices.Chunk(b.operands(n), 2) {
			if !pair[0].IsConst() && !pair[1].IsConst() && pair[0] != pair[1] {
				visit(pair[0], pair[1])
			}
		}
	}
}

// Walk visits v and every value that it is computed from, each node once. It
// does not go beyond a node for which visit returns false.
func (b *Builder) Walk(v Val, visit func(Val) bool) {
	seen, stack := map[Val]bool{v: true}, []Val{v}
	for len(stack) > 0 {
		if v, stack = stack[len(stack)-1], stack[:len(stack)-1]; !visit(v) {
			continue
		}
		for _, x := range b.Operands(v) {
			if !seen[x] {
				seen[x], stack = true, append(stack, x)
			}
		}
	}
}

// Substitute records v again, with other values in place of some nodes.
func (b *Builder) Substitute(v Val, with map[Val]Val) Val {
	var path []Val
	now := map[Val]Val{}
	b.Walk(v, func(x Val) bool {
		y, replaced := with[x]
		switch {
		case replaced && y.IsConst(): // nodes are copied without folding, so their operands must stay nodes
			now[x] = b.Add(b.Sub(nodeVal(0), nodeVal(0)), y)
		case replaced:
			now[x] = y
		case !x.IsConst():
			path = append(path, x)
		}
		return !replaced
	})
	slices.SortFunc(path, func(x, y Val) int { return int(x.ID() - y.ID()) })
	for _, old := range path {
		n := b.nodes[old.ID()]
		operands, changed := slices.Clone(b.operands(n)), false
		for i, x := range operands {
			if y, ok := now[x]; ok {
				operands[i], changed = y, true
			}
		}
		if changed {
			now[old] = b.add(n.op, n.aux, operands...)
		}
	}
	if x, ok := now[v]; ok {
		return x
	}
	return v
}
