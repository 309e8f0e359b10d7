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

// The density is far from normal, so many steps are halved, and many swings rejected.
func TestSwingsKeepTheDensity(t *testing.T) {
	for name, swing := range map[string]func(*system){
		"one step":    func(s *system) { s.swing(swingAngle, 1) },
		"three steps": func(s *system) { s.swing(swingAngle, 3) },
		"a vault":     func(s *system) { s.vault(swingAngle) },
	} {
		rng := seeded.Rand(1, 0)
		s := newSystem(func(grad, x []float64) float64 { // the log of an exponential variate, times 0.5
			grad[0] = 2 - 2*math.Exp(2*x[0])
			return 2*x[0] - math.Exp(2*x[0])
		}, rng, 1)
		s.setMetric(diagonalMetric([]float64{1}))
		s.halvings = usualHalvings
		const n = 20_000
		after, moved := make([]float64, n), 0
		for i := range n {
			from := math.Log(rng.ExpFloat64()) / 2
			s.current.x[0] = from
			s.current.logp = s.density(s.current.force[:1], s.current.x[:1])
			s.setMetric(s.metric)
			if swing(s); s.current.x[0] != from {
				moved++
			}
			after[i] = math.Exp(2 * s.current.x[0])
		}
		slices.Sort(after)
		distance := 0.0
		for i, v := range after {
			distance = max(distance, math.Abs(1-math.Exp(-v)-float64(i)/n))
		}
		// Kolmogorov's statistic passes 1.95 once in a thousand times.
		if !(distance*math.Sqrt(n) < 1.95) || moved < n/4 {
			t.Errorf("after %s, %d of %d exact draws have moved, to a distance of %g", name, moved, n, distance)
		}
	}
}

func TestAVaultsErrorIsOfSecondOrderInTheMisfit(t *testing.T) {
	for _, angle := range []float64{swingAngle, math.Pi / 2} {
		// One coordinate starts at rest from 1, in effect, and so ends at the angle's cosine.
		const far = 1e6
		rise := func(misfit float64) float64 {
			var end float64
			s := newSystem(func(grad, x []float64) float64 {
				grad[0], end = -(1+misfit)*x[0], x[0]/far
				return grad[0] * x[0] / 2
			}, seeded.Rand(1, 0), 1)
			start := s.current
			start.x[0] = far
			start.logp = s.density(start.force[:1], start.x[:1])
			s.setMetric(diagonalMetric([]float64{1}))
			if s.vault(angle); math.Abs(end-math.Cos(angle)) > 1e-4+2*misfit {
				t.Errorf("a vault of %g ends at %g", angle, end)
			}
			return math.Abs(s.all[1].energy-s.trip.energy) / s.trip.energy
		}
		if none, small, large := rise(0), rise(1e-3), rise(1e-2); none > 1e-12 || math.Abs(large/small-100) > 10 {
			t.Errorf("at %g the energy changes by shares of %g, %g and %g", angle, none, small, large)
		}
	}
}
