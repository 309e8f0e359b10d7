package bayes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/bayes/peaks"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// prior returns the fit's prior, and the anatomy that it comes from.
func (a *assessment) prior(ctx context.Context) (*anatomy.Prior, *anatomy.Anatomy, error) {
	if a.Generated == nil {
		parts, err := a.anatomy()
		if err != nil {
			return nil, nil, err
		}
		prior, err := parts.Normalised()
		if err == nil && a.fit.Data == nil && !parts.HasData() {
			err = anatomy.ErrNoData
		}
		return prior, parts, err
	}
	model, err := a.Generated.Prior(ctx)
	if err != nil {
		return nil, nil, err
	}
	parts, err := (*compiled.Model)(model).Anatomy(ctx)
	prior := &anatomy.Prior{Target: model}
	if a.Direct != nil {
		prior.Target = a.Direct.Prior
	}
	if given, ok := a.Generated.(interface {
		PriorMass(context.Context, evidence.Settings) (float64, error)
	}); ok && err == nil {
		prior.LogMass, err = given.PriorMass(ctx, a.evidenceSettings())
	}
	return prior, parts, err
}

func (a *assessment) evidenceSettings() evidence.Settings {
	return evidence.Settings{Seed: a.run.Seed, Threads: a.run.Threads}
}

// weigh adds the evidence: the integral of the whole density over that of its prior.
func (a *assessment) weigh(ctx context.Context) error {
	prior, parts, err := a.prior(ctx)
	if err != nil {
		return err
	}
	doubt, err := unmixed(&a.fit.Summary)
	if err != nil {
		return err
	}
	mass, err := priorMass(ctx, prior, a.fit.Draws, a.evidenceSettings())
	if err != nil {
		return fmt.Errorf("the prior's constant has no closed form, and %w", err)
	}
	e := &fit.Evidence{Method: fit.EvidenceExact}
	whole, missed := posterior.Evidence{Log: a.fit.Draws.LogDensity[0]}, false
	if a.fit.Draws.Dim > 0 {
		if whole, e.Method, err = a.integrate(ctx, parts); err != nil {
			return err
		}
		if missed, err = a.search(ctx, prior, parts, &whole); err != nil {
			return err
		}
	}
	if e.Method == fit.EvidenceBridge && !missed {
		whole, e.Method = a.asAsked(ctx, whole, prior, mass)
	}
	e.Log, e.Error = fit.Number(whole.Log-mass.Log+prior.Correction), fit.Number(math.Hypot(whole.Error, mass.Error))
	if doubt == "" && e.Error >= evidence.MaxError {
		doubt = fmt.Sprintf("its error is %.1f or more", evidence.MaxError)
	}
	if e.Reliable = doubt == ""; !e.Reliable {
		fitting.Warn(a.fit, "the evidence is unreliable, and gives no Bayes factor, because %s; take more draws, or compare by elpd", doubt)
	}
	a.fit.Summary.Evidence, a.fit.Summary.Notes = e, append(a.fit.Summary.Notes, prior.Notes...)
	if a.method.Approximate() || missed {
		return nil
	}
	return a.explain(e, prior, mass.Log, parts)
}

// maxLaplaceGap is how far Laplace's approximation may be off, and be reported.
const maxLaplaceGap = 0.1

// integrate returns the log integral of the whole density about the draws.
func (a *assessment) integrate(ctx context.Context, parts *anatomy.Anatomy) (posterior.Evidence, fit.EvidenceMethod, error) {
	d := a.fit.Draws
	if !a.method.Approximate() {
		if a.method.related { // so the halves of a chain may lie in different modes
			d = shuffled(d)
		}
		whole, err := evidence.Bridge(ctx, a.Target(), d, a.evidenceSettings())
		if err == nil && whole.Error > roughError && a.Generated == nil {
			whole = a.withoutFunnels(ctx, parts, d, whole)
		}
		return whole, fit.EvidenceBridge, err
	}
	check, err := peaks.Importance(ctx, a.Target(), d.Point(floats.MaxIdx(d.LogDensity)), a.evidenceSettings())
	whole := posterior.Evidence{Log: d.Run.Evidence.Log, Error: math.Hypot(d.Run.Evidence.Log-check.Log, check.Error)}
	if err == nil && !(whole.Error < maxLaplaceGap && check.Error < maxLaplaceGap/2) {
		err = errors.New("the posterior is too far from normal for Laplace's approximation; use nuts")
	}
	return whole, a.method.evidence, err
}

// roughError is the error of a bridge beyond which a better one is worth a try.
const roughError = 0.025

// withoutFunnels bridges again in non-centred coordinates, which a normal may fit
// far better, and returns the more precise integral.
func (a *assessment) withoutFunnels(ctx context.Context, parts *anatomy.Anatomy, d *posterior.Draws, whole posterior.Evidence) posterior.Evidence {
	target, standardise := parts.NonCentred()
	if target == nil {
		return whole
	}
	moved := &posterior.Draws{Chains: d.Chains, PerChain: d.PerChain, Dim: d.Dim, Points: slices.Clone(d.Points), LogDensity: slices.Clone(d.LogDensity)}
	for i := range moved.LogDensity {
		moved.LogDensity[i] += standardise(moved.Point(i))
	}
	if other, err := evidence.Bridge(ctx, target, moved, a.evidenceSettings()); err == nil && other.Error < whole.Error {
		return other
	}
	return whole
}

