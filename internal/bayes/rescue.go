package bayes

import (
	"context"

	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/sampling"
)

// A sampler without gradients can rescue a fit of so many parameters, whose gradient costs so many
// nanoseconds at most. With fewer draws than fewestRescued, any sampler may fail the checks.
const mostRescued, dearestRescued, fewestRescued = 20, 30e3, 1000

// rescuer returns the sampler that suits a formula on which the default has failed, and why, or "".
func (a *assessment) rescuer() (Sampler, string) {
	s, target := &a.fit.Summary, a.Target()
	if s.Verdict.OK() || !a.leftOpen(a.Sampling) || a.fit.Draws.Len() < fewestRescued || target.Dim() > mostRescued || sampling.Cost(target) > dearestRescued {
		return "", ""
	}
	if w, ok := a.Generated.(interface{ Walled() bool }); ok && w.Walled() && s.Sampler.Divergences > 0 {
		return slice(a.Sampling).Name, "ran into the edge of the link's range"
	}
	if a.Rugged {
		return tempering(a.Sampling).Name, "failed its checks, as it does among several modes"
	}
	return "", ""
}

// rescue returns the assessment of a second run by the rescuer, if that passes, and else a itself.
func (a *assessment) rescue(ctx context.Context) (*assessment, error) {
	s, why := a.Sampling, ""
	if s.Sampler, why = a.rescuer(); why == "" {
		return a, nil
	}
	m, err := Choose(s)
	if err != nil {
		return nil, err
	}
	again, err := s.assess(ctx, m, a.Problem, a.run, false)
	if err != nil || !again.fit.Summary.Verdict.OK() {
		return a, ctx.Err()
	}
	fitting.Note(again.fit, "the first run, by %s, %s; these draws are from a second, by %s", a.fit.Summary.Sampler.Name, why, m.Name)
	return again, nil
}
