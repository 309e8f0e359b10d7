package sampling

import (
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// Resample picks n positions in proportion to their weights, by systematic
// resampling. They come in order, so that copies are neighbours, and the
// diagnostics of chains count them once.
func Resample(weights []float64, n int, rng *rand.Rand) []int {
	picks, step := make([]int, 0, n), simd.Sum(weights)/float64(n)
	next, sum, last := step*rng.Float64(), 0.0, 0
	for i, w := range weights {
		if w > 0 {
			last = i
		}
		for sum += w; next < sum && len(picks) < n; next += step {
			picks = append(picks, i)
		}
	}
	for len(picks) < n { // rounding
		picks = append(picks, last)
	}
	return picks
}