// shuffled returns the points of some draws, in a random order within each chain.
func shuffled(d *posterior.Draws) *posterior.Draws {
	out, rng := &posterior.Draws{Chains: d.Chains, PerChain: d.PerChain, Dim: d.Dim, Run: d.Run}, seeded.Rand(d.Run.Seed, 0x5c)
	for c := range d.Chains {
		for _, i := range rng.Perm(d.PerChain) {
			out.Points, out.LogDensity = append(out.Points, d.Point(c*d.PerChain+i)...), append(out.LogDensity, d.LogDensity[c*d.PerChain+i])
		}
	}
	return out
}

// asAsked returns the integral by the method that the user chose, if bridge
// sampling bears it out, and else that by bridge sampling.
func (a *assessment) asAsked(ctx context.Context, bridge posterior.Evidence, prior *anatomy.Prior, mass posterior.Evidence) (posterior.Evidence, fit.EvidenceMethod) {
	d := a.fit.Draws
	switch {
	case a.method.evidence != "" && a.method.FromPrior && !prior.Cut: // it starts from the normalised prior
		own := posterior.Evidence{Log: d.Run.Evidence.Log + mass.Log, Error: d.Run.Evidence.Error}
		if math.Abs(own.Log-bridge.Log) < 4*math.Hypot(own.Error, math.Hypot(bridge.Error, mass.Error)) {
			return own, a.method.evidence
		}
		fitting.Note(a.fit, "the evidence is by bridge sampling, because that of %s is off by %.2f", a.method.Name, own.Log-bridge.Log)
	case a.Evidence == fit.EvidenceLaplace:
		own, err := evidence.Laplace(ctx, a.Target(), d.Point(floats.MaxIdx(d.LogDensity)))
		if err != nil {
			fitting.Note(a.fit, "the evidence is by bridge sampling, because Laplace's approximation fails: %v", err)
		} else if gap := own - bridge.Log; math.Abs(gap) < maxLaplaceGap {
			return posterior.Evidence{Log: own, Error: math.Hypot(gap, bridge.Error)}, fit.EvidenceLaplace
		} else {
			fitting.Note(a.fit, "the evidence is by bridge sampling, because Laplace's approximation is off by %.2f", gap)
		}
	}
	return bridge, fit.EvidenceBridge
}

// unmixed says why a fit's draws stand for its posterior only roughly, or
// returns "". It is an error if they do not at all.
func unmixed(s *fit.Summary) (doubt string, err error) {
	draws := s.Sampler.Chains * s.Sampler.Draws
	for _, p := range s.Parameters {
		switch {
		case p.Role != density.Parameter || p.Constant:
		case !(p.Rhat < 1.05):
			return "", errors.New("the chains have not mixed; take more draws or, if they are in separate modes, use --sampler smc")
		case !(p.ESSBulk >= 100) || draws < 1000 && !s.Verdict.OK():
			doubt = "there are too few effective draws"
		}
	}
	if w := s.Sampler.Weights; w != nil && w.ParetoK > 0.7 && !s.Verdict.OK() {
		doubt = "the importance weights have a heavy tail"
	}
	if s.Sampler.Divergences > draws/100 {
		return "", errors.New("many trajectories diverged, so the draws may lack part of the posterior; cure that first")
	}
	return doubt, nil
}

// priorMass returns the log integral of a prior. Any remainder of it is sampled, and bridged.
func priorMass(ctx context.Context, prior *anatomy.Prior, from *posterior.Draws, s evidence.Settings) (mass posterior.Evidence, err error) {
	rest := prior.Remainder
	if rest == nil {
		return posterior.Evidence{Log: prior.LogMass}, nil
	}
	starts := spreadPoints(from, 4)
	for i, x := range starts {
		starts[i] = subset.Pick(x, rest.Coordinates)
	}
	d, err := mcmc.Sample(ctx, rest, mcmc.Settings{Sampler: mcmc.NUTS{TargetAccept: 0.9}, Draws: 2000, Thin: 1, Seed: s.Seed + 1, Threads: s.Threads, Init: starts})
	if err != nil {
		return mass, fmt.Errorf("sampling it failed: %w", err)
	}
	summaries, err := d.Summarize(ctx, s.Threads)
	if err != nil {
		return mass, err
	}
	failure := errors.New("chains on the prior alone do not explore it, so it may not be proper; use plain priors, cut by T[,] if need be")
	if slices.ContainsFunc(summaries, func(v posterior.Summary) bool { return !(v.Rhat < 1.02 && v.ESSBulk > 200) }) {
		return mass, failure
	}
	found, mass, err := peaks.Survey(ctx, rest, d, s)
	if mass.Log += prior.LogMass; found.Missed != nil {
		return mass, cmp.Or(err, failure)
	}
	return mass, err
}

func spreadPoints(d *posterior.Draws, n int) (points [][]float64) {
	for c := range n {
		points = append(points, d.Point((c+1)*d.Len()/n-1))
	}
	return points
}

// addBIC adds k log n − 2 log L at the maximum of the likelihood.
func (a *assessment) addBIC(ctx context.Context) error {
	if a.fit.Data == nil {
		return errors.New("occam cannot count the program's observations")
	}
	if a.Generated != nil && a.Generated.HasEffects() {
		return errors.New("group effects and smooths have no fixed number of parameters; use the evidence")
	}
	d := a.fit.Draws
	p, err := estimate.MLE(ctx, a.Target(), estimate.Settings{Seed: a.run.Seed, Init: d.Point(floats.MaxIdx(d.LogDensity))})
	if err != nil {
		return err
	}
	if len(p.Problems) > 0 {
		return errors.New("the likelihood has no strict maximum")
	}
	fitting.SetMetric(a.fit, "log_likelihood", p.Objective)
	fitting.SetMetric(a.fit, "bic", float64(d.Dim)*math.Log(float64(a.fit.Data.Rows))-2*p.Objective)
	return nil
}
