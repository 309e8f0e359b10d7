// Package variational approximates a [density.Target] by normal distributions in
// its unconstrained coordinates: by [Pathfinder], or by [ADVI].
//
// Each is an [mcmc.Sampler] whose draws are given heavier tails, and resampled by
// Pareto-smoothed importance weights. They are approximate, and only as good as the Pareto k in
// [posterior.Run.Weights] says: over 0.7, use NUTS.
package variational

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Settings tunes an approximation. The zero value is ready to use.
type Settings struct {
	Draws   int    // 0 means 1000
	Seed    uint64 // 0 is an ordinary seed
	Threads int    // 0 means GOMAXPROCS
	// Init holds starting points in the target's unconstrained coordinates, which
	// the paths take in turn. Nil means random points.
	Init [][]float64
}

// An Approximation is some draws in a target's unconstrained coordinates. Each
// slice but Mean has an element for each.
type Approximation struct {
	Points     [][]float64
	LogDensity []float64 // the target's
	LogApprox  []float64 // under the normal that drew it, normalised
	Path       []int     // which of Pathfinder's normals that is, from 0

	Mean []float64 // of ADVI's normal
	// ParetoK is the shape of the tail of the importance ratios.
	ParetoK float64
	// Efficiency is the effective number of the smoothed weights, as a share of their number.
	Efficiency float64
	// Proposed holds the draws from which these were resampled, if they were.
	Proposed *Approximation
	// Converged is false if a search ran out of iterations.
	Converged bool
	Gradients int64

	logRatios, weights []float64
}

// A search is the work of one approximation.
type search struct {
	Settings
	ctx    context.Context
	target density.Target
	// df, if not 0, gives the draws the tails of a t distribution. A normal's are so
	// light that even a close fit can have importance ratios with a heavy tail.
	df float64
}

// logSpherical returns the log density of the standardised draws.
func (s search) logSpherical(z []float64) float64 {
	if s.df == 0 {
		return logStandard(z)
	}
	return sampling.LogStudent(z, s.df)
}

func newSearch(ctx context.Context, target density.Target, s Settings) (search, error) {
	s.Draws = cmp.Or(s.Draws, 1000)
	switch {
	case target == nil || target.Dim() == 0:
		return search{}, errors.New("there are no parameters to approximate")
	case slices.ContainsFunc(s.Init, func(x []float64) bool { return len(x) != target.Dim() }):
		return search{}, errors.New("a starting point does not have the target's dimension")
	}
	return search{Settings: s, ctx: ctx, target: target}, sampling.InRange("the number of draws", s.Draws, 1, sampling.MaxIterations)
}

func (s search) afford(points int) error {
	return memory.Afford(float64(points)*float64(s.target.Dim()+12), "the approximation's draws", "ask for fewer")
}

// A normal is a normal distribution, as a map from standard normals.
type normal interface {
	colour(zs linalg.Matrix) // maps each row, in place
	logVolume() float64      // the log determinant of that map
}

func logStandard(z []float64) float64 { return -simd.Dot(z, z)/2 - float64(len(z))*special.LogSqrt2Pi }

func fillNormal(z []float64, rng *rand.Rand) {
	for i := range z {
		z[i] = rng.NormFloat64()
	}
}

// elbo estimates a normal's evidence lower bound from fixed standard normals, so
// that two estimates differ by far less than either's error. It also gives the
// standard deviation of the log ratios.
func elbo(q normal, eval *sampling.Evaluator, zs linalg.Matrix) (bound, spread float64) {
	xs, ratios := zs.Clone(), make([]float64, zs.Rows)
	q.colour(xs)
	for i := range xs.Rows {
		// A rejected point counts as very bad but finite, so that fewer of them is better.
		ratios[i] = max(eval.Try(nil, xs.Row(i)), -1e100) - logStandard(zs.Row(i))
	}
	bound, spread = stat.MeanStdDev(ratios, nil)
	return bound + q.logVolume(), spread
}

