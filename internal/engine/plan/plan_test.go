package plan

import (
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

func planOf(b *graph.Builder, outputs []graph.Val) *Plan {
	return New(b.Simplify(graph.Spec{Outputs: outputs, Guards: b.Guards(), Gradient: true}), Interpreted)
}

func TestALoopIsOneStepAndOneCheck(t *testing.T) {
	b := graph.NewBuilder()
	x := b.Inputs(100)
	for i := range x {
		b.Guard(x[i], graph.Positive)
		b.Guard(x[i], graph.Probability)
		x[i] = b.Log(x[i])
	}
	p := planOf(b, x)
	if s, ok := p.Steps[0].(*Apply); !ok || len(p.Steps) != 1 || s.Dst != (Span{100, 100}) || s.In[0].Access != Contiguous {
		t.Errorf("the steps are %#v, want one over contiguous slots", p.Steps)
	}
	if want := []Check{{0, 100, 1, graph.Range{Lo: graph.Positive.Lo, Hi: 1}}}; !slices.Equal(p.Checks, want) {
		t.Errorf("the checks are %v, want %v", p.Checks, want)
	}
}

func TestWhatFollowsARecurrenceWaitsForAllOfIt(t *testing.T) {
	b := graph.NewBuilder()
	state, logs := b.Input(), make([]graph.Val, 50)
	for i := range logs {
		state = b.Tanh(state)
		logs[i] = b.Log(state)
	}
	p := planOf(b, logs)
	if len(p.Steps) != 2 {
		t.Fatalf("%d steps, want 2", len(p.Steps))
	}
	if s, ok := p.Steps[1].(*Apply); !ok || s.Dst.N != 50 {
		t.Errorf("the last step is %#v, want all 50 logarithms", p.Steps[1])
	}
}

func TestAccess(t *testing.T) {
	for want, slots := range map[Access][]int32{Contiguous: {4, 5, 6}, Repeated: {4, 4, 4}, Gathered: {4, 5, 5}} {
		if got := accessOf(slots); got != want {
			t.Errorf("%v has access %d, want %d", slots, got, want)
		}
	}
}

func TestStepsStayWithinTheCache(t *testing.T) {
	const most = graph.MaxStep
	if got, want := slices.Collect(parts([]int{0, 3, most + 10})), []part{{0, 3}, {3, most + 3}, {most + 3, most + 10}}; !slices.Equal(got, want) {
		t.Errorf("the parts are %v, want %v", got, want)
	}
}
