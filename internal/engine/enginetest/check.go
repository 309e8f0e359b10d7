// Package enginetest holds a back end to the unoptimised graph, on random programs.
package enginetest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

// Check tests all that a back end must do.
func Check(t *testing.T, on backend.Backend) {
	t.Run("equals the tape", func(t *testing.T) { equalsTape(t, on) })
	t.Run("filters equal the tape", func(t *testing.T) { filtersEqualTape(t, on) })
	t.Run("powers equal the tape", func(t *testing.T) { powersEqualTape(t, on) })
	t.Run("threads change nothing", func(t *testing.T) { threadsChangeNothing(t, on) })
	t.Run("allocates nothing", func(t *testing.T) { allocatesNothing(t, on) })
}

// A census is a back end that counts what another is given to do.
type census struct {
	backend.Backend
	seen map[string]int
}

func (c census) Load(p *plan.Plan) backend.Routine {
	for _, s := range p.Steps {
		c.seen[fmt.Sprintf("%T", s)]++
		if scalar, ok := s.(*plan.Scalar); ok && scalar.Own != nil {
			c.seen["own"]++
		}
	}
	return counted{c.Backend.Load(p), c.seen}
}

type counted struct {
	backend.Routine
	seen map[string]int
}

func (c counted) Backward(f *backend.Frame) {
	if f.Careful {
		c.seen["careful"]++
	}
	c.Routine.Backward(f)
}

// Differ reports whether got is not within tolerance of want, relative to want's size.
func Differ(got, want []float64, tolerance float64) bool {
	size := 1.0
	for _, w := range want {
		size = max(size, math.Abs(w))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*size) {
			return true
		}
	}
	return false
}

// Agree holds a machine to the unoptimised tape at x, and reports whether x is accepted.
func Agree(t *testing.T, b *graph.Builder, outputs []graph.Val, m *engine.Machine, x, seed []float64, tolerance float64) bool {
	t.Helper()
	tape, got := b.Replay(x), make([]float64, len(outputs))
	if holds := m.Forward(got, x); holds != tape.Holds() {
		t.Fatalf("the guards hold: %t, but on the tape: %t", holds, !holds)
	} else if !holds {
		return false
	}
	want := make([]float64, len(outputs))
	for i, v := range outputs {
		want[i] = tape.Force(v)
	}
	if Differ(got, want, tolerance) {
		t.Fatalf("outputs %v, want %v", got, want)
	}
	if seed != nil {
		got, want := make([]float64, len(x)), make([]float64, len(x))
		m.Backward(got, seed)
		m.Backward(got, seed) // the first must leave nothing behind
		if tape.Gradient(want, tape.Dot(graph.Consts(seed), outputs)); Differ(got, want, tolerance) {
			t.Fatalf("gradient %v, want %v", got, want)
		}
	}
	return true
}

func equalsTape(t *testing.T, on backend.Backend) {
	seen := map[string]int{}
	for seed := range uint64(1500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, seed))
			b, sum, others := Program(rng)
			outputs := []graph.Val{sum}
			if seed%3 == 0 {
				outputs = append(outputs, others...)
			}
			spec := graph.Spec{Outputs: outputs, Guards: b.Guards(), Gradient: seed%5 != 0}
			for _, g := range []*graph.DAG{b.Lower(spec), b.Simplify(spec)} {
				m := engine.New(g, census{on, seen}).NewMachine()
				for _, scale := range []float64{0.3, 2, 0.7} {
					var weights []float64
					if spec.Gradient {
						weights = Point(rng, len(outputs), 1)
					}
					seen[fmt.Sprint("accepted ", Agree(t, b, outputs, m, Point(rng, b.NumInputs(), scale), weights, 1e-10))]++
				}
			}
		})
	}
	for _, want := range []string{"accepted true", "accepted false", "careful", "*plan.Linear", "*plan.Mul",
		"*plan.Square", "*plan.Apply", "*plan.Sum", "*plan.Dot", "*plan.Reduce", "*plan.Rows", "*plan.Scalar", "*plan.Call"} {
		if seen[want] < 20 {
			t.Errorf("the random programs met %q %d times, too few to test it", want, seen[want])
		}
	}
}

