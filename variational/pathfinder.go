package variational

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Pathfinder climbs the density by L-BFGS, makes a normal of the curvature at steps
// along the way, and keeps the one with the highest evidence lower bound (Zhang, Carpenter,
// Gelman and Vehtari 2022, arXiv:2108.03782). Unlike there, that normal is then
// polished, and the draws of several paths are weighed against the mixture of their normals.
// The zero value is ready to use.
type Pathfinder struct {
	Paths         int // 0 means 4
	Draws         int // of each path; 0 means 1000, or fewer if that leaves enough to resample
	MaxIterations int // of each path; 0 means 1000
	History       int // the steps whose curvature is kept; 0 means 20
	ELBODraws     int // that score each normal; 0 means 10
	// NoResample has Approximate return every path's draws as they are.
	NoResample bool
	// Observe, if set, sees each point of each path, with the gradient of the log
	// density. It must not keep them, and different paths may call it at once.
	Observe func(path int, x, gradient []float64)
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
	if !m.NoResample {
		a.resample(search.Draws, sampling.Stream(s.Seed, -1))
	}
	return a, nil
}

func (m Pathfinder) filled() (Pathfinder, error) {
	m = Pathfinder{cmp.Or(m.Paths, 4), cmp.Or(m.Draws, 1000), cmp.Or(m.MaxIterations, 1000), cmp.Or(m.History, 20), cmp.Or(m.ELBODraws, 10), m.NoResample, m.Observe}
	return m, cmp.Or(
		sampling.InRange("the number of paths", m.Paths, 1, sampling.MaxChains),
		sampling.InRange("the draws of a path", m.Draws, 1, sampling.MaxIterations),
		sampling.InRange("the number of iterations", m.MaxIterations, 1, sampling.MaxIterations),
		sampling.InRange("the history", m.History, 1, 1000),
		sampling.InRange("the draws for the ELBO", m.ELBODraws, 1, sampling.MaxIterations))
}

// A path is one climb, with its own evaluator and random numbers.
type path struct {
	find
	eval *sampling.Evaluator
	rng  *rand.Rand
}

func (m Pathfinder) propose(s search) (*Approximation, error) {
	sparing := m.Draws == 0 && !m.NoResample
	m, err := m.filled()
	if err := cmp.Or(err, s.afford(m.Paths*(m.Draws+3*m.ELBODraws+8*m.History)+s.Draws)); err != nil {
		return nil, err
	}
	paths, normals := make([]path, m.Paths), make([]*secant, m.Paths)
	for i := range paths {
		eval, stop := sampling.NewEvaluator(s.ctx, s.target, s.target)
		defer stop()
		paths[i] = path{eval: eval, rng: sampling.Stream(s.Seed, i)}
	}
	err = parallel.Each(s.ctx, m.Paths, s.Threads, func(i int) (err error) {
		p := &paths[i]
		if p.find, err = m.follow(s, i, p.eval, p.rng); err == nil {
			normals[i] = p.improved(s.ctx, p.eval, p.rng)
		}
		return err
	})
	a, parts := &Approximation{Converged: true}, make([]*Approximation, m.Paths)
	for round := 0; round < 2 && err == nil; round++ {
		n := m.Draws - len(a.Points)/m.Paths
		if sparing {
			n = min(n, (a.lacking(s.Draws, m.Paths*n)+m.Paths-1)/m.Paths)
		}
		if n <= 0 {
			break
		}
		err = parallel.Each(s.ctx, m.Paths, s.Threads, func(i int) error {
			part, points := s.draw(normals[i], i, n, paths[i].eval, paths[i].rng)
			parts[i] = part
			s.weighAgainst(normals, part, points)
			return paths[i].eval.Err()
		})
		if err == nil {
			a.extend(parts)
			err = a.weigh()
		}
	}
	for _, p := range paths {
		gradients, _ := p.eval.Counts()
		a.Converged, a.Gradients = a.Converged && p.converged, a.Gradients+gradients
	}
	return a, err
}

