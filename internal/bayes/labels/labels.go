// Package labels lets a sampler carry the parts of a mixture past each other.
//
// A program tells its parts apart by the order of their levels. Where two levels overlap,
// that cuts one mode in two, and a chain keeps to its half. So the sampler moves levels that
// have no order, and each point is sorted before the program sees it.
package labels

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// Unsorted is a copy of a program's posterior for each order of its parts. Once sorted,
// its draws are the program's, even if the parts are not alike.
type Unsorted struct {
	Model *stan.Model
	// Parts has the coordinates of each, in corresponding order. The first is its level: in the
	// program, for all parts but the first, the log of the rise from the last.
	Parts [][]int
	// Shares has the coordinates of a simplex over the parts, or is nil.
	Shares []int
}

// Dim implements [density.Target].
func (t *Unsorted) Dim() int { return t.Model.Dim() }

// Cost implements [density.Coster].
func (t *Unsorted) Cost() float64 { return t.Model.Cost() }

// Variables implements [density.Reporter].
func (t *Unsorted) Variables() []density.Variable { return t.Model.Variables() }

// Explain implements [density.Explainer].
func (t *Unsorted) Explain(u []float64) error {
	s := t.newSorter()
	s.sort(u)
	return t.Model.Explain(s.x)
}

// NewEvaluator implements [density.Target].
func (t *Unsorted) NewEvaluator() density.Evaluator {
	return &evaluator{t.newSorter(), t.Model.NewEvaluator().(density.Gradienter), make([]float64, t.Dim())}
}

// NewRecorder implements [density.Reporter].
func (t *Unsorted) NewRecorder() density.Recorder {
	return recorder{t.newSorter(), t.Model.NewRecorder()}
}

// From returns the point that stands for one of the program's.
func (t *Unsorted) From(x []float64) []float64 {
	u := slices.Clone(x)
	for k, part := range t.Parts[1:] {
		u[part[0]] = u[t.Parts[k][0]] + math.Exp(x[part[0]])
	}
	return u
}

// Restore turns draws of t into the program's.
func (t *Unsorted) Restore(d *posterior.Draws) {
	s := t.newSorter()
	for i := range d.Len() {
		d.LogDensity[i] += s.sort(d.Point(i))
		copy(d.Point(i), s.x)
	}
	d.Run.Metrics = nil
}

// Smooth reports whether the density is continuous where the levels of the program's point x
// are brought together. It is not if the parts differ in their priors or their formulas.
func (t *Unsorted) Smooth(x []float64) bool {
	eval := t.NewEvaluator()
	for k, part := range t.Parts[1:] {
		var sides [2]float64
		u := t.From(x)
		gap := 1e-7 * (u[part[0]] - u[t.Parts[k][0]])
		for side := range sides {
			u[part[0]] = u[t.Parts[k][0]] + gap*float64(1-2*side)
			sides[side], _ = eval.LogDensity(u)
		}
		if !(math.Abs(sides[0]-sides[1]) < 0.01) {
			return false
		}
	}
	return true
}

type sorter struct {
	*Unsorted
	x     []float64
	order []int // the part of u that comes first, second, …
}

func (t *Unsorted) newSorter() *sorter {
	return &sorter{t, make([]float64, t.Dim()), subset.Sequence(len(t.Parts))}
}

// sort stores the program's point for u in s.x, and returns the sum of the logs of the rises.
func (s *sorter) sort(u []float64) (logRises float64) {
	slices.SortFunc(s.order, func(a, b int) int { return cmp.Compare(u[s.Parts[a][0]], u[s.Parts[b][0]]) })
	copy(s.x, u)
	for k, from := range s.order {
		for i, to := range s.Parts[k] {
			s.x[to] = u[s.Parts[from][i]]
		}
		if level := s.Parts[k][0]; k > 0 {
			s.x[level] = math.Log(u[s.Parts[from][0]] - u[s.Parts[s.order[k-1]][0]])
			logRises += s.x[level]
		}
	}
	for i, to := range s.Shares {
		s.x[to] = 0
		for j, from := range s.Shares {
			s.x[to] += s.turn(i, j) * u[from]
		}
	}
	return logRises
}

// turn is an element of the rotation that sorts a simplex, whose coordinates are Helmert's contrasts of its logs.
func (s *sorter) turn(i, j int) (sum float64) {
	contrast := func(j, part int) float64 {
		if part == j+1 {
			return -float64(part)
		}
		return float64(min(max(j+1-part, 0), 1))
	}
	for k, from := range s.order {
		sum += contrast(i, k) * contrast(j, from)
	}
	return sum / math.Sqrt(float64((i+1)*(i+2)*(j+1)*(j+2)))
}

type evaluator struct {
	*sorter
	program density.Gradienter
	grad    []float64
}

func (e *evaluator) LogDensity(u []float64) (float64, error) {
	logRises := e.sort(u)
	logp, err := e.program.(density.Evaluator).LogDensity(e.x)
	return logp - logRises, err
}

func (e *evaluator) Gradient(dst, u []float64) (float64, error) {
	logRises := e.sort(u)
	logp, err := e.program.Gradient(e.grad, e.x)
	for k := 1; k < len(e.Parts); k++ {
		level := e.Parts[k][0]
		e.grad[level] = (e.grad[level] - 1) * simd.ScalarExp(-e.x[level])
		e.grad[e.Parts[k-1][0]] -= e.grad[level]
	}
	copy(dst, e.grad)
	for k, to := range e.order {
		for i, from := range e.Parts[k] {
			dst[e.Parts[to][i]] = e.grad[from]
		}
	}
	for j, to := range e.Shares {
		dst[to] = 0
		for i, from := range e.Shares {
			dst[to] += e.turn(i, j) * e.grad[from]
		}
	}
	return logp - logRises, err
}

type recorder struct {
	*sorter
	program density.Recorder
}

func (r recorder) Record(dst, u []float64, rng *rand.Rand) error {
	r.sort(u)
	return r.program.Record(dst, r.x, rng)
}
