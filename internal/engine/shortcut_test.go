package engine

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// rising records log(x + 1) − log(x), which cancels for a large x.
func rising(b *graph.Builder, x graph.Val) graph.Val {
	return b.Shortcut(x, b.Sub(b.Log(b.Shift(1, x)), b.Log(x)), func() graph.Val { return b.Log1p(b.Inv(x)) })
}

func TestAShortcutGivesWayWhereItCancels(t *testing.T) {
	b := graph.NewBuilder()
	x, unused := b.Input(), b.Input()
	rising(b, unused)
	m := Compile(b, graph.Spec{Outputs: []graph.Val{b.Mul(x, rising(b, x))}, Gradient: true}).NewMachine()
	gradient := make([]float64, 2)
	for step, at := range []float64{3, 1e15, 5} {
		want := at * math.Log1p(1/at)
		if got := m.Gradient(gradient, []float64{at, 1e20}); !(math.Abs(got-want) < 1e-14 && math.Abs(at*gradient[0]-want+at/(at+1)) < 1e-14) {
			t.Errorf("at %g: %g with the derivative %g, want %g", at, got, gradient[0], want)
		}
		if m.strained != (step == 1) || step == 0 && m.exact != nil {
			t.Errorf("at %g the wrong program ran, or one was compiled for nothing", at)
		}
		tape := graph.NewTape([]float64{at})
		if got := at * tape.Force(rising(tape, tape.Input())); !(math.Abs(got-want) < 1e-14) {
			t.Errorf("at %g a tape gives %g, want %g", at, got, want)
		}
	}
}

func TestAShortcutDoesNotDrawTwice(t *testing.T) {
	b, draws := graph.NewBuilder(), 0
	x, _ := b.Random(func(dst, _ []float64, _ *rand.Rand) error { draws++; dst[0] = 1e15; return nil }, 1, nil)
	got := Compile(b, graph.Spec{Outputs: []graph.Val{rising(b, x[0])}}).NewMachine().Value(nil)
	if draws != 1 || !(math.Abs(got*1e15-1) < 1e-14) {
		t.Errorf("%d draws gave %g, want one that gives 1e-15", draws, got)
	}
}
