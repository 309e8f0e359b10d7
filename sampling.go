package occam

import (
	"context"

	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Sampling holds the settings that Stan and formula models share: Sampler, Chains,
// Draws, Warmup, TargetAccept, NoEvidence and so on, a field for each flag of
// sampling in docs/commands.md. One that the chosen Sampler does not have is an error.
type Sampling = bayes.Sampling

// A Sampler names a method of inference. docs/samplers.md says which suits what.
type Sampler = bayes.Sampler

// The methods of inference. The last four give a point estimate and no draws.
const (
	NUTS       Sampler = "nuts"
	HMC        Sampler = "hmc"
	Mirror     Sampler = "mirror"
	Metropolis Sampler = "metropolis"
	Slice      Sampler = "slice"
	Gibbs      Sampler = "gibbs"
	Ensemble   Sampler = "ensemble"
	Tempering  Sampler = "tempering"
	SMC        Sampler = "smc"
	Grid       Sampler = "grid"
	Inverse    Sampler = "inverse"
	Importance Sampler = "importance"
	Rejection  Sampler = "rejection"
	Laplace    Sampler = "laplace"
	MAP        Sampler = "map"
	MLE        Sampler = "mle"
	SGD        Sampler = "sgd"
	Anneal     Sampler = "anneal"
)

// A bayesian is a model that has a prior, and is fitted by a [Sampler].
type bayesian interface {
	sampling() Sampling
	with(Sampling) Model
	// simulate returns the maker of a calibration's n data sets.
	simulate(ctx context.Context, t *table.Table, run fitting.Run, n int) (bayes.Simulator, error)
}
