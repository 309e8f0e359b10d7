package main

import (
	"fmt"
	"strconv"
	"strings"
)

// NEON follows the formulas of AVX2 on two lanes. Go's assembler lacks most of
// its floating-point instructions, so they are written as words.
//
// R3 counts the elements left, R4 is scratch, and R13 points at the constants.
// V30 is scratch, and V31 is the mask of a last odd element.
const (
	neonRegisters = 30
	neonSpare     = "V30"
	neonMask      = "V31"
)

var neonPointers = []string{"R5", "R6", "R7", "R8", "R9", "R10"}

var neonOpcodes = map[string]uint32{
	"FADD": 0x4e60d400, "FSUB": 0x4ee0d400, "FMUL": 0x6e60dc00, "FDIV": 0x6e60fc00, "FSQRT": 0x6ee1f800,
	"FMLA": 0x4e60cc00, "FMLS": 0x4ee0cc00, "FADDP": 0x7e70d800,
	"FCMEQ": 0x4e60e400, "FCMGE": 0x6e60e400, "FCMGT": 0x6ee0e400,
	"AND": 0x4e201c00, "ORR": 0x4ea01c00, "NOT": 0x6e205800, "BSL": 0x6e601c00, "ADD": 0x4ee08400, "SUB": 0x6ee08400,
	"USHR1": 0x6f000400 | (128-1)<<16, "USHR52": 0x6f000400 | (128-52)<<16, "SHL52": 0x4f005400 | (64+52)<<16,
}

// neonNames translates the instructions that the kernels name.
var neonNames = map[string]string{
	"VADDPD": "FADD", "VSUBPD": "FSUB", "VMULPD": "FMUL", "VDIVPD": "FDIV", "VSQRTPD": "FSQRT",
	"VFMADD": "FMLA", "VFNMADD": "FMLS", "VANDPD": "AND", "VORPD": "ORR", "VPADDQ": "ADD", "VPSUBQ": "SUB",
	"VPSRLQ $1,": "USHR1", "VPSRLQ $52,": "USHR52", "VPSLLQ $52,": "SHL52",
}

// word writes an instruction on vector registers, of which the first is the result.
func (e *emitter) word(name string, registers ...string) {
	code, ok := neonOpcodes[name]
	for i, r := range registers {
		n, err := strconv.Atoi(r[1:])
		ok = ok && err == nil
		code |= uint32(n) << []int{0, 5, 16}[i]
	}
	if !ok {
		panic(fmt.Sprintf("no NEON for %q on %v", name, registers))
	}
	e.ins("WORD $0x%08x // %s %s", code, name, strings.Join(registers, ", "))
}

func (e *emitter) neonMove(to, from string) {
	if to != from {
		e.ins("VMOV %s.B16, %s.B16", from, to)
	}
}

// neonMoves returns the instruction that moves a vector or, if masked, one
// element, and its name for the register. Loading one clears the other lane.
func neonMoves(masked bool, v *value) (instruction, register string) {
	if masked {
		return "FMOVD", "F" + v.reg[1:]
	}
	return "FMOVQ", "F" + v.reg[1:]
}

func (e *emitter) neonLoad(address string, masked bool) *value {
	return e.define(func(out *value) {
		name, r := neonMoves(masked, out)
		e.ins("%s %s, %s", name, address, r)
	})
}

// neonOperate translates an instruction of AVX2 that has one or two operands.
func (e *emitter) neonOperate(name string, in ...*value) *value {
	for i, v := range in {
		in[i] = e.inRegister(v)
	}
	switch name {
	case "VMINPD": // FMIN and FMAX treat NaN otherwise
		return e.choose(e.compare(in[0], less, in[1]), in[0], in[1])
	case "VMAXPD":
		return e.choose(e.compare(in[0], greater, in[1]), in[0], in[1])
	case "VMOVAPD":
		return e.define(func(out *value) { e.neonMove(out.reg, in[0].reg) }, in...)
	}
	return e.define(func(out *value) {
		registers := []string{out.reg}
		for _, v := range in {
			registers = append(registers, v.reg)
		}
		e.word(neonNames[name], registers...)
	}, in...)
}

