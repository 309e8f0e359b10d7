package simd

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd/series"
)

// ScalarExp returns eˣ with a short chain of dependencies, for recurrences.
// Unlike math.Exp, it is right up to overflow.
func ScalarExp(x float64) float64 {
	if !(math.Abs(x) <= 700) {
		return extremeExp(x)
	}
	scale, p := reduceExp(x)
	s := math.Float64frombits(scale)
	return s + s*p
}

// reduceExp writes eˣ as 2^(k/128)·(1+p) and returns the bits of that power,
// whose exponent wraps around if it is out of range.
func reduceExp(x float64) (scale uint64, p float64) {
	k := x*(128*math.Log2E) + series.Rounder
	bits := math.Float64bits(k)
	k -= series.Rounder
	r := x - k*(series.Ln2High/128) - k*(series.Ln2Low/128)
	r2 := r * r
	return expTable[bits%128] + bits<<45, r + r2*(1.0/2+r*(1.0/6)) + r2*r2*(1.0/24+r*(1.0/120))
}

func extremeExp(x float64) float64 {
	switch {
	case x > 710:
		return math.Inf(1)
	case x < -746:
		return 0
	}
	scale, p := reduceExp(x) // NaN stays NaN
	if x > 0 {
		s := math.Float64frombits(scale - 100<<52)
		return (s + s*p) * 0x1p100
	}
	s := math.Float64frombits(scale + 100<<52)
	return (s + s*p) * 0x1p-100
}

// ScalarLog returns log x with a short chain of dependencies, for recurrences.
// Unlike math.Log, it is right for subnormal x.
func ScalarLog(x float64) float64 {
	const smallest, infinity, threeQuarters = 1 << 52, 0x7ff << 52, 0x3fe8 << 48
	bits := math.Float64bits(x)
	if bits-smallest >= infinity-smallest {
		if !(0 < x && x < 1) {
			return math.Log(x)
		}
		bits = math.Float64bits(x*0x1p54) - 54<<52
	}
	// x = 2ᵏ·z, and z = c·(1+r) for the nearest c of the table.
	rounded := bits + 1<<44 - threeQuarters
	k := float64(int64(rounded) >> 52)
	entry := &logTable[rounded>>45%128]
	z := bits - rounded&^(1<<52-1)
	r := (math.Float64frombits(z) - math.Float64frombits((z+1<<44)&^(1<<45-1))) * entry.inverse
	r2 := r * r
	r4 := r2 * r2
	rest := (k*series.Ln2Low + entry.low + r2*(-1.0/2+r*(1.0/3))) + r4*((-1.0/4+r*(1.0/5))+r2*(-1.0/6+r*(1.0/7)))
	return (k*series.Ln2High + entry.high + r) + rest
}
