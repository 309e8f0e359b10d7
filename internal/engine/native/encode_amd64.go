//go:build !purego && unix

package native

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

func supported() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

// The general registers. CX counts turns; SP, BP, R14 and R15 are Go's.
const (
	memoryBase = 7 // DI
	poolBase   = 6 // SI
	tableBase  = 2 // DX
)

var strideBases = []uint8{0, 3, 8, 9, 10, 11, 13}

// The allocator has the first registers, and the encoder the last two.
const (
	registers = 14
	spare     = 14
	spare2    = 15
)

// An assembler encodes AVX instructions on the lowest lane.
type assembler struct{ code []byte }

// An instruction is the fixed part of a VEX encoding.
type instruction struct{ prefix, table, wide, opcode byte }

const (
	packed = 1 // the prefix 66
	scalar = 3 // the prefix F2
)

var instructions = [...]instruction{
	opAdd: {scalar, 1, 0, 0x58}, opMul: {scalar, 1, 0, 0x59}, opSub: {scalar, 1, 0, 0x5c}, opDiv: {scalar, 1, 0, 0x5e},
	opMin: {scalar, 1, 0, 0x5d}, opMax: {scalar, 1, 0, 0x5f}, opSqrt: {scalar, 1, 0, 0x51},
	opMulAdd: {packed, 2, 1, 0x99}, opMulSub: {packed, 2, 1, 0x9d}, // in the order 132
	opEqual: {scalar, 1, 0, 0xc2}, opUnequal: {scalar, 1, 0, 0xc2}, opLess: {scalar, 1, 0, 0xc2}, opLessEqual: {scalar, 1, 0, 0xc2},
	opAnd: {packed, 1, 0, 0x54}, opOr: {packed, 1, 0, 0x56}, opAddInt: {packed, 1, 0, 0xd4}, opSubInt: {packed, 1, 0, 0xfb},
	opHalve: {packed, 1, 0, 0x73}, opLower: {packed, 1, 0, 0x73}, opRaise: {packed, 1, 0, 0x73},
	opChoose: {packed, 3, 0, 0x4b}, opMove: {packed, 1, 0, 0x28},
}

var immediates = [...]byte{opEqual: 0x00, opUnequal: 0x04, opLess: 0x11, opLessEqual: 0x12, opHalve: 1, opLower: 52, opRaise: 52}

func (a *assembler) vex(in instruction, reg, source int8, rm operand) {
	last := byte(rm.register)
	if rm.inMemory() {
		last = rm.base
	}
	r, tail := ^byte(reg)&8<<4, ^byte(source)&15<<3|in.prefix
	if last < 8 && in.table == 1 {
		a.code = append(a.code, 0xc5, r|tail, in.opcode)
	} else {
		a.code = append(a.code, 0xc4, r|0x40|^last&8<<2|in.table, in.wide<<7|tail, in.opcode)
	}
	a.operands(byte(reg), rm)
}

// operands writes the ModRM byte and the offset. No base needs a SIB byte.
func (a *assembler) operands(reg byte, rm operand) {
	switch offset := 8 * rm.at; {
	case !rm.inMemory():
		a.code = append(a.code, 0xc0|reg&7<<3|byte(rm.register)&7)
	case offset == int32(int8(offset)):
		a.code = append(a.code, 0x40|reg&7<<3|rm.base&7, byte(offset))
	default:
		a.code = binary.LittleEndian.AppendUint32(append(a.code, 0x80|reg&7<<3|rm.base&7), uint32(offset))
	}
}

func (a *assembler) load(r int8, from address) {
	a.vex(instruction{scalar, 1, 0, 0x10}, r, 0, operand{none, from})
}

func (a *assembler) store(to address, r int8) {
	a.vex(instruction{scalar, 1, 0, 0x11}, r, 0, operand{none, to})
}

func (a *assembler) move(r int8, x operand) {
	if x.inMemory() {
		a.load(r, x.address)
	} else if x.register != r {
		a.vex(instructions[opMove], r, 0, x)
	}
}

// held returns x in a register, which is r if x must be loaded.
func (a *assembler) held(x operand, r int8) operand {
	if x.inMemory() {
		a.load(r, x.address)
		x.register = r
	}
	return x
}

// operate sets a register, which may be that of any operand. The operations on
// bits would read two floats from memory, so theirs are loaded first.
func (a *assembler) operate(op opcode, dst int8, x, y, z operand) {
	switch in := instructions[op]; op {
	case opMove:
		a.move(dst, x)
	case opSqrt:
		x = a.held(x, spare)
		a.vex(in, dst, x.register, x)
	case opMulAdd, opMulSub:
		a.fused(in, dst, x, y, z)
	case opHalve, opLower, opRaise:
		direction := int8(2)
		if op == opRaise {
			direction = 6
		}
		a.vex(in, direction, dst, a.held(x, spare))
		a.code = append(a.code, immediates[op])
	case opChoose: // a mask is a temporary, and so is in a register
		a.vex(in, dst, a.held(z, spare).register, a.held(y, spare2))
		a.code = append(a.code, byte(x.register)<<4)
	case opAnd, opOr, opAddInt, opSubInt:
		a.vex(in, dst, a.held(x, spare).register, a.held(y, spare2))
	case opEqual, opUnequal, opLess, opLessEqual:
		a.vex(in, dst, a.held(x, spare).register, y)
		a.code = append(a.code, immediates[op])
	default:
		if x.inMemory() && (op == opAdd || op == opMul) {
			x, y = y, x
		}
		a.vex(in, dst, a.held(x, spare).register, y)
	}
}

// fused chooses among the three orders of a multiply-add, each of which
// overwrites one operand and may take another from memory.
func (a *assembler) fused(in instruction, dst int8, x, y, z operand) {
	const order213, order231 = 0x10, 0x20
	if x.inMemory() || y.register == dst {
		x, y = y, x
	}
	switch {
	case x.register != dst || z.register == dst:
		a.move(dst, z)
		in.opcode += order231
		a.vex(in, dst, a.held(x, spare).register, y)
	case y.inMemory():
		a.vex(in, dst, a.held(z, spare).register, y)
	default:
		in.opcode += order213
		a.vex(in, dst, y.register, z)
	}
}

// point sets a general register to an address.
func (a *assembler) point(base uint8, to address) {
	a.code = append(a.code, 0x48|base&8>>1|to.base>>3, 0x8d) // LEAQ
	a.operands(base, operand{none, to})
}

// begin returns the entry of a new function.
func (a *assembler) begin() int {
	for len(a.code)%32 != 0 {
		a.code = append(a.code, 0xcc)
	}
	return len(a.code)
}

// repeat starts a loop, and returns the place to give again.
func (a *assembler) repeat(turns int) int {
	a.code = binary.LittleEndian.AppendUint32(append(a.code, 0xb9), uint32(turns)) // MOVL $turns, CX
	return len(a.code)
}

func (a *assembler) again(top int) {
	a.code = append(a.code, 0xff, 0xc9, 0x0f, 0x85) // DECL CX; JNE
	a.code = binary.LittleEndian.AppendUint32(a.code, uint32(top-len(a.code)-4))
}

func (a *assembler) ret() { a.code = append(a.code, 0xc3) }
