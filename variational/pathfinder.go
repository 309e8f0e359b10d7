package variational

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Pathfinder climbs the density by L-BFGS, makes a normal of the curvature at each
// step, and keeps the one with the highest evidence lower bound (Zhang, Carpenter,
// Gelman and Vehtari 2022, arXiv:2108.03782). Unlike there, the draws of several
// paths are weighed against the mixture of their normals. The zero value is ready to use.
type Pathfinder struct {
	Paths         int // 0 means 4
	Draws         int // of each path, before resampling; 0 means 1000
	MaxIterations int // of each path; 0 means 1000
	History       int // the steps whose curvature is kept; 0 means 20
	ELBODraws     int // that score each normal; 0 means 25
	// NoResample has Approximate return every path's draws as they are.
	NoResample bool
}

// Sample implements [mcmc.Sampler].
func (m Pathfinder) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	return sample(ctx, "pathfinder", target, s, func(s search) (*Approximation, error) {
		m.Draws = cmp.Or(m.Draws, s.Draws/max(1, cmp.Or(m.Paths, 4))+1)
		return m.propose(s)
	})
}

// Approximate returns s.Draws draws, resampled from those of all the paths.
func (m Pathfinder) Approximate(ctx context.Context, target density.Target, s Settings) (*Approximation, error) {
	search, err := newSearch(ctx, target, s)
	if err != nil {
		return nil, err
	}
	a, err := m.propose(search)
	if err != nil {
		return nil, err
	}
	weights, err := a.weigh()
	if err != nil {
		return nil, err
	}
	if !m.NoResample {
		a.resample(weights, search.Draws, sampling.Stream(s.Seed, -1))
	}
	return a, nil
}

func (m Pathfinder) filled() (Pathfinder, error) {
	m = Pathfinder{cmp.Or(m.Paths, 4), cmp.Or(m.Draws, 1000), cmp.Or(m.MaxIterations, 1000), cmp.Or(m.History, 20), cmp.Or(m.ELBODraws, 25), m.NoResample}
	return m, cmp.Or(
		sampling.InRange("the number of paths", m.Paths, 1, sampling.MaxChains),
		sampling.InRange("the draws of a path", m.Draws, 1, sampling.MaxIterations),
		sampling.InRange("the number of iterations", m.MaxIterations, 1, sampling.MaxIterations),
		sampling.InRange("the history", m.History, 1, 1000),
		sampling.InRange("the draws for the ELBO", m.ELBODraws, 1, sampling.MaxIterations))
}

func (m Pathfinder) propose(s search) (*Approximation, error) {
	m, err := m.filled()
	if err := cmp.Or(err, s.afford(m.Paths*(m.Draws+m.ELBODraws+6*m.History)+s.Draws)); err != nil {
		return nil, err
	}
	dim := s.target.Dim()
	normals, parts := make([]*secant, m.Paths), make([]*Approximation, m.Paths)
	err = parallel.Each(s.ctx, m.Paths, s.Threads, func(path int) error {
		eval, stop := sampling.NewEvaluator(s.ctx, s.target, s.target)
		defer stop()
		rng := sampling.Stream(s.Seed, path)
		best, err := m.follow(s, path, eval, rng)
		if err != nil {
			return err
		}
		normals[path], parts[path] = best.secant, s.draw(best.secant, path, m.Draws, eval, rng)
		parts[path].Converged = best.converged
		parts[path].Gradients, _ = eval.Counts()
		return eval.Err()
	})
	if err != nil {
		return nil, err
	}
	err = parallel.Each(s.ctx, m.Paths, s.Threads, func(path int) error {
		part, scratch, each := parts[path], make([]float64, dim), make([]float64, m.Paths)
		for i, x := range part.Points {
			for other, q := range normals {
				if each[other] = part.LogApprox[i]; other != path {
					q.standardise(floats.SubTo(scratch, x, q.mean))
					each[other] = s.logSpherical(scratch) - q.logDet
				}
			}
			part.logRatios[i] = part.LogDensity[i] - floats.LogSumExp(each) + math.Log(float64(m.Paths))
		}
		return nil
	})
	a := parts[0]
	for _, p := range parts[1:] {
		a.Points, a.LogDensity, a.LogApprox, a.Path = append(a.Points, p.Points...), append(a.LogDensity, p.LogDensity...), append(a.LogApprox, p.LogApprox...), append(a.Path, p.Path...)
		a.logRatios, a.Converged, a.Gradients = append(a.logRatios, p.logRatios...), a.Converged && p.Converged, a.Gradients+p.Gradients
	}
	return a, err
}

// A find is the best normal along a path.
type find struct {
	*secant
	elbo      float64
	converged bool
}

// patience is how many scored steps in a row may fail to beat the best. Past the
// best, a hierarchical model's path only runs on down its funnel.
const patience = 50

func (m Pathfinder) follow(s search, path int, eval *sampling.Evaluator, rng *rand.Rand) (best find, err error) {
	dim := s.target.Dim()
	x, gradient := make([]float64, dim), make([]float64, dim)
	if err := eval.NeedGradient("a variational approximation", "slice"); err != nil {
		return best, err
	}
	if len(s.Init) == 0 {
		if _, err := eval.RandomStart(x, gradient, rng); err != nil {
			return best, err
		}
	} else if copy(x, s.Init[path%len(s.Init)]); !finite.Is(eval.Try(gradient, x)) {
		return best, eval.NoStart(x, 1)
	}
	zs, diagonal := make([]float64, m.ELBODraws*dim), slices.Repeat([]float64{1}, dim)
	fillNormal(zs, rng)
	var pairs []pair
	last, stale := slices.Clone(x), 0
	// score reports whether the search should go on.
	score := func() bool {
		q := newSecant(last, gradient, diagonal, pairs)
		if bound := elbo(q, eval, zs, dim); finite.Is(bound) && finite.All(q.mean) && (best.secant == nil || bound > best.elbo) {
			best.secant, best.elbo, stale = q, bound, 0
		} else if len(pairs) > 0 {
			stale++
		}
		return stale < patience+dim
	}
	score()
	lbfgs := optimize.LBFGS{Memory: m.History, MaxIterations: m.MaxIterations, GradientTolerance: 1e-8, ValueTolerance: 1e-12, Observe: func(x []float64, _ float64) bool {
		step := pair{floats.SubTo(make([]float64, dim), x, last), slices.Clone(gradient)}
		eval.Try(gradient, x)
		floats.Sub(step.y, gradient)
		if copy(last, x); simd.Dot(step.s, step.y) > 1e-10*floats.Norm(step.s, 2)*floats.Norm(step.y, 2) {
			updateDiagonal(diagonal, step)
			pairs = append(pairs[max(0, len(pairs)+1-m.History):], step)
		}
		return score()
	}}
	result, err := lbfgs.Minimize(s.ctx, eval.Objective(), x)
	if err := cmp.Or(eval.Err(), err); err != nil {
		return best, err
	}
	if best.converged = result.Iterations < m.MaxIterations; best.secant == nil {
		return best, errors.New("no step of the search gave a normal approximation; use nuts")
	}
	return best, nil
}
