package fit

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/occam-bayes/occam/posterior"
)

// A Verdict says whether a fit passed its own checks.
type Verdict struct {
	// Problems lists the checks that failed. With --strict, any is an error.
	Problems []string `json:"problems,omitempty"`
	// Unusable says why nothing may be computed from the draws; see [Fit.Usable].
	Unusable string `json:"unusable,omitempty"`

	forced bool
}

// OK reports whether no check failed.
func (v Verdict) OK() bool { return len(v.Problems) == 0 }

// MarshalJSON adds the field ok.
func (v Verdict) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		OK       bool     `json:"ok"`
		Problems []string `json:"problems,omitempty"`
		Unusable string   `json:"unusable,omitempty"`
	}{v.OK(), v.Problems, v.Unusable})
}

// Fail records a failed check, such as a solver that did not converge. The
// message names the cause and the cure.
func (s *Summary) Fail(message string) {
	s.Verdict.Problems = append(s.Verdict.Problems, message)
	s.Warnings = append(s.Warnings, message)
}

// Sampler describes how the draws were made.
type Sampler struct {
	Name         string   `json:"name,omitempty"`
	Chains       int      `json:"chains"`
	Draws        int      `json:"draws"` // of each chain
	Warmup       int      `json:"warmup"`
	Seed         uint64   `json:"seed"`
	Divergences  int      `json:"divergences"`
	MaxDepthHits int      `json:"max_depth_hits"`
	Gradients    int64    `json:"gradients"`   // over all chains, warm-up included
	Evaluations  int64    `json:"evaluations"` // likewise, of the density alone
	Acceptance   Number   `json:"acceptance"`
	EBFMI        []Number `json:"ebfmi,omitempty"` // of each chain

	Weights *posterior.Weights `json:"weights,omitempty"` // if the draws were resampled
	// Approximate means that the draws are from an approximation to the posterior.
	Approximate bool `json:"approximate,omitempty"`
}

// FromDraws summarises and judges draws, on as many threads as given (0 means
// GOMAXPROCS), and returns a fit that holds them.
func FromDraws(ctx context.Context, d *posterior.Draws, threads int) (*Fit, error) {
	summaries, err := d.Summarize(ctx, threads)
	if err != nil {
		return nil, err
	}
	return FromSummaries(d, summaries), nil
}

// FromSummaries is [FromDraws], given what [posterior.Draws.Summarize] returned.
func FromSummaries(d *posterior.Draws, summaries []posterior.Summary) *Fit {
	verdict := d.Diagnose(summaries)
	s := Summary{
		Parameters: make([]Parameter, len(summaries)),
		Warnings:   []string{},
		Notes:      slices.Clone(d.Run.Notes),
		Sampler: &Sampler{
			Name: d.Run.Sampler, Chains: d.Chains, Draws: d.PerChain, Warmup: d.Run.Warmup, Seed: d.Run.Seed,
			Divergences: verdict.Divergences, MaxDepthHits: verdict.MaxDepthHits,
			Gradients: d.Run.Gradients, Evaluations: d.Run.Evaluations,
			Acceptance: Number(d.Acceptance()), Weights: d.Run.Weights,
		},
	}
	if len(verdict.EBFMI) > 0 {
		s.Sampler.EBFMI = Numbers(verdict.EBFMI)
	}
	for i, v := range summaries {
		s.Parameters[i] = Parameter{
			Name: v.Name, Role: v.Role, Basis: Sampled, Constant: v.Constant,
			Mean: v.Mean, SD: v.SD, Q5: v.Q5, Q50: v.Q50, Q95: v.Q95,
			MCSEMean: v.MCSEMean, ESSBulk: v.ESSBulk, ESSTail: v.ESSTail, Rhat: v.Rhat,
			Estimate: math.NaN(), SE: math.NaN(),
		}
	}
	for _, p := range verdict.Problems {
		if p.Minor {
			s.Warnings = append(s.Warnings, p.Message)
		} else {
			s.Fail(p.Message)
		}
	}
	if s.Verdict.Unusable = s.Unusable(); d.Run.Improper {
		s.Verdict.Unusable = "the posterior looks improper"
	}
	return &Fit{Summary: s, Draws: d}
}