// lacking returns how many more draws to make so that n can be resampled, or 0 if
// the most that may be made would not nearly do.
func (a *Approximation) lacking(n, most int) int {
	const first, least, wanted, futile = 1.25, 1000, 0.75, 10
	if len(a.Points) == 0 {
		return max(int(first*float64(n)), least)
	}
	if more := int(wanted*float64(n)/a.Efficiency) - len(a.Points); more < futile*most {
		return more
	}
	return 0
}

func (a *Approximation) extend(parts []*Approximation) {
	for _, p := range parts {
		a.Points, a.Path, a.logRatios = append(a.Points, p.Points...), append(a.Path, p.Path...), append(a.logRatios, p.logRatios...)
		a.LogDensity, a.LogApprox = append(a.LogDensity, p.LogDensity...), append(a.LogApprox, p.LogApprox...)
	}
}

// weighAgainst makes the ratios of one path's draws those to the mixture of all the normals.
func (s search) weighAgainst(normals []*secant, part *Approximation, points linalg.Matrix) {
	const block = 96
	own, n := part.Path[0], points.Rows
	zs, odds, sum := linalg.New(block, points.Cols), make([]float64, n), slices.Repeat([]float64{1}, n)
	for path, q := range normals {
		if path == own {
			continue
		}
		for first := 0; first < n; first += block {
			zs := zs.RowRange(0, min(block, n-first))
			zs.Copy(points.RowRange(first, first+zs.Rows))
			q.standardise(zs)
			for i := range zs.Rows {
				odds[first+i] = s.logSpherical(zs.Row(i)) - q.logDet - part.LogApprox[first+i]
			}
		}
		simd.Exp(odds, odds)
		floats.Add(sum, odds)
	}
	simd.Log(sum, sum)
	floats.Sub(part.logRatios, sum) // less the log of the number of paths, which all share
}

// A find is the best normal along a path.
type find struct {
	*secant
	elbo, spread float64
	converged    bool
}

const (
	// A path ends at this many steps past twice those to its best normal. Beyond
	// that, a hierarchical model's only runs on down its funnel.
	patience = 50
	// Scoring costs far more than a step, so a path grows by this share between two scores.
	spacing = 0.2
)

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
	zs, diagonal := balanced(m.ELBODraws, dim, rng), slices.Repeat([]float64{1}, dim)
	var pairs []pair
	last, steps, scored, bestAt := slices.Clone(x), 0, 0, 0
	score := func() {
		q := newSecant(last, gradient, diagonal, pairs)
		if bound, spread := elbo(q, eval, zs); finite.Is(bound) && finite.All(q.mean) && (best.secant == nil || bound > best.elbo) {
			best.secant, best.elbo, best.spread, bestAt = q, bound, spread, steps
		}
		scored = steps
	}
	observe := func() {
		if m.Observe != nil {
			m.Observe(path, last, gradient)
		}
	}
	observe()
	lbfgs := optimize.LBFGS{Memory: m.History, MaxIterations: m.MaxIterations, GradientTolerance: 1e-8, ValueTolerance: 1e-12, Observe: func(x []float64, _ float64) bool {
		step := pair{floats.SubTo(make([]float64, dim), x, last), slices.Clone(gradient)}
		eval.Try(gradient, x)
		floats.Sub(step.y, gradient)
		if copy(last, x); simd.Dot(step.s, step.y) > 1e-10*floats.Norm(step.s, 2)*floats.Norm(step.y, 2) {
			updateDiagonal(diagonal, step)
			pairs = append(pairs[max(0, len(pairs)+1-m.History):], step)
		}
		observe()
		if steps++; float64(steps-scored) > 1+spacing*float64(scored) {
			score()
		}
		return scored < 2*bestAt+patience
	}}
	result, err := lbfgs.Minimize(s.ctx, eval.Objective(), x)
	if scored < steps || steps == 0 {
		score()
	}
	if err := cmp.Or(eval.Err(), err); err != nil {
		return best, err
	}
	if best.converged = result.Iterations < m.MaxIterations; best.secant == nil {
		return best, errors.New("no step of the search gave a normal approximation; use nuts")
	}
	return best, nil
}
