// Package mirror samples a target that has one peak and is nearly normal, for one
// density a draw and no gradient.
//
// A map is fitted that takes a standard normal to nearly the target (Parno and Marzouk
// 2018, arXiv:1412.5492). In its coordinates a Metropolis–Hastings step proposes a
// fresh point, mostly on the other side of each axis. So a draw's distance from the centre
// is independent of the last one's, and means converge faster than by independent draws.
package mirror

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// ErrUnsuited means that the target is too far from normal, and needs another sampler.
var ErrUnsuited = errors.New("the target is not near enough to normal")

const (
	// MaxDim is the most dimensions that are worth a try, and maxBent the most in which the map bends.
	MaxDim, maxBent = 100, 24
	// The standard deviation of the log weights: below straight the map need not bend,
	// above hopeless that would not help, and a finished map must leave less than rough.
	straight, rough, hopeless = 0.1, 0.4, 1.5
	// leastAccept is the mean acceptance below which NUTS does better.
	leastAccept = 0.7
	// maxNeglected limits the mass that is proposed under a third as often as it is due. It is
	// strict, since a run that chanced to miss such a tail would pass, and understate it.
	maxNeglected = 0.0005
	// maxTail limits the mass over 3.5 standard deviations out in any direction, to
	// about ten times a normal's.
	maxTail = 0.002
	warmup  = 25
	flips   = 0.9 // the chance that a coordinate changes its sign
)

// Sample runs the job's chains, or returns [ErrUnsuited]. The target must have a gradient.
func Sample(j *sampling.Job) error {
	t, err := fit(j)
	if err != nil {
		return cmp.Or(j.Err(), err)
	}
	j.Expect(j.Chains * (j.WarmupOr(warmup) + j.Draws))
	j.Out.Stats.Accept = make([]float64, j.Out.Len())
	logWeights := make([]float64, j.Out.Len())
	err = j.Each(func(c *sampling.Chain) error { return t.run(c, logWeights[c.Index*j.Draws:][:j.Draws]) })
	if err != nil {
		return err
	}
	if !(stat.Mean(j.Out.Stats.Accept, nil) > leastAccept && neglected(logWeights) < maxNeglected) {
		return ErrUnsuited
	}
	return nil
}

// neglected returns the share of the proposals' weights that lies above three times their
// mean. It overwrites their logs.
func neglected(w []float64) (share float64) {
	simd.Affine(w, 1, w, -slices.Max(w))
	simd.Exp(w, w)
	total := simd.Sum(w)
	for _, weight := range w {
		share += max(weight/total-3/float64(len(w)), 0)
	}
	return share
}

// fit returns the map about the one peak that every chain's start leads to.
func fit(j *sampling.Job) (*transport, error) {
	eval, rng := j.Chain[0].Eval, j.SharedRand()
	x := make([]float64, j.Dim)
	if _, err := j.Chain[0].Start(x, nil); err != nil {
		return nil, ErrUnsuited
	}
	peak, err := eval.Climb(x)
	if err != nil {
		return nil, ErrUnsuited
	}
	t := newTransport(peak)
	t.try(eval, rng, 50)
	if !(t.misfit < hopeless) {
		return nil, ErrUnsuited
	}
	if t.misfit > straight && j.Dim <= maxBent {
		t.bend(eval)
	}
	for round := 0; round < 2 && t.misfit > straight; round++ {
		t.adjust(t.try(eval, rng, max(150, 12*j.Dim)))
	}
	if !(t.misfit < rough && t.heaviestTail(eval) < maxTail) {
		return nil, ErrUnsuited
	}
	for _, c := range j.Chain[1:] {
		if _, err := c.Start(x, nil); err != nil || !t.leadsBack(j, x) {
			return nil, ErrUnsuited
		}
	}
	return t, nil
}

// leadsBack reports whether a climb from x, which it overwrites, ends at the peak.
func (t *transport) leadsBack(j *sampling.Job, x []float64) bool {
	_, err := optimize.LBFGS{}.Minimize(j.Context(), j.Chain[0].Eval.Objective(), x)
	simd.Axpy(x, -1, t.peak.X)
	z := make([]float64, len(x))
	linalg.AddAx(z, t.peak.Factor, x)
	return err == nil && simd.Dot(z, z) < 0.1
}

