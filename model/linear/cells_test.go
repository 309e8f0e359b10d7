package linear

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

func TestCellsChangeNoFit(t *testing.T) {
	const n, levels = 600, 30
	rng := seeded.Rand(1, 0)
	x, y, weights := mat.NewDense(n, levels+2, nil), make([]float64, n), make([]float64, n)
	for i := range y {
		row := x.RawRowView(i)
		row[i%(levels-1)], row[levels], row[levels+1] = 1, 1e6+rng.NormFloat64(), float64(rng.IntN(2))
		y[i], weights[i] = float64(rng.IntN(4+i%7)), math.Exp(3*rng.NormFloat64())
		row[levels-1] = rng.Float64()
	}
	for _, s := range []GLMSettings{{Family: Poisson, NoIntercept: true, Weights: weights}, {Family: Gaussian, Lambda: 0.5}} {
		var fits [2]*scoring
		for k := range fits {
			g, err := newScoring(x, y, &s)
			if err != nil || g.cells == nil || len(g.cells.members) != 2*(levels-1) {
				t.Fatalf("%s: no cells, or the wrong ones: %v", s.Family, err)
			}
			if fits[k] = g; k == 0 {
				g.cells = nil
			}
			if err := g.fit(t.Context(), s.Lambda); err != nil {
				t.Fatal(err)
			}
		}
		var information [2]mat.Dense
		for k, g := range fits {
			information[k].Mul(g.r.T(), g.r)
		}
		if !floats.EqualApprox(fits[0].eta, fits[1].eta, 1e-7) || !mat.EqualApprox(&information[0], &information[1], 1e-6) {
			t.Errorf("%s: the fits differ", s.Family)
		}
	}
}
