package occam

import (
	"context"
	"fmt"

	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Sampling holds the settings that Stan and formula models share.
type Sampling struct {
	Sampler      Sampler `json:"sampler,omitzero" help:"the ‹method› of inference (default nuts)"`
	Chains       int     `json:"chains,omitzero" help:"number of chains (default 4)"`
	Draws        int     `json:"draws,omitzero" help:"draws kept from each chain (default 1000)"`
	Warmup       *int    `json:"warmup,omitzero" help:"iterations of each chain before the first draw (default: the sampler's choice)"`
	Thin         int     `json:"thin,omitzero" help:"iterations for each draw kept"`
	TargetAccept float64 `json:"target-accept,omitzero" help:"mean acceptance that warm-up aims at (default 0.8)"`
	MaxDepth     int     `json:"max-depth,omitzero" help:"limit on the depth of a NUTS tree (default 10)"`

	NoEvidence bool `json:"no-evidence,omitzero" help:"skip the evidence"`
	NoLOO      bool `json:"no-loo,omitzero" help:"skip leave-one-out cross-validation"`
}

// A Sampler names a method of inference.
type Sampler string

// The methods of inference.
const (
	NUTS Sampler = "nuts"
)

func (s Sampling) sample(ctx context.Context, job bayesian, spec Spec) (*posterior.Draws, error) {
	if s.Sampler != "" && s.Sampler != NUTS {
		return nil, fmt.Errorf("there is no sampler %q", s.Sampler)
	}
	settings := mcmc.Settings{
		Sampler: mcmc.NUTS{TargetAccept: s.TargetAccept, MaxDepth: s.MaxDepth},
		Chains:  s.Chains, Draws: s.Draws, Thin: s.Thin, Init: job.init,
		Seed: spec.Seed, Threads: spec.Threads, Progress: spec.progress("sampling"),
	}
	if s.Warmup != nil {
		if settings.Warmup = *s.Warmup; settings.Warmup == 0 {
			settings.Warmup = mcmc.NoWarmup
		}
	}
	return mcmc.Sample(ctx, job.model, settings)
}
