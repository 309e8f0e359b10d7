package density

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A Func is a [Target] made of a plain Go function. Its functions see the
// arguments on their own scale, strictly within their bounds, and must be safe
// for concurrent use.
type Func struct {
	Args Args
	// Value returns the log density, or -Inf outside its support. It may be nil
	// if Gradient is set.
	Value func(x []float64) float64
	// Gradient, if set, returns the log density and stores its gradient in dst.
	Gradient func(dst, x []float64) float64
}

func (f Func) sum() sum {
	return sum{args: f.Args, terms: []weighted{{Term{f.Value, f.Gradient}, 1}}, jacobian: 1}
}

// Dim implements [Target].
func (f Func) Dim() int { return len(f.Args) }

// NewEvaluator implements [Target]. The result is a [Gradienter] if Gradient is set.
func (f Func) NewEvaluator() Evaluator { return f.sum().NewEvaluator() }

// Variables implements [Reporter].
func (f Func) Variables() []Variable { return f.Args.variables() }

// NewRecorder implements [Reporter].
func (f Func) NewRecorder() Recorder { return recorder{f.Args} }

// Arguments implements [Bounded].
func (f Func) Arguments() Args { return f.Args }

// Select implements [Selector]. It can leave out only the Jacobian.
func (f Func) Select(parts Parts) (Target, error) {
	if parts&(Prior|Likelihood) != Prior|Likelihood {
		return nil, errors.New("a density.Func does not tell its prior from its likelihood; write it as a density.Model")
	}
	s := f.sum()
	if parts&Jacobian == 0 {
		s.jacobian = 0
	}
	return s, nil
}

// A Term is one addend of a log density, with functions like those of a [Func].
type Term struct {
	Value    func(x []float64) float64
	Gradient func(dst, x []float64) float64
}

func (t Term) empty() bool { return t.Value == nil && t.Gradient == nil }

// A Model is a [Func] whose prior and likelihood are given apart, as tempered
// samplers and maximum likelihood need them.
type Model struct {
	Args  Args
	Prior Term // if given, it must be proper; the zero value is flat
	// Likelihood lists terms that add up. One will do, unless stochastic
	// gradient descent is to take them in batches.
	Likelihood []Term
	// DrawPrior, if set, stores a draw from the prior in dst, on the arguments'
	// own scale. Without it, methods that start from the prior run a chain on it.
	DrawPrior func(dst []float64, rng *rand.Rand)
}

func (m Model) sum(parts Parts) sum {
	s := sum{args: m.Args}
	if parts&Jacobian != 0 {
		s.jacobian = 1
	}
	if parts&Prior != 0 && !m.Prior.empty() {
		s.terms = append(s.terms, weighted{m.Prior, 1})
	}
	s.shared = len(s.terms)
	if parts&Likelihood != 0 {
		for _, t := range m.Likelihood {
			s.terms = append(s.terms, weighted{t, 1})
		}
	}
	return s
}

// Dim implements [Target].
func (m Model) Dim() int { return len(m.Args) }

// NewEvaluator implements [Target]. The result is a [Gradienter] if every term
// has a gradient.
func (m Model) NewEvaluator() Evaluator { return m.sum(Prior | Likelihood | Jacobian).NewEvaluator() }

// Variables implements [Reporter].
func (m Model) Variables() []Variable { return m.Args.variables() }

// NewRecorder implements [Reporter].
func (m Model) NewRecorder() Recorder { return recorder{m.Args} }

// Arguments implements [Bounded].
func (m Model) Arguments() Args { return m.Args }

// Select implements [Selector]. The result is a [Batcher].
func (m Model) Select(parts Parts) (Target, error) { return m.sum(parts), nil }

// Split implements [Splitter]. The prior is a [Drawer] if DrawPrior is set.
func (m Model) Split() (prior, likelihood Target, err error) {
	if m.Prior.empty() {
		for i, a := range m.Args {
			if lower, upper := a.bounds(); !lower || !upper {
				return nil, nil, fmt.Errorf("%s has a flat prior on an infinite range; set the model's Prior", m.Variables()[i].Name)
			}
		}
	}
	prior = m.sum(Prior | Jacobian)
	if m.DrawPrior != nil {
		prior = drawer{m.sum(Prior | Jacobian), m.DrawPrior}
	}
	return prior, m.sum(Likelihood), nil
}

