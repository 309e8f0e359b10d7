package montecarlo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// Grid evaluates a target of up to four dimensions at the centres of a grid's cells.
type Grid struct {
	Points int // along each axis; 0 means 4000, 300, 80 or 32, by the dimension
	// Lower and Upper, if set, bound an even grid on the arguments' own scale.
	// Otherwise the cells are narrow in the bulk of the target, and widen into its tails.
	Lower, Upper []float64
}

const maxCells = 50_000_000

// A Table is a target's mass in each cell of a [Grid].
type Table struct {
	// LogIntegral is the log of the target's integral over the grid.
	LogIntegral float64

	args      density.Args
	axes      []axis
	points    int
	mass      []float64 // sums to 1; the last axis runs fastest
	edge, top float64   // the mass of the outermost cells, and of the heaviest
}

// An axis maps a position from 0 to 1 to an unconstrained coordinate, and gives the log of its slope.
type axis func(t float64) (u, logSlope float64)

// Evaluate returns the table of a target. It reads only the seed, the threads
// and the first starting point of s.
func (g Grid) Evaluate(ctx context.Context, target density.Target, s mcmc.Settings) (*Table, error) {
	dim := target.Dim()
	if err := cmp.Or(tooWide("grid", dim, 4), sampling.InRange("the dimension", dim, 1, 4)); err != nil {
		return nil, err
	}
	t := &Table{args: sampling.Arguments(target), points: cmp.Or(g.Points, []int{4000, 300, 80, 32}[dim-1])}
	cells := math.Pow(float64(t.points), float64(dim))
	if t.points < 3 || cells > maxCells {
		return nil, fmt.Errorf("a grid needs at least 3 points on each axis, and may have %d in all", maxCells)
	}
	var err error
	if g.Lower == nil && g.Upper == nil {
		err = t.fitAxes(ctx, target, s)
	} else {
		err = t.evenAxes(g.Lower, g.Upper)
	}
	if err != nil {
		return nil, err
	}
	t.mass = make([]float64, int(cells))
	_, explains := target.(density.Explainer)
	err = parallel.For(ctx, t.points, s.Threads, func() func(int) error {
		eval, _ := sampling.NewEvaluator(ctx, target, target)
		eval.Lenient = explains || g.Lower == nil
		u, share := make([]float64, dim), len(t.mass)/t.points
		return func(part int) error {
			for cell := part * share; cell < (part+1)*share; cell++ {
				logVolume := t.locate(u, cell, nil)
				t.mass[cell] = eval.LogDensity(u) + logVolume
			}
			return eval.Err()
		}
	})
	if err != nil {
		return nil, err
	}
	return t, t.normalise()
}

func (t *Table) evenAxes(lower, upper []float64) error {
	if len(lower) != len(t.args) || len(upper) != len(t.args) {
		return fmt.Errorf("the grid needs %d lower and upper bounds, one for each argument", len(t.args))
	}
	for k := range t.args {
		arg, width := t.args[k:k+1], upper[k]-lower[k]
		place := func(at float64) (u, logSlope float64) {
			x := []float64{lower[k] + at*width}
			arg.Unconstrain(x, x)
			return x[0], math.Log(width) - arg.LogJacobian(x)
		}
		first, _ := place(1e-9)
		if last, _ := place(1 - 1e-9); !(width > 0) || !finite.Is(first+last) {
			return fmt.Errorf("the grid's range from %g to %g is empty, or beyond the bounds of argument %d", lower[k], upper[k], k+1)
		}
		t.axes = append(t.axes, place)
	}
	return nil
}

// fitAxes spaces each axis as sinh, out to where the density has all but vanished.
func (t *Table) fitAxes(ctx context.Context, target density.Target, s mcmc.Settings) error {
	_, points, err := survey(ctx, target, s)
	if err != nil {
		return err
	}
	eval, stop := sampling.NewEvaluator(ctx, target, target)
	defer stop()
	columns := points.Transposed()
	for k := range t.args {
		q := posterior.Quantiles(columns.Row(k), 0, 0.02, 0.98, 1)
		centre, scale := (q[1]+q[2])/2, max((q[2]-q[1])/2, 1e-12)
		var ends [2]float64
		for side, direction := range []float64{-1, 1} {
			// From the outermost draw, both along the axis and straight away from the middle.
			from := points.Row(slices.Index(columns.Row(k), q[3*side]))
			level, x, y := eval.Try(nil, from)-25, slices.Clone(from), slices.Clone(from)
			for ends[side] = math.Asinh((q[3*side]-centre)/scale) + direction/2; math.Abs(ends[side]) < 25; ends[side] += direction / 4 {
				x[k] = centre + scale*math.Sinh(ends[side])
				for i := range y {
					middle := simd.Sum(columns.Row(i)) / float64(points.Rows)
					y[i] = middle + (from[i]-middle)*(x[k]-centre)/cmp.Or(from[k]-centre, scale)
				}
				if max(eval.Try(nil, x), eval.Try(nil, y))+math.Abs(ends[side]) < level {
					break
				}
			}
		}
		t.axes = append(t.axes, func(at float64) (u, logSlope float64) {
			angle := ends[0] + at*(ends[1]-ends[0])
			return centre + scale*math.Sinh(angle), math.Log(scale * math.Cosh(angle) * (ends[1] - ends[0]))
		})
	}
	return eval.Err()
}

