package evidence

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// Stack returns the weights, which sum to 1, of the mixture of models whose
// leave-one-out score is best (Yao, Vehtari, Simpson and Gelman 2018). elpd
// holds the scores of the same rows for each model. Nil counts are ones.
func Stack(elpd [][]float64, counts []float64) []float64 {
	k, n := len(elpd), len(elpd[0])
	densities, best := grid(k, n), slices.Clone(elpd[0])
	for _, scores := range elpd {
		for i, score := range scores {
			best[i] = max(best[i], score)
		}
	}
	for m, scores := range elpd {
		simd.AddScaled(densities[m], scores, -1, best)
		simd.Exp(densities[m], densities[m])
	}
	// The objective is concave, so moving weight between the two models whose
	// slopes differ most ends at its maximum.
	weights, mixture, gap, work := slices.Repeat([]float64{1 / float64(k)}, k), best, make([]float64, n), make([]float64, n)
	slope := func(direction []float64, step float64) float64 {
		simd.AddScaled(work, mixture, step, direction)
		simd.Div(work, direction, work)
		return sum(work, counts)
	}
	for range 200 * k {
		clear(mixture)
		for m, w := range weights {
			simd.Axpy(mixture, w, densities[m])
		}
		to, from, slopes := 0, -1, make([]float64, k)
		for m := range slopes {
			if slopes[m] = slope(densities[m], 0); slopes[m] > slopes[to] {
				to = m
			}
			if weights[m] > 0 && (from < 0 || slopes[m] < slopes[from]) {
				from = m
			}
		}
		if !(slopes[to]-slopes[from] > 1e-10*slopes[to]) {
			break
		}
		simd.AddScaled(gap, densities[to], -1, densities[from])
		step := weights[from]
		if slope(gap, step*(1-1e-12)) < 0 {
			step = descend(step, func(step float64) (float64, float64) {
				first := slope(gap, step)
				simd.Mul(work, work, work)
				return first, sum(work, counts)
			})
		}
		weights[to], weights[from] = weights[to]+step, weights[from]-step
	}
	return weights
}

// descend returns the root between 0 and high of a falling function, which also
// gives how steeply it falls. It takes Newton's steps where they stay within the bracket.
func descend(high float64, f func(x float64) (value, fall float64)) (x float64) {
	low := 0.0
	for range 60 {
		value, fall := f(x)
		if value > 0 {
			low = x
		} else {
			high = x
		}
		if value*value < 1e-20*fall {
			break
		}
		if x += value / fall; !(low < x && x < high) {
			x = (low + high) / 2
		}
	}
	return x
}
