package occam

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/montecarlo"
)

// A Sampler names a method of inference. docs/samplers.md says which suits what.
type Sampler = bayes.Sampler

// The methods of inference. The last four give a point estimate and no draws.
const (
	NUTS       Sampler = "nuts"
	HMC        Sampler = "hmc"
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

// A method is a Sampler with its settings. It has a sampler or an optimizer.
type method struct {
	name      Sampler
	flags     string // those of Sampling that it takes
	sampler   mcmc.Sampler
	optimizer estimate.Optimizer
	evidence  fit.EvidenceMethod // if its own is the one to report
}

func (s Sampling) methods() []method {
	const plain = "chains draws evidence bic refit "
	const chain = plain + "warmup thin "
	return []method{
		{name: NUTS, flags: chain + "target-accept max-depth", sampler: mcmc.NUTS{TargetAccept: s.TargetAccept, MaxDepth: s.MaxDepth}},
		{name: HMC, flags: chain + "target-accept step-size steps", sampler: mcmc.HMC{TargetAccept: s.TargetAccept, StepSize: s.StepSize, Steps: s.Steps}},
		{name: Metropolis, flags: chain + "target-accept step-size", sampler: mcmc.Metropolis{TargetAccept: s.TargetAccept, StepSize: s.StepSize}},
		{name: Slice, flags: chain, sampler: mcmc.Slice{}},
		{name: Gibbs, flags: chain, sampler: mcmc.Gibbs{}},
		{name: Ensemble, flags: chain + "walkers move", sampler: mcmc.Ensemble{Walkers: s.Walkers, Move: s.Move}},
		{name: Tempering, flags: chain + "temperatures", sampler: mcmc.Tempering{Temperatures: s.Temperatures}},
		{name: SMC, flags: "chains draws bic refit particles", sampler: mcmc.SMC{Particles: s.Particles}, evidence: fit.EvidenceSMC},
		{name: Grid, flags: plain + "points", sampler: montecarlo.Grid{Points: s.Points}},
		{name: Inverse, flags: plain, sampler: montecarlo.Inverse{}},
		{name: Importance, flags: plain + "points", sampler: montecarlo.Importance{Points: s.Points}},
		{name: Rejection, flags: plain, sampler: montecarlo.Rejection{}},
		{name: Laplace, flags: "chains draws bic", sampler: montecarlo.Laplace{}, evidence: fit.EvidenceLaplace},
		{name: MAP, flags: "restarts", optimizer: estimate.LBFGS{Starts: s.Restarts}},
		{name: MLE, flags: "restarts", optimizer: estimate.LBFGS{Starts: s.Restarts}},
		{name: SGD, flags: "optimizer schedule learning-rate batches epochs",
			optimizer: estimate.SGD{Rule: s.Optimizer, Schedule: s.Schedule, Rate: s.LearningRate, Batches: s.Batches, Epochs: s.Epochs}},
		{name: Anneal, flags: "epochs", optimizer: estimate.Anneal{Sweeps: s.Epochs}},
	}
}

// method returns the chosen method, unless a setting does not apply to it.
func (s Sampling) method() (method, error) {
	all, name := s.methods(), cmp.Or(s.Sampler, NUTS)
	taking := func(flag string) (names []string) {
		for _, m := range all {
			if flag == "" || slices.Contains(strings.Fields(m.flags), flag) {
				names = append(names, string(m.name))
			}
		}
		return names
	}
	i := slices.IndexFunc(all, func(m method) bool { return m.name == name })
	if i < 0 {
		if near := spell.Nearest(string(name), taking("")); near != "" {
			return method{}, fmt.Errorf("there is no sampler %q; did you mean %q?", name, near)
		}
		return method{}, fmt.Errorf("there is no sampler %q; choose from %s", name, strings.Join(taking(""), ", "))
	}
	for field, value := range reflect.ValueOf(s).Fields() {
		flag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if takers := taking(flag); !value.IsZero() && takers != nil && !slices.Contains(takers, string(name)) {
			return method{}, fmt.Errorf("--%s does not apply to --sampler %s; it is for %s", flag, name, strings.Join(takers, ", "))
		}
	}
	switch {
	case s.Warmup != nil && *s.Warmup < 0:
		return method{}, errors.New("--warmup cannot be negative; 0 means none")
	case s.Evidence != "" && s.Evidence != fit.EvidenceBridge && s.Evidence != fit.EvidenceLaplace:
		return method{}, fmt.Errorf("--evidence %s: choose bridge or laplace; for smc, give --sampler smc", s.Evidence)
	case s.Evidence != "" && s.NoEvidence || s.Refit && s.NoLOO:
		return method{}, errors.New("--evidence contradicts --no-evidence, and --refit contradicts --no-loo; give one of each pair")
	}
	return all[i], nil
}
