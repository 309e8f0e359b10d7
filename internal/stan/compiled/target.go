package compiled

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/native"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A target is a model's log density, or a sum of some of its terms.
type target struct {
	model *Model
	cost  float64

	program *engine.Program // or nil, to trace at every point
	prints  *engine.Program // says where the program prints, if it may
	fragile bool

	sum summer // on a tape; nil for the whole density
}

// A summer adds up some of the terms of a recording that has origins.
type summer func(*graph.Builder, *trace.Recording) (graph.Val, error)

func (m *Model) compile(b *graph.Builder, rec *trace.Recording, output graph.Val) *target {
	const kept = 1 << 18 // bytes of a recording, beyond which it is made again if its exact formulas are needed
	t, g := &target{model: m, fragile: rec.Fragile}, simplified(b, output)
	if g.Exact != nil && b.Size() > kept {
		g.Exact = m.exactDensity
	}
	if m.prints && !rec.Prints.Is(0) {
		t.prints = engine.Compile(b, graph.Spec{Outputs: []graph.Val{rec.Prints}})
	}
	t.program = engine.New(g, native.Best()) // last, so that the recording can be collected
	t.cost = t.program.Cost()
	return t
}

func simplified(b *graph.Builder, output graph.Val) *graph.DAG {
	return b.Simplify(graph.Spec{Outputs: []graph.Val{output}, Guards: b.Guards(), Gradient: true})
}

// exactDensity returns the log density without its shortcuts.
func (m *Model) exactDensity() *graph.DAG {
	b := graph.NewBuilder()
	b.Watcher = trace.Unwatched{}
	rec, err := m.bound.Run(context.Background(), b, trace.Request{Point: b.Inputs(m.Dim()), Last: syntax.ModelBlock})
	if err != nil { // the same run has succeeded
		panic(err)
	}
	return simplified(b, rec.Density).Exact()
}

// tapedStep is roughly the nanoseconds that one step takes on a tape.
const tapedStep = 100

func (m *Model) taped(ctx context.Context, sum summer) *target {
	// A failure here may hold only at this point, and tells the cost as well as any.
	rec, _ := m.bound.Run(ctx, graph.NewBuilder(), trace.Request{Point: make([]graph.Val, m.Dim()), Last: syntax.ModelBlock})
	return &target{model: m, sum: sum, cost: tapedStep * float64(rec.Steps+m.Dim())}
}

func (t *target) Dim() int                  { return t.model.Dim() }
func (t *target) Cost() float64             { return t.cost }
func (t *target) Explain(x []float64) error { return t.model.Explain(x) }

func (t *target) NewEvaluator() density.Evaluator {
	if t.program == nil {
		return &tapedEvaluator{t, graph.NewTape(nil)}
	}
	e := &evaluator{target: t, dim: t.Dim(), machine: t.program.NewMachine()}
	if t.prints != nil {
		e.watch = t.prints.NewMachine()
	}
	return e
}

type evaluator struct {
	*target
	dim            int
	machine, watch *engine.Machine
}

func (e *evaluator) LogDensity(x []float64) (float64, error) {
	if len(x) != e.dim {
		return 0, checkLen("point", x, e.dim)
	}
	return e.finish(x, e.machine.Value(x))
}

func (e *evaluator) Gradient(dst, x []float64) (float64, error) {
	if len(x) != e.dim || len(dst) != e.dim {
		return 0, checkLens(dst, x, e.dim)
	}
	return e.finish(x, e.machine.Gradient(dst, x))
}

// Share lets a large gradient use several threads. It changes no result.
func (e *evaluator) Share(threads int) { e.machine.Threads = threads }

func checkLens(gradient, x []float64, dim int) error {
	if err := checkLen("point", x, dim); err != nil {
		return err
	}
	return checkLen("gradient", gradient, dim)
}

// finish does on plain values what a compiled program cannot: it prints, and
// tells a fault that ends the run from a rejection.
func (e *evaluator) finish(x []float64, y float64) (float64, error) {
	prints := e.watch != nil && e.watch.Value(x) != 0
	if prints || e.fragile && math.IsInf(y, -1) {
		if _, err := e.model.replay(x, trace.Request{Last: syntax.ModelBlock, Print: prints}, nil); err != nil && !trace.Rejects(err) {
			return y, err
		}
	}
	return y, nil
}

type tapedEvaluator struct {
	*target
	tape *graph.Builder
}

func (e *tapedEvaluator) LogDensity(x []float64) (float64, error) {
	if err := checkLen("point", x, e.Dim()); err != nil {
		return 0, err
	}
	_, y, err := e.run(x)
	return y, err
}

func (e *tapedEvaluator) Gradient(dst, x []float64) (float64, error) {
	if err := checkLens(dst, x, e.Dim()); err != nil {
		return 0, err
	}
	output, y, err := e.run(x)
	if !math.IsInf(y, -1) {
		e.tape.Gradient(dst, output)
	}
	return y, err
}

func (e *tapedEvaluator) run(x []float64) (graph.Val, float64, error) {
	e.tape.Rewind(x)
	rec, err := e.model.bound.Run(context.Background(), e.tape,
		trace.Request{Point: e.tape.Inputs(len(x)), Last: syntax.ModelBlock, Print: true, Origins: e.sum != nil})
	output := rec.Density
	if err == nil && e.sum != nil {
		output, err = e.sum(e.tape, rec)
	}
	if y := e.tape.Force(output); err == nil && !math.IsNaN(y) && e.tape.Holds() {
		return output, y, nil
	}
	if trace.Rejects(err) {
		err = nil
	}
	return output, math.Inf(-1), err
}
