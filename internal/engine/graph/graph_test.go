package graph_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
)

func TestTangentsEqualGradient(t *testing.T) {
	checked := 0
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(3, seed))
		b, sum, _ := enginetest.Program(rng)
		x, direction, inputs := enginetest.Point(rng, b.NumInputs(), 0.3), enginetest.Point(rng, b.NumInputs(), 1), make([]graph.Val, b.NumInputs())
		for i := range inputs {
			inputs[i] = b.Node(i)
		}
		rates, ok := b.Tangents([]graph.Val{sum}, inputs, [][]graph.Val{graph.Consts(direction)})
		if g := b.Lower(graph.Spec{Outputs: []graph.Val{sum}}); !ok && len(g.Calls) == 0 {
			t.Fatalf("seed %d: no tangents, though there is no block", seed)
		}
		got, gradient := make([]float64, 1), make([]float64, len(x))
		if !ok || !engine.Compile(b, graph.Spec{Outputs: rates[0], Guards: b.Guards()}).NewMachine().Forward(got, x) {
			continue
		}
		b.Replay(x).Gradient(gradient, sum)
		var want float64
		for i, d := range direction {
			want += d * gradient[i]
		}
		if checked++; enginetest.Differ(got, []float64{want}, 1e-9) {
			t.Errorf("seed %d: the tangent is %g, want %g", seed, got[0], want)
		}
	}
	if checked < 100 {
		t.Errorf("only %d programs had tangents", checked)
	}
}

// The tape is every back end's reference, so it is held to a closed form.
func TestTapeEqualsClosedForm(t *testing.T) {
	const x, y = 1.5, -0.25
	b := graph.NewTape([]float64{x, y})
	in := b.Inputs(2)
	f := b.Select(b.Less(in[1], in[0]), b.Div(b.Mul(b.Log(in[0]), b.Exp(in[1])), in[0]), b.Sqrt(in[1]))
	got := []float64{b.Force(f), 0, 0}
	b.Gradient(got[1:], f)
	value := math.Log(x) * math.Exp(y) / x
	if want := []float64{value, (1 - math.Log(x)) * math.Exp(y) / (x * x), value}; enginetest.Differ(got, want, 1e-15) {
		t.Errorf("the value and gradient are %v, want %v", got, want)
	}
}

func TestSimplifySharesNodesAndFlattensSums(t *testing.T) {
	b := graph.NewBuilder()
	x := b.Input()
	g := b.Simplify(graph.Spec{Outputs: []graph.Val{b.Add(b.Scale(2, b.Shift(1, b.Exp(x))), b.Sub(b.Exp(x), graph.Const(7)))}})
	sum := g.Outputs[0]
	if order, _ := g.Live(); len(order) != 3 || g.Nodes[sum].C != -5 || !slices.Equal(g.Weights(sum), []float64{3}) {
		t.Errorf("%d nodes give %g + %v·exp(x), want 3 that give -5 + 3·exp(x)", len(order), g.Nodes[sum].C, g.Weights(sum))
	}
}
