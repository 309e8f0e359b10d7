//go:build !purego && unix && (amd64 || arm64)

package native

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd/series"
)

// The functions here have no branches, so that a recurrence overlaps them.

// results are temporaries that hold a function's value and partial derivatives.
type results struct {
	value  cell
	slopes []cell
}

const signBit = 1 << 63

// apply computes a function of x, or of x and y. It may leave out slopes that are not wanted.
func (b *block) apply(f graph.Primitive, x, y cell, wanted bool) results {
	zero, one := b.number(0), b.number(1)
	with := func(value cell, slope func() cell) results {
		if !wanted {
			return results{value: value}
		}
		return results{value, []cell{slope()}}
	}
	truth := func(mask cell) results { return results{value: b.do(opAnd, mask, one)} }
	switch f {
	case graph.PrimitiveExp:
		return results{value: b.exp(b.do(opMin, b.number(710), x))}
	case graph.PrimitiveLog:
		return with(b.log(x, zero), func() cell { return b.do(opDiv, one, x) })
	case graph.PrimitiveLog1p:
		u := b.do(opAdd, x, one)
		lost := b.do(opDiv, b.do(opSub, x, b.do(opSub, u, one)), u)
		value := b.log(u, b.do(opAnd, lost, b.do(opEqual, lost, lost)))
		return with(b.do(opOr, value, b.do(opAnd, x, b.bits(signBit))), func() cell { return b.do(opDiv, one, b.do(opAdd, x, one)) })
	case graph.PrimitiveSqrt:
		root := b.do(opSqrt, x)
		return with(root, func() cell { return b.do(opDiv, b.number(0.5), root) })
	case graph.PrimitiveInv:
		inverse := b.do(opDiv, one, x)
		return with(inverse, func() cell { return b.do(opMulSub, inverse, inverse, zero) })
	case graph.PrimitiveAbs:
		return with(b.do(opAnd, x, b.bits(signBit-1)), func() cell {
			return b.do(opAnd, b.do(opOr, b.do(opAnd, x, b.bits(signBit)), one), b.do(opUnequal, x, zero))
		})
	case graph.PrimitiveInvLogit:
		p, q := b.shares(x, b.exp(b.do(opOr, x, b.bits(signBit))))
		return with(p, func() cell { return b.do(opMul, p, q) })
	case graph.PrimitiveLog1pExp:
		out := b.logSumExp(x, zero, wanted)
		return with(out.value, func() cell { return out.slopes[0] })
	case graph.PrimitiveLogSumExp:
		return b.logSumExp(x, y, wanted)
	case graph.PrimitiveLess:
		return truth(b.do(opLess, x, y))
	case graph.PrimitiveLessEqual:
		return truth(b.do(opLessEqual, x, y))
	case graph.PrimitiveEqual:
		return truth(b.do(opEqual, x, y))
	case graph.PrimitiveNotEqual:
		return truth(b.do(opUnequal, x, y))
	case graph.PrimitiveAnd:
		return truth(b.do(opAnd, b.do(opUnequal, x, zero), b.do(opUnequal, y, zero)))
	case graph.PrimitiveOr:
		return truth(b.do(opOr, b.do(opUnequal, x, zero), b.do(opUnequal, y, zero)))
	}
	panic("native: a primitive has no code")
}

// pick follows [graph.Choice] for two choices.
func (b *block) pick(index, x, y cell) results {
	is := func(i float64) cell {
		return b.do(opAnd, b.do(opLessEqual, b.number(i), index), b.do(opLess, index, b.number(i+1)))
	}
	isX, isY := is(0), is(1)
	return results{b.do(opChoose, isX, x, b.do(opChoose, isY, y, b.number(math.NaN()))),
		[]cell{b.do(opAnd, isX, b.number(1)), b.do(opAnd, isY, b.number(1))}}
}