// neonUpdate applies an instruction that overwrites its first operand.
func (e *emitter) neonUpdate(name string, first, a, b *value) *value {
	first, a, b = e.inRegister(first), e.inRegister(a), e.inRegister(b)
	return e.define(func(out *value) {
		r := out.reg
		if r != first.reg && (r == a.reg || r == b.reg) {
			r = neonSpare
		}
		e.neonMove(r, first.reg)
		e.word(name, r, a.reg, b.reg)
		e.neonMove(out.reg, r)
	}, first, a, b)
}

func (e *emitter) neonCompare(a *value, p predicate, b *value) *value {
	a, b = e.inRegister(a), e.inRegister(b)
	if p == less || p == lessEqual {
		a, b = b, a
	}
	return e.define(func(out *value) {
		switch p {
		case equal:
			e.word("FCMEQ", out.reg, a.reg, b.reg)
		case less, greater:
			e.word("FCMGT", out.reg, a.reg, b.reg)
		case lessEqual, greaterEqual:
			e.word("FCMGE", out.reg, a.reg, b.reg)
		case unordered:
			e.word("FCMEQ", neonSpare, a.reg, a.reg)
			e.word("FCMEQ", out.reg, b.reg, b.reg)
			e.word("AND", out.reg, out.reg, neonSpare)
			e.word("NOT", out.reg, out.reg)
		}
	}, a, b)
}

// neonSlices checks and loads the arguments of an elementwise kernel.
func (e *emitter) neonSlices(length string) {
	e.ins("MOVD %s, R3", e.length(length))
	for _, p := range e.params {
		if p.isSlice() {
			if p.name != length {
				e.ins("MOVD %s, R4; CMP R3, R4; BLO portable", e.length(p.name))
			}
			e.ins("MOVD %s, %s", e.arg(p.name), e.pointer(p.name))
		}
	}
	e.ins("MOVD $constants<>(SB), R13")
}

// neonAdvance moves every slice on by so many bytes.
func (e *emitter) neonAdvance(bytes int) {
	for _, p := range e.params {
		if p.isSlice() {
			e.ins("ADD $%d, %s", bytes, e.pointer(p.name))
		}
	}
}

// neonMatrix returns the kernel that keeps four rows by eight columns of a
// product in registers. Its caller checks the bounds, and k is positive.
func neonMatrix() []kernel {
	const rows, vectors = 4, 4
	return []kernel{{name: "fullTile", params: "c []float64, cRow int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow, k int",
		body: func(e *emitter) {
			e.ins("MOVD %s, R0; MOVD %s, R1; MOVD %s, R2; MOVD %s, R3", e.arg("c"), e.arg("cRow"), e.arg("bRow"), e.arg("k"))
			e.ins("MOVD %s, R4; MOVD %s, R5; MOVD %s, R6; MOVD %s, R7", e.arg("aRow"), e.arg("aCol"), e.arg("b"), e.arg("a"))
			e.ins("LSL $3, R1; LSL $3, R2; LSL $3, R4; LSL $3, R5; ADD R4, R7, R8; ADD R4, R8, R9; ADD R4, R9, R10")
			sums := e.zeros(rows * vectors)
			e.label("depth")
			e.ins("VLD1.P (R6)(R2), [V16.D2, V17.D2, V18.D2, V19.D2]")
			for i := range rows {
				e.ins("VLD1R.P (R%d)(R5), [V%d.D2]", 7+i, 20+i)
				for j := range vectors {
					e.word("FMLA", sums[i*vectors+j].reg, fmt.Sprint("V", 16+j), fmt.Sprint("V", 20+i))
				}
			}
			e.ins("SUBS $1, R3; BNE depth; FMOVD %s, F20; VDUP V20.D[0], V20.D2", e.arg("alpha"))
			for i := range rows {
				e.ins("VLD1 (R0), [V16.D2, V17.D2, V18.D2, V19.D2]")
				for j := range vectors {
					e.word("FMLA", fmt.Sprint("V", 16+j), sums[i*vectors+j].reg, "V20")
				}
				e.ins("VST1 [V16.D2, V17.D2, V18.D2, V19.D2], (R0); ADD R1, R0")
			}
		}}}
}
