package direct

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

func TestASparseMatrixMultipliesAtEitherWidth(t *testing.T) {
	rng := seeded.Rand(1, 2)
	for _, cols := range []int{40, math.MaxUint16 + 1, math.MaxUint16 + 2} {
		rows, x, y := make([][]Cell, 23), make([]float64, cols), make([]float64, 23)
		for j := range x {
			x[j] = rng.NormFloat64()
		}
		ax, aty := slices.Clone(y), make([]float64, cols)
		for i := range rows {
			y[i], rows[i] = rng.NormFloat64(), []Cell{{cols - 1, 0.5}}
			for range rng.IntN(12) {
				rows[i] = append(rows[i], Cell{rng.IntN(cols), max(1, 2*rng.NormFloat64())})
			}
			for _, c := range rows[i] {
				ax[i] -= 3 * c.Value * x[c.Column]
				aty[c.Column] -= 3 * c.Value * y[i]
			}
		}
		s, forth, back := NewSparse(rows), make([]float64, len(y)), make([]float64, cols)
		s.addAx(forth, -3, x)
		s.addAtx(back, -3, y)
		if !floats.EqualApprox(forth, ax, 1e-12) || !floats.EqualApprox(back, aty, 1e-12) {
			t.Errorf("the products with %d columns are wrong", cols)
		}
	}
}
