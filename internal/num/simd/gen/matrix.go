package main

import "fmt"

// matrix returns the kernels that keep a tile of a matrix in registers.
func matrix() []kernel {
	return []kernel{
		{"matVec", "dst, a []float64, stride int, x []float64", "", columnMajor("dst", "x"), alongColumns((*emitter).fma)},
		{"addDistances", "dst, a []float64, stride int, x []float64", "", columnMajor("dst", "x"), alongColumns(squaredGap)},
		{"matTVec", "dst, a []float64, stride int, y []float64", "", columnMajor("y", "dst"), matTVec},
		{"panel", "c []float64, cRow int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow, m, n, k int", "", nil, panel},
		{"rotate", "z []float64, stride, width int, cosSin []float64", "", nil, rotate},
	}
}

// columnMajor checks that a holds a matrix with a row for each element of one
// slice and a column for each of another. It leaves the slices in DI and BX,
// their lengths in CX and R9, a in SI and its stride, in bytes, in R8.
func columnMajor(rows, columns string) func(*emitter) {
	return func(e *emitter) {
		e.ins("MOVQ %s, CX; TESTQ CX, CX; JEQ portable", e.length(rows))
		e.ins("MOVQ %s, R9; MOVQ R9, AX; SUBQ $1, AX; JCS portable", e.length(columns))
		e.ins("MOVQ %s, R8; MULQ R8; JCS portable; ADDQ CX, AX; JCS portable", e.arg("stride"))
		e.ins("CMPQ %s, AX; JCS portable; SHLQ $3, R8", e.length("a"))
		e.ins("MOVQ %s, DI; MOVQ %s, BX; MOVQ %s, SI", e.arg(rows), e.arg(columns), e.arg("a"))
	}
}

// maskLast sets the mask for the last vector of count > 0 elements. It
// overwrites AX and DX.
func (e *emitter) maskLast(count string) {
	e.ins("LEAQ -1(%s), AX; ANDL $%d, AX; INCL AX", count, e.lanes()-1)
	e.setMask("AX")
}

// at returns the address of the i-th vector from base.
func (e *emitter) at(base string, i int) string { return fmt.Sprintf("%d%s", 8*e.lanes()*i, base) }

func squaredGap(e *emitter, x, a, sum *value) *value {
	gap := e.sub(x, a)
	return e.fma(gap, gap, sum)
}

// A term adds to a sum what one column a and its element of x contribute.
type term func(e *emitter, x, a, sum *value) *value

func alongColumns(add term) func(*emitter) { return func(e *emitter) { sumColumns(e, add) } }

// sumColumns holds up to eight vectors of dst in registers while it runs along the
// columns. A taller matrix is taken sixteen columns at a time, which the
// prefetcher can follow.
func sumColumns(e *emitter, add term) {
	const most = 8
	// tile adds R10 columns to the vectors of dst from byte AX on.
	tile := func(vectors int, partial bool) {
		masked := func(i int) bool { return partial && i == vectors-1 }
		columns := func(sets ...[]*value) {
			for j, sums := range sets {
				x := e.splat(fmt.Sprintf("%d(R13)", 8*j))
				for i, sum := range sums {
					e.set(sum, add(e, x, e.operand(e.at([]string{"(R12)", "(R12)(R8*1)"}[j], i), masked(i)), sum))
				}
			}
			e.flush()
			e.ins("LEAQ (R12)(R8*%d), R12; ADDQ $%d, R13", len(sets), 8*len(sets))
		}
		e.ins("LEAQ (SI)(AX*1), R12; MOVQ BX, R13; MOVQ R10, DX")
		sums := e.zeros(vectors)
		if vectors <= most/2 { // too few chains to hide the latency of a multiply-add
			odd := e.zeros(vectors)
			e.stride("DX", 2, func() { columns(sums, odd) })
			e.addTotals(sums, odd)
			e.flush()
			e.release(odd...)
		}
		e.stride("DX", 1, func() { columns(sums) })
		for i, sum := range sums {
			e.store(e.at("(DI)(AX*1)", i), masked(i), e.add(sum, e.operand(e.at("(DI)(AX*1)", i), masked(i))))
		}
		e.flush()
		e.release(sums...)
	}

	e.maskLast("CX")
	group, rows, last := e.newLabel("group"), e.newLabel("rows"), e.newLabel("last")
	e.label(group)
	e.ins("MOVQ R9, R10; MOVQ CX, R11; XORL AX, AX; CMPQ CX, $%d; JLS %s", most*e.lanes(), last)
	e.ins("MOVL $16, DX; CMPQ R10, DX; CMOVQHI DX, R10")
	e.label(rows)
	tile(most, false)
	e.ins("ADDQ $%d, AX; SUBQ $%d, R11; CMPQ R11, $%[2]d; JHI %s", 8*most*e.lanes(), most*e.lanes(), rows)
	e.label(last)
	e.byVectors("R11", most, func(vectors int) { tile(vectors, true) })
	e.ins("SUBQ AX, R12; MOVQ R12, SI; MOVQ R13, BX; SUBQ R10, R9; JNE %s", group)
}

