//go:build !purego && unix && (amd64 || arm64)

package native

import "math"

// An address is a count of floats from the pointer in a general register.
type address struct {
	base uint8
	at   int32
}

// An opcode is a primitive that every processor has.
type opcode uint8

const (
	opAdd opcode = iota
	opMul
	opSub
	opDiv
	opMin // of a number and anything; NaN in the latter comes through
	opMax
	opSqrt
	opMulAdd // a·b + c
	opMulSub // c − a·b

	// These give all ones where they hold, and else zero. Only opUnequal holds for NaN.
	opEqual
	opUnequal
	opLess
	opLessEqual

	// These work on the bits.
	opAnd
	opOr
	opAddInt
	opSubInt
	opHalve  // shift right by 1
	opLower  // shift right by 52
	opRaise  // shift left by 52
	opChoose // b where a is all ones, and c where it is zero
	opMove
)

// A cell is a block's name for a float in memory, or for a temporary value.
type cell int32

// An operation sets a cell from up to three.
type operation struct {
	op  opcode
	dst cell
	in  [3]cell
}

// A block is straight code that waits for registers. Different addresses in it
// are different memory.
type block struct {
	*writer
	operations []operation
	cells      []cellState
	named      map[address]cell
}

// newBlock empties the writer's block.
func (w *writer) newBlock() *block {
	b := &w.block
	if b.named == nil {
		b.writer, b.named = w, map[address]cell{}
	}
	b.operations, b.cells = b.operations[:0], b.cells[:0]
	clear(b.named)
	return b
}

func (b *block) newCell(state cellState) cell {
	state.register = none
	b.cells = append(b.cells, state)
	return cell(len(b.cells) - 1)
}

func (b *block) cell(at address) cell {
	c, ok := b.named[at]
	if !ok {
		c = b.newCell(cellState{home: at, next: unread})
		b.named[at] = c
	}
	return c
}

func (b *block) bits(x uint64) cell    { return b.cell(b.constant(x)) }
func (b *block) number(x float64) cell { return b.bits(math.Float64bits(x)) }

// do appends an operation, and returns its result in a temporary.
func (b *block) do(op opcode, in ...cell) cell {
	o := operation{op, b.newCell(cellState{temporary: true, next: dead}), [3]cell{none, none, none}}
	copy(o.in[:], in)
	b.operations = append(b.operations, o)
	return o.dst
}

// set stores a temporary. Nothing may read the temporary afterwards.
func (b *block) set(at address, x cell) {
	if b.operations[len(b.operations)-1].dst != x {
		b.do(opMove, x)
	}
	b.operations[len(b.operations)-1].dst = b.cell(at)
}

// expand appends the operations of a statement whose factor is at k.
func (b *block) expand(s shape, k address, at [5]address) {
	in := [3]cell{none, none, none}
	for i := range in {
		if at[first+i].at != none {
			in[i] = b.cell(at[first+i])
		}
	}
	var out results
	switch s.form {
	case application:
		out = b.apply(s.primitive, in[0], in[1], at[slopes].at != none)
	case quotient:
		out.value = b.do(opDiv, in[0], in[1])
	case pick:
		out = b.pick(in[0], in[1], in[2])
	default:
		out.value = b.multiplyAdd(s, k, in[0], in[1], in[2])
	}
	b.set(at[result], out.value)
	if to := at[slopes]; to.at != none {
		for i, slope := range out.slopes {
			b.set(address{to.base, to.at + int32(i)}, slope)
		}
	}
	if s.spent {
		b.cells[in[1]].next = dead
	}
}

func (b *block) multiplyAdd(s shape, k address, x, y, z cell) cell {
	switch {
	case s.form == scaled && s.sign > 0:
		return b.do(opAdd, z, y)
	case s.form == scaled && s.sign < 0:
		return b.do(opSub, z, y)
	case s.form == scaled:
		x = b.cell(k)
	case s.sign < 0:
		return b.do(opMulSub, x, y, z)
	case s.sign == 0:
		x = b.do(opMul, x, b.cell(k))
	}
	return b.do(opMulAdd, x, y, z)
}