func (b *block) polynomial(x cell, coefficients []float64) cell {
	return series.Estrin(x, coefficients, b.number,
		func(x cell) cell { return b.do(opMul, x, x) },
		func(x, y, z cell) cell { return b.do(opMulAdd, x, y, z) })
}

// exp returns eˣ = 2ᵏ(1+p) for x ≤ 710 or NaN.
func (b *block) exp(x cell) cell {
	x = b.do(opMax, b.number(-746), x)
	kBits := b.do(opMulAdd, x, b.number(math.Log2E), b.number(series.Rounder))
	k := b.do(opSub, kBits, b.number(series.Rounder))
	r := b.do(opMulSub, k, b.number(series.Ln2Low), b.do(opMulSub, k, b.number(series.Ln2High), x))
	p := b.do(opMulAdd, b.polynomial(r, series.Exp), b.do(opMul, r, r), r)
	// 2ᵏ itself may be out of range, so it is applied in two halves.
	power := func(kBits cell) cell { return b.do(opAddInt, b.do(opRaise, kBits), b.number(1)) }
	half := b.do(opHalve, kBits)
	scale := power(half)
	return b.do(opMul, b.do(opMulAdd, p, scale, scale), power(b.do(opSubInt, kBits, half)))
}

// logDeficit returns s and d such that log(1+f) = f − s·d.
func (b *block) logDeficit(f cell, coefficients []float64) (s, d cell) {
	s = b.do(opDiv, f, b.do(opAdd, f, b.number(2)))
	z := b.do(opMul, s, s)
	return s, b.do(opMulSub, b.polynomial(z, coefficients), z, f)
}

// log returns log x + extra, where extra is tiny. It writes x as m·2ᵏ with
// ¾ ≤ m < 1½, and makes k the result wherever that is not finite.
func (b *block) log(x, extra cell) cell {
	zero := b.number(0)
	tiny := b.do(opLess, x, b.number(0x1p-1022))
	shifted := b.do(opAddInt, b.do(opChoose, tiny, b.do(opMul, x, b.number(0x1p54)), x), b.bits(1<<51))
	f := b.do(opSub, b.do(opAddInt, b.do(opAnd, shifted, b.bits(1<<52-1)), b.number(0.75)), b.number(1))
	k := b.do(opSub, b.do(opOr, b.do(opLower, shifted), b.number(0x1p52)), b.number(0x1p52+1023))
	k = b.do(opSub, k, b.do(opAnd, tiny, b.number(54)))
	k = b.do(opChoose, b.do(opLess, x, b.number(math.Inf(1))), k, x)
	k = b.do(opChoose, b.do(opEqual, x, zero), b.number(math.Inf(-1)), k)
	k = b.do(opOr, k, b.do(opLess, x, zero))
	s, d := b.logDeficit(f, series.Log)
	low := b.do(opMulSub, s, d, b.do(opMulAdd, k, b.number(series.Ln2Low), extra))
	return b.do(opMulAdd, k, b.number(series.Ln2High), b.do(opAdd, f, low))
}

// shares returns 1/(1+e⁻ˣ) and 1/(1+eˣ), given small = e^−|x|.
func (b *block) shares(x, small cell) (p, q cell) {
	more := b.do(opDiv, b.number(1), b.do(opAdd, small, b.number(1)))
	less, negative := b.do(opMul, more, small), b.do(opLess, x, b.number(0))
	return b.do(opChoose, negative, less, more), b.do(opChoose, negative, more, less)
}

func (b *block) logSumExp(x, y cell, wanted bool) (out results) {
	gap := b.do(opAnd, b.do(opSub, x, y), b.do(opUnequal, x, y)) // equal infinities differ by 0
	small := b.exp(b.do(opOr, gap, b.bits(signBit)))
	s, d := b.logDeficit(small, series.WideLog)
	out.value = b.do(opMulSub, s, d, b.do(opAdd, b.do(opChoose, b.do(opLess, x, y), y, x), small))
	if wanted {
		p, q := b.shares(gap, small)
		out.slopes = []cell{p, q}
	}
	return out
}
