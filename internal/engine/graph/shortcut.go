package graph

import (
	"math"
	"slices"
)

// MaxStrain is how many times larger than their sum the terms of a shortcut may
// be. Up to it, about eight digits are left.
const MaxStrain = 1e6

// A shortcut is a node that passes on a quick formula in place of an exact one.
type shortcut struct {
	node        int32
	exact, size Val
}

// Shortcut returns a value that has two formulas: quick, whose terms of about the
// given size may cancel, and one that is slower but exact. A known size chooses at
// once. Otherwise a program runs on the quick formulas, and at a point where they
// lose too much it runs a second program, which it compiles at the first need.
func (b *Builder) Shortcut(size, quick Val, exact func() Val) Val {
	known, ok := b.Known(size)
	switch {
	case ok && math.Abs(known) <= MaxStrain:
		return quick
	case ok || b.drawn: // to run again would draw again, and bias the draws that are kept
		return exact()
	}
	s := shortcut{exact: exact(), size: size}
	s.node = b.add(OpSum, 0, quick).ID()
	b.shortcuts = append(Grow(b.shortcuts, 1), s)
	return nodeVal(s.node)
}

// lowerStrain adds the node that sums the sizes of the shortcuts in use.
func (l *lowering) lowerStrain(spec Spec) {
	for _, s := range l.b.shortcuts {
		if l.usage[s.node]&used != 0 {
			l.Shortcuts++
			l.sum.add(l.term(s.size))
		}
	}
	if l.Shortcuts > 0 {
		l.Outputs = append(l.Outputs, l.node(l.linear(0, l.sum.take())))
		l.Exact = l.b.withoutShortcuts(spec)
	}
}

// withoutShortcuts keeps the recording as it now is, to simplify its exact formulas later.
func (b *Builder) withoutShortcuts(spec Spec) func() *DAG {
	recorded, swaps := Builder{nodes: b.nodes, args: b.args, funcs: b.funcs, calls: b.calls, inputs: b.inputs}, b.shortcuts
	spec.Outputs = slices.Clone(spec.Outputs)
	return func() *DAG {
		exact := recorded
		exact.args = slices.Clone(exact.args)
		for _, s := range swaps {
			exact.args[exact.nodes[s.node].start] = s.exact
		}
		return exact.Simplify(spec)
	}
}
