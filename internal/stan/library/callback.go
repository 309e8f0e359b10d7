package library

import (
	"errors"
	"slices"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// maxTangentWork bounds nodes × directions for recording a Jacobian as a program.
// Past it, one backward pass for each output is used.
const maxTangentWork = 2_000_000

// A callback is a user's function as a solver sees it: a map between vectors of
// floats. Its inputs are the solver's own and then the parameters.
type callback struct {
	inputs, outputs int
	passive         int         // leading inputs, such as time, that need no derivative
	parameters      []graph.Val // the caller's nodes among the extra arguments
	record          func(b *graph.Builder, x []graph.Val) []graph.Val

	// Without a program, the function's course depends on its inputs, and it is
	// recorded again on a tape at every evaluation.
	program  *engine.Program
	jacobian *engine.Program // the outputs and then the Jacobian; may be nil
}

// A signature says how a solver calls a user's function.
type signature struct {
	passive, own, outputs int
	arguments             func(own []graph.Val) []value.Value
}

// bind compiles fn, which takes the solver's arguments and then extra.
func (c *Call) bind(fn value.Value, s signature, extra []value.Value) *callback {
	f := &callback{passive: s.passive, outputs: s.outputs}
	position := map[graph.Val]int{}
	// The copy outlives the caller's variables, which may yet be assigned to.
	extra = substitute(extra, true, func(v graph.Val) graph.Val {
		if _, seen := position[v]; !seen {
			position[v] = s.own + len(f.parameters)
			f.parameters = append(f.parameters, v)
		}
		return v
	})
	f.inputs = s.own + len(f.parameters)
	name := c.Name
	f.record = func(b *graph.Builder, x []graph.Val) []graph.Val {
		args := append(s.arguments(x[:s.own:s.own]), substitute(extra, false, func(v graph.Val) graph.Val { return x[position[v]] })...)
		out := fn.Func.Call(b, args).Vals()
		(&Call{Builder: b, Name: name}).checkEqual("the size of the function's result", len(out), "the number of unknowns", s.outputs)
		return out
	}
	f.compile()
	return f
}

// substitute returns values with f of each node in its place. Containers that
// hold no node are shared unless copyAll is set.
func substitute(values []value.Value, copyAll bool, f func(graph.Val) graph.Val) []value.Value {
	replace := func(v graph.Val) graph.Val {
		if v.IsConst() {
			return v
		}
		return f(v)
	}
	out := slices.Clone(values)
	for i, v := range out {
		switch {
		case v.IsScalar():
			out[i].X = replace(v.X)
		case copyAll || v.Kind == value.Tuple || !graph.AllConst(v.Data):
			out[i].Container = &value.Container{Shape: v.Shape, Data: mapVals(v.Data, replace), Fields: substitute(v.Fields, copyAll, f)}
		}
	}
	return out
}

func (f *callback) compile() {
	defer func() {
		if r := recover(); r != nil && r != (graph.NeedsValue{}) {
			panic(r)
		}
	}()
	b := graph.NewBuilder()
	x := b.Inputs(f.inputs)
	out := f.record(b, x)
	spec := graph.Spec{Outputs: out, Guards: b.Guards()}
	columns, ok := jacobianColumns(b, out, x[f.passive:])
	if ok {
		f.jacobian = engine.Compile(b, graph.Spec{Outputs: slices.Concat(out, slices.Concat(columns...)), Guards: spec.Guards})
	}
	spec.Gradient = !ok
	f.program = engine.Compile(b, spec)
}

func jacobianColumns(b *graph.Builder, out, x []graph.Val) ([][]graph.Val, bool) {
	if b.Len()*len(x) > maxTangentWork {
		return nil, false
	}
	directions := make([][]graph.Val, len(x))
	for i := range directions {
		directions[i] = make([]graph.Val, len(x))
		directions[i][i] = graph.One
	}
	return b.Tangents(out, x, directions)
}

// cost is roughly the nanoseconds of one evaluation with its Jacobian.
func (f *callback) cost() float64 {
	switch {
	case f.jacobian != nil:
		return f.jacobian.Cost()
	case f.program != nil:
		return f.program.Cost() * float64(f.outputs)
	}
	return 5000
}

// An evaluation runs a callback for one goroutine. The caller fills x.
type evaluation struct {
	*callback
	x        []float64
	out      []float64
	partials []float64 // outputs × the inputs that are not passive

	results, seed, row []float64
	machine, tangents  *engine.Machine
	tape               *graph.Builder
	taped              []graph.Val
}

func (f *callback) newEvaluation() *evaluation {
	e := &evaluation{callback: f, x: make([]float64, f.inputs), row: make([]float64, f.inputs), seed: make([]float64, f.outputs),
		results: make([]float64, f.outputs*(1+f.inputs-f.passive))}
	e.out, e.partials = e.results[:f.outputs], e.results[f.outputs:]
	if f.program == nil {
		e.tape = graph.NewTape(e.x)
		return e
	}
	e.machine = f.program.NewMachine()
	if f.jacobian != nil {
		e.tangents = f.jacobian.NewMachine()
	}
	return e
}

var errCallback = errors.New("the function that it was given rejected its arguments")

// run stores out.
func (e *evaluation) run() error {
	if e.machine == nil {
		return e.runTaped()
	}
	if !e.machine.Forward(e.out, e.x) {
		return errCallback
	}
	return nil
}

func (e *evaluation) runTaped() (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	e.tape.Rewind(e.x)
	e.taped = e.record(e.tape, e.tape.Inputs(e.inputs))
	for i, v := range e.taped {
		e.out[i] = e.tape.Force(v)
	}
	if !e.tape.Holds() {
		return errCallback
	}
	return nil
}

// differentiate stores out and partials.
func (e *evaluation) differentiate() error {
	if e.tangents != nil {
		if !e.tangents.Forward(e.results, e.x) {
			return errCallback
		}
		// A branch not taken can put 0 × NaN in a forward derivative; a backward pass cannot.
		if !hasNaN(e.partials) {
			return nil
		}
		return e.differentiateTaped()
	}
	if e.machine == nil {
		return e.differentiateTaped()
	}
	if err := e.run(); err != nil {
		return err
	}
	for i := range e.outputs {
		e.seed[i] = 1
		e.machine.Backward(e.row, e.seed)
		e.seed[i] = 0
		e.storeRow(i)
	}
	return nil
}

func (e *evaluation) differentiateTaped() error {
	if e.tape == nil {
		e.tape = graph.NewTape(e.x)
	}
	if err := e.runTaped(); err != nil {
		return err
	}
	for i, v := range e.taped {
		e.tape.Gradient(e.row, v)
		e.storeRow(i)
	}
	return nil
}

func (e *evaluation) storeRow(i int) {
	for j, d := range e.row[e.passive:] {
		e.partials[j*e.outputs+i] = d
	}
}

func hasNaN(x []float64) bool {
	for _, v := range x {
		if v != v {
			return true
		}
	}
	return false
}

// matchCallback accepts a function of the types own and then of extra ones,
// followed by arguments that promote to fixed and then to the extra types.
func matchCallback(result, returns value.Type, own, fixed []value.Type) matcher {
	return func(a []value.Type) (value.Type, bool) {
		if len(a) == 0 || a[0].Kind != value.Function || len(a[0].Fields) <= len(own) || !a[0].Fields[0].Equal(returns) {
			return value.Type{}, false
		}
		takes := a[0].Fields[1:]
		_, ok := tupleOf(a[1:]...).Promotions(tupleOf(slices.Concat(fixed, takes[len(own):])...))
		return result, ok && slices.EqualFunc(own, takes[:len(own)], value.Type.Equal)
	}
}

// functionOf is the type of a user's function.
func functionOf(result value.Type, takes ...value.Type) value.Type {
	return value.Type{Kind: value.Function, Fields: append([]value.Type{result}, takes...)}
}

// control returns a solver's tolerance or limit, which must be positive.
func (c *Call) control(what string, x graph.Val) float64 {
	c.Check(what, x, graph.PositiveFinite)
	return c.Force(x)
}
