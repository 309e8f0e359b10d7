package variational

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// ADVI finds the normal with the highest evidence lower bound by stochastic
// gradients (Kucukelbir et al. 2017, arXiv:1603.00788). Unlike there, it starts
// from Pathfinder's normal and steps in its own standard deviations, so the
// parameters' units do not matter. The zero value is ready to use.
type ADVI struct {
	FullRank      bool    // correlate the coordinates
	Iterations    int     // at most; 0 means 10,000
	GradientDraws int     // opposite pairs of draws in each step; 0 means 1
	ELBODraws     int     // that score the progress; 0 means 100
	Rate          float64 // a factor on the steps; 0 means 1
	Tolerance     float64 // the gain in the bound under which the steps are halved; 0 means 0.01
	// Observe, if set, sees each estimate of the bound, with the iterations so far.
	Observe func(iterations int, elbo float64)
}

// Sample implements [mcmc.Sampler].
func (m ADVI) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	return sample(ctx, "advi", target, s, m.propose)
}

// Approximate returns draws of the normal itself, which are not resampled.
func (m ADVI) Approximate(ctx context.Context, target density.Target, s Settings) (*Approximation, error) {
	search, err := newSearch(ctx, target, s)
	if err != nil {
		return nil, err
	}
	return m.propose(search)
}

// A triangular is a normal by a lower triangular root of its covariance, of which
// a mean-field one keeps only the diagonal, as a column.
type triangular struct {
	mean []float64
	root linalg.Matrix
}

// band returns the part of row i that is kept, and the column at which it starts.
func (q triangular) band(i int) (row []float64, first int) {
	if q.root.Cols < len(q.mean) {
		return q.root.Row(i), i
	}
	return q.root.Row(i)[:i+1], 0
}

// place sets x, which may be z, to the point that z stands for.
func (q triangular) place(x, z []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		row, first := q.band(i)
		x[i] = q.mean[i] + simd.Dot(row, z[first:i+1])
	}
}

func (q triangular) colour(zs linalg.Matrix) {
	for i := range zs.Rows {
		q.place(zs.Row(i), zs.Row(i))
	}
}

func (q triangular) logVolume() (sum float64) {
	for i := range q.mean {
		row, _ := q.band(i)
		sum += math.Log(row[len(row)-1])
	}
	return sum
}

func (q triangular) clone() triangular { return triangular{slices.Clone(q.mean), q.root.Clone()} }

// startFrom returns the triangular with a secant's mean and scales.
func startFrom(n *secant, full bool) triangular {
	dim := len(n.mean)
	q := triangular{slices.Clone(n.mean), linalg.Wrap(dim, 1, slices.Clone(n.scale))}
	if !full {
		return q
	}
	covariance := linalg.New(dim, dim)
	if linalg.AddAtA(covariance, 1, n.axes()); !linalg.Cholesky(covariance) {
		covariance.Zero()
		for i, s := range n.scale {
			covariance.Set(i, i, s)
		}
	}
	q.root = covariance.Transposed()
	return q
}

func (m ADVI) propose(s search) (*Approximation, error) {
	m = ADVI{m.FullRank, cmp.Or(m.Iterations, 10_000), cmp.Or(m.GradientDraws, 1), cmp.Or(m.ELBODraws, 100), cmp.Or(m.Rate, 1), cmp.Or(m.Tolerance, 0.01), m.Observe}
	dim, square := s.target.Dim(), 0.0
	if m.FullRank {
		square = 6 * float64(dim) * float64(dim)
	}
	if err := cmp.Or(
		sampling.InRange("the number of iterations", m.Iterations, 1, sampling.MaxIterations),
		sampling.InRange("the draws for a gradient", m.GradientDraws, 1, sampling.MaxIterations),
		sampling.InRange("the draws for the ELBO", m.ELBODraws, 1, sampling.MaxIterations),
		sampling.InRange("the rate", m.Rate, 1e-9, 1000), sampling.InRange("the tolerance", m.Tolerance, 0, math.MaxFloat64),
		s.afford(s.Draws+m.ELBODraws), memory.Afford(square, "a full-rank approximation", "use a mean-field one"),
	); err != nil {
		return nil, err
	}
	eval, stop := sampling.NewEvaluator(s.ctx, s.target, s.target)
	defer stop()
	rng := sampling.Stream(s.Seed, 0)
	path, _ := Pathfinder{}.filled()
	start, err := path.follow(s, 0, eval, rng)
	if err != nil {
		return nil, err
	}
	q, converged := m.ascend(startFrom(start.improved(s.ctx, eval, rng), m.FullRank), eval, rng)
	a, _ := s.draw(q, 0, s.Draws, eval, rng)
	a.Mean, a.Converged = q.mean, converged
	a.Gradients, _ = eval.Counts()
	return a, cmp.Or(eval.Err(), a.weigh())
}

