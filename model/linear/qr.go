package linear

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// regress returns the least-squares coefficients of column j on the first k.
func regress(r *mat.Dense, k, j int) []float64 {
	w := mat.Col(nil, j, r)[:k]
	linalg.SolveUVec(linalg.Of(r).Slice(0, k, 0, k), w)
	return w
}

// squares returns the sum of squares of rows from ≤ i < to of column j.
func squares(r *mat.Dense, j, from, to int) float64 {
	var sum float64
	for i := from; i < to; i++ {
		sum += r.At(i, j) * r.At(i, j)
	}
	return sum
}

// invert returns the inverse of the leading k × k triangle of r.
func invert(r *mat.Dense, k int) *mat.Dense {
	inverse := linalg.New(k, k)
	linalg.InvertU(inverse, linalg.Of(r).Slice(0, k, 0, k))
	return inverse.Dense()
}

// spectralNorm returns a square matrix's largest singular value, by the power
// method.
func spectralNorm(a *mat.Dense) float64 {
	raw := a.RawMatrix()
	v, u := make([]float64, raw.Cols), make([]float64, raw.Rows)
	for j := range v {
		v[j] = math.Sin(float64(j + 1)) // in no symmetry of the matrix
	}
	var norm float64
	for range 1000 {
		simd.Affine(v, 1/math.Sqrt(simd.Dot(v, v)), v, 0)
		clear(u)
		simd.MatTVecStride(u, raw.Data, raw.Stride, v)
		previous := norm
		if norm = math.Sqrt(simd.Dot(u, u)); !(norm-previous > 1e-13*norm) {
			break
		}
		simd.Affine(u, 1/norm, u, 0)
		clear(v)
		simd.MatVecStride(v, raw.Data, raw.Stride, u)
	}
	return norm
}
