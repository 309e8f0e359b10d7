// Package simd holds the vector kernels of occam: arithmetic, reductions and
// elementary functions over []float64.
//
// A kernel works on len(dst) elements, or len(x) if it returns a reduction. An
// output may be the same slice as an input, but must not overlap one otherwise.
// No kernel allocates, and one given too short an input panics.
//
// On amd64 the kernels are AVX-512 or AVX2 assembly, chosen at start-up. Other
// processors, and the build tag purego, get portable Go. Results do not depend
// on alignment, but may differ in the last bits from one set to another.
package simd

// Name returns the set of kernels in use: "avx512", "avx2" or "portable".
func Name() string { return "portable" }

// Fill sets every element of dst to c.
func Fill(dst []float64, c float64) { fillGo(dst, c) }

// Affine sets dst = a·x + c.
func Affine(dst []float64, a float64, x []float64, c float64) { affineGo(dst, a, x, c) }

// Axpy adds a·x to dst.
func Axpy(dst []float64, a float64, x []float64) { axpyGo(dst, a, x) }

// AddScaled sets dst = y + a·x.
func AddScaled(dst, y []float64, a float64, x []float64) { addScaledGo(dst, y, a, x) }

// Mul sets dst = x·y.
func Mul(dst, x, y []float64) { mulGo(dst, x, y) }

// MulAdd sets dst = x·y + z.
func MulAdd(dst, x, y, z []float64) { mulAddGo(dst, x, y, z) }

// Div sets dst = x/y.
func Div(dst, x, y []float64) { divGo(dst, x, y) }

// Sum returns Σ x.
func Sum(x []float64) float64 { return sumGo(x) }

// Dot returns Σ x·y.
func Dot(x, y []float64) float64 { return dotGo(x, y) }

// InRange reports whether lo ≤ x ≤ hi for every element. NaN is in no range.
func InRange(x []float64, lo, hi float64) bool { return inRangeGo(x, lo, hi) }

// Gather sets dst[i] = src[index[i]]. dst must not overlap the elements read.
func Gather(dst, src []float64, index []int32) { gatherGo(dst, src, index) }

// ScatterAdd adds x[i] to dst[index[i]] for each i < len(x). Indexes may repeat.
func ScatterAdd(dst []float64, index []int32, x []float64) { scatterAddGo(dst, index, x) }

// MatVec adds A·x to dst, for A column-major, len(dst) × len(x). dst must not
// overlap a or x.
func MatVec(dst, a, x []float64) { matVecGo(dst, a, x) }

// MatTVec adds Aᵀ·y to dst, for A column-major, len(y) × len(dst). dst must not
// overlap a or y.
func MatTVec(dst, a, y []float64) { matTVecGo(dst, a, y) }

// Exp sets dst = eˣ.
func Exp(dst, x []float64) { expGo(dst, x) }

// Log sets dst = log x.
func Log(dst, x []float64) { logGo(dst, x) }

// Log1p sets dst = log(1+x).
func Log1p(dst, x []float64) { log1pGo(dst, x) }

// Sqrt sets dst = √x.
func Sqrt(dst, x []float64) { sqrtGo(dst, x) }

// Inv sets dst = 1/x.
func Inv(dst, x []float64) { invGo(dst, x) }

// InvLogit sets dst = 1/(1+e⁻ˣ).
func InvLogit(dst, x []float64) { invLogitGo(dst, x) }

// Tanh sets dst = tanh x.
func Tanh(dst, x []float64) { tanhGo(dst, x) }

// Log1pExp sets dst = log(1+eˣ) and deriv = 1/(1+e⁻ˣ).
func Log1pExp(dst, deriv, x []float64) { log1pExpGo(dst, deriv, x) }

// SumLog1pExp returns Σ log(1+eˣ) and sets deriv = 1/(1+e⁻ˣ).
func SumLog1pExp(deriv, x []float64) float64 { return sumLog1pExpGo(deriv, x) }

// SumLog returns Σ log x and sets deriv = 1/x.
func SumLog(deriv, x []float64) float64 { return sumLogGo(deriv, x) }

// LogSumExp2 sets dst = log(eˣ+eʸ), and dx and dy to its partial derivatives.
// Where x equals y, infinite or not, both partials are ½.
func LogSumExp2(dst, dx, dy, x, y []float64) { logSumExp2Go(dst, dx, dy, x, y) }

// Lgamma sets dst = log|Γ(x)| and digamma to its derivative.
func Lgamma(dst, digamma, x []float64) { lgammaGo(dst, digamma, x) }

// ScalarExp returns eˣ. Unlike math.Exp, it is right up to overflow.
func ScalarExp(x float64) float64 { return scalarExpGo(x) }

// ScalarLog returns log x. Unlike math.Log, it is right for subnormal x.
func ScalarLog(x float64) float64 { return scalarLogGo(x) }
