package graph

import (
	"cmp"
	"slices"
	"sync"
)

// places holds tables from a node to its copy's number plus 1, which are zero between uses.
var places = sync.Pool{New: func() any { return new([]int32) }}

// Excerpt returns a recording of only what some values need, with the same inputs
// and no guards, and those values in it. Its cost follows its own size, so a long
// recording can be compiled in parts. It only reads b.
func (b *Builder) Excerpt(values []Val) (*Builder, []Val) {
	table := places.Get().(*[]int32)
	if len(*table) < len(b.nodes) {
		*table = make([]int32, len(b.nodes))
	}
	place, part := *table, &Builder{funcs: slices.Clip(b.funcs), funcIDs: map[*Func]int32{}, calls: slices.Clip(b.calls),
		inputs: b.inputs, path: One, drawn: b.drawn}
	var stack, copied []int32
	need := func(values ...Val) {
		for _, v := range slices.Backward(values) {
			if !v.IsConst() && place[v.ID()] == 0 {
				stack = append(stack, v.ID())
			}
		}
	}
	moved := func(v Val) Val {
		if v.IsConst() {
			return v
		}
		return nodeVal(place[v.ID()] - 1)
	}
	for need(values...); len(stack) > 0; {
		depth := len(stack)
		id := stack[depth-1]
		if place[id] != 0 {
			stack = stack[:depth-1]
			continue
		}
		n, s := b.nodes[id], b.shortcutAt(id)
		if need(b.operands(n)...); s != nil {
			need(s.exact, s.size)
		}
		if len(stack) > depth {
			continue
		}
		start := len(part.args)
		for _, v := range b.operands(n) {
			part.args = append(Grow(part.args, 1), moved(v))
		}
		node := part.finish(n.op, n.aux, start).ID()
		if s != nil {
			part.shortcuts = append(part.shortcuts, shortcut{node, moved(s.exact), moved(s.size)})
		}
		place[id], copied = node+1, append(Grow(copied, 1), id)
	}
	within := make([]Val, len(values))
	for i, v := range values {
		within[i] = moved(v)
	}
	for _, id := range copied {
		place[id] = 0
	}
	places.Put(table)
	return part, within
}

// shortcutAt returns the shortcut that a node is, or nil.
func (b *Builder) shortcutAt(id int32) *shortcut {
	if n := b.nodes[id]; n.op != OpSum || n.end-n.start != 1 {
		return nil
	}
	i, ok := slices.BinarySearchFunc(b.shortcuts, id, func(s shortcut, id int32) int { return cmp.Compare(s.node, id) })
	if !ok {
		return nil
	}
	return &b.shortcuts[i]
}
