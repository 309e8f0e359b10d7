package regression

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/stan"
)

// A marginal is a model with its effects integrated out by Laplace's method, as
// in lme4. That is exact for a Gaussian response. Its coordinates are those of the
// other parameters, from a start and in rough standard errors.
type marginal struct {
	program      *stan.Model
	joint        density.Target // without the Jacobian
	start, scale []float64

	// The effects of the largest grouping, which begin at first, do not meet each
	// other's levels in the Hessian. rest lists the other effects.
	first, levels, width int
	rest                 []int
}

// maxCoupled is the most effects beside those of the largest grouping in a marginal.
const maxCoupled = 300

// Marginal returns what a point estimate of a model with effects maximises: its
// likelihood, or with priors its posterior, with the effects integrated out.
// start is a point of the model's program, and becomes the target's origin.
func (m *Model) Marginal(ctx context.Context, priors bool, start []float64) (density.Target, error) {
	p := m.write(nil)
	if !priors {
		p.Priors = nil
	}
	program, err := stan.Compile(ctx, p.Source(m.Title()), p.Values)
	if err != nil {
		return nil, err
	}
	t := &marginal{program: program}
	if t.joint, err = program.Select(density.Prior | density.Likelihood); err != nil {
		return nil, err
	}
	outer := len(start) // the effects are declared last
	for _, s := range slices.Backward(m.sums) {
		for i, b := range slices.Backward(s.blocks) {
			// Only a part's last block guides no other.
			if outer -= b.size(); i == len(s.blocks)-1 && b.index != nil && b.size() > t.levels*t.width {
				t.first, t.levels, t.width = outer, b.levels, b.width
			}
		}
	}
	for j := outer; j < len(start); j++ {
		if j < t.first || j >= t.first+t.levels*t.width {
			t.rest = append(t.rest, j)
		}
	}
	if len(t.rest) > maxCoupled {
		return nil, fmt.Errorf("a point estimate must integrate out %d effects beside those of the largest grouping, and the limit is %d; use the default sampler", len(t.rest), maxCoupled)
	}
	t.start = start[:outer]
	return t, t.findScales(ctx)
}

// findScales finds the steps over which the density bends by about 1.
func (t *marginal) findScales(ctx context.Context) error {
	t.scale = slices.Repeat([]float64{1}, len(t.start))
	e, x := t.newEvaluator(), make([]float64, len(t.start))
	middle, _ := e.LogDensity(x)
	for j := range x {
		bend := func() float64 {
			x[j] = 1
			above, _ := e.LogDensity(x)
			x[j] = -1
			below, _ := e.LogDensity(x)
			x[j] = 0
			return math.Abs(above + below - 2*middle)
		}
		for t.scale[j] < 1e15 && bend() < 0.1 {
			t.scale[j] *= 4
		}
		for t.scale[j] > 1e-15 && !(bend() < 2) && ctx.Err() == nil {
			t.scale[j] /= 4
		}
	}
	return ctx.Err()
}

func (t *marginal) Dim() int                                     { return len(t.start) }
func (t *marginal) Select(density.Parts) (density.Target, error) { return t, nil }
func (t *marginal) Variables() []density.Variable                { return t.program.Variables() }
func (t *marginal) NewEvaluator() density.Evaluator              { return t.newEvaluator() }

func (t *marginal) NewRecorder() density.Recorder {
	return marginalRecorder{t.newEvaluator(), t.program.NewRecorder()}
}

// A marginalRecorder records a point with its effects at their mode.
type marginalRecorder struct {
	*marginalEvaluator
	whole density.Recorder
}

func (r marginalRecorder) Record(dst, x []float64, rng *rand.Rand) error {
	clear(r.x) // so that equal points give equal bits
	_, _ = r.LogDensity(x)
	return r.whole.Record(dst, r.x, rng)
}

type marginalEvaluator struct {
	*marginal
	eval           density.Gradienter
	x, grad, other []float64 // of the whole program
}

func (t *marginal) newEvaluator() *marginalEvaluator {
	n := t.program.Dim()
	return &marginalEvaluator{t, t.joint.NewEvaluator().(density.Gradienter), make([]float64, n), make([]float64, n), make([]float64, n)}
}

// gradient evaluates the joint density at e.x. A generated program has no errors, only points outside its support.
func (e *marginalEvaluator) gradient(dst []float64) float64 {
	logP, _ := e.eval.Gradient(dst, e.x)
	return logP
}