// try returns n standard normal points, and the log ratios of the target to that normal
// there, and measures the misfit by them. Those far below the rest are raised, since they
// cost only their own rejection.
func (t *transport) try(eval *sampling.Evaluator, rng *rand.Rand, n int) (points linalg.Matrix, logWeights []float64) {
	points, logWeights = linalg.New(n, len(t.shift)), make([]float64, n)
	x := make([]float64, points.Cols)
	for i := range n {
		z := points.Row(i)
		for k := range z {
			z[k] = rng.NormFloat64()
		}
		logWeights[i] = t.apply(x, z) + eval.Try(nil, x) + simd.Dot(z, z)/2
	}
	middle := posterior.Quantiles(slices.Clone(logWeights), 0.5)[0]
	for i, w := range logWeights {
		logWeights[i] = max(w-middle, -2*hopeless)
	}
	t.misfit = stat.StdDev(logWeights, nil)
	return points, logWeights
}

// A state is a point in the map's coordinates and in the target's.
type state struct {
	z, x            []float64
	logp, logWeight float64
}

// run keeps a chain's draws, and stores the log weight of the point proposed at each.
func (t *transport) run(c *sampling.Chain, logWeights []float64) error {
	j := c.Job
	newState := func() *state {
		return &state{z: make([]float64, j.Dim), x: make([]float64, j.Dim), logWeight: math.Inf(-1)}
	}
	at, next, q := newState(), newState(), newProposal(j.Dim, t.misfit)
	for i := -j.Out.Run.Warmup; i < j.Draws; i++ {
		logQ := q.draw(next.z, at.z, c.Rand)
		logJacobian := t.apply(next.x, next.z)
		next.logp = c.Eval.Try(nil, next.x)
		logWeight, accept := math.Inf(-1), 0.0
		if !math.IsInf(next.logp, -1) {
			logWeight = next.logp + logJacobian - logQ
			accept = simd.ScalarExp(min(logWeight-at.logWeight, 0))
		}
		if next.logWeight = logWeight; c.Rand.Float64() < accept {
			at, next = next, at
		}
		if i >= 0 {
			j.Out.Stats.Accept[c.Keep(at.x, at.logp)], logWeights[i] = accept, logWeight
		}
		if err := c.Tick(); err != nil {
			return err
		}
	}
	return nil
}

// A proposal is a standard normal with a share of a wide t distribution, which
// keeps the weights bounded and visits what lies beyond the map's reach.
type proposal struct {
	share   float64 // of the t
	logOdds float64 // of its density at the centre
}

const wideScale, wideDF = 1.3, 4

// newProposal trusts the normal less, the worse the map fits.
func newProposal(dim int, misfit float64) proposal {
	share := min(max(misfit, 0.05), 0.3)
	return proposal{share, math.Log(share/(1-share)) + sampling.LogStudent(make([]float64, dim), wideDF) + float64(dim)*math.Log(math.Sqrt(2*math.Pi)/wideScale)}
}

// draw stores a point whose signs are mostly the opposite of from's, and returns its log
// density, up to a constant. The signs' chances are the same both ways, and so cancel.
func (q proposal) draw(z, from []float64, rng *rand.Rand) float64 {
	if rng.Float64() < q.share {
		sampling.DrawStudent(z, wideDF, rng)
		simd.Affine(z, wideScale, z, 0)
	} else {
		for k := range z {
			z[k] = rng.NormFloat64()
		}
	}
	square := 0.0
	for k, v := range z {
		if z[k], square = math.Copysign(v, from[k]), square+v*v; rng.Float64() < flips {
			z[k] = -z[k]
		}
	}
	wide := q.logOdds - (wideDF+float64(len(z)))/2*math.Log(1+square/(wideDF*wideScale*wideScale))
	return wide + math.Log(1+simd.ScalarExp(-square/2-wide))
}
