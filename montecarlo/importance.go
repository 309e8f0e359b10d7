package montecarlo

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Importance is self-normalised importance sampling. The weighted points are
// resampled into draws, and [posterior.Run.Weights] describes their weights. If
// the proposal is normalised, [posterior.Run.Evidence] is the target's log integral.
type Importance struct {
	Proposal Proposal // the zero value is a t distribution
	Points   int      // weighted for each chain; 0 means 25 times its draws
}

// Sample implements [mcmc.Sampler].
func (m Importance) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	if (m.Proposal.Draw == nil) != (m.Proposal.LogDensity == nil) {
		return nil, errors.New("a proposal needs both its Draw and its LogDensity")
	}
	return run(ctx, "importance", target, s, 200, func(j *sampling.Job) error {
		n := cmp.Or(m.Points, 25*j.Draws)
		if err := cmp.Or(sampling.InRange("the number of points", n, 25, sampling.MaxIterations), j.Afford(float64(n)*float64(j.Dim+6), n, "points")); err != nil {
			return err
		}
		newSource := func() source { return sourceOf(m.Proposal, target) }
		if m.Proposal.Draw == nil {
			shape, _, err := survey(j.Context(), target, s)
			if err != nil {
				return err
			}
			newSource = func() source { return student(shape, 3+float64(j.Dim)/2) }
		}
		logRatios := make([]float64, j.Chains*n)
		err := j.Each(func(c *sampling.Chain) error { return resample(c, newSource(), logRatios[c.Index*n:][:n]) })
		if err != nil {
			return err
		}
		weights, top := relative(logRatios)
		sum, count := simd.Sum(weights), float64(len(weights))
		ess := sum * sum / simd.Dot(weights, weights)
		k := new(psis.Smoother).Smooth(logRatios, 1)
		j.Out.Run.Weights = &posterior.Weights{Points: len(weights), ESS: ess, ParetoK: min(max(k, -100), 100)}
		j.Out.Run.Evidence = &posterior.Evidence{Log: top + math.Log(sum/count), Error: math.Sqrt(max(0, 1/ess-1/count))}
		return nil
	})
}

// relative returns weights whose largest is 1, and the log of that largest.
func relative(logWeights []float64) (weights []float64, top float64) {
	weights, top = make([]float64, len(logWeights)), slices.Max(logWeights)
	for i, w := range logWeights {
		weights[i] = math.Exp(w - top)
	}
	return weights, top
}

func resample(c *sampling.Chain, s source, logRatios []float64) error {
	dim := c.Job.Dim
	points, logps := make([]float64, len(logRatios)*dim), make([]float64, len(logRatios))
	for i := range logRatios {
		u := points[i*dim:][:dim]
		s.draw(u, c.Rand)
		if logps[i], logRatios[i] = s.weigh(c.Eval, u); !(logRatios[i] <= math.MaxFloat64) {
			return errors.New("the proposal has no density at its own draw " + sampling.Describe(c.Job.Target, u))
		}
	}
	weights, top := relative(logRatios)
	if !finite.Is(top) {
		return cmp.Or(c.Job.Err(), errors.New("the density is zero at every point proposed; move the proposal, or use nuts"))
	}
	for _, i := range sampling.Resample(weights, c.Job.Draws, c.Rand) {
		c.Keep(points[i*dim:][:dim], logps[i])
		if err := c.Tick(); err != nil {
			return err
		}
	}
	return nil
}
