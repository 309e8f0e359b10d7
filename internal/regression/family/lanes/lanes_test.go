package lanes_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/enginetest"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/regression/family/lanes"
)

// Inputs are in turn steady, shared and free. The free ones change between two runs with one memo.
func TestRandomProgramsAgreeWithTheEngine(t *testing.T) {
	const rows = 600
	accepted := 0
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(3, seed))
		b, sum, _ := enginetest.Program(rng)
		spec := graph.Spec{Outputs: []graph.Val{sum}, Guards: b.Guards()}
		machine, p := engine.Compile(b, spec).NewMachine(), lanes.Compile(b, spec, func(j int) bool { return j%3 == 0 })
		columns := make([][]float64, b.NumInputs())
		run := lanes.Run{Column: func(j int) []float64 { return columns[j] }, N: rows - 7, From: 7, Memo: lanes.Memo{}, Rejected: math.Inf(-1)}
		for _, run.Pick = range [][]int{nil, rng.Perm(rows)} {
			for j := range columns {
				if columns[j] == nil || j%3 != 0 {
					columns[j] = enginetest.Point(rng, []int{rows, 1, rows}[j%3], 0.5)
				}
			}
			got, x := make([]float64, run.N), make([]float64, len(columns))
			p.Run([][]float64{got}, &run)
			for _, k := range []int{0, 100, 511, 512, run.N - 1} {
				row := run.From + k
				if run.Pick != nil {
					row = run.Pick[k]
				}
				for j, column := range columns {
					x[j] = column[row%len(column)]
				}
				if want := machine.Value(x); math.IsInf(want, -1) {
					if got[k] > want {
						t.Fatalf("seed %d: %g in a row that is rejected", seed, got[k])
					}
				} else if accepted++; !(math.Abs(got[k]-want) <= 1e-9*(1+math.Abs(want))) {
					t.Fatalf("seed %d: %g, want %g", seed, got[k], want)
				}
			}
		}
	}
	if accepted < 100 {
		t.Errorf("only %d rows were accepted", accepted)
	}
}

func TestOnlyAStrainedRunIsExact(t *testing.T) {
	b := graph.NewBuilder()
	x := b.Input()
	y := b.Shortcut(x, x, func() graph.Val { return b.Neg(x) })
	p := lanes.Compile(b, graph.Spec{Outputs: []graph.Val{y}}, func(int) bool { return true })
	for last, want := range map[float64][]float64{2: {1, 2}, 1e9: {-1, -1e9}} {
		got := make([]float64, 2)
		p.Run([][]float64{got}, &lanes.Run{Column: func(int) []float64 { return []float64{1, last} }, N: 2, Memo: lanes.Memo{}})
		if !slices.Equal(got, want) {
			t.Errorf("got %g, want %g", got, want)
		}
	}
}
