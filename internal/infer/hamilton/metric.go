package hamilton

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// A metric applies the inverse mass matrix Σ of a [posterior.Metric]. Its
// vectors are padded with zeros to whole registers. It is immutable.
type metric struct {
	posterior.Metric
	variance, inverseScale []float64

	// Σ = diag(variance) + wide·basisᵀ and Σ^-½ = diag(inverseScale) + narrow·unitᵀ,
	// all with a column for each direction. With directions for over half the
	// dimensions, the two are multiplied out.
	wide, basis, narrow, unit []float64
	dense, denseRoot          []float64

	misfit misfit
	normal bool // it makes the posterior nearly a standard normal
}

func padded(dim int) int { return (dim + 7) &^ 7 }

func newMetric(from posterior.Metric) *metric {
	dim, rank := len(from.Scale), len(from.Variances)
	n := padded(dim)
	m := &metric{Metric: from, variance: make([]float64, n), inverseScale: make([]float64, n)}
	simd.Mul(m.variance[:dim], from.Scale, from.Scale)
	simd.Inv(m.inverseScale[:dim], from.Scale)
	if rank == 0 {
		return m
	}
	m.wide, m.basis = make([]float64, n*rank), make([]float64, n*rank)
	m.narrow, m.unit = make([]float64, n*rank), make([]float64, n*rank)
	for k, u := range from.Directions {
		column := func(matrix []float64) []float64 { return matrix[k*n:][:dim] }
		copy(column(m.unit), u)
		simd.Mul(column(m.basis), u, from.Scale)
		simd.Affine(column(m.wide), from.Variances[k]-1, column(m.basis), 0)
		simd.Mul(column(m.narrow), u, m.inverseScale)
		simd.Affine(column(m.narrow), 1/math.Sqrt(from.Variances[k])-1, column(m.narrow), 0)
	}
	if 2*rank > dim {
		multiply := func(diagonal, left, right []float64) []float64 {
			product := make([]float64, n*dim)
			for i := range dim {
				product[i*n+i] = diagonal[i]
			}
			simd.MatMul(product, n, 1, right, 1, n, left, n, dim, n, rank)
			return product
		}
		m.dense, m.denseRoot = multiply(m.variance, m.wide, m.basis), multiply(m.inverseScale, m.narrow, m.unit)
		m.wide, m.basis, m.narrow, m.unit = nil, nil, nil, nil
	}
	return m
}

func diagonalMetric(scale []float64) *metric {
	return newMetric(posterior.Metric{Scale: slices.Clone(scale)})
}

// apply sets dst = Σ·x.
func (m *metric) apply(dst, x, scratch []float64) {
	m.product(dst, x, scratch, m.dense, m.variance, m.wide, m.basis)
}

// drawMomentum draws dst from a normal distribution of covariance Σ⁻¹.
func (m *metric) drawMomentum(dst, z, scratch []float64, rng *rand.Rand) {
	for i := range m.Scale {
		z[i] = rng.NormFloat64()
	}
	m.product(dst, z, scratch, m.denseRoot, m.inverseScale, m.narrow, m.unit)
}

func (m *metric) product(dst, x, scratch, dense, diagonal, left, right []float64) {
	if dense != nil {
		clear(dst)
		simd.MatVec(dst, dense, x[:len(m.Scale)])
		return
	}
	simd.Mul(dst, diagonal, x)
	if left != nil {
		scratch = scratch[:len(m.Variances)]
		clear(scratch)
		simd.MatTVec(scratch, right, x[:len(dst)])
		simd.MatVec(dst, left, scratch)
	}
}

// stepCost is the nanoseconds of a leapfrog step and its share of the tree,
// given those of the gradient, with a metric of so many directions.
func stepCost(gradient float64, dim, rank int) float64 {
	elements := float64(padded(dim) * min(2*rank, dim))
	each := 0.07
	switch {
	case elements > 100_000: // beyond the second cache
		each = 0.25
	case elements > 3000: // beyond the first
		each = 0.14
	}
	return gradient + 60 + float64(dim) + each*elements
}
