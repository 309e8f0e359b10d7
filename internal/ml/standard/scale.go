// Package standard centres and scales columns.
package standard

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Means returns the mean of each column. A constant column's is that constant
// exactly, so that centring leaves zeros rather than rounding error.
func Means(x *mat.Dense) []float64 { return WeightedMeans(x, nil) }

// WeightedMeans is Means for rows that have weights.
func WeightedMeans(x *mat.Dense, weights []float64) []float64 {
	n, p := x.Dims()
	first := x.RawRowView(0)
	sum, row := make([]float64, p), make([]float64, p)
	for i := range n {
		simd.AddScaled(row, x.RawRowView(i), -1, first)
		simd.Axpy(sum, weighting.Weight(weights, i), row)
	}
	simd.AddScaled(sum, first, 1/weighting.TotalWeight(weights, n), sum)
	return sum
}

// A Scaler centres and scales columns.
type Scaler struct {
	Mean []float64 `json:"mean"`
	SD   []float64 `json:"sd"` // with divisor n; 0 for a constant column
}

// NewScaler learns each column's mean and standard deviation.
func NewScaler(x *mat.Dense) Scaler { return NewWeightedScaler(x, nil) }

// NewWeightedScaler is NewScaler as if each row were repeated by its weight.
func NewWeightedScaler(x *mat.Dense, weights []float64) Scaler {
	n, p := x.Dims()
	s := Scaler{Mean: WeightedMeans(x, weights), SD: make([]float64, p)}
	// The sum is compensated (Kahan 1965), because its last bits settle ties of distance.
	lost, term, sum := make([]float64, p), make([]float64, p), make([]float64, p)
	for i := range n {
		simd.AddScaled(term, x.RawRowView(i), -1, s.Mean)
		if simd.Mul(term, term, term); weights != nil {
			simd.Affine(term, weights[i], term, 0)
		}
		simd.Axpy(term, -1, lost)
		simd.AddScaled(sum, s.SD, 1, term)
		simd.AddScaled(lost, sum, -1, s.SD)
		simd.Axpy(lost, -1, term)
		s.SD, sum = sum, s.SD
	}
	total := weighting.TotalWeight(weights, n)
	for j, squares := range s.SD {
		s.SD[j] = math.Sqrt(squares / total)
	}
	return s
}

// Apply standardises x in place. A column that was constant becomes 0.
func (s Scaler) Apply(x *mat.Dense) {
	for i := range x.RawMatrix().Rows {
		row := x.RawRowView(i)
		for j, sd := range s.SD {
			// Dividing rounds as other tools do, and rounding settles ties of distance.
			if row[j] = (row[j] - s.Mean[j]) / sd; sd == 0 {
				row[j] = 0
			}
		}
	}
}
