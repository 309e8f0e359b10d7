package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
)

func TestGradientEqualsFiniteDifference(t *testing.T) {
	checked := 0
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(2, seed))
		b, sum, _ := enginetest.Program(rng)
		m := engine.Compile(b, graph.Spec{Outputs: []graph.Val{sum}, Guards: b.Guards(), Gradient: true}).NewMachine()
		x, direction := enginetest.Point(rng, b.NumInputs(), 0.5), enginetest.Point(rng, b.NumInputs(), 1)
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

func TestGaussianRowsCostNothing(t *testing.T) {
	var costs []float64
	for _, rows := range []int{2000, 20000} {
		b, sum, mode := enginetest.Regression(rows, 50, 1e6, false)
		p := engine.Compile(b, graph.Spec{Outputs: []graph.Val{sum}, Guards: b.Guards(), Gradient: true})
		costs = append(costs, p.Cost())
		if got, want := p.NewMachine().Value(mode), b.Replay(mode).Force(sum); enginetest.Differ([]float64{got}, []float64{want}, 1e-9) {
			t.Errorf("%d rows near 1e6: the density is %.15g, want %.15g", rows, got, want)
		}
		enginetest.Agree(t, b, []graph.Val{sum}, p.NewMachine(), mode, []float64{1}, 1e-7)
	}
	if costs[1] > 1.1*costs[0] {
		t.Errorf("ten times the rows raise the counted cost from %g to %g", costs[0], costs[1])
	}
}

func TestEachRandomNodeDraws(t *testing.T) {
	uniform := func(dst, args []float64, rng *rand.Rand) error { dst[0] = args[0] + rng.Float64(); return nil }
	b := graph.NewBuilder()
	x := b.Inputs(1)
	first, _ := b.Random(uniform, 1, x)
	second, _ := b.Random(uniform, 1, x)
	m := engine.Compile(b, graph.Spec{Outputs: []graph.Val{first[0], second[0]}, Guards: b.Guards()}).NewMachine()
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
		g, sum, x := enginetest.Regression(c.rows, c.groups, 0, c.logistic)
		var p *engine.Program
		b.Run(c.name+"/compile", func(b *testing.B) {
			for b.Loop() {
				p = engine.Compile(g, graph.Spec{Outputs: []graph.Val{sum}, Guards: g.Guards(), Gradient: true})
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
