package rank

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// MaxInflation is the variance inflation factor above which a column is called
// nearly collinear: other columns explain 99.9% of it.
const MaxInflation = 1000

// Near returns the columns that earlier ones all but determine. It looks
// at a sample of rows, and at no design so wide that chance or cost would rule.
func Near(ctx context.Context, x *mat.Dense) []int {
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
	scaler := standard.NewScaler(sample)
	scaler.Apply(sample)
	least := func(int) float64 { return math.Sqrt(float64(len(rows)) / MaxInflation) }
	var found []int
	for _, r := range sweep(ctx, linalg.Of(sample).Transposed(), least) {
		if j := r.Column; scaler.SD[j] > 0 && (len(rows) == n || !sparse(sample, j)) {
			found = append(found, j)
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
