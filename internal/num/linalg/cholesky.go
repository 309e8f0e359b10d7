package linalg

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Cholesky replaces the symmetric A, of which it reads the upper triangle, with
// the upper triangular U of A = UᵀU, zeros included. It reports whether A is
// positive definite and finite; if not, A is left spoilt.
func Cholesky(a Matrix) bool {
	agree(a.Rows, a.Cols)
	if !factor(a) {
		return false
	}
	for i := range a.Rows {
		clear(a.Row(i)[:i])
	}
	return true
}

func factor(a Matrix) bool {
	n := a.Rows
	if n > 48 {
		a11, a12, _, a22 := quarters(a)
		if !factor(a11) {
			return false
		}
		SolveUt(a11, a12)
		product{c: a22, alpha: -1, a: a12, b: a12, aT: true, upper: true}.add()
		return factor(a22)
	}
	for i := range n {
		row := a.Row(i)[i:]
		simd.MatMul(row, 0, -1, a.Data[i:], 0, a.Stride, a.Data[i:], a.Stride, 1, n-i, i)
		if !(row[0] > 0 && finite.Is(row[0])) {
			return false
		}
		pivot := math.Sqrt(row[0])
		simd.Affine(row, 1/pivot, row, 0)
		row[0] = pivot
	}
	return true
}

// LogDet returns log |UᵀU|.
func LogDet(u Matrix) float64 {
	var sum float64
	for i := range u.Rows {
		sum += simd.ScalarLog(u.At(i, i))
	}
	return 2 * sum
}

// SolveU replaces B with U⁻¹·B. Like every solver here, it reads only the upper
// triangle of U.
func SolveU(u, b Matrix) { solve(u, b, false) }

// SolveUt replaces B with U⁻ᵀ·B.
func SolveUt(u, b Matrix) { solve(u, b, true) }

func solve(u, b Matrix, transposed bool) {
	agree(u.Rows, u.Cols)
	agree(u.Rows, b.Rows)
	const strip = 192 // columns of B that stay in cache under a small triangle
	n := u.Rows
	switch {
	case n == 0 || b.Cols == 0:
	case b.Cols == 1 && b.Stride == 1 && transposed:
		SolveUtVec(u, b.Data[:n])
	case b.Cols == 1 && b.Stride == 1:
		SolveUVec(u, b.Data[:n])
	case n <= 96 && b.Cols > strip:
		for j := 0; j < b.Cols; j += strip {
			solve(u, b.Slice(0, n, j, min(j+strip, b.Cols)), transposed)
		}
	case n > 6:
		u11, u12, _, u22 := quarters(u)
		b1, b2 := b.RowRange(0, u11.Rows), b.RowRange(u11.Rows, n)
		if transposed {
			solve(u11, b1, true)
			AddAtB(b2, -1, u12, b1)
			solve(u22, b2, true)
		} else {
			solve(u22, b2, false)
			AddAB(b1, -1, u12, b2)
			solve(u11, b1, false)
		}
	case transposed:
		for i := range n {
			row := b.Row(i)
			simd.MatMul(row, 0, -1, u.Data[i:], 0, u.Stride, b.Data, b.Stride, 1, b.Cols, i)
			simd.Affine(row, 1/u.At(i, i), row, 0)
		}
	default:
		for i := n - 1; i >= 0; i-- {
			row := b.Row(i)
			simd.MatMul(row, 0, -1, u.Row(i)[i+1:], 0, 1, b.RowRange(i+1, n).Data, b.Stride, 1, b.Cols, n-1-i)
			simd.Affine(row, 1/u.At(i, i), row, 0)
		}
	}
}

// SolveUVec replaces x with U⁻¹·x.
func SolveUVec(u Matrix, x []float64) {
	agree(u.Rows, len(x))
	for i := len(x) - 1; i >= 0; i-- {
		row := u.Row(i)
		x[i] = (x[i] - simd.Dot(x[i+1:], row[i+1:])) / row[i]
	}
}

// SolveUtVec replaces x with U⁻ᵀ·x.
func SolveUtVec(u Matrix, x []float64) {
	agree(u.Rows, len(x))
	for i := range x {
		row := u.Row(i)
		x[i] /= row[i]
		simd.Axpy(x[i+1:], -x[i], row[i+1:])
	}
}

// CholeskySolve replaces B with (UᵀU)⁻¹·B.
func CholeskySolve(u, b Matrix) {
	SolveUt(u, b)
	SolveU(u, b)
}

// CholeskySolveVec replaces x with (UᵀU)⁻¹·x.
func CholeskySolveVec(u Matrix, x []float64) {
	SolveUtVec(u, x)
	SolveUVec(u, x)
}

// InvertU sets dst = U⁻¹, zeros included.
func InvertU(dst, u Matrix) {
	agree(dst.Rows, u.Rows)
	agree(dst.Cols, u.Rows)
	dst.Zero()
	dst.AddDiagonal(1)
	const strip = 96
	for j := 0; j < u.Rows; j += strip {
		end := min(j+strip, u.Rows)
		SolveU(u.Slice(0, end, 0, end), dst.Slice(0, end, j, end))
	}
}

// CholeskyInvert replaces U with the whole of X = (UᵀU)⁻¹. By blocks, with
// T = U₁₁⁻¹U₁₂: X₂₁ = −X₂₂Tᵀ and X₁₁ = (U₁₁ᵀU₁₁)⁻¹ − T·X₂₁.
func CholeskyInvert(u Matrix) {
	agree(u.Rows, u.Cols)
	if u.Rows <= smallInverse {
		invertSmall(u)
		return
	}
	x11, t, x21, x22 := quarters(u)
	SolveU(x11, t)
	CholeskyInvert(x11)
	CholeskyInvert(x22)
	x21.Zero()
	AddABt(x21, -1, x22, t)
	product{c: x11, alpha: -1, a: t, b: x21, upper: true}.add()
	Mirror(x11)
	Transpose(t, x21)
}

const smallInverse = 24

// invertSmall is CholeskyInvert's recurrence, a row at a time.
func invertSmall(u Matrix) {
	var buffer [smallInverse]float64
	n := u.Rows
	for i := n - 1; i >= 0; i-- {
		inverse := 1 / u.At(i, i)
		row, t := u.Row(i)[i+1:], buffer[:n-1-i]
		simd.Affine(t, -inverse, row, 0)
		clear(row)
		AddAx(row, u.Slice(i+1, n, i+1, n), t)
		u.Set(i, i, inverse*inverse+simd.Dot(t, row))
		for j, v := range row {
			u.Set(i+1+j, i, v)
		}
	}
}
