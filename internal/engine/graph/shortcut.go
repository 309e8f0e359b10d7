package graph

import (
	"math"
	"slices"
	"sync"
)

// maxStrain is how many times larger than their sum the terms of a shortcut may
// be. Up to it, about eight digits are left.
const maxStrain = 1e6

// A shortcut is a node that passes on a quick formula in place of an exact one.
type shortcut struct {
	node        int32
	exact, size Val
}

// Shortcut returns a value that has two formulas: quick, whose terms of about the
// given size may cancel, and one that is slower but exact. A known size chooses at
// once. Otherwise a Program runs on the quick formulas, and at a point where they
// lose too much it runs a second program, which it compiles at the first need.
func (b *Builder) Shortcut(size, quick Val, exact func() Val) Val {
	known, ok := b.Known(size)
	switch {
	case ok && math.Abs(known) <= maxStrain:
		return quick
	case ok || b.drawn: // to run again would draw again, and bias the draws that are kept
		return exact()
	}
	s := shortcut{exact: exact(), size: size}
	s.node = b.add(opSum, 0, quick).ID()
	b.shortcuts = append(grow(b.shortcuts, 1), s)
	return nodeVal(s.node)
}

// A fallback is what a Program with shortcuts needs to do without them.
type fallback struct {
	shortcuts int   // how many the program uses
	strain    int32 // the slot of the sum of their sizes
	exact     func() *Program
}

// lowerStrain adds the node that sums the sizes of the shortcuts in use.
func (l *lowering) lowerStrain() {
	for _, s := range l.b.shortcuts {
		if l.usage[s.node]&used != 0 {
			l.shortcuts++
			l.sum.add(l.term(s.size))
		}
	}
	if l.shortcuts > 0 {
		l.outputs = append(l.outputs, l.node(l.linear(0, l.sum.take())))
	}
}

// newFallback takes the strain off p's outputs, and keeps the recording as it now is.
func (b *Builder) newFallback(p *Program, shortcuts int, spec Spec) *fallback {
	f := &fallback{shortcuts: shortcuts, strain: p.outputs[len(spec.Outputs)]}
	p.outputs = p.outputs[:len(spec.Outputs)]
	kept, swaps := &Builder{nodes: b.nodes, args: b.args, funcs: b.funcs, calls: b.calls, inputs: b.inputs}, b.shortcuts
	spec.Outputs = slices.Clone(spec.Outputs)
	f.exact = sync.OnceValue(func() *Program {
		kept.args = slices.Clone(kept.args)
		for _, s := range swaps {
			kept.args[kept.nodes[s.node].start] = s.exact
		}
		return kept.Compile(spec)
	})
	return f
}

// isStrained reports whether the shortcuts lost too much in the last run. A lone
// output that is itself large, as a log density is far from its mode, can bear more.
func (m *Machine) isStrained() bool {
	f := m.p.fallback
	if f == nil {
		return false
	}
	scale := float64(f.shortcuts)
	if outputs := m.p.outputs; len(outputs) == 1 && Finite.Contains(m.values[outputs[0]]) {
		scale += math.Abs(m.values[outputs[0]]) / 16
	}
	return !(math.Abs(m.values[f.strain]) <= maxStrain*scale)
}

// forwardExactly is Forward without shortcuts.
func (m *Machine) forwardExactly(outputs, x []float64) bool {
	if m.exact == nil {
		m.exact = m.p.fallback.exact().NewMachine()
	}
	m.exact.Rand, m.exact.Threads = m.Rand, m.Threads
	return m.exact.Forward(outputs, x)
}
