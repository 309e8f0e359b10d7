package bayes

import (
	"cmp"

	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/mcmc"
)

// Sampling holds the settings that Stan and formula models share. One that the
// chosen Sampler does not have is an error.
type Sampling struct {
	Sampler      Sampler `json:"sampler,omitzero" help:"the ‹method›:"`
	Chains       int     `json:"chains,omitzero" help:"number of chains (default 4)"`
	Draws        int     `json:"draws,omitzero" help:"draws kept from each chain (default 1000)"`
	Warmup       *int    `json:"warmup,omitzero" help:"iterations of each chain before the first draw (default: the sampler's choice)"`
	Thin         int     `json:"thin,omitzero" help:"iterations for each draw kept (default: the sampler's choice)"`
	TargetAccept float64 `json:"target-accept,omitzero" help:"mean acceptance that warm-up aims at (default 0.8 for nuts and hmc; nuts raises it if it diverges)"`
	MaxDepth     int     `json:"max-depth,omitzero" help:"limit on the depth of a NUTS tree (default 10)"`

	StepSize float64 `json:"step-size,omitzero" help:"hmc, metropolis: a fixed step on the unconstrained scale (default: adapted)"`
	Steps    int     `json:"steps,omitzero" help:"hmc: leapfrog steps in a trajectory"`

	Walkers      int       `json:"walkers,omitzero" help:"ensemble: the walkers of each chain (default: 4 for each parameter, at least 32)"`
	Move         mcmc.Move `json:"move,omitzero" help:"ensemble: the ‹move›, stretch or de (default: both)"`
	Temperatures int       `json:"temperatures,omitzero" help:"tempering: the rungs of the ladder"`
	Particles    int       `json:"particles,omitzero" help:"smc: the particles of each chain (default 2000)"`
	Points       int       `json:"points,omitzero" help:"grid: the points on each axis; importance: those weighted for each chain"`
	Paths        int       `json:"paths,omitzero" help:"pathfinder: the number of paths (default 4)"`
	FullRank     bool      `json:"full-rank,omitzero" help:"advi: let the parameters be correlated"`

	Restarts     int               `json:"restarts,omitzero" help:"map, mle: the total number of starts (default 4)"`
	Optimizer    estimate.Rule     `json:"optimizer,omitzero" help:"sgd: the ‹rule›, adam (default), momentum or plain"`
	Schedule     estimate.Schedule `json:"schedule,omitzero" help:"sgd: the ‹schedule› of the rate, cosine (default), constant, inverse-time or exponential"`
	LearningRate float64           `json:"learning-rate,omitzero" help:"sgd: the learning rate (default: adapted)"`
	Batches      int               `json:"batches,omitzero" help:"sgd: mini-batches that the data are divided into (default 16)"`
	Epochs       int               `json:"epochs,omitzero" help:"sgd: passes over the data; anneal: sweeps over the parameters"`

	NoEvidence bool `json:"no-evidence,omitzero" help:"skip the evidence"`
	NoLOO      bool `json:"no-loo,omitzero" help:"skip leave-one-out cross-validation"`

	Evidence fit.EvidenceMethod `json:"evidence,omitzero" help:"the ‹method› of the evidence: bridge (default) or laplace"`
	BIC      bool               `json:"bic,omitzero" help:"also give the Bayesian information criterion"`
	Refit    bool               `json:"refit,omitzero" help:"mend every unreliable leave-one-out score, however many refits that takes"`
}

// Chains returns the number of chains that s asks for.
func Chains(s Sampling) int { return max(1, cmp.Or(s.Chains, 4)) }

// Bare returns the settings of one fit of many, without what only compares models.
func Bare(s Sampling) (Sampling, error) {
	if s.Evidence != "" || s.BIC || s.Refit {
		return s, fitting.Conflict("--evidence, --bic or --refit", "to the fits of a cross-validation or a calibration")
	}
	s.NoEvidence, s.NoLOO = true, true
	_, err := Choose(s)
	return s, err
}
