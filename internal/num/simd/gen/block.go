package main

import (
	"fmt"
	"slices"
)

// A value is a vector, a mask of lanes, or a vector in memory.
type value struct {
	reg       string
	memory    string // its address, if it is in memory
	broadcast bool   // the memory holds one element for all lanes
	mask      bool
	pinned    bool // its register outlives the block
}

func (v *value) String() string { return v.reg + v.memory }

// x and y name the low 128 and 256 bits of the register.
func (v *value) x() string { return "X" + v.reg[1:] }
func (v *value) y() string { return "Y" + v.reg[1:] }

// An operation computes out from in. Its code must allow out to share a
// register with any input.
type operation struct {
	out  *value // nil for a store
	in   []*value
	emit func()
}

// A block is straight-line code that waits for registers.
type block struct {
	pending []operation
	busy    map[string]bool
}

func (e *emitter) takeRegister(mask bool) string {
	prefix, from, to := "Y", 0, 15 // Y15 and K1 hold the mask of a partial vector
	if e.neon {
		prefix, to = "V", neonRegisters
	} else if e.wide && mask {
		prefix, from, to = "K", 2, 8
	} else if e.wide {
		prefix, to = "Z", 32
	}
	if e.busy == nil {
		e.busy = map[string]bool{}
	}
	for i := from; i < to; i++ {
		if reg := fmt.Sprint(prefix, i); !e.busy[reg] {
			e.busy[reg] = true
			return reg
		}
	}
	panic("out of registers")
}

// pin reserves a register until release.
func (e *emitter) pin() *value { return &value{reg: e.takeRegister(false), pinned: true} }

// zeros pins n registers and clears them.
func (e *emitter) zeros(n int) []*value {
	vs := make([]*value, n)
	for i := range vs {
		vs[i] = e.pin()
		e.ins(e.either("VXORPD X%[1]s, X%[1]s, X%[1]s", "VEOR V%[1]s.B16, V%[1]s.B16, V%[1]s.B16"), vs[i].reg[1:])
	}
	return vs
}

func (e *emitter) release(vs ...*value) {
	for _, v := range vs {
		delete(e.busy, v.reg)
	}
}

// define appends an operation and returns its result.
func (e *emitter) define(emit func(out *value), in ...*value) *value {
	out := &value{}
	e.pending = append(e.pending, operation{out, in, func() { emit(out) }})
	return out
}

// set makes v, the result just defined, land in the pinned register dst.
func (e *emitter) set(dst, v *value) {
	if e.pending[len(e.pending)-1].out != v {
		panic("set needs the latest result")
	}
	v.reg, v.pinned = dst.reg, true
}

// interleave merges n independent copies of body, operation by operation, so
// that the processor sees their chains of dependencies side by side.
func (e *emitter) interleave(n int, body func(i int)) {
	e.flush()
	copies := make([][]operation, n)
	for i := range copies {
		body(i)
		copies[i], e.pending = e.pending, nil
	}
	for j := range copies[0] {
		for _, ops := range copies {
			e.pending = append(e.pending, ops[j])
		}
	}
	e.flush()
}

// flush assigns registers to the pending operations and writes them.
func (e *emitter) flush() {
	lastUse := map[*value]int{}
	for i, op := range e.pending {
		for _, v := range op.in {
			lastUse[v] = i
		}
	}
	for i, op := range e.pending {
		dying := slices.DeleteFunc(slices.Clone(op.in), func(v *value) bool {
			return v.pinned || v.reg == "" || lastUse[v] != i
		})
		e.release(dying...)
		if out := op.out; out != nil && out.reg == "" {
			// Reusing an input's register spares a multiply-add its copy.
			if j := slices.IndexFunc(dying, func(v *value) bool { return v.mask == out.mask }); j >= 0 {
				out.reg = dying[j].reg
				e.busy[out.reg] = true
			} else {
				out.reg = e.takeRegister(out.mask)
			}
		}
		op.emit()
	}
	e.pending = nil
}
