package graph

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// replay evaluates a recording at a point on a new tape, in which its Vals keep
// their meaning.
func (b *Builder) replay(point []float64) *Builder {
	r := *b
	r.nodes, r.args = slices.Clip(b.nodes), slices.Clip(b.args)
	r.tape = &tape{point: point}
	for id := range r.nodes {
		r.tape.evaluate(&r, int32(id))
	}
	return &r
}

// differ reports whether got is not within tolerance of want, relative to want's size.
func differ(got, want []float64, tolerance float64) bool {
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

// agree holds a machine to the unoptimised tape at x, and reports whether x is accepted.
func agree(t *testing.T, b *Builder, outputs []Val, m *Machine, x, seed []float64, tolerance float64) bool {
	t.Helper()
	tape, got := b.replay(x), make([]float64, len(outputs))
	if holds := m.Forward(got, x); holds != tape.Holds() {
		t.Fatalf("the guards hold: %t, but on the tape: %t", holds, !holds)
	} else if !holds {
		return false
	}
	if want := tape.force(make([]float64, len(outputs)), outputs); differ(got, want, tolerance) {
		t.Fatalf("outputs %v, want %v", got, want)
	}
	if seed != nil {
		got, want := make([]float64, len(x)), make([]float64, len(x))
		m.Backward(got, seed)
		m.Backward(got, seed) // the first must leave nothing behind
		if tape.Gradient(want, tape.Dot(Consts(seed), outputs)); differ(got, want, tolerance) {
			t.Fatalf("gradient %v, want %v", got, want)
		}
	}
	return true
}

func TestCompiledEqualsTape(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, seed))
			b, sum, others := randomProgram(rng)
			outputs := []Val{sum}
			if seed%3 == 0 {
				outputs = append(outputs, others...)
			}
			spec := Spec{outputs, b.Guards(), seed%5 != 0}
			plain := b.lower(spec).emit(spec.Gradient) // without the rewriting of sums
			for _, p := range []*Program{plain, b.Compile(spec)} {
				m := p.NewMachine()
				for _, scale := range []float64{0.3, 2, 0.7} {
					var weights []float64
					if spec.Gradient {
						weights = randomPoint(rng, len(outputs), 1)
					}
					seen[fmt.Sprint("accepted ", agree(t, b, outputs, m, randomPoint(rng, b.inputs, scale), weights, 1e-10))]++
					seen[fmt.Sprint("careful ", m.careful)]++
				}
				for _, s := range p.steps {
					seen[fmt.Sprintf("%T", s)]++
				}
			}
		})
	}
	for _, want := range []string{"accepted true", "accepted false", "careful true", "*graph.linearStep", "*graph.mulStep",
		"*graph.squareStep", "*graph.funcStep", "*graph.sumStep", "*graph.dotStep", "*graph.reduceStep", "*graph.scalarStep", "*graph.callStep"} {
		if seen[want] < 20 {
			t.Errorf("the random programs met %q %d times, too few to test it", want, seen[want])
		}
	}
}

func TestGradientEqualsFiniteDifference(t *testing.T) {
	checked := 0
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(2, seed))
		b, sum, _ := randomProgram(rng)
		m := b.Compile(Spec{[]Val{sum}, b.Guards(), true}).NewMachine()
		x, direction := randomPoint(rng, b.inputs, 0.5), randomPoint(rng, b.inputs, 1)
		gradient := make([]float64, len(x))
		value := m.Gradient(gradient, x)
		if math.IsInf(value, -1) {
			continue
		}
		const h = 1e-7
		var slope float64
		up, down := slices.Clone(x), slices.Clone(x)
		for i, d := range direction {
			slope, up[i], down[i] = slope+d*gradient[i], x[i]+h*d, x[i]-h*d
		}
		// Each value carries some ten roundings of its own size.
		if got := (m.Value(up) - m.Value(down)) / (2 * h); !(math.Abs(got-slope) <= 1e-6*(1+math.Abs(slope))+1e-14*math.Abs(value)/h) {
			t.Errorf("seed %d: the slope is %g, but by differences %g", seed, slope, got)
		}
		checked++
	}
	if checked < 200 {
		t.Errorf("only %d programs accepted their point", checked)
	}
}

func TestTangentsEqualGradient(t *testing.T) {
	checked := 0
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(3, seed))
		b, sum, _ := randomProgram(rng)
		x, direction, inputs := randomPoint(rng, b.inputs, 0.3), randomPoint(rng, b.inputs, 1), make([]Val, b.inputs)
		for i := range inputs {
			inputs[i] = nodeVal(int32(i))
		}
		rates, ok := b.Tangents([]Val{sum}, inputs, [][]Val{Consts(direction)})
		if !ok && len(b.calls) == 0 {
			t.Fatalf("seed %d: no tangents, though there is no block", seed)
		}
		got, gradient := make([]float64, 1), make([]float64, len(x))
		if !ok || !b.Compile(Spec{Outputs: rates[0], Guards: b.Guards()}).NewMachine().Forward(got, x) {
			continue
		}
		b.replay(x).Gradient(gradient, sum)
		var want float64
		for i, d := range direction {
			want += d * gradient[i]
		}
		if checked++; differ(got, []float64{want}, 1e-9) {
			t.Errorf("seed %d: the tangent is %g, want %g", seed, got[0], want)
		}
	}
	if checked < 100 {
		t.Errorf("only %d programs had tangents", checked)
	}
}

