package posterior

import (
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

func TestQuantilesAreThoseOfASort(t *testing.T) {
	rng := seeded.Rand(1, 1)
	for name, draw := range map[string]func() float64{
		"normal":   rng.NormFloat64,
		"counts":   func() float64 { return float64(rng.IntN(4)) },
		"many":     func() float64 { return float64(rng.IntN(515) - 1) },
		"halves":   func() float64 { return float64(rng.IntN(4)) + 0.5*float64(rng.IntN(200)/199) },
		"heavy":    func() float64 { return math.Exp(30 * rng.NormFloat64()) },
		"huge":     func() float64 { return 1.7e308 * (2*rng.Float64() - 1) },
		"infinite": func() float64 { return 1 / float64(rng.IntN(50)) },
		"constant": func() float64 { return 7 },
	} {
		for _, n := range []int{1, 2, 127, 128, 1001, 4000} {
			x := make([]float64, n)
			for i := range x {
				x[i] = draw()
			}
			sorted, p := slices.Sorted(slices.Values(x)), []float64{0.95, 0, 0.05, 0.5, rng.Float64(), 1}
			for k, got := range Quantiles(x, p...) {
				if want := quantile(n, func(i int) float64 { return sorted[i] }, p[k]); got != want {
					t.Errorf("%d %s values at %g: %g, want %g", n, name, p[k], got, want)
				}
			}
		}
	}
}
