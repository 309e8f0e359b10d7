// Package evidence measures how well a model accounts for data: by the integral
// of its density, and by leave-one-out cross-validation.
//
// The integral of likelihood × prior is the evidence only if the prior is
// normalised. Package occam sees to that for Stan programs and formulas.
package evidence

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/posterior"
)

// Settings tunes the work of this package. The zero value is ready to use.
type Settings struct {
	Seed    uint64 // 0 is an ordinary seed
	Threads int    // 0 means GOMAXPROCS; it changes no result
}

// MaxError is the largest standard error of a log evidence that can be trusted:
// the estimate of the error saturates near 1 (Micaletto and Vehtari, arXiv:2508.14487).
const MaxError = 0.3

// warpAbove is the error beyond which the target is made symmetric, at three
// times the cost.
const warpAbove = 0.02

// If a density at every draw takes over so many nanoseconds, one draw in sparing is tried first,
// and then twice as many.
const dear, sparing = 2e8, 4

// Bridge returns the log integral of a target, given draws from it, by bridge
// sampling (Meng and Wong 1996). A normal proposal is fitted to each half of the
// chains and bridged to the other half. If that is imprecise, the target is
// mirrored about the proposal's mean (Warp-III: Meng and Schilling 2002).
func Bridge(ctx context.Context, target density.Target, d *posterior.Draws, s Settings) (posterior.Evidence, error) {
	switch {
	case d.LogDensity == nil || d.Dim != target.Dim() || len(d.Points) != d.Len()*d.Dim:
		return posterior.Evidence{}, errors.New("bridge sampling needs the draws that a sampler made of this target")
	case d.Dim == 0:
		return posterior.Evidence{Log: d.LogDensity[0]}, nil
	case d.PerChain < 20:
		return posterior.Evidence{}, errors.New("bridge sampling needs at least 20 draws in each chain")
	}
	var halves [2]posterior.Evidence
	err := parallel.Each(ctx, 2, s.Threads, func(h int) (err error) {
		eval, stop := sampling.NewEvaluator(ctx, target, target)
		defer stop()
		b := bridge{eval: eval, draws: d, seed: s.Seed, stream: bridgeStreams + h}
		if b.proposal = fitProposal(eval, d, half(d, 1-h, 1)); b.proposal == nil {
			return errors.Join(eval.Err(), errors.New("the draws do not vary in every direction, so no proposal fits them"))
		}
		for every := sparing; every > 1 && sampling.Cost(target)*float64(d.Len()) > dear && d.PerChain >= 200*sparing; every /= 2 {
			if halves[h] = b.estimate(half(d, h, every), false); halves[h].Error < warpAbove {
				return eval.Err()
			}
		}
		halves[h] = b.estimate(half(d, h, 1), true)
		return eval.Err()
	})
	a, b := halves[0], halves[1]
	e := posterior.Evidence{Log: (a.Log + b.Log) / 2, Error: math.Hypot(a.Error, b.Error) / 2}
	// Halves that disagree show an error that neither could see alone.
	if gap := math.Abs(a.Log-b.Log) / 2; gap > 3*e.Error {
		e.Error = gap
	}
	if err == nil && !finite.Is(e.Log+e.Error) {
		err = errors.New("the proposal and the posterior do not overlap")
	}
	return e, err
}

const bridgeStreams = 1 << 20

// half lists every so many of the draws in the first or second half of each chain.
func half(d *posterior.Draws, which, every int) (draws []int) {
	n := d.PerChain / 2
	for c := range d.Chains {
		for i := 0; i < n; i += every {
			draws = append(draws, c*d.PerChain+which*n+i)
		}
	}
	return draws
}

type bridge struct {
	*proposal
	eval   *sampling.Evaluator
	draws  *posterior.Draws
	seed   uint64
	stream int
	known  []float64 // the log ratios at the proposal's first draws
}

func (b *bridge) estimate(held []int, mayWarp bool) posterior.Evidence {
	n, dim := len(held), b.draws.Dim
	z, x := make([]float64, dim), make([]float64, dim)
	logQ := func() float64 { return -simd.Dot(z, z)/2 - float64(dim)*special.LogSqrt2Pi - b.logDet }
	// The log ratios of target to proposal at the draws of each, or at their mirror images.
	ratios := func(sign float64) (own, proposed []float64) {
		rng := sampling.Stream(b.seed, b.stream)
		at := func() float64 {
			simd.Affine(z, sign, z, 0)
			b.colour(x, z)
			return b.eval.Try(nil, x) - logQ()
		}
		for _, i := range held {
			if b.whiten(z, b.draws.Point(i)); sign > 0 {
				own = append(own, b.draws.LogDensity[i]-logQ())
			} else {
				own = append(own, at())
			}
		}
		for i := range n {
			for k := range z {
				z[k] = rng.NormFloat64()
			}
			if sign > 0 && i < len(b.known) {
				proposed = append(proposed, b.known[i])
			} else {
				proposed = append(proposed, at())
			}
		}
		return own, proposed
	}
	own, proposed := ratios(1)
	b.known = slices.Clone(proposed)
	if e := solve(own, proposed, b.draws.Chains); !mayWarp || e.Error <= warpAbove*math.Sqrt2 {
		return e
	}
	mirroredOwn, mirroredProposed := ratios(-1)
	for i := range n {
		own[i], proposed[i] = logMean(own[i], mirroredOwn[i]), logMean(proposed[i], mirroredProposed[i])
	}
	return solve(own, proposed, b.draws.Chains)
}

func logMean(a, b float64) float64 {
	top := max(a, b)
	if math.IsInf(top, -1) {
		return top
	}
	return top + math.Log1p(math.Exp(min(a, b)-top)) - math.Ln2
}

// solve finds the optimal bridge by iteration, and its error by the formula of
// Frühwirth-Schnatter (2004).
func solve(own, proposed []float64, chains int) posterior.Evidence {
	n := float64(len(own))
	effective := func(x []float64) float64 {
		if ess := posterior.ESS(x, chains); ess < n {
			return ess
		}
		return n
	}
	// The shares of the two samples, as log odds.
	odds := math.Log(effective(own) / n)
	logZ := posterior.Quantiles(own, 0.5)[0]
	up, down := slices.Clone(proposed), slices.Clone(own)
	for range 1000 {
		simd.Affine(up, 1, proposed, odds-logZ)
		simd.Affine(down, -1, own, logZ-odds)
		simd.InvLogit(up, up)
		simd.InvLogit(down, down)
		step := math.Log(simd.Sum(up)/simd.Sum(down)) - odds
		if logZ += step; !(math.Abs(step) > 1e-9) {
			break
		}
	}
	relative := func(x []float64) float64 {
		mean, variance := stat.MeanVariance(x, nil)
		return variance / (mean * mean)
	}
	return posterior.Evidence{Log: logZ, Error: math.Sqrt(relative(up)/n + relative(down)/effective(down))}
}
