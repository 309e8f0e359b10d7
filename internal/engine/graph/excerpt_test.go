package graph_test

import (
	"math/rand/v2"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
)

func TestExcerptEqualsTheWhole(t *testing.T) {
	accepted := 0
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(9, seed))
		b, sum, values := enginetest.Program(rng)
		if seed%2 == 0 {
			values = append(values, sum)
		}
		x := enginetest.Point(rng, b.NumInputs(), 0.3)
		tape := b.Replay(x)
		if !tape.Holds() {
			continue
		}
		accepted++
		part, outputs := b.Excerpt(values)
		got, want := make([]float64, len(values)), make([]float64, len(values))
		engine.Compile(part, graph.Spec{Outputs: outputs}).NewMachine().Forward(got, x)
		for i, v := range values {
			want[i] = tape.Force(v)
		}
		if enginetest.Differ(got, want, 1e-10) || part.Len() > b.Len() {
			t.Fatalf("seed %d: %d nodes of %d give %v, want %v", seed, part.Len(), b.Len(), got, want)
		}
	}
	if accepted < 100 {
		t.Errorf("only %d points were accepted", accepted)
	}
}

func TestExcerptKeepsShortcuts(t *testing.T) {
	b := graph.NewBuilder()
	x := b.Input()
	b.Shortcut(x, b.Log(x), func() graph.Val { return b.Exp(x) }) // not needed
	part, outputs := b.Excerpt([]graph.Val{b.Shortcut(b.Square(x), b.Scale(2, x), func() graph.Val { return b.Scale(3, x) })})
	m, got := engine.Compile(part, graph.Spec{Outputs: outputs}).NewMachine(), []float64{0}
	for x, want := range map[float64]float64{1: 2, 1e9: 3e9} {
		if m.Forward(got, []float64{x}); got[0] != want {
			t.Errorf("at %g it is %g, want %g", x, got[0], want)
		}
	}
}
