package bayes

import (
	"context"
	"errors"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/mirror"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

func mirrored(Sampling) Method {
	return Method{Name: "mirror", flags: drawFlags, sampler: mirrorOrNUTS{}}
}

// choose returns the method for a problem. Where the settings leave it open, and its
// writer vouches for a single mode, that is the mirror sampler.
func (p Problem) choose(s Sampling) (Method, error) {
	if s.Sampler == "" && p.Generated != nil && !p.Rugged {
		open := s
		open.Sampler = mirrored(s).Name
		if m, err := Choose(open); err == nil {
			return m, nil
		}
	}
	return Choose(s)
}

// mirrorOrNUTS hands a target to NUTS unless the mirror sampler's draws pass every check.
type mirrorOrNUTS struct{}

func (mirrorOrNUTS) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	plan := sampling.Plan{Chains: s.Chains, Draws: s.Draws, Threads: s.Threads, Seed: s.Seed, Init: s.Init, Progress: s.Progress}
	if dim := target.Dim(); dim == 0 || dim > mirror.MaxDim {
		return mcmc.NUTS{}.Sample(ctx, target, s)
	}
	d, err := sampling.Run(ctx, "mirror", target, plan, mirror.Sample)
	if err == nil {
		if v, err := s.Judge(d); err != nil || v.OK() {
			return d, err
		}
	} else if !errors.Is(err, mirror.ErrUnsuited) {
		return nil, err
	}
	return mcmc.NUTS{}.Sample(ctx, target, s)
}
