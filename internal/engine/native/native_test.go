//go:build !purego && unix && (amd64 || arm64)

package native_test

import (
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/interp"
	"github.com/occam-bayes/occam/internal/engine/native"
)

func best(t *testing.T) backend.Backend {
	t.Helper()
	if _, ok := native.Best().(interp.Backend); ok {
		t.Skip("this machine runs no emitted code")
	}
	return native.Best()
}

func compile(b *graph.Builder, on backend.Backend, outputs ...graph.Val) *engine.Program {
	return engine.New(b.Simplify(graph.Spec{Outputs: outputs, Guards: b.Guards(), Gradient: true}), on)
}

func TestMachineCode(t *testing.T) { enginetest.Check(t, best(t)) }

// recurrence records steps of one random rule, which reads earlier states, data,
// fixed inputs, and inputs that move with the step and so pass the fixed ones.
func recurrence(rng *rand.Rand, steps int) (*graph.Builder, graph.Val) {
	b := graph.NewBuilder()
	x := b.Inputs(steps + 4)
	states, rule, terms := slices.Clone(x[:1+rng.IntN(4)]), rng.Uint64(), []graph.Val(nil)
	for step := range steps {
		r := rand.New(rand.NewPCG(rule, 0))
		pool := slices.Concat(states, []graph.Val{x[step], x[steps-step], x[r.IntN(len(x))], x[r.IntN(len(x))]})
		for range 1 + r.IntN(12) {
			u, v := pool[len(pool)-1-r.IntN(2)], pool[r.IntN(len(pool))]
			switch r.IntN(9) {
			case 0:
				v = b.Add(b.Scale(rng.Float64()-0.5, v), b.Shift(rng.Float64(), b.Scale(0.25, u)))
			case 1:
				v = b.Mul(u, b.InvLogit(v))
			case 2:
				v = b.Div(u, b.Shift(2, b.Square(v)))
			case 3:
				v = b.Scale(0.5, b.LogSumExp(u, v))
			case 4:
				v = b.Select(b.Less(u, graph.Const(0.123)), b.Scale(0.5, u), v)
			case 5:
				v = b.Log1p(b.Sqrt(b.Shift(1, b.Abs(v))))
			case 6:
				v = b.Exp(b.Scale(-0.5, b.Square(v)))
			default:
				v = b.Scale(0.5, b.Sub(u, v))
			}
			pool = append(pool, v)
		}
		for i := range states {
			states[i] = b.Add(b.Scale(0.3, states[(i+1)%len(states)]), b.Scale(0.2, pool[len(pool)-1-i]))
		}
		terms = append(terms, b.Square(states[0]))
	}
	return b, b.Sum(terms...)
}

func TestLoopsEqualTheTape(t *testing.T) {
	best(t)
	rolled := 0
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(2, seed))
		steps, size := 30+rng.IntN(300), 0
		if seed%75 == 0 {
			steps = 12000 // several calls, and long offsets
		}
		b, sum := recurrence(rng, steps)
		m := compile(b, native.Watched(func(code []byte) error { size = len(code); return nil }), sum).NewMachine()
		if !enginetest.Agree(t, b, []graph.Val{sum}, m, enginetest.Point(rng, b.NumInputs(), 1), []float64{1}, 1e-11) {
			t.Fatalf("seed %d: the point is rejected", seed)
		}
		if size < 5*b.Len() { // less than unrolled code could be
			rolled++
		}
	}
	if rolled < 25 {
		t.Errorf("only %d programs were rolled into loops", rolled)
	}
}