// draw returns n draws of q, whose points are the rows of xs. Their ratios are to q alone.
func (s search) draw(q normal, path, n int, eval *sampling.Evaluator, rng *rand.Rand) (a *Approximation, xs linalg.Matrix) {
	xs, volume := linalg.New(n, s.target.Dim()), q.logVolume()
	a = &Approximation{
		Points: make([][]float64, n), LogDensity: make([]float64, n), LogApprox: make([]float64, n),
		Path: slices.Repeat([]int{path}, n), logRatios: make([]float64, n),
	}
	for i := range n {
		z := xs.Row(i)
		if s.df == 0 {
			fillNormal(z, rng)
		} else {
			sampling.DrawStudent(z, s.df, rng)
		}
		a.Points[i], a.LogApprox[i] = slices.Clip(z), s.logSpherical(z)-volume
	}
	q.colour(xs)
	for i, x := range a.Points {
		a.LogDensity[i] = eval.Try(nil, x)
	}
	floats.SubTo(a.logRatios, a.LogDensity, a.LogApprox)
	return a, xs
}

// weigh smooths the weights, and judges them.
func (a *Approximation) weigh() error {
	if !finite.Is(slices.Max(a.logRatios)) {
		return errors.New("the density is zero at every draw of the approximation; use nuts")
	}
	weights := slices.Clone(a.logRatios)
	a.ParetoK = new(psis.Smoother).Smooth(weights, 1)
	for i, w := range weights {
		weights[i] = math.Exp(w)
	}
	a.weights, a.Efficiency = weights, 1/simd.Dot(weights, weights)/float64(len(weights))
	return nil
}

// resample keeps n draws by their weights. Copies lie together, so that the
// diagnostics of chains count them once, and the paths are mixed.
func (a *Approximation) resample(n int, rng *rand.Rand) {
	order, shuffled, all := rng.Perm(len(a.weights)), make([]float64, len(a.weights)), *a
	for i, from := range order {
		shuffled[i] = a.weights[from]
	}
	a.Points, a.LogDensity, a.LogApprox, a.Path, a.Proposed = nil, nil, nil, nil, &all
	for _, i := range sampling.Resample(shuffled, n, rng) {
		i = order[i]
		a.Points, a.LogDensity, a.LogApprox, a.Path = append(a.Points, all.Points[i]), append(a.LogDensity, all.LogDensity[i]), append(a.LogApprox, all.LogApprox[i]), append(a.Path, all.Path[i])
	}
}

// sample makes the draws of a sampler from twice as many of an approximation.
func sample(ctx context.Context, name string, target density.Target, s mcmc.Settings, propose func(search) (*Approximation, error)) (*posterior.Draws, error) {
	var gradients int64
	plan := sampling.Plan{Chains: s.Chains, Draws: s.Draws, Warmup: s.Warmup, Thin: s.Thin, Threads: s.Threads, Seed: s.Seed, Init: s.Init, Progress: s.Progress}
	d, err := sampling.Run(ctx, name, target, plan, func(j *sampling.Job) error {
		n := j.Out.Len()
		search, err := newSearch(j.Context(), target, Settings{Draws: max(2*n, 4000), Seed: s.Seed, Threads: s.Threads, Init: s.Init})
		if err := cmp.Or(j.NoChain(name), err); err != nil {
			return err
		}
		search.df = 5 + float64(j.Dim)
		a, err := propose(search)
		if err != nil {
			return err
		}
		gradients = a.Gradients
		j.Out.Run.Weights = &posterior.Weights{Points: len(a.Points), ESS: a.Efficiency * float64(len(a.Points)), ParetoK: min(max(a.ParetoK, -100), 100)}
		a.resample(n, j.SharedRand())
		j.Expect(n)
		return j.Each(func(c *sampling.Chain) (err error) {
			for i := c.Index * j.Draws; i < (c.Index+1)*j.Draws && err == nil; i++ {
				c.Keep(a.Points[i], a.LogDensity[i])
				err = c.Tick()
			}
			return err
		})
	})
	if err == nil {
		d.Run.Gradients += gradients
	}
	return d, err
}
