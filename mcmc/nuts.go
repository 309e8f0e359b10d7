package mcmc

import (
	"cmp"
	"context"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/hamilton"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/posterior"
)

// NUTS is the multinomial no-U-turn sampler. It needs a gradient.
//
// In warm-up the chains learn one metric together from their draws and
// gradients: diagonal, low-rank or dense, whichever repays its cost. Unless its
// length is set, warm-up lasts until the chains agree, and looks for coordinates
// in which funnels and skewed parameters are normal. If the posterior is then
// near to normal and TargetAccept is 0, most trajectories take a set number of steps.
type NUTS struct {
	TargetAccept float64 // the mean acceptance that warm-up aims at; 0 means 0.8, or more if it diverges
	MaxDepth     int     // a trajectory has under 2^MaxDepth steps; 0 means 10
}

// Sample implements [Sampler].
func (n NUTS) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	settings := hamilton.Settings{TargetAccept: n.TargetAccept, MaxDepth: cmp.Or(n.MaxDepth, 10), Shortcuts: true}
	if err := sampling.InRange("the maximum tree depth", settings.MaxDepth, 1, 30); err != nil {
		return nil, err
	}
	return hamiltonian(ctx, "nuts", target, s, settings)
}

// HMC is Hamiltonian Monte Carlo with trajectories of a set length. It needs a
// gradient.
type HMC struct {
	// StepSize, if set, is used as it is, with unit masses. Otherwise warm-up
	// adapts the step size and the metric, as it does for [NUTS].
	StepSize float64
	// Steps is the number of leapfrog steps in a trajectory. 0 means as many as
	// take a random time from 1 to 3, which crosses a normal that the metric fits.
	Steps        int
	TargetAccept float64 // the mean acceptance that warm-up aims at; 0 means 0.8
}

// Sample implements [Sampler].
func (h HMC) Sample(ctx context.Context, target density.Target, s Settings) (*posterior.Draws, error) {
	err := cmp.Or(
		sampling.InRange("the step size", h.StepSize, 0, math.MaxFloat64),
		sampling.InRange("the number of steps", h.Steps, 0, sampling.MaxIterations),
	)
	if err != nil {
		return nil, err
	}
	return hamiltonian(ctx, "hmc", target, s, hamilton.Settings{TargetAccept: h.TargetAccept, Steps: h.Steps, StepSize: h.StepSize})
}

func hamiltonian(ctx context.Context, name string, target density.Target, s Settings, h hamilton.Settings) (*posterior.Draws, error) {
	h.TargetAccept, h.OpenTarget = cmp.Or(h.TargetAccept, 0.8), h.TargetAccept == 0
	if err := sampling.InRange("the target acceptance", h.TargetAccept, 0.01, 0.999999); err != nil {
		return nil, err
	}
	return sampling.Run(ctx, name, target, s.plan(), func(j *sampling.Job) error {
		if err := j.Chain[0].Eval.NeedGradient(name, "the slice, ensemble or Metropolis sampler"); err != nil {
			return err
		}
		return hamilton.Sample(j, h)
	})
}
