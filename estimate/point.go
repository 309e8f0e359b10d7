package estimate

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// A Point is a point estimate.
type Point struct {
	// Variables are those of the target, but for any that are generated at random.
	Variables []density.Variable
	Values    []float64
	// SE holds standard errors from the curvature at the maximum, by the delta
	// method, or NaN.
	SE []float64

	Coordinates []float64 // unconstrained
	Objective   float64   // the log density or log likelihood there

	Problems []string // reasons not to trust it, each with its cure
	Notes    []string

	// stencil has the variables at the point, then at the point again with other
	// random numbers, then a step to either side along each axis.
	stencil *posterior.Draws
}

const (
	repeats     = 32
	stencilStep = 1e-3 // in standard errors
	maxStencil  = 1 << 25
)

// Of returns a named variable's estimate and standard error, or NaN.
func (p *Point) Of(name string) (value, se float64) {
	if i := slices.IndexFunc(p.Variables, func(v density.Variable) bool { return v.Name == name }); i >= 0 {
		return p.Values[i], p.SE[i]
	}
	return math.NaN(), math.NaN()
}

// Derive returns the estimate of other variables, with their standard errors.
// f must compute each of its draws from the one given in the same place.
func (p *Point) Derive(f func(*posterior.Draws) (*posterior.Draws, error)) (*Point, error) {
	given := *p.stencil
	given.Values, given.Variables = slices.Clone(given.Values), slices.Clone(given.Variables)
	stencil, err := f(&given)
	if err != nil {
		return nil, err
	}
	if err := stencil.Validate(); err != nil {
		return nil, err
	}
	if stencil.Len() != p.stencil.Len() {
		return nil, fmt.Errorf("the function returned %d draws for %d", stencil.Len(), p.stencil.Len())
	}
	derived := *p
	derived.read(stencil)
	return &derived, nil
}

func (p *Point) fail(format string, args ...any) {
	p.Problems = append(p.Problems, fmt.Sprintf(format, args...))
}

// axes yields vectors whose outer products sum to the inverse Hessian.
func axes(b optimize.Basin) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		axis := make([]float64, b.Factor.Rows)
		for k := range axis {
			clear(axis)
			axis[k] = 1
			if linalg.SolveUVec(b.Factor, axis); !yield(axis) {
				return
			}
		}
	}
}

func (p *Point) record(ctx context.Context, target density.Target, basin optimize.Basin) error {
	x := p.Coordinates
	d := &posterior.Draws{Chains: 1, Dim: len(x), Variables: sampling.Variables(target), Points: slices.Repeat(x, repeats)}
	if basin.Strict && len(x)*len(d.Variables) > maxStencil {
		p.Notes = append(p.Notes, "there are too many variables to compute their standard errors")
	} else if basin.Strict {
		for axis := range axes(basin) {
			for _, step := range []float64{stencilStep, -stencilStep} {
				d.Points = append(d.Points, x...)
				simd.Axpy(d.Points[len(d.Points)-len(x):], step, axis)
			}
		}
	}
	d.PerChain = len(d.Points) / len(x)
	d.Values = make([]float64, d.PerChain*len(d.Variables))
	recorder, row, rng := sampling.NewRecorder(target), make([]float64, len(d.Variables)), sampling.Stream(0, 0)
	for i := range d.PerChain {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := recorder.Record(row, d.Point(i), rng); err != nil && i < repeats {
			return err
		} else if err != nil {
			simd.Fill(row, math.NaN())
		}
		for j, v := range row {
			d.Column(j)[i] = v
		}
	}
	p.read(d)
	return nil
}

func (p *Point) read(stencil *posterior.Draws) {
	p.stencil, p.Variables, p.Values, p.SE = stencil, nil, nil, nil
	for j, v := range stencil.Variables {
		column := stencil.Column(j)
		if slices.ContainsFunc(column[:repeats], func(x float64) bool { return math.Float64bits(x) != math.Float64bits(column[0]) }) {
			continue
		}
		se := 0.0
		for pair := range slices.Chunk(column[repeats:], 2) {
			se = math.Hypot(se, (pair[0]-pair[1])/(2*stencilStep))
		}
		if len(column) == repeats {
			se = math.NaN()
		}
		p.Variables, p.Values, p.SE = append(p.Variables, v), append(p.Values, column[0]), append(p.SE, se)
	}
}
