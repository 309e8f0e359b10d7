// Package simd holds the vector kernels of occam: arithmetic, reductions and
// elementary functions over []float64.
//
// A kernel works on len(dst) elements, or len(x) if it returns a reduction. An
// output may be the same slice as an input, but must not overlap one otherwise.
// No kernel allocates, and one given too short an input panics.
//
// On amd64 the kernels are AVX-512 or AVX2 assembly, chosen at start-up, and on
// arm64 NEON. Other processors, and the build tag purego, get portable Go.
// Results do not depend on alignment, but may differ in the last bits from one
// set to another.
package simd

import "math"

// Fill sets every element of dst to c.
func Fill(dst []float64, c float64) { fill(dst, c) }

// Affine sets dst = a·x + c.
func Affine(dst []float64, a float64, x []float64, c float64) { affine(dst, a, x, c) }

// Axpy adds a·x to dst.
func Axpy(dst []float64, a float64, x []float64) { axpy(dst, a, x) }

// AddScaled sets dst = y + a·x.
func AddScaled(dst, y []float64, a float64, x []float64) { addScaled(dst, y, a, x) }

// Mul sets dst = x·y.
func Mul(dst, x, y []float64) { mul(dst, x, y) }

// MulAdd sets dst = x·y + z.
func MulAdd(dst, x, y, z []float64) { mulAdd(dst, x, y, z) }

// Div sets dst = x/y.
func Div(dst, x, y []float64) { div(dst, x, y) }

// Sum returns Σ x.
func Sum(x []float64) float64 { return sum(x) }

// Dot returns Σ x·y.
func Dot(x, y []float64) float64 { return dot(x, y) }

// InRange reports whether lo ≤ x ≤ hi for every element. NaN is in no range.
func InRange(x []float64, lo, hi float64) bool { return inRange(x, lo, hi) }

// KeepLeast sets least = x and labels = label wherever x < least.
func KeepLeast(least, labels, x []float64, label float64) { keepLeast(least, labels, x, label) }

// Gather sets dst[i] = src[index[i]]. dst must not overlap the elements read.
func Gather(dst, src []float64, index []int32) { gather(dst, src, index) }

// ScatterAdd adds x[i] to dst[index[i]] for each i < len(x). Indexes may repeat.
func ScatterAdd(dst []float64, index []int32, x []float64) { scatterAdd(dst, index, x) }

// Exp sets dst = eˣ.
func Exp(dst, x []float64) { exp(dst, x) }

// Log sets dst = log x.
func Log(dst, x []float64) { log(dst, x) }

// Log1p sets dst = log(1+x).
func Log1p(dst, x []float64) { log1p(dst, x) }

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) { sqrt(dst, x) }

// Inv sets dst = 1/x.
func Inv(dst, x []float64) { inv(dst, x) }

// ClampedSqrt sets dst = √min(hi, max(lo, x)), for positive normal bounds. It is
// faster than Sqrt, and may differ from it in the last bit.
func ClampedSqrt(dst, x []float64, lo, hi float64) { clampedSqrt(dst, x, lo, hi) }

// AddInv sets inverses = 1/x and adds them to sums. It is faster than Inv, and may
// differ from it in the last bit.
func AddInv(sums, inverses, x []float64) { addInv(sums, inverses, x) }

// SqrtSlope is Sqrt, and sets deriv to its derivative.
func SqrtSlope(dst, deriv, x []float64) { sqrtSlope(dst, deriv, x) }

// InvSlope is Inv, and sets deriv to its derivative.
func InvSlope(dst, deriv, x []float64) { invSlope(dst, deriv, x) }

// InvLogit sets dst = 1/(1+e⁻ˣ).
func InvLogit(dst, x []float64) { invLogit(dst, x) }

// Tanh sets dst = tanh x.
func Tanh(dst, x []float64) { tanh(dst, x) }

// Log1pExp sets dst = log(1+eˣ) and deriv = 1/(1+e⁻ˣ).
func Log1pExp(dst, deriv, x []float64) { log1pExp(dst, deriv, x) }

// SumLog1pExp returns Σ log(1+eˣ) and sets deriv = 1/(1+e⁻ˣ).
func SumLog1pExp(deriv, x []float64) float64 {
	// The kernels take one log of a product of factors up to 2, which must not overflow.
	chunk := 960
	if level != portable && !onARM {
		chunk *= 4 // a product in each lane
	}
	var total float64
	for ; len(x) > chunk; deriv, x = deriv[chunk:], x[chunk:] {
		total += sumLog1pExp(deriv, x[:chunk])
	}
	return total + sumLog1pExp(deriv, x)
}

// SumLog returns Σ log x and sets deriv = 1/x.
func SumLog(deriv, x []float64) float64 { return sumLog(deriv, x) }

// LogSumExp2 sets dst = log(eˣ+eʸ), and dx and dy to its partial derivatives.
// Where x equals y, infinite or not, both partials are ½.
func LogSumExp2(dst, dx, dy, x, y []float64) { logSumExp2(dst, dx, dy, x, y) }

// AddRatios adds w = eˣ/eʸ to sums, w² to squares and 1/w to inverses.
func AddRatios(sums, squares, inverses, x, y []float64) { addRatios(sums, squares, inverses, x, y) }

// LogPhi sets dst to the log of the standard normal CDF, and deriv to its derivative.
func LogPhi(dst, deriv, x []float64) { logPhi(dst, deriv, x) }

// Lgamma sets dst = log|Γ(x)| and digamma to its derivative.
// At a pole they are +Inf and NaN.
func Lgamma(dst, digamma, x []float64) {
	if inRange(first(x, len(dst)), math.SmallestNonzeroFloat64, math.MaxFloat64) {
		lgammaPositive(dst, digamma, x)
	} else {
		lgammaGo(dst, digamma, x)
	}
}