// Gradient takes differences over steps that are far above the noise of the inner search.
func (e *marginalEvaluator) Gradient(dst, x []float64) (float64, error) {
	const h = 0.003
	at := slices.Clone(x)
	for j := range x {
		at[j] = x[j] + h
		above, _ := e.LogDensity(at)
		at[j] = x[j] - h
		below, _ := e.LogDensity(at)
		at[j], dst[j] = x[j], (above-below)/(2*h)
	}
	return e.LogDensity(x)
}

// LogDensity finds the effects' mode by Newton's method, from where they last were.
func (e *marginalEvaluator) LogDensity(x []float64) (float64, error) {
	for j := range x {
		e.x[j] = e.start[j] + e.scale[j]*x[j]
	}
	effects := e.x[len(x):]
	if math.IsInf(e.gradient(e.grad), -1) {
		clear(effects)
	}
	for range 100 {
		logP := e.gradient(e.grad)
		if math.IsInf(logP, -1) {
			break
		}
		step, logDet, concave := e.newton()
		if step = step[len(x):]; concave && floats.Norm(step, math.Inf(1)) < 1e-8 {
			return logP + float64(len(effects))*special.LogSqrt2Pi - logDet/2, nil
		} else if !concave {
			step = slices.Clone(e.grad[len(x):])
		}
		simd.Axpy(effects, 1, step)
		for halvings := 0; halvings < 40 && !(e.gradient(e.other) >= logP-1e-12*math.Abs(logP)); halvings++ {
			floats.Scale(0.5, step)
			simd.Axpy(effects, -1, step)
		}
	}
	clear(effects)
	return math.Inf(-1), nil
}

// curve returns minus the change of the gradient as count coordinates from first move together.
func (e *marginalEvaluator) curve(first, count int) []float64 {
	const h = 1e-3 // guided effects are nearly standard normal
	moved, change := e.x[first:][:count], make([]float64, len(e.x))
	was := slices.Clone(moved)
	simd.Affine(moved, 1, was, -h)
	e.gradient(change)
	simd.Affine(moved, 1, was, h)
	e.gradient(e.other)
	copy(moved, was)
	floats.Sub(change, e.other)
	floats.Scale(1/(2*h), change)
	return change
}

// newton returns Newton's step in the effects, and the log determinant of their
// precision, by eliminating the largest grouping a level at a time.
func (e *marginalEvaluator) newton() (step []float64, logDet float64, concave bool) {
	q, r := e.width, len(e.rest)
	var columns [][]float64
	for k := range q {
		columns = append(columns, e.curve(e.first+k*e.levels, e.levels))
	}
	// The last row and column of the reduced system are the gradient.
	reduced := linalg.New(r+1, r+1)
	for a, j := range e.rest {
		columns = append(columns, e.curve(j, 1))
		for b, i := range e.rest {
			reduced.Set(a, b, columns[q+a][i])
		}
		reduced.Set(a, r, e.grad[j])
	}
	columns, step = append(columns, e.grad), make([]float64, len(e.x))
	solved := make([]linalg.Matrix, e.levels)
	for j := range solved {
		rows := linalg.New(q, q+r+1)
		for k := range q {
			for c, column := range columns {
				rows.Set(k, c, column[e.first+k*e.levels+j])
			}
		}
		own, coupled := rows.Slice(0, q, 0, q), rows.Slice(0, q, q, q+r+1)
		if !linalg.Cholesky(own) {
			return step, 0, false
		}
		linalg.SolveUt(own, coupled)
		linalg.AddAtA(reduced, -1, coupled)
		linalg.SolveU(own, coupled)
		solved[j], logDet = coupled, logDet+linalg.LogDet(own)
	}
	rest, root := make([]float64, r), reduced.Slice(0, r, 0, r)
	for a := range rest {
		rest[a] = reduced.At(a, r)
	}
	if !linalg.Cholesky(root) {
		return step, 0, false
	}
	linalg.CholeskySolveVec(root, rest)
	for a, j := range e.rest {
		step[j] = rest[a]
	}
	for j, coupled := range solved {
		for k := range q {
			step[e.first+k*e.levels+j] = coupled.At(k, r) - simd.Dot(coupled.Row(k)[:r], rest)
		}
	}
	return step, logDet + linalg.LogDet(root), true
}
