package bayes

import (
	"context"

	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/sampling"
)

// walled reports whether a formula's trajectories have diverged only because its density ends
// abruptly, and the slice sampler, which needs no gradient, is quick enough to take over.
func (a *assessment) walled() bool {
	const mostDim, mostCost = 20, 1e5 // the nanoseconds of a gradient
	g, ok := a.Generated.(interface{ Walled() bool })
	return ok && a.leftOpen(a.Sampling) && a.fit.Summary.Sampler.Divergences > 0 && !a.fit.Summary.Verdict.OK() &&
		a.Target().Dim() <= mostDim && sampling.Cost(a.Target()) <= mostCost && g.Walled()
}

// bySlices returns the assessment of a second run by the slice sampler, if that is usable, and else a itself.
func (a *assessment) bySlices(ctx context.Context) (*assessment, error) {
	again, err := a.assess(ctx, slice(a.Sampling), a.Problem, a.run, false)
	if err != nil || again.fit.Usable() != nil {
		return a, ctx.Err()
	}
	fitting.Note(again.fit, "the first run, by %s, ran into the edge of the link's range; these draws are from a second, by %s", a.fit.Summary.Sampler.Name, again.method.Name)
	return again, nil
}
