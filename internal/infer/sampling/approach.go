package sampling

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Objective returns minus the log density, for an optimiser. If the target has
// no gradient, it is taken by differences.
func (e *Evaluator) Objective() optimize.Func {
	if !e.HasGradient() {
		return optimize.Differenced(func(x []float64) float64 { return -e.Try(nil, x) })
	}
	return func(grad, x []float64) float64 {
		logp := e.Try(grad, x)
		simd.Affine(grad, -1, grad, 0)
		return -logp
	}
}

// Approach moves x up the density by L-BFGS if it is very far down, where a
// chain's steps are tiny beside the way to go. It returns the log density, and
// stores the gradient unless grad is nil. scale may be nil too.
//
// It stops a thousand nats for each dimension short of the best point seen. The
// density of a hierarchical model has no maximum, but a scale that shrinks to
// the least float64 gains less than that, so x is never left in such a neck.
func (e *Evaluator) Approach(x, grad []float64, logp float64, scale []float64) float64 {
	const patience, longest = 12, 1000
	margin := 1000 * float64(len(x))
	values, points := []float64{-logp}, [][]float64{slices.Clone(x)}
	search := optimize.LBFGS{Scale: scale, MaxIterations: longest, Observe: func(x []float64, value float64) bool {
		values, points = append(values, value), append(points, slices.Clone(x))
		for values[len(values)-len(points)] > value+margin {
			points = points[1:]
		}
		// The further it has come, the longer a plateau may be.
		return len(points) <= patience+len(values)-len(points)
	}}
	// A failure leaves x where it was, and shows at the chain's next check.
	_, _ = search.Minimize(e.ctx, e.Objective(), slices.Clone(x))
	if len(points) == len(values) {
		return logp
	}
	copy(x, points[0])
	return e.Try(grad, x)
}
