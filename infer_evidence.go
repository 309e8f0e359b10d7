package occam

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/psis"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// prior returns the fit's prior, and the anatomy that it comes from.
func (a *assessment) prior(ctx context.Context) (*anatomy.Prior, *anatomy.Anatomy, error) {
	if a.generated == nil {
		parts, err := a.anatomy()
		if err != nil {
			return nil, nil, err
		}
		prior, err := parts.Prior(true)
		if err == nil && a.fit.Data == nil && parts.Sum(density.Likelihood).Is(0) {
			err = anatomy.ErrNoData
		}
		return prior, parts, err
	}
	model, err := a.generated.bind(ctx, []int{})
	if err != nil {
		return nil, nil, err
	}
	parts, err := anatomy.Of(ctx, model)
	return &anatomy.Prior{Target: model, Proved: true}, parts, err
}

// weigh adds the evidence: the integral of the whole density over that of its prior.
func (a *assessment) weigh(ctx context.Context) error {
	prior, parts, err := a.prior(ctx)
	if err != nil {
		return err
	}
	d, settings := a.fit.Draws, evidence.Settings{Seed: a.spec.Seed, Threads: a.spec.Threads}
	mass := posterior.Evidence{Log: prior.LogMass}
	if !prior.Proved {
		if mass, err = priorMass(ctx, prior, d, settings); err != nil {
			return fmt.Errorf("the prior's constant has no closed form, and %w", err)
		}
	}
	e, whole := &fit.Evidence{Method: a.method.evidence}, posterior.Evidence{Error: math.NaN()}
	switch {
	case d.Dim == 0:
		e.Method, whole = fit.EvidenceExact, posterior.Evidence{Log: d.LogDensity[0]}
	case e.Method == fit.EvidenceSMC: // its particles start from the normalised prior
		whole, mass.Error = *d.Run.Evidence, 0
		whole.Log += mass.Log
	case e.Method == fit.EvidenceLaplace:
		whole.Log = d.Run.Evidence.Log
	case a.Evidence == fit.EvidenceLaplace:
		e.Method = fit.EvidenceLaplace
		whole.Log, err = evidence.Laplace(ctx, a.model, d.Point(floats.MaxIdx(d.LogDensity)))
	default:
		e.Method = fit.EvidenceBridge
		whole, err = evidence.Bridge(ctx, a.model, d, settings)
	}
	if err != nil {
		return err
	}
	e.Log, e.Error = fit.Number(whole.Log-mass.Log), fit.Number(math.Hypot(whole.Error, mass.Error))
	doubt := unmixed(&a.fit.Summary)
	if doubt == "" && e.Error >= evidence.MaxError {
		doubt = fmt.Sprintf("its error is %.1f or more", evidence.MaxError)
	}
	if e.Reliable = doubt == ""; !e.Reliable {
		warn(a.fit, "the evidence is unreliable, and gives no Bayes factor, because %s; take more draws, or compare by elpd", doubt)
	}
	a.fit.Summary.Evidence = e
	if a.method.name == Laplace {
		return nil
	}
	return a.explain(e, prior, mass.Log, parts)
}

// explain splits the evidence, and finds how it depends on the priors' widths.
func (a *assessment) explain(e *fit.Evidence, prior density.Target, logMass float64, parts *anatomy.Anatomy) error {
	d, eval := a.fit.Draws, prior.NewEvaluator()
	logPrior := make([]float64, d.Len())
	for i := range logPrior {
		logp, err := eval.LogDensity(d.Point(i))
		if err != nil {
			return err
		}
		logPrior[i] = logp - logMass
	}
	a.fit.SetVector(fit.LogPrior, logPrior)
	goodness := fit.Number(stat.Mean(d.LogDensity, nil) - stat.Mean(logPrior, nil) - logMass)
	e.Fit, e.OccamFactor = &goodness, new(e.Log-goodness)
	e.Wider, e.Narrower = reweigh(d, parts.Widened(2)), reweigh(d, parts.Widened(0.5))
	return nil
}

// reweigh returns the log of the posterior mean of a ratio of priors, which is
// the change in the log evidence. It is nil if the draws cannot tell.
func reweigh(d *posterior.Draws, logRatio func(x []float64) float64) *fit.Number {
	if logRatio == nil {
		return nil
	}
	ratios := make([]float64, d.Len())
	for i := range ratios {
		ratios[i] = logRatio(d.Point(i))
	}
	change := floats.LogSumExp(ratios) - math.Log(float64(len(ratios)))
	if change-change != 0 {
		return nil
	}
	// A heavy tail matters only if the weights are uneven at all.
	if k := new(psis.Smoother).Smooth(ratios, 1); k > 0.7 && slices.Max(ratios) > math.Log(0.01) {
		return nil
	}
	return new(fit.Number(change))
}

// unmixed says why a fit's draws cannot stand for its posterior, or returns "".
func unmixed(s *fit.Summary) string {
	draws := s.Sampler.Chains * s.Sampler.Draws
	for _, p := range s.Parameters {
		switch {
		case p.Role != density.Parameter || p.Constant:
		case !(p.Rhat < 1.05):
			return "the chains have not mixed"
		case !(p.ESSBulk >= 100) || draws < 1000 && !s.Verdict.OK():
			return "there are too few effective draws"
		}
	}
	if s.Sampler.Divergences > draws/100 {
		return "many trajectories diverged"
	}
	return ""
}

// maxSampledPrior is the most dimensions of a prior that is integrated by sampling.
const maxSampledPrior = 500

// priorMass integrates a prior by a bridge of its own, from some draws of the posterior.
func priorMass(ctx context.Context, prior *anatomy.Prior, from *posterior.Draws, s evidence.Settings) (mass posterior.Evidence, err error) {
	if prior.Dim() > maxSampledPrior {
		return mass, fmt.Errorf("it has over %d dimensions; normalise it with T[,]", maxSampledPrior)
	}
	d, err := mcmc.Sample(ctx, prior.Target, mcmc.Settings{Draws: 2000, Seed: s.Seed + 1, Threads: s.Threads, Init: spreadPoints(from, 4)})
	if err != nil {
		return mass, fmt.Errorf("sampling it failed: %w", err)
	}
	summaries, err := d.Summarize(ctx, s.Threads)
	if err != nil {
		return mass, err
	}
	if slices.ContainsFunc(summaries, func(v posterior.Summary) bool { return !(v.Rhat < 1.02 && v.ESSBulk > 200) }) {
		return mass, errors.New("chains on the prior alone do not mix, so it may not be proper; use plain priors, cut by T[,] if need be")
	}
	return evidence.Bridge(ctx, prior.Target, d, s)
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
	if a.generated != nil && a.generated.HasEffects() {
		return errors.New("group effects and smooths have no fixed number of parameters; use the evidence")
	}
	d := a.fit.Draws
	p, err := estimate.MLE(ctx, a.model, estimate.Settings{Seed: a.spec.Seed, Init: d.Point(floats.MaxIdx(d.LogDensity))})
	if err != nil {
		return err
	}
	if len(p.Problems) > 0 {
		return errors.New("the likelihood has no strict maximum")
	}
	setMetric(a.fit, "log_likelihood", p.Objective)
	setMetric(a.fit, "bic", float64(d.Dim)*math.Log(float64(a.fit.Data.Rows))-2*p.Objective)
	return nil
}
