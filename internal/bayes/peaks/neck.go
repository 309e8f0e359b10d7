package peaks

import (
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/posterior"
)

// Neck returns how much of a target's mass the draws surely lack at the narrow end
// of a funnel, as a multiple of what they hold. slide moves a point by delta
// along one coordinate, narrowing or widening others with it, and returns its log
// Jacobian. Draws that are slid past their own edge, and reweighted, measure the
// mass there without visiting it.
func Neck(ctx context.Context, target density.Target, d *posterior.Draws, coordinate int, slide func(x []float64, delta float64) float64) (float64, error) {
	eval, stop := sampling.NewEvaluator(ctx, target, target)
	defer stop()
	const reach = 2.0
	x, sign := slices.Clone(d.Point(0)), 1.0
	if slide(x, 0.1) < 0 {
		sign = -1
	}
	draws := thinned(d)
	n := len(draws)
	depths, weights := make([]float64, n), make([]float64, n)
	for i := range depths {
		depths[i] = sign * d.Point(draws[i])[coordinate]
	}
	edges := posterior.Quantiles(depths, 0.01, 0.1)
	for i, depth := range depths {
		if depth-reach < edges[1] {
			copy(x, d.Point(draws[i]))
			logJacobian := slide(x, -sign*reach)
			// The cap keeps the error honest, and can only hide mass.
			if w := math.Exp(eval.Try(nil, x) + logJacobian - d.LogDensity[draws[i]]); w > 0 {
				weights[i] = min(w, 3)
			}
		}
	}
	most, excess := 0.0, make([]float64, n)
	for _, edge := range edges {
		clear(excess)
		for i, depth := range depths {
			if depth-reach < edge {
				excess[i] = weights[i]
			}
			if depth < edge {
				excess[i]--
			}
		}
		if mean, err := meanAndError(excess, d.Chains); mean-3*err > tolerance {
			most = max(most, mean)
		}
	}
	return most, eval.Err()
}
