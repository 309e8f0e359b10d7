package direct

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/linalg"
)

func TestStripsAreTheirMatrix(t *testing.T) {
	const n = 300
	rng := rand.New(rand.NewPCG(1, 1))
	random := func(n int) (x []float64) {
		for range n {
			x = append(x, rng.NormFloat64())
		}
		return x
	}
	u, v := random(n), random(n)
	for name, c := range map[string]struct {
		cols, most int
		cell       func(i, j int) float64
	}{
		"a diagonal":               {n, 50 * n, func(int, int) float64 { return 0 }},
		"a triangle":               {n, 170 * n, func(i, j int) float64 { return float64(min(max(j-i, 0), 1)) * rng.NormFloat64() }},
		"a low rank in a triangle": {n - 1, 70 * n, func(i, j int) float64 { return float64(min(max(j-i, 0), 1)) * (u[i]*v[j] + 1e-9*v[i]*u[j]) }},
	} {
		m := linalg.New(n, c.cols)
		for i := range n {
			for j := range c.cols {
				if m.Set(i, j, c.cell(i, j)); i == j {
					m.Set(i, j, 1+u[i])
				}
			}
		}
		s, x, y := NewStrips(m), random(c.cols), random(n)
		got, want := make([]float64, n+c.cols), make([]float64, n+c.cols)
		s.addAx(got[:n], x)
		s.addAtx(got[n:], y)
		linalg.AddAx(want[:n], m, x)
		linalg.AddAtx(want[n:], m, y)
		if !floats.EqualApprox(got, want, 1e-12) || s.cells > c.most {
			t.Errorf("%s is off by %g, in %d cells", name, floats.Distance(got, want, 2), s.cells)
		}
	}
}
