// Package direct computes the density of a large regression without tracing all its
// rows at once. Where it can it traces neither rows nor effects, so that a grouping or
// a factor stays an index. The coordinates and the values are those of the generated
// Stan program. Priors and the family still come from that Stan, in pieces that are small.
package direct

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/stan"
)

// A Target is a regression's posterior. Its coordinates are those of Outer, and
// then each block's.
//
// They give the natural values. If there are blocks, these start with the weight of the
// guides and the scale of each block. For [Rows] and [Squares] there follow the auxiliaries
// and the coefficients, which are the level, those of the columns, and each block's effects.
// Last is what the earlier coefficients leave of the last block's score.
type Target struct {
	// Outer is the prior of all but the blocks' effects.
	Outer *stan.Model
	// Linked gives Outer's log density, and then the natural values before those effects.
	Linked *engine.Program

	Blocks      []Block
	Auxiliaries int
	Likelihood  Likelihood // nil for the prior

	// Shown are the variables. Sources has each one's position among Outer's, followed by the effects.
	Shown   []density.Variable
	Sources []int
}

// A Block is one effect for each level of a grouping, measured from its approximate
// posterior given the earlier coefficients. Without information it is non-centred.
type Block struct {
	Information, Score []float64
	Pull               Sparse // what the earlier coefficients take from the score
}

// A Likelihood is that of all the rows.
type Likelihood interface {
	// NewScorer returns a function for one goroutine.
	NewScorer() Scorer
	// Cost is as in [density.Coster].
	Cost() float64
}

// A Scorer returns the log likelihood at x, the natural values from the auxiliaries
// on, and adds its gradient to grad unless that is nil.
type Scorer func(grad, x []float64) (float64, error)

// The rough nanoseconds of a gradient for each effect, and for each element of a matrix.
const effectCost, sparseCost, denseCost = 6, 1, 0.3

func (t *Target) effects() (n int) {
	for _, b := range t.Blocks {
		n += len(b.Score)
	}
	return n
}

// last is the size of the last block.
func (t *Target) last() int {
	if len(t.Blocks) == 0 {
		return 0
	}
	return len(t.Blocks[len(t.Blocks)-1].Score)
}

// Dim implements [density.Target].
func (t *Target) Dim() int { return t.Outer.Dim() + t.effects() }

// Cost implements [density.Coster].
func (t *Target) Cost() float64 {
	cost := t.Linked.Cost() + effectCost*float64(t.effects())
	for _, b := range t.Blocks {
		cost += sparseCost * float64(b.Pull.cells)
	}
	if t.Likelihood != nil {
		cost += t.Likelihood.Cost()
	}
	return cost
}

// Variables implements [density.Reporter].
func (t *Target) Variables() []density.Variable { return slices.Clone(t.Shown) }

type evaluator struct {
	*Target
	linked *engine.Machine
	score  Scorer

	outer, known  int       // the coordinates of Outer, and the natural values that they give
	outputs, seed []float64 // of Linked, and more
	natural, g    []float64 // those, after the log density
	// By effect: its standard value, its shrinkage 1/√(1 + weight·scale²·information),
	// what the earlier coefficients leave of its score, and scratch.
	u, shrink, left, work []float64
}

func (t *Target) newEvaluator() *evaluator {
	n := t.effects()
	e := &evaluator{Target: t, linked: t.Linked.NewMachine(), outer: t.Outer.Dim(), known: t.Linked.Outputs() - 1}
	e.outputs, e.seed = make([]float64, 1+e.known+n+t.last()), make([]float64, 1+e.known+n+t.last())
	e.seed[0], e.natural, e.g = 1, e.outputs[1:], e.seed[1:]
	e.u, e.shrink, e.left, e.work = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	return e
}

// NewEvaluator implements [density.Target].
func (t *Target) NewEvaluator() density.Evaluator {
	e := t.newEvaluator()
	if t.Likelihood != nil {
		e.score = t.Likelihood.NewScorer()
	}
	return e
}

// tile is how many effects are taken at a time, so that the passes over them stay in the first cache.
const tile = 512

// guides is the number of natural values that only the blocks read.
func (t *Target) guides() int { return len(t.Blocks) + min(len(t.Blocks), 1) }

// level is the position of the first coefficient among the natural values.
func (t *Target) level() int { return t.guides() + t.Auxiliaries }