// regression records a model with 10 predictors of very unequal scales and
// non-centred group effects, and returns a point near its mode.
func regression(rows, groups int, centre float64, logistic bool) (b *Builder, sum Val, mode []float64) {
	rng := rand.New(rand.NewPCG(4, 4))
	b = NewBuilder()
	beta, z, intercept, sigma, tau := b.Inputs(10), b.Inputs(groups), b.Input(), b.Exp(b.Input()), b.Exp(b.Input())
	mode = append(randomPoint(rng, 10+groups, 1), centre, 0.1, 0)
	effects, x := make([]Val, groups), make([]Val, 10)
	for g := range effects {
		effects[g] = b.Mul(tau, z[g])
		sum = b.Sub(sum, b.Square(z[g]))
	}
	for j := range beta {
		mode[j] /= math.Pow(10, float64(j-4))
	}
	for range rows {
		g := rng.IntN(groups)
		y := centre + mode[10+g] + rng.NormFloat64()
		for j := range x {
			x[j] = Const((rng.NormFloat64() + centre/1000) * math.Pow(10, float64(j-4)))
			y += x[j].Float() * mode[j]
		}
		mean := b.Sum(intercept, b.Dot(x, beta), effects[g])
		b.Guard(mean, Finite)
		if logistic {
			sum = b.Sub(sum, b.Log1pExp(b.Scale(math.Copysign(1, -y), mean)))
		} else {
			sum = b.Sub(sum, b.Add(b.Scale(0.5, b.Square(b.Div(b.Sub(Const(y), mean), sigma))), b.Log(sigma)))
		}
	}
	return b, sum, mode
}

func TestGaussianRowsCostNothing(t *testing.T) {
	var costs []float64
	for _, rows := range []int{2000, 20000} {
		b, sum, mode := regression(rows, 50, 1e6, false)
		p := b.Compile(Spec{[]Val{sum}, b.Guards(), true})
		costs = append(costs, p.Cost())
		if got, want := p.NewMachine().Value(mode), b.replay(mode).Force(sum); differ([]float64{got}, []float64{want}, 1e-9) {
			t.Errorf("%d rows near 1e6: the density is %.15g, want %.15g", rows, got, want)
		}
		agree(t, b, []Val{sum}, p.NewMachine(), mode, []float64{1}, 1e-7)
	}
	if costs[1] > 1.1*costs[0] {
		t.Errorf("ten times the rows raise the counted cost from %g to %g", costs[0], costs[1])
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	b, sum, x := regression(70000, 30, 0, true)
	p := b.Compile(Spec{[]Val{sum}, b.Guards(), true})
	if !slices.ContainsFunc(p.steps, func(s step) bool { _, ok := s.(*sharedStep); return ok }) {
		t.Fatal("no step is shared")
	}
	one, three := p.NewMachine(), p.NewMachine()
	three.Threads = 3
	agree(t, b, []Val{sum}, three, x, []float64{1}, 1e-10)
	got, want := make([]float64, len(x)), make([]float64, len(x))
	if three.Gradient(got, x) != one.Gradient(want, x) || !slices.Equal(got, want) {
		t.Errorf("three threads give %v, but one gives %v", got, want)
	}
}

func TestGradientAllocatesNothing(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(5, seed))
		b, sum, _ := randomProgram(rng)
		m := b.Compile(Spec{[]Val{sum}, b.Guards(), true}).NewMachine()
		x, gradient := randomPoint(rng, b.inputs, 0.1), make([]float64, b.inputs)
		if math.IsInf(m.Value(x), -1) { // a block may allocate its error
			continue
		}
		if n := testing.AllocsPerRun(3, func() { m.Gradient(gradient, x) }); n != 0 {
			t.Errorf("seed %d: %g allocations", seed, n)
		}
	}
}

func TestEachRandomNodeDraws(t *testing.T) {
	uniform := func(dst, args []float64, rng *rand.Rand) error { dst[0] = args[0] + rng.Float64(); return nil }
	b := NewBuilder()
	x := b.Inputs(1)
	first, _ := b.Random(uniform, 1, x)
	second, _ := b.Random(uniform, 1, x)
	m := b.Compile(Spec{Outputs: []Val{first[0], second[0]}, Guards: b.Guards()}).NewMachine()
	m.Rand = rand.New(rand.NewPCG(6, 6))
	got, same := make([]float64, 2), rand.New(rand.NewPCG(6, 6))
	if want := []float64{5 + same.Float64(), 5 + same.Float64()}; !m.Forward(got, []float64{5}) || !slices.Equal(got, want) {
		t.Errorf("drew %v, want %v", got, want)
	}
}

func BenchmarkRegression(b *testing.B) {
	for _, c := range []struct {
		name         string
		rows, groups int
		logistic     bool
	}{{"gaussian", 1e6, 1000, false}, {"logistic", 1e5, 1, true}} {
		g, sum, x := regression(c.rows, c.groups, 0, c.logistic)
		var p *Program
		b.Run(c.name+"/compile", func(b *testing.B) {
			for b.Loop() {
				p = g.Compile(Spec{[]Val{sum}, g.Guards(), true})
			}
		})
		for threads := 1; threads <= 2 && p != nil; threads++ {
			b.Run(fmt.Sprintf("%s/gradient/threads=%d", c.name, threads), func(b *testing.B) {
				m, gradient := p.NewMachine(), make([]float64, len(x))
				m.Threads = threads
				b.ReportAllocs()
				for b.Loop() {
					m.Gradient(gradient, x)
				}
			})
		}
	}
}