// filtersEqualTape covers what only long programs reach: a step's own adjoints, vectors that
// start at a line of the cache, inner products of rows, and a scale that is a root.
func filtersEqualTape(t *testing.T, on backend.Backend) {
	seen := map[string]int{}
	for _, steps := range []int{20, 150, 300, 1001} {
		rng, b := rand.New(rand.NewPCG(3, uint64(steps))), graph.NewBuilder()
		x, terms := b.Inputs(3), []graph.Val(nil)
		mean, variance := x[0], graph.Const(2)
		for range steps {
			variance = b.Add(variance, b.Square(x[1]))
			total, miss := b.Add(variance, x[2]), b.Sub(graph.Const(rng.NormFloat64()), mean)
			sd, gain := b.Sqrt(total), b.Div(variance, total)
			b.Guard(sd, graph.Positive)
			b.Guard(mean, graph.Finite)
			terms = append(terms, b.Sub(b.Scale(-0.5, b.Square(b.Div(miss, sd))), b.Log(sd)))
			mean, variance = b.Add(mean, b.Mul(gain, miss)), b.Mul(variance, b.Sub(graph.One, gain))
		}
		sum := []graph.Val{b.Sum(terms...)}
		m := engine.New(b.Simplify(graph.Spec{Outputs: sum, Guards: b.Guards(), Gradient: true}), census{on, seen}).NewMachine()
		for _, noise := range []float64{0.7, -5, 3} { // a negative variance is rejected, and leaves NaN behind
			if Agree(t, b, sum, m, []float64{0.2, -0.4, noise}, []float64{1}, 1e-11) != (noise > 0) {
				t.Errorf("%d steps: the variance %g is misjudged", steps, noise)
			}
		}
	}
	if seen["own"] == 0 || seen["*plan.Dot"] == 0 || seen["*plan.Apply"] > 0 {
		t.Errorf("the filters were planned as %v", seen)
	}
}

// powersEqualTape has rows whose scale is a power, which may underflow to 0 or overflow.
func powersEqualTape(t *testing.T, on backend.Backend) {
	for _, allowed := range []graph.Range{graph.Positive, graph.PositiveFinite} {
		b := graph.NewBuilder()
		x, terms := b.Inputs(2), []graph.Val(nil)
		for row := range 40 {
			level := b.Add(x[0], b.Scale(float64(row)/40, x[1]))
			sd := b.Exp(b.Scale(0.5, level))
			b.Guard(sd, allowed)
			terms = append(terms, b.Square(b.Div(graph.Const(float64(row)-7.5), sd)), b.Log(sd), level)
		}
		sum := []graph.Val{b.Sum(terms...)}
		m := engine.New(b.Simplify(graph.Spec{Outputs: sum, Guards: b.Guards(), Gradient: true}), on).NewMachine()
		for at, want := range map[float64]bool{0.3: true, -40: true, 1400: true, -1495: false} {
			if Agree(t, b, sum, m, []float64{at, 1}, []float64{1}, 1e-12) != want {
				t.Errorf("the level %g is misjudged", at)
			}
		}
		if m.Forward(make([]float64, 1), []float64{1425, 1}) != (allowed == graph.Positive) {
			t.Errorf("an infinite scale is misjudged in %v", allowed)
		}
	}
}

func threadsChangeNothing(t *testing.T, on backend.Backend) {
	b, sum, x := Regression(70000, 30, 0, true)
	seen := map[string]int{}
	p := engine.New(b.Simplify(graph.Spec{Outputs: []graph.Val{sum}, Guards: b.Guards(), Gradient: true}), census{on, seen})
	if seen["*plan.Shared"] == 0 {
		t.Fatal("no step is shared")
	}
	one, three := p.NewMachine(), p.NewMachine()
	three.Threads = 3
	Agree(t, b, []graph.Val{sum}, three, x, []float64{1}, 1e-10)
	got, want := make([]float64, len(x)), make([]float64, len(x))
	if three.Gradient(got, x) != one.Gradient(want, x) || !slices.Equal(got, want) {
		t.Errorf("three threads give %v, but one gives %v", got, want)
	}
}

func allocatesNothing(t *testing.T, on backend.Backend) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(5, seed))
		b, sum, _ := Program(rng)
		m := engine.New(b.Simplify(graph.Spec{Outputs: []graph.Val{sum}, Guards: b.Guards(), Gradient: true}), on).NewMachine()
		x, gradient := Point(rng, b.NumInputs(), 0.1), make([]float64, b.NumInputs())
		if math.IsInf(m.Value(x), -1) { // a block may allocate its error
			continue
		}
		if n := testing.AllocsPerRun(3, func() { m.Gradient(gradient, x) }); n != 0 {
			t.Errorf("seed %d: %g allocations", seed, n)
		}
	}
}