type drawer struct {
	sum
	draw func([]float64, *rand.Rand)
}

func (d drawer) Draw(dst []float64, rng *rand.Rand) error {
	d.draw(dst, rng)
	for i, a := range d.args {
		if lower, upper := a.bounds(); math.IsNaN(dst[i]) || lower && dst[i] < a.Lower || upper && dst[i] > a.Upper {
			return fmt.Errorf("DrawPrior gave %s = %g, which is outside its bounds", d.args.variables()[i].Name, dst[i])
		}
	}
	d.args.Unconstrain(dst, dst)
	return nil
}

type recorder struct{ args Args }

func (r recorder) Record(dst, x []float64, _ *rand.Rand) error {
	r.args.Constrain(dst, x)
	return nil
}

type weighted struct {
	Term
	weight float64
}

// A sum is some terms of a Func or Model.
type sum struct {
	args     Args
	terms    []weighted
	shared   int     // how many of the first terms belong in every batch
	jacobian float64 // its weight
}

func (s sum) Dim() int { return len(s.args) }

func (s sum) Batches(n int) ([]Target, error) {
	data := s.terms[s.shared:]
	batches := make([]Target, max(min(n, len(data)), 1))
	share := 1 / float64(len(batches))
	for b := range batches {
		batch := sum{args: s.args, jacobian: share * s.jacobian}
		for _, t := range s.terms[:s.shared] {
			batch.terms = append(batch.terms, weighted{t.Term, share * t.weight})
		}
		for i := b; i < len(data); i += len(batches) {
			batch.terms = append(batch.terms, data[i])
		}
		batches[b] = batch
	}
	return batches, nil
}

func (s sum) NewEvaluator() Evaluator {
	n := len(s.args)
	e := &evaluator{sum: s, err: s.args.check(), x: make([]float64, n), slope: make([]float64, n), part: make([]float64, n), bend: make([]float64, n)}
	for i, a := range s.args {
		e.slope[i] = 1
		if lower, upper := a.bounds(); lower || upper {
			e.bounded = append(e.bounded, i)
		}
	}
	if slices.ContainsFunc(s.terms, weighted.empty) {
		e.err = errors.New("the density has neither a Value nor a Gradient function")
	} else if !slices.ContainsFunc(s.terms, func(t weighted) bool { return t.Gradient == nil }) {
		return gradienter{e}
	}
	return e
}

type evaluator struct {
	sum
	err                  error
	bounded              []int
	x, slope, bend, part []float64
}

// constrain sets x, and returns the Jacobian's term, or -Inf where an argument
// has been rounded onto its bound.
func (e *evaluator) constrain(u []float64) float64 {
	copy(e.x, u)
	total := 0.0
	for _, i := range e.bounded {
		a := &e.args[i]
		var logSlope float64
		e.x[i], e.slope[i], logSlope, e.bend[i] = a.constrain(u[i])
		if !(a.Lower < e.x[i] && e.x[i] < a.Upper) {
			return math.Inf(-1)
		}
		total += logSlope
	}
	return e.jacobian * total
}

func (e *evaluator) LogDensity(u []float64) (float64, error) {
	if e.err != nil {
		return 0, e.err
	}
	total := e.constrain(u)
	for _, t := range e.terms {
		if math.IsInf(total, -1) {
			break
		}
		if t.Value != nil {
			total += t.weight * t.Value(e.x)
		} else {
			clear(e.part)
			total += t.weight * t.Gradient(e.part, e.x)
		}
	}
	return total, nil
}

type gradienter struct{ *evaluator }

func (e gradienter) Gradient(dst, u []float64) (float64, error) {
	if e.err != nil {
		return 0, e.err
	}
	total := e.constrain(u)
	clear(dst)
	for _, t := range e.terms {
		if math.IsInf(total, -1) {
			break
		}
		clear(e.part)
		total += t.weight * t.Gradient(e.part, e.x)
		for i, g := range e.part {
			dst[i] += t.weight * g
		}
	}
	for _, i := range e.bounded {
		dst[i] = dst[i]*e.slope[i] + e.jacobian*e.bend[i]
	}
	return total, nil
}