// Each function that is computed in line must equal the interpreter's to a few
// roundings, with its slopes, at every kind of number.
func TestFunctionsAtTheEdges(t *testing.T) {
	unary := func(f func(*graph.Builder, graph.Val) graph.Val) func(*graph.Builder, graph.Val, graph.Val) graph.Val {
		return func(b *graph.Builder, x, _ graph.Val) graph.Val { return f(b, x) }
	}
	type B = graph.Builder
	edges := []float64{math.NaN(), 0, math.Copysign(0, -1)}
	for _, x := range []float64{5e-324, 1e-310, 0x1p-1022, 1e-200, 1e-17, 1e-9, 0.75, 1 - 0x1p-53, 1, 1 + 0x1p-52, 1.5, 2, 37,
		708, 709.7, 709.8, 745, 746, 1e17, math.MaxFloat64, math.Inf(1)} {
		edges = append(edges, x, -x)
	}
	var points [][]float64
	for _, x := range edges {
		for _, y := range edges {
			points = append(points, []float64{x, y})
		}
	}
	rng := rand.New(rand.NewPCG(3, 0))
	for range 3000 {
		points = append(points, []float64{rng.NormFloat64() * math.Exp(3*rng.NormFloat64()), 1 + rng.Float64()})
	}
	for name, f := range map[string]func(b *B, x, y graph.Val) graph.Val{
		"exp": unary((*B).Exp), "log": unary((*B).Log), "log1p": unary((*B).Log1p), "sqrt": unary((*B).Sqrt), "inv": unary((*B).Inv),
		"abs": unary((*B).Abs), "inv_logit": unary((*B).InvLogit), "log1p_exp": unary((*B).Log1pExp),
		"log_sum_exp": func(b *B, x, y graph.Val) graph.Val { return b.LogSumExp(x, y) },
		"pick":        func(b *B, x, y graph.Val) graph.Val { return b.Pick(x, []graph.Val{y, x}) },
		"<":           (*B).Less, "<=": (*B).LessEqual, "==": (*B).Equal, "!=": (*B).NotEqual, "&&": (*B).And, "||": (*B).Or,
	} {
		b := graph.NewBuilder()
		out := f(b, b.Input(), b.Input())
		machines := []*engine.Machine{compile(b, best(t), out).NewMachine(), compile(b, interp.Backend{}, out).NewMachine()}
		for _, x := range points {
			var results [2][3]float64
			for i, m := range machines {
				m.Forward(results[i][:1], x)
				m.Backward(results[i][1:], []float64{1})
			}
			for i, want := range results[1] {
				size := math.Abs(want)
				if name == "log_sum_exp" && i == 0 {
					size = max(size, math.Abs(max(x[0], x[1]))) // its last sum may cancel
				}
				if got := results[0][i]; got != want && !(got != got && want != want) && !(math.Abs(got-want) <= min(1e-15*size, 1e300)+1e-323) {
					t.Fatalf("%s at %v: value and slopes %v, want %v", name, x, results[0], results[1])
				}
			}
		}
	}
}

func TestRefusedMemoryFallsBack(t *testing.T) {
	rng, asked := rand.New(rand.NewPCG(4, 0)), false
	b, sum := recurrence(rng, 100)
	m := compile(b, native.Watched(func([]byte) error { asked = true; return unix.EPERM }), sum).NewMachine()
	if !enginetest.Agree(t, b, []graph.Val{sum}, m, enginetest.Point(rng, b.NumInputs(), 1), []float64{1}, 1e-11) || !asked {
		t.Error("the point was rejected, or no memory was asked for")
	}
}

// The room runs out in the forward pass or in the backward one.
func TestTheInterpreterTakesWhatDoesNotFit(t *testing.T) {
	best(t)
	rng, b := rand.New(rand.NewPCG(7, 0)), graph.NewBuilder()
	x := b.Inputs(9)
	state := x[0]
	for range 40000 { // too irregular for loops
		state = b.Add(b.Mul(state, x[rng.IntN(9)]), x[rng.IntN(9)])
	}
	for _, bytes := range []int{0, 1 << 19, 3 << 18, 1 << 20, 3 << 19} {
		m := compile(b, native.Limited(bytes), state).NewMachine()
		if !enginetest.Agree(t, b, []graph.Val{state}, m, enginetest.Point(rng, 9, 0.5), []float64{1}, 1e-11) {
			t.Error("the point was rejected")
		}
	}
}

func TestCodeIsFreed(t *testing.T) {
	b, sum := recurrence(rand.New(rand.NewPCG(5, 0)), 100)
	p := compile(b, native.Watched(func([]byte) error { return nil }), sum)
	isMapped := func() bool { runtime.GC(); return unix.Msync(native.LastMapped, unix.MS_ASYNC) == nil }
	if !isMapped() {
		t.Fatal("the code of a living program is gone")
	}
	runtime.KeepAlive(p)
	for try := 0; isMapped(); try++ {
		if try == 1000 {
			t.Fatal("the code of a dead program is still mapped")
		}
		time.Sleep(time.Millisecond)
	}
}

// The profiler and the collector send signals into the code, while stacks grow and shrink.
func TestSignalsChangeNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 0))
	b, sum := recurrence(rng, 3000)
	p, x := compile(b, best(t), sum), enginetest.Point(rng, b.NumInputs(), 1)
	want := make([]float64, len(x))
	p.NewMachine().Gradient(want, x)
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			m, got := p.NewMachine(), make([]float64, len(x))
			for i := range 100 {
				if deep(i%7*500, func() { m.Gradient(got, x) }); !slices.Equal(got, want) {
					t.Error("the gradient changed")
					return
				}
				if i%20 == 0 {
					runtime.GC()
				}
			}
		})
	}
	all.Wait()
}

func deep(frames int, f func()) {
	if frames == 0 {
		f()
		return
	}
	deep(frames-1, f)
}
