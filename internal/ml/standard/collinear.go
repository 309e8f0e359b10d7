package standard

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// MaxInflation is the variance inflation factor above which a column is called
// nearly collinear: other columns explain 99.9% of it.
const MaxInflation = 1000

// Collinear returns the columns that earlier ones all but determine. It looks
// at a sample of rows, and at no design so wide that chance or cost would rule.
func Collinear(x *mat.Dense) []int {
	const widest, spareRows = 256, 500
	n, p := x.Dims()
	if p < 2 || p > widest || n < p+5 {
		return nil
	}
	rows := subset.Sequence(min(n, p+spareRows))
	for i := range rows {
		rows[i] = i * n / len(rows)
	}
	sample := subset.Rows(x, rows)
	scaler := NewScaler(sample)
	scaler.Apply(sample)
	columns := mat.DenseCopyOf(sample.T())

	// Modified Gram-Schmidt: what is left of a column is what is new in it.
	var found []int
	for j := range p {
		v := columns.RawRowView(j)
		left := simd.Dot(v, v)
		if left*MaxInflation < float64(len(rows)) || math.IsNaN(left) {
			if scaler.SD[j] > 0 && (len(rows) == n || !sparse(sample, j)) {
				found = append(found, j)
			}
			continue
		}
		for k := j + 1; k < p; k++ {
			later := columns.RawRowView(k)
			simd.Axpy(later, -simd.Dot(v, later)/left, v)
		}
	}
	return found
}

// sparse reports whether a standardised column rests on so few of a sample's
// rows, as the indicator of a rare level does, that the sample cannot judge it.
func sparse(sample *mat.Dense, j int) bool {
	n := sample.RawMatrix().Rows
	for i := range n {
		if v := sample.At(i, j); 10*v*v > float64(n) {
			return true
		}
	}
	return false
}