// locate stores a cell's centre or, given rng, a random point in it. It returns
// the log of the cell's volume there.
func (t *Table) locate(u []float64, cell int, rng *rand.Rand) (logVolume float64) {
	for k, place := range slices.Backward(t.axes) {
		within := 0.5
		if rng != nil {
			within = rng.Float64()
		}
		var logSlope float64
		u[k], logSlope = place((float64(cell%t.points) + within) / float64(t.points))
		logVolume, cell = logVolume+logSlope, cell/t.points
	}
	return logVolume - float64(len(u))*math.Log(float64(t.points))
}

func (t *Table) normalise() error {
	top := slices.Max(t.mass)
	if !finite.Is(top) {
		return errors.New("the density is zero in every cell of the grid; move its range, or give it more points")
	}
	for i, logMass := range t.mass {
		t.mass[i] = math.Exp(logMass - top)
	}
	sum := simd.Sum(t.mass)
	simd.Affine(t.mass, 1/sum, t.mass, 0)
	t.LogIntegral = top + math.Log(sum)
	for k := range t.axes {
		_, mass := t.Marginal(k)
		t.edge, t.top = max(t.edge, mass[0], mass[t.points-1]), max(t.top, slices.Max(mass))
	}
	return nil
}

// Marginal returns the grid's values of argument k, counted from 0, and the probability of each.
func (t *Table) Marginal(k int) (values, probabilities []float64) {
	values, probabilities = make([]float64, t.points), make([]float64, t.points)
	stride := int(math.Pow(float64(t.points), float64(len(t.axes)-1-k)))
	for cell, mass := range t.mass {
		probabilities[cell/stride%t.points] += mass
	}
	for i := range values {
		values[i], _ = t.axes[k]((float64(i) + 0.5) / float64(t.points))
		t.args[k:k+1].Constrain(values[i:i+1], values[i:i+1])
	}
	return values, probabilities
}

// Expect returns the mean of a function of the arguments.
func (t *Table) Expect(f func(x []float64) float64) (mean float64) {
	x := make([]float64, len(t.axes))
	for cell, mass := range t.mass {
		if mass > 0 {
			t.locate(x, cell, nil)
			t.args.Constrain(x, x)
			mean += mass * f(x)
		}
	}
	return mean
}

// Sample implements [mcmc.Sampler]. It draws a cell and a point in it, and corrects
// for the cell's width by a Metropolis-Hastings test, which a fine grid nearly always passes.
func (g Grid) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	return run(ctx, "grid", target, s, 4, func(j *sampling.Job) error { return g.sample(j, s, true) })
}

func (g Grid) sample(j *sampling.Job, s mcmc.Settings, correct bool) error {
	t, err := g.Evaluate(j.Context(), j.Target, s)
	if err != nil {
		return err
	}
	if t.edge > 1e-4 && g.Lower == nil {
		j.Warn("the density has not died away at the edge of the grid, so it may be improper; give it a proper prior")
	}
	if t.top > 0.4 {
		j.Warn("one row of the grid holds %.0f%% of the mass; give it more points, or use nuts", 100*t.top)
	}
	j.Out.Run.Evaluations, j.Out.Run.Evidence = int64(len(t.mass)), &posterior.Evidence{Log: t.LogIntegral}
	cumulative, sum := make([]float64, len(t.mass)), 0.0
	for i, mass := range t.mass {
		sum += mass
		cumulative[i] = sum
	}
	j.Out.Stats.Accept = make([]float64, j.Out.Len())
	return j.Each(func(c *sampling.Chain) error {
		x, y, logp, logRatio := make([]float64, j.Dim), make([]float64, j.Dim), 0.0, math.Inf(-1)
		for kept := 0; kept < j.Draws && c.Tick() == nil; {
			cell, _ := slices.BinarySearch(cumulative, sum*(1-c.Rand.Float64()))
			logVolume := t.locate(y, cell, c.Rand)
			proposed := c.Eval.LogDensity(y)
			ratio := proposed + logVolume - math.Log(t.mass[cell])
			accept := math.Exp(min(0, ratio-logRatio))
			if !correct && finite.Is(proposed) {
				accept = 1
			}
			if c.Rand.Float64() < accept {
				x, y, logp, logRatio = y, x, proposed, ratio
			}
			if finite.Is(logRatio) {
				j.Out.Stats.Accept[c.Keep(x, logp)] = accept
				kept++
			}
		}
		return nil
	})
}

// Inverse is the inverse transform, for one dimension: the quantile function at
// uniform numbers.
type Inverse struct {
	// Quantile is on the argument's own scale. Nil means that of a fine grid.
	Quantile func(p float64) float64
}

// Sample implements [mcmc.Sampler].
func (v Inverse) Sample(ctx context.Context, target density.Target, s mcmc.Settings) (*posterior.Draws, error) {
	if target != nil && target.Dim() > 1 {
		return nil, fmt.Errorf("the inverse transform is for one parameter, and there are %d; use grid for up to 4, or nuts", target.Dim())
	}
	return run(ctx, "inverse", target, s, 1, func(j *sampling.Job) error {
		if v.Quantile == nil {
			return Grid{Points: 20_000}.sample(j, s, false)
		}
		args := sampling.Arguments(target)
		return j.Each(func(c *sampling.Chain) error {
			for range j.Draws {
				p := (float64(c.Rand.Uint64()>>12) + 0.5) / (1 << 52)
				x := []float64{v.Quantile(p)}
				args.Unconstrain(x, x)
				logp := c.Eval.Try(nil, x)
				if !finite.Is(logp) {
					return fmt.Errorf("the quantile at %g is %g, where the density is zero", p, v.Quantile(p))
				}
				if c.Keep(x, logp); c.Tick() != nil {
					break
				}
			}
			return nil
		})
	})
}
