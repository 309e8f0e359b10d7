//go:build !purego && unix

package native

import "encoding/binary"

func supported() bool { return true }

// The general registers. R3 counts turns, R16 and R17 are scratch, and those from R18 are Go's.
const (
	memoryBase = 0
	poolBase   = 1
	tableBase  = 2

	counter = 3
	scratch = 16
)

var strideBases = []uint8{4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// The allocator has the first registers, and the encoder the last three.
const (
	registers = 29
	spare     = 29
)

// An assembler encodes A64 instructions on the low 64 bits of the vector registers.
type assembler struct{ code []byte }

const (
	opcodeNot = 0x2e205800 // MVN
	opcodeBSL = 0x2e601c00
)

var instructions = [...]uint32{
	opAdd: 0x1e602800, opMul: 0x1e600800, opSub: 0x1e603800, opDiv: 0x1e601800,
	opMin: 0x1e605800, opMax: 0x1e604800, opSqrt: 0x1e61c000, opMulAdd: 0x1f400000, opMulSub: 0x1f408000,
	opEqual: 0x5e60e400, opUnequal: 0x5e60e400, opLess: 0x7ee0e400, opLessEqual: 0x7e60e400, // FCMEQ, FCMGT, FCMGE
	opAnd: 0x0e201c00, opOr: 0x0ea01c00, opAddInt: 0x5ee08400, opSubInt: 0x7ee08400,
	opHalve: 0x7f000400 | (128-1)<<16, opLower: 0x7f000400 | (128-52)<<16, opRaise: 0x5f005400 | (64+52)<<16,
	opMove: 0x1e604000,
}

func (a *assembler) word(w uint32) { a.code = binary.LittleEndian.AppendUint32(a.code, w) }

// immediate sets a general register to a signed number.
func (a *assembler) immediate(r uint32, n int32) {
	if n < 0 {
		a.word(0x92800000 | uint32(^uint16(n))<<5 | r) // MOVN
	} else {
		a.word(0xd2800000 | uint32(uint16(n))<<5 | r) // MOVZ
	}
	if high := n >> 16; high != 0 && high != -1 {
		a.word(0xf2a00000 | uint32(uint16(high))<<5 | r) // MOVK
	}
}

// access loads or stores. An instruction reaches 4,096 floats from its base.
func (a *assembler) access(opcode uint32, r int8, at address) {
	const reach = 1 << 12
	if at.at >= reach {
		a.point(scratch, address{at.base, at.at &^ (reach - 1)})
		at = address{scratch, at.at % reach}
	}
	a.word(opcode | uint32(at.at)<<10 | uint32(at.base)<<5 | uint32(r))
}

func (a *assembler) load(r int8, from address) { a.access(0xfd400000, r, from) }
func (a *assembler) store(to address, r int8)  { a.access(0xfd000000, r, to) }

// held returns the register of x, which is r if x must be loaded.
func (a *assembler) held(x operand, r int8) uint32 {
	if x.inMemory() {
		a.load(r, x.address)
		return uint32(r)
	}
	return uint32(x.register)
}

// operate sets a register, which may be that of any operand.
func (a *assembler) operate(op opcode, dst int8, x, y, z operand) {
	d, n, m, o := uint32(dst), a.held(x, spare), a.held(y, spare+1), a.held(z, spare+2)
	switch op {
	case opChoose: // BSL overwrites the mask
		a.word(instructions[opMove] | n<<5 | spare)
		a.word(opcodeBSL | o<<16 | m<<5 | spare)
		a.word(instructions[opMove] | spare<<5 | d)
		return
	case opLess, opLessEqual:
		n, m = m, n
	}
	a.word(instructions[op] | m<<16 | o<<10 | n<<5 | d) // an absent operand is register 0, which sets no bits
	if op == opUnequal {
		a.word(opcodeNot | d<<5 | d)
	}
}

// point sets a general register to an address.
func (a *assembler) point(base uint8, to address) {
	ends := uint32(to.base)<<5 | uint32(base)
	switch bytes := uint32(8 * to.at); {
	case bytes < 1<<12:
		a.word(0x91000000 | bytes<<10 | ends) // ADD
	case bytes < 1<<24 && bytes%(1<<12) == 0:
		a.word(0x91400000 | bytes>>12<<10 | ends) // ADD, shifted
	default:
		a.immediate(scratch+1, 8*to.at)
		a.word(0x8b000000 | (scratch+1)<<16 | ends)
	}
}

// begin returns the entry of a new function.
func (a *assembler) begin() int { return len(a.code) }

// repeat starts a loop, and returns the place to give again.
func (a *assembler) repeat(turns int) int {
	a.immediate(counter, int32(turns))
	return len(a.code)
}

func (a *assembler) again(top int) {
	a.word(0xf1000400 | counter<<5 | counter)                  // SUBS $1
	a.word(0x54000001 | uint32(top-len(a.code))>>2&0x7ffff<<5) // BNE
}

func (a *assembler) ret() { a.word(0xd65f03c0) }