// matTVec takes the dot products of y with four columns at a time.
func matTVec(e *emitter) {
	tile := func(columns int) {
		rows := func(masked bool, sets ...[]*value) {
			for i, sums := range sets {
				y := e.load(e.at("(R13)", i), masked)
				for j, sum := range sums {
					column := []string{"(R12)", "(R12)(R8*1)", "(R12)(R8*2)", "(R12)(R10*1)"}[j]
					e.set(sum, e.fma(y, e.operand(e.at(column, i), masked), sum))
				}
			}
			e.flush()
			if !masked {
				e.ins("ADDQ $%d, R12; ADDQ $%[1]d, R13", 8*e.lanes()*len(sets))
			}
		}
		e.ins("MOVQ SI, R12; MOVQ DI, R13; LEAQ -1(CX), DX")
		sums := e.zeros(columns)
		sets, short := [][]*value{sums}, e.newLabel("short")
		e.ins("CMPQ DX, $%d; JCS %s", 4*e.lanes(), short)
		for len(sets) < min(4, 8/columns) {
			sets = append(sets, e.zeros(columns))
		}
		e.stride("DX", len(sets)*e.lanes(), func() { rows(false, sets...) })
		for _, other := range sets[1:] {
			e.addTotals(sums, other)
			e.flush()
			e.release(other...)
		}
		e.label(short)
		e.stride("DX", e.lanes(), func() { rows(false, sums) })
		rows(true, sums)

		for _, sum := range sums {
			e.foldTo256("VADDPD", sum)
		}
		a, b := sums[0], sums[min(1, columns-1)]
		e.ins("VHADDPD %s, %s, %[2]s", b.y(), a.y())
		if columns == 4 {
			c, d := sums[2].y(), sums[3].y()
			e.ins("VHADDPD %s, %s, %[2]s", d, c)
			e.ins("VPERM2F128 $0x21, %s, %s, %s; VBLENDPD $12, %[1]s, %[2]s, %[2]s", c, a.y(), d)
			e.ins("VADDPD %s, %s, %[2]s; VADDPD (BX), %[2]s, %[2]s; VMOVUPD %[2]s, (BX)", d, a.y())
		} else {
			t := e.pin()
			e.ins("VEXTRACTF128 $1, %s, %s; VADDPD %[2]s, %[3]s, %[3]s", a.y(), t.x(), a.x())
			if columns == 2 {
				e.ins("VADDPD (BX), %s, %[1]s; VMOVUPD %[1]s, (BX)", a.x())
			} else {
				e.ins("VADDSD (BX), %s, %[1]s; VMOVSD %[1]s, (BX)", a.x())
			}
			e.release(t)
		}
		e.release(sums...)
		e.ins("LEAQ (SI)(R8*%d), SI; ADDQ $%d, BX", columns, 8*columns)
	}
	e.maskLast("CX")
	e.ins("LEAQ (R8)(R8*2), R10")
	for _, columns := range []int{4, 2, 1} {
		e.stride("R9", columns, func() { tile(columns) })
	}
}

// byWidth emits strip for the count of columns in a register: once for a full
// strip of most vectors, and once for each number of vectors with the last one
// partial.
func (e *emitter) byWidth(count string, most int, strip func(vectors int, masked func(i int) bool)) {
	narrow := e.newLabel("narrow")
	e.ins("CMPQ %s, $%d; JCS %s", count, most*e.lanes(), narrow)
	strip(most, func(int) bool { return false })
	e.ins("VZEROUPPER; RET")
	e.label(narrow)
	e.maskLast(count)
	e.byVectors(count, most, func(vectors int) { strip(vectors, func(i int) bool { return i == vectors-1 }) })
}

