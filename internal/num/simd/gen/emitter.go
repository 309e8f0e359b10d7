package main

import (
	"fmt"
	"slices"
	"strings"
)

// An emitter writes one assembly file.
type emitter struct {
	text      strings.Builder
	constants []uint64
	labels    int
	neon      bool // for arm64, or else amd64

	// The function and instruction set being written.
	params []param
	wide   bool // AVX-512, or else AVX2
	block
}

// A param is an argument on the stack: a slice, or one word.
type param struct {
	name, kind string
	offset     int
}

func (p param) isSlice() bool { return strings.HasPrefix(p.kind, "[]") }

// parseParams lays out a Go parameter list. The last offset is that of the
// result, which the caller may append as a parameter.
func parseParams(list string) []param {
	fields := strings.Split(list, ", ")
	params := make([]param, len(fields))
	kind := ""
	for i, field := range slices.Backward(fields) {
		name, own, typed := strings.Cut(field, " ")
		if typed {
			kind = own
		}
		params[i] = param{name: name, kind: kind}
	}
	for i := 1; i < len(params); i++ {
		params[i].offset = params[i-1].offset + 8
		if params[i-1].isSlice() {
			params[i].offset += 16
		}
	}
	return params
}

func (e *emitter) param(name string) param {
	return e.params[slices.IndexFunc(e.params, func(p param) bool { return p.name == name })]
}

// arg returns the address of an argument, or of a slice's pointer.
func (e *emitter) arg(name string) string {
	p := e.param(name)
	if p.isSlice() {
		name += "_base"
	}
	return fmt.Sprintf("%s+%d(FP)", name, p.offset)
}

// length returns the address of a slice's length.
func (e *emitter) length(name string) string {
	return fmt.Sprintf("%s_len+%d(FP)", name, e.param(name).offset+8)
}

// ins writes one instruction, or several separated by semicolons.
func (e *emitter) ins(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "; ") {
		fmt.Fprintf(&e.text, "\t%s\n", line)
	}
}

// either returns the text for the processor being written.
func (e *emitter) either(amd64, arm64 string) string {
	if e.neon {
		return arm64
	}
	return amd64
}

func (e *emitter) newLabel(purpose string) string {
	e.labels++
	return fmt.Sprintf("%s%d", purpose, e.labels)
}

func (e *emitter) label(name string) { fmt.Fprintf(&e.text, "%s:\n", name) }

func (e *emitter) function(k kernel) {
	e.labels = 0
	e.params = parseParams(k.params + ", ret " + k.result)
	size := e.param("ret").offset + map[string]int{"float64": 8, "int": 8, "bool": 1}[k.result]
	fmt.Fprintf(&e.text, "\n// %s\n", k.signature())
	fmt.Fprintf(&e.text, "TEXT ·%s(SB), NOSPLIT, $0-%d\n", k.name, size)
	if k.setup != nil {
		k.setup(e)
	}
	body := func(wide bool, end string) {
		e.wide, e.block = wide, block{}
		k.body(e)
		e.ins("%s", end)
	}
	if e.neon {
		e.ins("MOVBU ·level(SB), R11; CBZ R11, portable")
		body(false, "RET")
	} else {
		e.ins("CMPB ·level(SB), $1; JEQ avx2; JCS portable")
		body(true, "VZEROUPPER; RET")
		e.label("avx2")
		body(false, "VZEROUPPER; RET")
	}
	e.label("portable")
	e.ins("JMP ·%sGo(SB)", k.name)
}

// lanes returns the number of elements in a vector.
func (e *emitter) lanes() int {
	if e.wide {
		return 8
	} else if e.neon {
		return 2
	}
	return 4
}

// setMask makes masked loads and stores cover as many lanes as the register
// count says, from 1 to all. It overwrites DX and count.
func (e *emitter) setMask(count string) {
	if e.neon {
		e.ins("MOVD $-1, R4; FMOVD R4, F%s", neonMask[1:])
	} else if e.wide {
		e.ins("MOVL $-1, DX; BZHIL %s, DX, DX; KMOVW DX, K1", count)
	} else {
		e.ins("LEAQ masks<>(SB), DX; NEGQ %[1]s; VMOVUPD 32(DX)(%[1]s*8), Y15", count)
	}
}

// data returns the file's tables. Each constant fills an AVX2 vector, since
// AVX2 cannot broadcast an operand.
func (e *emitter) data() string {
	var s strings.Builder
	s.WriteString("\n")
	if !e.neon {
		for i := range 4 {
			fmt.Fprintf(&s, "DATA masks<>+%d(SB)/8, $-1\n", 8*i)
		}
		s.WriteString("GLOBL masks<>(SB), RODATA|NOPTR, $64\n")
	}
	if len(e.constants) == 0 {
		return s.String()
	}
	s.WriteString("\n#define FOUR(at, bits) DATA constants<>+at(SB)/8, $bits; DATA constants<>+(at+8)(SB)/8, $bits; " +
		"DATA constants<>+(at+16)(SB)/8, $bits; DATA constants<>+(at+24)(SB)/8, $bits\n")
	for i, bits := range e.constants {
		fmt.Fprintf(&s, "FOUR(%d, 0x%016x)\n", 32*i, bits)
	}
	fmt.Fprintf(&s, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 32*len(e.constants))
	return s.String()
}

// stride repeats body while the register count holds at least step, taking step
// from it each time.
func (e *emitter) stride(count string, step int, body func()) {
	top, end := e.newLabel("loop"), e.newLabel("end")
	e.ins(e.either("SUBQ $%d, %s; JCS %s", "SUBS $%d, %s; BLO %s"), step, count, end)
	e.label(top)
	body()
	e.ins(e.either("SUBQ $%d, %s; JCC %s", "SUBS $%d, %s; BHS %s"), step, count, top)
	e.label(end)
	e.ins(e.either("ADDQ $%d, %s", "ADDS $%d, %s"), step, count)
}

// byVectors branches on how many vectors, up to most, the positive number of
// elements in the register count fills, and emits body for each case.
func (e *emitter) byVectors(count string, most int, body func(vectors int)) {
	end := e.newLabel("end")
	for v := 1; v < most; v++ {
		next := e.newLabel("wider")
		e.ins("CMPQ %s, $%d; JHI %s", count, v*e.lanes(), next)
		body(v)
		e.ins("JMP %s", end)
		e.label(next)
	}
	body(most)
	e.label(end)
}
