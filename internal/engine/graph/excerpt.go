package graph

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// An excerpter is the working memory of an excerpt.
type excerpter struct {
	place        []int32 // by node: its number in the excerpt plus 1; all zero between uses
	order, stack []int32
}

var excerpters = sync.Pool{New: func() any { return new(excerpter) }}

// Excerpt returns a recording of only what some values need, with the same inputs
// and no guards, and those values in it. Its cost follows its own size, so a long
// recording can be compiled in parts. It only reads b.
func (b *Builder) Excerpt(values []Val) (*Builder, []Val) {
	e := excerpters.Get().(*excerpter)
	args := e.find(b, values)
	part := &Builder{nodes: make([]node, len(e.order)), args: make([]Val, 0, args), inputs: b.inputs, path: One, drawn: b.drawn,
		funcs: slices.Clip(b.funcs), funcIDs: maps.Clone(b.funcIDs), calls: slices.Clip(b.calls)}
	for i, id := range e.order {
		n, start := b.nodes[id], int32(len(part.args))
		for _, v := range b.operands(n) {
			part.args = append(part.args, e.moved(v))
		}
		part.nodes[i] = node{n.op, n.aux, start, int32(len(part.args))}
		if s := b.shortcutAt(id); s != nil {
			part.shortcuts = append(part.shortcuts, shortcut{int32(i), e.moved(s.exact), e.moved(s.size)})
		}
	}
	within := make([]Val, len(values))
	for i, v := range values {
		within[i] = e.moved(v)
	}
	for _, id := range e.order {
		e.place[id] = 0
	}
	excerpters.Put(e)
	return part, within
}

// find orders and numbers the nodes that values need, operands first, and counts their operands.
func (e *excerpter) find(b *Builder, values []Val) (args int) {
	if e.order = e.order[:0]; len(e.place) < len(b.nodes) {
		e.place = make([]int32, len(b.nodes))
	}
	for e.need(values...); len(e.stack) > 0; {
		depth := len(e.stack)
		id := e.stack[depth-1]
		if e.place[id] == 0 {
			x := b.operands(b.nodes[id])
			e.need(x...)
			if s := b.shortcutAt(id); s != nil {
				e.need(s.exact, s.size)
			}
			if len(e.stack) > depth {
				continue
			}
			e.order, args = append(e.order, id), args+len(x)
			e.place[id] = int32(len(e.order))
		}
		e.stack = e.stack[:depth-1]
	}
	return args
}

// need stacks the nodes that have no number yet, the first on top.
func (e *excerpter) need(values ...Val) {
	for i := len(values) - 1; i >= 0; i-- {
		if v := values[i]; !v.IsConst() && e.place[v.ID()] == 0 {
			e.stack = append(e.stack, v.ID())
		}
	}
}

func (e *excerpter) moved(v Val) Val {
	if v.IsConst() {
		return v
	}
	return nodeVal(e.place[v.ID()] - 1)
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
