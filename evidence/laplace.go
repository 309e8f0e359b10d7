package evidence

import (
	"context"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
)

// Laplace returns the log integral of the normal density that has the target's
// peak and curvature in its unconstrained coordinates. The search for the peak
// begins at start. Nothing measures the error of this approximation.
func Laplace(ctx context.Context, target density.Target, start []float64) (float64, error) {
	eval, stop := sampling.NewEvaluator(ctx, target, target)
	defer stop()
	peak, err := eval.Climb(start)
	if err != nil {
		return 0, err
	}
	return peak.LogIntegral(), nil
}
