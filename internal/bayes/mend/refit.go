package mend

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

const (
	refitChains, refitDraws = 4, 500
	// preciseError is the Monte Carlo error of a row's score that is not worth lowering.
	preciseError = 0.15
)

// settings are those of a refit: the fit's own, if it was by NUTS.
func (m *mender) settings() mcmc.Settings {
	d := m.Draws
	s := mcmc.Settings{Chains: refitChains, Draws: refitDraws, Thin: 1, Seed: m.Seed, Threads: m.Threads}
	if d.Run.MaxDepth > 0 {
		s.Sampler, s.Thin = mcmc.NUTS{TargetAccept: d.Run.TargetAccept, MaxDepth: d.Run.MaxDepth}, max(1, d.Run.Thin)
	}
	for c := range refitChains {
		s.Init = append(s.Init, d.Point((c+1)*d.Len()/refitChains-1))
	}
	return s
}

func (m *mender) refitCost(target density.Target) float64 {
	const usualWarmup = 300
	steps := 16.0 // in an iteration
	if leapfrogs := m.Draws.Stats.Leapfrogs; leapfrogs != nil {
		steps = 0
		for _, n := range leapfrogs {
			steps += float64(n) / float64(len(leapfrogs))
		}
	}
	return stepCost(target) * steps * refitChains * float64(usualWarmup+refitDraws*m.settings().Thin)
}

// refit samples the posterior without the row. The row's density is the ratio of
// the two posteriors' integrals. The mean of its likelihood over the new draws
// would miss that by far for an outlier, whose likelihood lies beyond them all.
// The row stays as it was if that fails, or overruns the budget.
func (m *mender) refit(ctx context.Context, o omission) error {
	allowed := &metered{Target: o.rest, limit: max(m.budget, 2*m.refitCost(o.rest)) / stepCost(o.rest)}
	d, err := mcmc.Sample(ctx, allowed, m.settings())
	if err != nil {
		if !m.Unlimited {
			m.budget = 0
		}
		return ctx.Err()
	}
	m.budget -= stepCost(o.rest) * float64(d.Run.Gradients)
	if f, err := fit.FromDraws(ctx, d, m.Threads); err != nil || f.Summary.Verdict.Unusable != "" {
		return err
	}
	logLik, err := m.evaluate(ctx, o.term, d.Len(), d.Point)
	if err != nil {
		return err
	}
	score := overlap(o.logLik, m.Chains, logLik, d.Chains)
	if !(score.Error <= preciseError) {
		if far, err := m.apart(ctx, o.rest, d); err == nil && !(score.Error <= far.Error) {
			score = far
		}
	}
	if score.Error < evidence.MaxError {
		m.scores.ELPD[o.row], m.scores.ParetoK[o.row] = score.Log, math.Inf(-1)
		m.sway[o.row], m.method[o.row] = 0, refitted
	}
	return ctx.Err()
}

// A metered target fails after a number of gradients. Whether a run needs more
// does not depend on its threads.
type metered struct {
	density.Target
	limit float64
	used  atomic.Int64
}

func (t *metered) Cost() float64 { return sampling.Cost(t.Target) }

func (t *metered) NewEvaluator() density.Evaluator {
	return meter{t.Target.NewEvaluator().(density.Gradienter), t}
}

type meter struct {
	density.Gradienter
	*metered
}

func (m meter) Gradient(dst, x []float64) (float64, error) {
	if float64(m.used.Add(1)) > m.limit {
		return 0, errors.New("the budget is spent")
	}
	return m.Gradienter.Gradient(dst, x)
}

// overlap bridges the two posteriors (Meng and Wong 1996), given a row's log
// likelihood L under the draws with it and without it. Its density p solves
//
//	mean with of p/(L + p) = mean without of L/(L + p).
func overlap(with []float64, chainsWith int, without []float64, chainsWithout int) (score posterior.Evidence) {
	a, b := make([]float64, len(with)), make([]float64, len(without))
	low, high := slices.Min(with)-50, slices.Max(with)+1
	for range 60 {
		score.Log = (low + high) / 2
		simd.Affine(a, -1, with, score.Log)
		simd.InvLogit(a, a)
		simd.Affine(b, 1, without, -score.Log)
		simd.InvLogit(b, b)
		if stat.Mean(a, nil) < stat.Mean(b, nil) {
			low = score.Log
		} else {
			high = score.Log
		}
	}
	relativeError := func(x []float64, chains int) float64 {
		mean, sd := stat.MeanStdDev(x, nil)
		return sd / mean / math.Sqrt(posterior.ESS(x, chains))
	}
	score.Error = math.Hypot(relativeError(a, chainsWith), relativeError(b, chainsWithout))
	return score
}

// apart integrates each posterior by itself, so they need not overlap.
func (m *mender) apart(ctx context.Context, rest density.Target, d *posterior.Draws) (posterior.Evidence, error) {
	integrate := func(target density.Target, d *posterior.Draws) (posterior.Evidence, error) {
		m.budget -= stepCost(target) * float64(d.Len())
		return evidence.Bridge(ctx, target, d, evidence.Settings{Seed: m.Seed, Threads: m.Threads})
	}
	if m.whole == nil {
		whole, err := integrate(m.Target, m.Draws)
		if err != nil {
			return whole, err
		}
		m.whole = &whole
	}
	part, err := integrate(rest, d)
	return posterior.Evidence{Log: m.whole.Log - part.Log, Error: math.Hypot(m.whole.Error, part.Error)}, err
}