// place sets the natural values, and returns the log prior.
func (e *evaluator) place(x []float64) float64 {
	if !e.linked.Forward(e.outputs, x) || !finite.Is(e.outputs[0]) {
		return math.Inf(-1)
	}
	logp := e.outputs[0]
	weight, at := e.natural[0], 0
	for k, b := range e.Blocks {
		n, scale := len(b.Score), e.natural[1+k]
		copy(e.left[at:], b.Score)
		b.Pull.addAx(e.left[at:][:n], -1, e.natural[e.level():])
		for from := 0; from < n; from += tile {
			at, n := at+from, min(tile, n-from)
			u, shrink := e.u[at:][:n], e.shrink[at:][:n]
			simd.Affine(u, weight*scale*scale, b.Information[from:], 1)
			logp -= simd.SumLog(shrink, u) / 2
			simd.Sqrt(shrink, shrink)
			simd.Mul(u, e.left[at:], shrink)
			simd.AddScaled(u, x[e.outer+at:], weight*scale, u)
			simd.Mul(u, u, shrink)
			simd.Affine(e.natural[e.known+at:][:n], scale, u, 0)
			logp -= simd.Dot(u, u)/2 + float64(n)*special.LogSqrt2Pi
		}
		at += n
	}
	copy(e.natural[e.known+at:], e.left[at-e.last():])
	return logp
}

func (e *evaluator) LogDensity(x []float64) (float64, error) { return e.Gradient(nil, x) }

func (e *evaluator) Gradient(dst, x []float64) (_ float64, err error) {
	logp := e.place(x)
	clear(e.g)
	if finite.Is(logp) && e.score != nil {
		var grad []float64
		if dst != nil {
			grad = e.g[e.guides():]
		}
		var logLik float64
		logLik, err = e.score(grad, e.natural[e.guides():])
		logp += logLik
	}
	if err != nil || !finite.Is(logp) {
		return math.Inf(-1), err
	}
	if dst == nil {
		return logp, nil
	}
	e.unwind(dst[e.outer:], x[e.outer:])
	e.linked.Backward(dst, e.seed)
	return logp, nil
}

// unwind takes the gradient in the effects back to their coordinates z, and to the other natural values.
func (e *evaluator) unwind(dst, z []float64) {
	weight, at := e.natural[0], len(z)
	for k, b := range slices.Backward(e.Blocks) {
		n, scale := len(b.Score), e.natural[1+k]
		at -= n
		// u = shrink·z + c·shrink²·left, where c = weight·scale, and shrink⁻² = 1 + c·scale·information.
		c, dc, dScale, dGain := weight*scale, 0.0, 0.0, 0.0
		for from := 0; from < n; from += tile {
			at, n := at+from, min(tile, n-from)
			u, shrink, g := e.u[at:][:n], e.shrink[at:][:n], e.g[e.known+at:][:n]
			dz, dLeft, work := dst[at:][:n], e.work[at:][:n], e.left[at:][:n]
			dScale += simd.Dot(u, g)
			simd.AddScaled(dz, u, -scale, g)
			simd.Affine(dz, -1, dz, 0)
			simd.Mul(dz, dz, shrink)
			simd.Mul(dLeft, dz, shrink)
			dc += simd.Dot(dLeft, work)
			simd.Mul(work, work, shrink)
			simd.AddScaled(work, z[at:], 2*c, work)
			simd.Mul(work, work, dz)
			simd.Affine(work, 1, work, 1)
			simd.Mul(work, work, shrink)
			simd.Mul(work, work, shrink)
			dGain -= simd.Dot(work, b.Information[from:]) / 2
			simd.Affine(dLeft, c, dLeft, 0)
		}
		e.g[0] += scale * (dc + scale*dGain)
		e.g[1+k] += dScale + weight*(dc+2*scale*dGain)
		dLeft := e.work[at:][:n]
		if k == len(e.Blocks)-1 {
			simd.Axpy(dLeft, 1, e.g[e.known+len(z):])
		}
		b.Pull.addAtx(e.g[e.level():], -1, dLeft)
	}
}

type recorder struct {
	*evaluator
	outer  density.Recorder
	values []float64
}

// NewRecorder implements [density.Reporter].
func (t *Target) NewRecorder() density.Recorder {
	return &recorder{t.newEvaluator(), t.Outer.NewRecorder(), make([]float64, t.Outer.NumVariables()+t.effects())}
}

func (r *recorder) Record(dst, x []float64, rng *rand.Rand) error {
	own := r.Outer.NumVariables()
	if err := r.outer.Record(r.values[:own], x[:r.Outer.Dim()], rng); err != nil {
		return err
	}
	r.place(x)
	copy(r.values[own:], r.natural[r.known:])
	for j, source := range r.Sources {
		dst[j] = r.values[source]
	}
	return nil
}
