package special

import (
	"math"
	"slices"
)

// Softmax turns scores into probabilities in place and returns the log of the
// sum of their exponentials.
func Softmax(scores []float64) float64 {
	top, sum := slices.Max(scores), 0.0
	for k, s := range scores {
		scores[k] = math.Exp(s - top)
		sum += scores[k]
	}
	for k := range scores {
		scores[k] /= sum
	}
	return top + math.Log(sum)
}