// ascend returns the best average of a window of steps. It halves the steps each
// time that a window gains too little, and has converged after several halvings.
func (m ADVI) ascend(q triangular, eval *sampling.Evaluator, rng *rand.Rand) (best triangular, converged bool) {
	const halvings = 4
	dim := len(q.mean)
	zs := linalg.New(m.ELBODraws, dim)
	fillNormal(zs.Data, rng)
	c := climber{triangular: q, eval: eval, rng: rng, noise: slices.Repeat([]float64{1}, dim)}
	best = q.clone()
	bound, _ := elbo(q, eval, zs)
	for done, halved := 0, 0; done < m.Iterations && eval.Err() == nil; {
		window := min((200+2*q.root.Cols)<<(halved/2), m.Iterations-done)
		average := triangular{make([]float64, dim), linalg.New(dim, q.root.Cols)}
		for range window {
			for range m.GradientDraws {
				c.step(min(0.5, math.Ldexp(0.1*m.Rate, -halved)/float64(m.GradientDraws)))
			}
			simd.Axpy(average.mean, 1/float64(window), q.mean)
			simd.Axpy(average.root.Data, 1/float64(window), q.root.Data)
		}
		done += window
		next, _ := elbo(average, eval, zs)
		if m.Observe != nil {
			m.Observe(done, next)
		}
		if !(next > bound+m.Tolerance) {
			halved++
		}
		// The fixed draws favour no one normal by more than a nat, so within that the later is the better.
		if next > bound-1 {
			best, bound = average, max(next, bound)
		} else {
			copy(q.mean, best.mean)
			q.root.Copy(best.root)
		}
		if halved > halvings {
			return best, true
		}
	}
	return best, false
}

// A climber moves a normal up its bound.
type climber struct {
	triangular
	eval  *sampling.Evaluator
	rng   *rand.Rand
	noise []float64 // the running mean square of each standardised gradient
	space []float64
}

// step follows the gradient at an opposite pair of draws. It differentiates only
// the draws, not their density, so the noise vanishes as the fit becomes exact
// (Roeder, Wu and Duvenaud 2017, arXiv:1703.09194).
func (c *climber) step(rate float64) {
	dim := len(c.mean)
	c.space = append(c.space[:0], make([]float64, 5*dim)...)
	z, x, gradient, shift, stretch := c.space[:dim], c.space[dim:2*dim], c.space[2*dim:3*dim], c.space[3*dim:4*dim], c.space[4*dim:]
	fillNormal(z, c.rng)
	for _, side := range []float64{-1, 1} {
		floats.Scale(-1, z)
		if c.place(x, z); !finite.Is(c.eval.Try(gradient, x)) {
			return
		}
		for i, g := range gradient {
			row, first := c.band(i)
			simd.Axpy(shift[first:i+1], g/2, row)
			simd.Axpy(stretch[first:i+1], side*g/2, row)
		}
	}
	for i := range z {
		stretch[i] += z[i]
		// Dividing by a size that includes this gradient bounds the step.
		c.noise[i] += 0.02 * (min(shift[i]*shift[i]+stretch[i]*stretch[i], 1e100) - c.noise[i])
		scale := rate / math.Sqrt(max(1, c.noise[i]))
		shift[i], stretch[i] = scale*shift[i], scale*stretch[i]/math.Sqrt(float64(c.root.Cols))/2
	}
	c.place(c.mean, shift)
	// The root is multiplied by the identity plus the lower triangle of stretch·zᵀ.
	for i := range z {
		row, first := c.band(i)
		diagonal, sum := row[len(row)-1], 0.0
		for j := i; j >= first; j-- {
			sum += row[j-first] * stretch[j]
			row[j-first] += sum * z[j]
		}
		row[len(row)-1] = diagonal * math.Exp(stretch[i]*z[i])
	}
}