// panel holds six rows of C in registers. Its caller checks the arguments.
func panel(e *emitter) {
	tile := func(rows, vectors int, masked func(int) bool) {
		sums := e.zeros(rows * vectors)
		e.ins("MOVQ SI, AX; LEAQ (SI)(R9*2), BX; ADDQ R9, BX; MOVQ %s, R12; MOVQ %s, DX", e.arg("b"), e.arg("k"))
		if rows == 6 { // C is wanted after the loop, and is often far away
			e.ins("MOVQ DI, R13")
			for range rows {
				for i := 0; i < vectors; i += 8 / e.lanes() {
					e.ins("PREFETCHT0 %s", e.at("(R13)", i))
				}
				e.ins("ADDQ R8, R13")
			}
		}
		inner := e.newLabel("inner")
		e.label(inner)
		b := make([]*value, vectors)
		for i := range b {
			b[i] = e.load(e.at("(R12)", i), masked(i))
		}
		for r := range rows {
			a := e.splat([]string{"(AX)", "(AX)(R9*1)", "(AX)(R9*2)", "(BX)", "(BX)(R9*1)", "(BX)(R9*2)"}[r])
			for i, sum := range sums[r*vectors:][:vectors] {
				e.set(sum, e.fma(a, b[i], sum))
			}
		}
		e.flush()
		e.ins("ADDQ R10, AX; ADDQ R10, BX; ADDQ R11, R12; DECQ DX; JNE %s", inner)
		alpha := e.scalar("alpha")
		for r := range rows {
			for i, sum := range sums[r*vectors:][:vectors] {
				e.store(e.at("(DI)", i), masked(i), e.fma(sum, alpha, e.load(e.at("(DI)", i), masked(i))))
			}
			e.flush()
			e.ins("ADDQ R8, DI; ADDQ R9, SI")
		}
		e.release(append(sums, alpha)...)
	}
	for i, name := range []string{"cRow", "aRow", "aCol", "bRow"} {
		e.ins("MOVQ %s, R%d; SHLQ $3, R%[2]d", e.arg(name), 8+i)
	}
	e.ins("MOVQ %s, DI; MOVQ %s, SI; MOVQ %s, CX; MOVQ %s, BX", e.arg("c"), e.arg("a"), e.arg("m"), e.arg("n"))
	e.byWidth("BX", e.lanes()/2, func(vectors int, masked func(int) bool) {
		for _, rows := range []int{6, 4, 2, 1} {
			e.stride("CX", rows, func() { tile(rows, vectors, masked) })
		}
	})
}

// rotate carries one row down the strip in registers, so that each rotation
// loads one row and stores one. Its caller checks the arguments.
func rotate(e *emitter) {
	e.ins("MOVQ %s, DI; MOVQ %s, R8; SHLQ $3, R8; MOVQ %s, BX", e.arg("z"), e.arg("stride"), e.arg("width"))
	e.ins("MOVQ %s, SI; MOVQ %s, CX", e.arg("cosSin"), e.length("cosSin"))
	e.byWidth("BX", 32/e.lanes(), func(vectors int, masked func(int) bool) {
		carried := make([]*value, vectors)
		for i := range carried {
			carried[i] = e.pin()
			e.set(carried[i], e.load(e.at("(DI)", i), masked(i)))
		}
		e.flush()
		e.stride("CX", 2, func() {
			c, s := e.splat("(SI)"), e.splat("8(SI)")
			for i, u := range carried {
				v := e.load(e.at("(DI)(R8*1)", i), masked(i))
				e.store(e.at("(DI)", i), masked(i), e.fma(c, u, e.mul(s, v)))
				e.set(u, e.fnma(s, u, e.mul(c, v)))
			}
			e.flush()
			e.ins("ADDQ R8, DI; ADDQ $16, SI")
		})
		for i, u := range carried {
			e.store(e.at("(DI)", i), masked(i), u)
		}
		e.flush()
		e.release(carried...)
	})
}
