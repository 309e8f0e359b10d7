// Package special provides the special functions that distributions need. They
// work on the log scale, so that far tails keep their relative accuracy, and
// give partial derivatives beside their values.
//
// No function panics. An argument outside the domain gives NaN, as does a
// series that has not converged after five million terms.
package special

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// LogSqrt2Pi is log √(2π).
const LogSqrt2Pi = 0.918938533204672741780329736405617639

const (
	epsilon  = 0x1p-54
	maxTerms = 5_000_000
)

// The standard library's own are wrong near overflow and for subnormals on amd64.
func exp(x float64) float64 { return simd.ScalarExp(x) }
func log(x float64) float64 { return simd.ScalarLog(x) }

// Log1mExp returns log(1 − eˣ) for x ≤ 0.
func Log1mExp(x float64) float64 {
	if x > -math.Ln2 {
		return log(-math.Expm1(x))
	}
	return math.Log1p(-exp(x))
}

// log1pmx returns log(1 + x) − x.
func log1pmx(x float64) float64 {
	if !(math.Abs(x) < 0.25) {
		return math.Log1p(x) - x
	}
	// log(1 + x) = 2 atanh r with r = x / (2 + x), and 2r − x = −rx.
	r := x / (2 + x)
	sum := 0.0
	for k := 21.0; k > 1; k -= 2 {
		sum = sum*r*r + 2/k
	}
	return r * (r*r*sum - x)
}

// Expm1mx returns eˣ − 1 − x.
func Expm1mx(x float64) float64 {
	if math.Abs(x) < NearZero {
		return Expm1mxNearZero(x)
	}
	return exp(x) - 1 - x
}

// NearZero bounds the arguments of Expm1mxNearZero. Beyond it the plain difference keeps 13 digits.
const NearZero = 1.0 / 16

// Expm1mxNearZero is Taylor's series for Expm1mx.
func Expm1mxNearZero(x float64) float64 {
	s := x * x
	return s * (1.0/2 + x*(1.0/6) + s*(1.0/24+x*(1.0/120)+s*(1.0/720+x*(1.0/5040)+s*(1.0/40320+x*(1.0/362880)))))
}

// A Tail is the logarithm of a tail probability, with its partial derivatives.
type Tail struct {
	Log    float64
	DA, DB float64 // for the shapes
	DX     float64 // for log x in a gamma tail, and for logit x in a beta tail
}

var undefinedTail = Tail{math.NaN(), math.NaN(), math.NaN(), math.NaN()}

// Prob returns the probability itself.
func (t Tail) Prob() float64 { return exp(t.Log) }

// flipIf returns the other tail when asked to.
func (t Tail) flipIf(flip bool) Tail {
	if !flip {
		return t
	}
	rest := Log1mExp(min(t.Log, 0))
	if math.IsInf(rest, -1) {
		return Tail{Log: rest}
	}
	odds := -exp(t.Log - rest)
	return Tail{rest, odds * t.DA, odds * t.DB, odds * t.DX}
}
