package hamilton

import (
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

func TestARotatingStepKeepsAStandardNormalsEnergy(t *testing.T) {
	const dim = 1000
	rng := seeded.Rand(1, 0)
	s := newSystem(func(grad, x []float64) float64 {
		simd.Affine(grad, -1, x, 5) // wherever it is centred
		return -simd.Dot(grad, grad) / 2
	}, rng, dim)
	start := s.current
	for i := range dim {
		start.x[i] = 5 + rng.NormFloat64()
	}
	start.logp = s.density(start.force[:dim], start.x[:dim])
	s.setMetric(diagonalMetric(slices.Repeat([]float64{1}, dim)))
	s.launch()
	for _, s.exact = range []float64{0, maxTurn} {
		end := s.take()
		s.leapfrog(end, start, 1.1)
		if rise := math.Abs(end.energy - start.energy); (rise < 1e-9) != (s.exact > 0) {
			t.Errorf("with rotations up to %g the energy changes by %g", s.exact, rise)
		}
	}
}

func TestTheMisfitAllowsForAMetricsDirections(t *testing.T) {
	// These have the second moments of a normal whose variances are 4 and 1.
	c := cloud{n: 2, dim: 2, x: []float64{2, 1, 2, -1}, g: []float64{-0.5, -1, -0.5, 1}}
	if got := c.misfit(posterior.Metric{}).share; math.Abs(got-1.8) > 1e-12 {
		t.Errorf("without the direction it is %g, want 1.5² / 1.25", got)
	}
	if got := c.misfit(posterior.Metric{Directions: [][]float64{{1, 0}}, Variances: []float64{4}}); got.share+got.total+got.worst > 1e-12 {
		t.Errorf("with the direction it is %g, want 0", got)
	}
}
