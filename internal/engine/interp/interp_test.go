package interp_test

import (
	"math/rand/v2"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/interp"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

func TestInterpreter(t *testing.T) { enginetest.Check(t, interp.Backend{}) }

// squarer is a back end that takes the squares of contiguous operands, and counts them.
type squarer struct {
	interp.Backend
	taken *int
}

func (s squarer) Load(p *plan.Plan) backend.Routine {
	return interp.Around(p.Steps, func(steps []plan.Step) (backend.Routine, int) {
		if step, ok := steps[0].(*plan.Square); ok && step.X.Access == plan.Contiguous {
			*s.taken++
			return square{step}, 1
		}
		return nil, 0
	})
}

type square struct{ *plan.Square }

func (s square) Forward(f *backend.Frame) {
	for i, x := range s.X.Values(f.Values) {
		s.Dst.In(f.Values)[i] = x * x
	}
}

func (s square) Backward(f *backend.Frame) {
	for i, g := range s.Dst.In(f.Adjoints) {
		if !f.Careful || g != 0 {
			s.X.Values(f.Adjoints)[i] += 2 * g * s.X.Values(f.Values)[i]
		}
	}
}

func TestAnotherBackendFallsBack(t *testing.T) {
	taken := 0
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(7, seed))
		b, sum, _ := enginetest.Program(rng)
		spec := graph.Spec{Outputs: []graph.Val{sum}, Guards: b.Guards(), Gradient: true}
		m := engine.New(b.Lower(spec), squarer{taken: &taken}).NewMachine()
		enginetest.Agree(t, b, spec.Outputs, m, enginetest.Point(rng, b.NumInputs(), 0.5), []float64{1}, 1e-10)
	}
	if taken < 20 {
		t.Errorf("it took only %d steps", taken)
	}
}
