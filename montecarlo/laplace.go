package montecarlo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Laplace draws from the normal distribution that has the target's peak and
// curvature in its unconstrained coordinates. That is an approximation: the
// draws carry a warning if the target's density shows it to be poor.
// [posterior.Run.Evidence] is the log integral of that normal, with no error.
type Laplace struct{}

// Sample implements [mcmc.Sampler]. Each chain's start is climbed, and the peak of most mass is taken.
func (Laplace) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	return run(ctx, "laplace", target, s, math.MaxInt, func(j *sampling.Job) error {
		peaks := make([]*sampling.Peak, j.Chains)
		err := j.Each(func(c *sampling.Chain) (err error) {
			x := make([]float64, j.Dim)
			if _, err = c.Start(x, nil); err == nil {
				peaks[c.Index], err = c.Eval.Climb(x)
			}
			if c.Eval.ForgetNaN(); errors.Is(err, sampling.ErrNoPeak) {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
		if peaks = slices.DeleteFunc(peaks, func(p *sampling.Peak) bool { return p == nil }); len(peaks) == 0 {
			return fmt.Errorf("%w, so no normal fits it; use nuts", sampling.ErrNoPeak)
		}
		peak := slices.MaxFunc(peaks, func(a, b *sampling.Peak) int { return cmp.Compare(a.LogIntegral(), b.LogIntegral()) })
		j.Out.Run.Evidence = &posterior.Evidence{Log: peak.LogIntegral()}
		logRatios := make([]float64, j.Out.Len())
		err = j.Each(func(c *sampling.Chain) error {
			x, z := make([]float64, j.Dim), make([]float64, j.Dim)
			for kept := 0; kept < j.Draws && c.Tick() == nil; {
				for i := range z {
					z[i] = c.Rand.NormFloat64()
				}
				peak.Colour(x, z)
				if logp := c.Eval.LogDensity(x); finite.Is(logp) {
					logRatios[c.Keep(x, logp)] = logp + simd.Dot(z, z)/2
					kept++
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		weights, _ := relative(logRatios)
		share := math.Pow(simd.Sum(weights), 2) / simd.Dot(weights, weights) / float64(len(weights))
		if k := new(psis.Smoother).Smooth(logRatios, 1); share < 0.5 || k > 0.7 && share < 0.9 {
			j.Warn("the posterior is far from normal: as importance weights, these draws are worth %.0f%% of their number, with Pareto k %.1f; use nuts", 100*share, k)
		}
		return nil
	})
}
