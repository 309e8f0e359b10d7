package bayes

import (
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/mcmc"
)

func nuts(s Sampling) Method {
	return Method{Name: "nuts", flags: chainFlags + "target-accept max-depth", sampler: mcmc.NUTS{TargetAccept: s.TargetAccept, MaxDepth: s.MaxDepth}}
}

func hmc(s Sampling) Method {
	return Method{Name: "hmc", flags: chainFlags + "target-accept step-size steps", sampler: mcmc.HMC{TargetAccept: s.TargetAccept, StepSize: s.StepSize, Steps: s.Steps}}
}

func metropolis(s Sampling) Method {
	return Method{Name: "metropolis", flags: chainFlags + "target-accept step-size", sampler: mcmc.Metropolis{TargetAccept: s.TargetAccept, StepSize: s.StepSize}}
}

func slice(Sampling) Method {
	return Method{Name: "slice", flags: chainFlags, sampler: mcmc.Slice{}}
}

func gibbs(Sampling) Method {
	return Method{Name: "gibbs", flags: chainFlags, sampler: mcmc.Gibbs{}}
}

func ensemble(s Sampling) Method {
	return Method{Name: "ensemble", flags: chainFlags + "walkers move", sampler: mcmc.Ensemble{Walkers: s.Walkers, Move: s.Move}}
}

func tempering(s Sampling) Method {
	return Method{Name: "tempering", flags: chainFlags + "temperatures", sampler: mcmc.Tempering{Temperatures: s.Temperatures}, FromPrior: true}
}

func smc(s Sampling) Method {
	return Method{Name: "smc", flags: "chains draws bic refit particles", sampler: mcmc.SMC{Particles: s.Particles}, evidence: fit.EvidenceSMC, FromPrior: true, related: true}
}
