package trace

import (
	"context"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// eval returns the value of e, which may share a variable's memory.
func (m *machine) eval(e check.Expr) value.Value {
	switch e := e.(type) {
	case *check.Var:
		return m.frame[e.Slot].Value
	case *check.Literal:
		return e.Value
	case *check.Call:
		return m.apply(e)
	case *check.Indexed:
		return m.index(e)
	case *check.Promote:
		return m.eval(e.X).Promote(e.Type)
	case *check.Projection:
		return m.eval(e.X).Fields[e.Field]
	case *check.Conditional:
		return m.conditional(e)
	case *check.Logical:
		return value.Value{Kind: value.Int, X: m.logical(e)}
	case *check.List:
		return m.list(e)
	case *check.Target:
		return value.OfReal(m.total())
	case *check.FuncRef:
		return value.Value{Kind: value.Function, Container: &value.Container{
			Fields: kinds(e.Func.Params),
			Func:   callable{m, m.Builder, m.bound, e.Func, m.nested},
		}}
	}
	panic("trace: unknown expression")
}

// kinds describes types as the solvers ask: by values that have only kinds.
func kinds(types []value.Type) []value.Value {
	values := make([]value.Value, len(types))
	for i, t := range types {
		if values[i].Kind = t.Kind; t.Kind == value.Tuple {
			values[i] = value.OfTuple(kinds(t.Fields)...)
		}
	}
	return values
}

// push evaluates expressions onto the stack of arguments.
func (m *machine) push(exprs []check.Expr) {
	for _, e := range exprs {
		v := m.eval(e)
		m.args = append(m.args, v)
	}
}

func (m *machine) apply(e *check.Call) value.Value {
	base := len(m.args)
	m.push(e.Args)
	v := m.invoke(e, m.args[base:])
	m.args = m.args[:base]
	return v
}

// invoke calls e's function. It leaves in m.call.Terms those of a density, if it has any.
func (m *machine) invoke(e *check.Call, args []value.Value) (v value.Value) {
	guards := len(m.Guards())
	if m.at = &e.Span; e.User != nil {
		first := len(m.rec.Uses)
		v = m.enter(e.User, args)
		if m.call.Terms = nil; m.origins && e.Form != check.Plain {
			m.use(e, args, v.X, first, guards)
		}
		return v
	}
	if m.call.Name = e.Name; e.Form != check.Plain {
		m.call.Terms = nil
	}
	v = e.Eval(&m.call, args)
	v.Kind = e.Type.Kind
	work := 8
	if !v.IsScalar() {
		work += len(v.Data)
	}
	for _, arg := range args {
		if !arg.IsScalar() {
			work += len(arg.Data)
		}
	}
	m.spend(work / 8)
	if j := m.call.Jacobian; j != (graph.Val{}) {
		m.call.Jacobian = graph.Val{}
		m.add(Term{Kind: Adjustment, Value: j, FirstUse: len(m.rec.Uses)}, nil)
	}
	if m.origins && e.Form != check.Plain {
		m.use(e, args, v.X, len(m.rec.Uses), guards)
	}
	return v
}

// enter runs a user's function.
func (m *machine) enter(f *check.Function, args []value.Value) value.Value {
	entry, nested := m.Path(), m.nested
	if m.nested = (nesting{nested.depth + 1, nested.height + f.Height}); nested.depth >= MaxRecursion || m.nested.height > maxHeight {
		m.refuse(m.at, "%s is called within %d other calls, which passes the limit on recursion; does it ever return?", f.Name.Name, nested.depth)
	}
	// Recording both sides of a branch would never end a recursion that the branch ends.
	if entry != everywhere && slices.ContainsFunc(m.calls, func(a activation) bool { return a.function == f && a.path != entry }) {
		panic(graph.NeedsValue{})
	}
	if len(m.spare) < f.Slots {
		m.spare = make([]slot, 4*f.Slots+16)
	}
	frame, spare, at, stmt := m.frame, m.spare, m.at, m.stmt
	result, returns, held := m.result, m.returns, m.held
	m.frame, m.spare = spare[:f.Slots], spare[f.Slots:]
	for i, arg := range args {
		m.frame[i].Value = arg
	}
	m.calls, m.returns = append(m.calls, activation{f, at, entry}), 0

	m.exec(f.Body)
	if m.Path() != nowhere && f.Result.Kind != value.Void {
		fall := func() { m.fail(f.Name, "%s reached its end without returning a value", f.Name.Name) }
		if m.Path() == everywhere {
			fall()
		}
		m.attempt(fall)
	}
	if m.Path() == nowhere && m.returns == 0 {
		panic(m.failure)
	}
	v := m.result
	m.Restore(entry)
	m.frame, m.spare, m.at, m.stmt, m.nested = frame, spare, at, stmt, nested
	m.result, m.returns, m.held, m.calls = result, returns, held, m.calls[:len(m.calls)-1]
	return v
}

// A callable is a user's function in the hands of the library.
type callable struct {
	caller   *machine // to be used only for a call on its own builder
	builder  *graph.Builder
	bound    *Bound
	function *check.Function
	nested   nesting
}

// Call implements [value.Callable].
func (c callable) Call(b *graph.Builder, args []value.Value) value.Value {
	promoted := make([]value.Value, len(args))
	for i, arg := range args {
		promoted[i] = arg.Promote(c.function.Params[i])
	}
	if b == c.builder {
		name := c.caller.call.Name
		v := c.caller.enter(c.function, promoted)
		c.caller.call.Name = name
		return v
	}
	m := c.bound.newMachine(context.Background(), b)
	m.nested, m.inSolver, m.output = c.nested, true, c.bound.output
	if m.output != nil {
		m.symbolic = slices.ContainsFunc(flatten(nil, value.OfTuple(args...)), func(x graph.Val) bool {
			_, known := b.Known(x)
			return !known
		})
	}
	defer m.watch()()
	defer func() {
		switch r := m.locate(recover()).(type) {
		case nil:
		case *Error:
			panic(&library.Error{Message: fmt.Sprintf("line %d: %s", r.At.Line(), r.Message), Domain: r.Rejects})
		default:
			panic(r)
		}
	}()
	return m.enter(c.function, promoted)
}

func (m *machine) list(e *check.List) value.Value {
	base := len(m.args)
	m.push(e.Items)
	items := m.args[base:]
	m.args = m.args[:base]
	switch {
	case e.Type.Is(value.Tuple):
		return value.OfTuple(slices.Clone(items)...)
	case len(items) == 0:
		return value.Zeros(value.RowVector, 0)
	}
	for i, item := range items {
		if !sameSizes(item, items[0]) {
			m.fail(e.Items[i], "the elements must have equal sizes, but this is %s and the first is %s", describe(item), describe(items[0]))
		}
	}
	shape := []int{len(items)}
	if !items[0].IsScalar() {
		shape = append(shape, items[0].Shape...)
	}
	if e.Type.Kind == value.Tuple {
		var tuples []value.Value
		for i, item := range items {
			if len(item.Shape) == 0 {
				tuples = append(tuples, items[i])
			} else {
				tuples = append(tuples, item.Fields...)
			}
		}
		return value.Value{Kind: value.Tuple, Container: &value.Container{Shape: shape, Fields: tuples}}
	}
	m.at, m.call.Name = &e.Span, "the expression"
	v := m.call.New(e.Type.Kind, shape...)
	m.spend(len(v.Data) / 8)
	n, width := items[0].Len(), e.Type.Kind.Width()
	for i, item := range items {
		for j := range n {
			if e.Type.Dims == 0 && len(shape) == 2 { // row i of a matrix
				v.Data[(j/width*len(items)+i)*width+j%width] = item.At(j)
			} else {
				v.Data[i*n+j] = item.At(j)
			}
		}
	}
	return v
}
