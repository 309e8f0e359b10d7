//go:build !purego && unix && (amd64 || arm64)

package native

import (
	"math"
	"slices"
)

// A cellState is what the allocator knows of a cell.
type cellState struct {
	home      address
	next      int32 // the operation that next reads its value, or unread, or dead
	register  int8  // or none
	dirty     bool  // its register is newer than its home
	temporary bool  // it has no home, so it keeps its register
}

const (
	unread = math.MaxInt32 - 1 // the block does not read it again, but memory must have it
	dead   = math.MaxInt32     // nothing reads it again

	soon = 48 // operations within which a second reading repays a register
)

// An operand is a register, or else memory.
type operand struct {
	register int8
	address
}

func (o operand) inMemory() bool { return o.register == none }

// An allocator gives registers to a block's cells. When it lacks one it takes
// that of the cell which is next read latest (Belady 1966).
type allocator struct {
	*block
	holders [registers]cell
}

// encode writes the block's code, at whose end all that lives is in memory.
func (b *block) encode() {
	// When each operation's operands, and then its result, are next read.
	after := make([][4]int32, len(b.operations))
	for i, o := range slices.Backward(b.operations) {
		after[i][3], b.cells[o.dst].next = b.cells[o.dst].next, dead
		for j, c := range o.in {
			if c != none {
				after[i][j] = b.cells[c].next
			}
		}
		for _, c := range o.in {
			if c != none {
				b.cells[c].next = int32(i)
			}
		}
	}
	a := allocator{block: b}
	for r := range a.holders {
		a.holders[r] = none
	}
	for i, o := range b.operations {
		var in [3]operand
		for j, c := range o.in {
			if c != none {
				in[j] = a.read(c, int32(i), after[i][j])
			}
		}
		// An addend that dies gives its register to the sum, which spares a copy.
		r := int8(none)
		for j, c := range o.in {
			if c == none {
				continue
			}
			if b.cells[c].next = after[i][j]; after[i][j] >= unread && !in[j].inMemory() {
				r = in[j].register
				a.release(r)
			}
		}
		if r == none {
			r = a.vacate(-1)
		}
		b.operate(o.op, r, in[0], in[1], in[2])
		dst := &b.cells[o.dst]
		a.holders[r], dst.register, dst.dirty, dst.next = o.dst, r, true, after[i][3]
		if dst.next >= unread {
			a.release(r)
		}
	}
}

// read returns an operand of operation now, and loads it if it is soon read again.
func (a *allocator) read(c cell, now, next int32) operand {
	s := &a.cells[c]
	if s.register == none && next-now < soon {
		if r := a.vacate(next); r != none {
			a.load(r, s.home)
			a.holders[r], s.register = c, r
		}
	}
	return operand{s.register, s.home}
}

// vacate returns a free register, or none if all are read before the given operation.
func (a *allocator) vacate(before int32) int8 {
	victim := int8(none)
	for r, c := range a.holders {
		if c == none {
			return int8(r)
		}
		if s := &a.cells[c]; !s.temporary && s.next > before {
			victim, before = int8(r), s.next
		}
	}
	if victim != none {
		a.release(victim)
	}
	return victim
}

// release frees a register, and stores its value if that is still needed.
func (a *allocator) release(r int8) {
	if a.holders[r] == none {
		return
	}
	s := &a.cells[a.holders[r]]
	if s.dirty && s.next != dead {
		a.store(s.home, r)
	}
	a.holders[r], s.register, s.dirty = none, none, false
}
