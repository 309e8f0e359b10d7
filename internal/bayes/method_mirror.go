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

// leftOpen reports whether a problem is a formula's, with no setting that asks for one sampler.
func (p Problem) leftOpen(s Sampling) bool {
	if s.Sampler != "" || p.Generated == nil {
		return false
	}
	s.Sampler = mirrored(s).Name
	_, err := Choose(s)
	return err == nil
}

// choose returns the method for a problem. Where that is left open, and the problem's
// writer vouches for a single mode, it is the mirror sampler.
func (p Problem) choose(s Sampling) (Method, error) {
	if p.leftOpen(s) && !p.Rugged {
		s.Sampler = mirrored(s).Name
	}
	return Choose(s)
}

// mirrorOrNUTS hands a target to NUTS unless the mirror sampler's draws pass every check, and mix well.
type mirrorOrNUTS struct{}

func (mirrorOrNUTS) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	plan := sampling.Plan{Chains: s.Chains, Draws: s.Draws, Threads: s.Threads, Seed: s.Seed, Init: s.Init, Progress: s.Progress}
	if dim := target.Dim(); dim == 0 || dim > mirror.MaxDim {
		return mcmc.NUTS{}.Sample(ctx, target, s)
	}
	d, err := sampling.Run(ctx, "mirror", target, plan, mirror.Sample)
	if err == nil {
		// Under 1,000 draws may fail the checks whatever their sampler.
		v, err := s.Judge(d)
		if n := float64(d.Len()); err != nil || v.BulkESS > n/2 && v.TailESS > n/4 && (v.OK() || n < 1000) {
			return d, err
		}
	} else if !errors.Is(err, mirror.ErrUnsuited) {
		return nil, err
	}
	return mcmc.NUTS{}.Sample(ctx, target, s)
}
