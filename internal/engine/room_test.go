package engine_test

import (
	"math/rand/v2"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
)

func TestMachinesThatShareARoomLeaveEachOtherNothing(t *testing.T) {
	var room engine.Room
	var turns []func()
	accepted := 0
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(2, seed))
		b, sum, _ := enginetest.Program(rng)
		outputs := []graph.Val{sum}
		m := room.NewMachine(engine.Compile(b, graph.Spec{Outputs: outputs, Guards: b.Guards(), Gradient: true}))
		turns = append(turns, func() {
			if enginetest.Agree(t, b, outputs, m, enginetest.Point(rng, b.NumInputs(), 0.5), []float64{1}, 1e-10) {
				accepted++
			}
		})
	}
	for _, turn := range append(turns, turns...) {
		turn()
	}
	if accepted < 100 {
		t.Errorf("only %d points were accepted", accepted)
	}
}
