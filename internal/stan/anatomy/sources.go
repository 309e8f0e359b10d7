package anatomy

import (
	"maps"
	"slices"

	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// Sources says which variables of the data may flow into each part of a program.
// Data fold to constants, so a recording cannot say which datum a number came
// from, and this is worked out from the text. A variable of the transformed data
// that is made of no data is a source itself. It is immutable.
type Sources struct {
	calls      map[*check.Call]callSources // of distributions
	statements map[*syntax.Span]statementSources
	bounds     map[*check.Declare][2]set // of parameters: the lower and the upper
	cuts       set                       // of rejections, and of the checks of transformed parameters
}

type callSources struct {
	variate   flow
	arguments set
}

type statementSources struct{ read, conditions set }

// A set holds the slots of variables.
type set map[int]bool

func (s set) meets(t set) bool {
	for slot := range s {
		if t[slot] {
			return true
		}
	}
	return false
}

func union(sets ...set) set {
	all := set{}
	for _, s := range sets {
		maps.Copy(all, s)
	}
	return all
}

// A flow is the data whose numbers make up a value, and all that bear on it,
// through indexes and conditions too.
type flow struct{ numbers, all set }

// A local is a variable of a function, or with none of the program.
type local struct {
	in   *check.Function
	slot int
}

// A follower follows assignments and calls until nothing changes. All the calls
// of one function are pooled.
type follower struct {
	*Sources
	of         map[local]flow
	called     []*check.Function
	under      map[*check.Function]set
	in         *check.Function
	conditions set
	changed    bool
}

// NewSources analyses a program.
func NewSources(p *check.Program) *Sources {
	f := &follower{of: map[local]flow{}, under: map[*check.Function]set{}, Sources: &Sources{
		calls: map[*check.Call]callSources{}, statements: map[*syntax.Span]statementSources{}, bounds: map[*check.Declare][2]set{}, cuts: set{},
	}}
	for _, block := range []syntax.BlockKind{syntax.DataBlock, syntax.TransformedDataBlock} {
		for _, d := range p.Blocks[block].Vars {
			if len(f.of[local{slot: d.Slot}].numbers) == 0 {
				f.assign(local{slot: d.Slot}, flow{set{d.Slot: true}, set{d.Slot: true}})
			}
		}
		f.settle(p)
	}
	for _, d := range p.Blocks[syntax.ParametersBlock].Vars {
		f.bounds[d] = [2]set{f.read(d.Type.Lower).numbers, f.read(d.Type.Upper).numbers}
	}
	for _, d := range p.Blocks[syntax.TransformedParametersBlock].Vars {
		if d.Type.Constrained() {
			f.cuts = union(f.cuts, f.of[local{slot: d.Slot}].numbers, f.read(d.Type.Lower, d.Type.Upper).numbers)
		}
	}
	return f.Sources
}

func (f *follower) settle(p *check.Program) {
	for f.changed = true; f.changed; {
		f.changed = false
		for kind := syntax.TransformedDataBlock; kind <= syntax.ModelBlock; kind++ {
			f.statement(&check.Sequence{Stmts: p.Blocks[kind].Stmts})
		}
		for _, f.in = range f.called {
			f.conditions = f.under[f.in]
			f.statement(f.in.Body)
		}
		f.in, f.conditions = nil, nil
	}
}

var sizes = map[string]bool{"size": true, "rows": true, "cols": true, "num_elements": true, "dims": true}

// read returns what flows into some expressions, which may be nil.
func (f *follower) read(exprs ...check.Expr) flow {
	found := flow{set{}, set{}}
	for _, e := range exprs {
		var part flow
		switch e := e.(type) {
		case *check.Var:
			part = f.of[local{f.in, e.Slot}]
		case *check.Promote:
			part = f.read(e.X)
		case *check.Projection:
			part = f.read(e.X)
		case *check.Logical:
			part = f.read(e.X, e.Y)
		case *check.Conditional:
			part = f.read(e.Then, e.Else)
			maps.Copy(part.all, f.read(e.Cond).all)
		case *check.List:
			part = f.read(e.Items...)
		case *check.Call:
			part = f.call(e)
		case *check.Indexed:
			part = f.read(e.X)
			for _, index := range e.Indexes {
				maps.Copy(part.all, f.read(index.From, index.To).all)
			}
		}
		maps.Copy(found.numbers, part.numbers)
		maps.Copy(found.all, part.all)
	}
	return found
}

func (f *follower) call(e *check.Call) (result flow) {
	if sizes[e.Name] {
		return result
	}
	args := make([]flow, len(e.Args))
	var arguments set
	for i, arg := range e.Args {
		args[i] = f.read(arg)
		if result = (flow{union(result.numbers, args[i].numbers), union(result.all, args[i].all)}); i > 0 {
			arguments = union(arguments, args[i].all)
		}
	}
	if e.Form != check.Plain && len(args) > 0 {
		f.calls[e] = callSources{args[0], arguments}
	}
	if e.User != nil {
		f.enter(e.User, args)
	}
	for i, arg := range e.Args {
		// A solver or reduce_sum passes on its first argument, and its last ones.
		if ref, ok := arg.(*check.FuncRef); ok && i+1 < len(args) {
			passed := make([]flow, len(ref.Func.Params))
			shared := args[max(i+1, len(args)-len(passed)+3):]
			copy(passed, args[i+1:i+2])
			copy(passed[max(0, len(passed)-len(shared)):], shared)
			f.enter(ref.Func, passed)
		}
	}
	return result
}

func (f *follower) enter(function *check.Function, args []flow) {
	before, known := f.under[function]
	if f.under[function] = union(before, f.conditions); !known {
		f.called = append(f.called, function)
	}
	f.changed = f.changed || !known || len(f.under[function]) > len(before)
	for i, arg := range args {
		f.assign(local{function, i}, arg)
	}
}

func (f *follower) assign(to local, from flow) {
	before := f.of[to]
	now := flow{union(before.numbers, from.numbers), union(before.all, from.all)}
	f.of[to], f.changed = now, f.changed || len(now.numbers)+len(now.all) > len(before.numbers)+len(before.all)
}

func (f *follower) statement(stmt check.Stmt) {
	under := func(condition check.Expr, body ...check.Stmt) {
		outer := f.conditions
		f.conditions = union(outer, f.read(condition).all)
		f.statement(&check.Sequence{Stmts: body})
		f.conditions = outer
	}
	switch stmt := stmt.(type) {
	case *check.Declare:
		f.assign(local{f.in, stmt.Slot}, f.read(stmt.Value))
	case *check.Assign:
		from := f.read(stmt.Value)
		maps.Copy(from.all, f.conditions)
		for _, slot := range targets(stmt.Target) {
			f.assign(local{f.in, slot}, from)
		}
	case *check.Tilde:
		f.statements[&stmt.Span] = statementSources{f.read(stmt.Density).all, f.conditions}
	case *check.Increment:
		f.statements[&stmt.Span] = statementSources{f.read(stmt.Value).all, f.conditions}
	case *check.Call:
		f.read(stmt)
	case *check.Return:
		f.read(stmt.Value)
	case *check.Message:
		if stmt.Kind == syntax.Reject {
			maps.Copy(f.cuts, f.conditions)
		}
	case *check.If:
		under(stmt.Cond, stmt.Then, stmt.Else)
	case *check.Loop:
		if stmt.Cond == nil && stmt.To == nil {
			f.assign(local{f.in, stmt.Slot}, f.read(stmt.From))
		}
		under(stmt.Cond, stmt.Body)
	case *check.Sequence:
		for _, inner := range stmt.Stmts {
			f.statement(inner)
		}
	}
}

// targets returns the variables that an assignment to e changes.
func targets(e check.Expr) (slots []int) {
	switch e := e.(type) {
	case *check.Var:
		return []int{e.Slot}
	case *check.Indexed:
		return targets(e.X)
	case *check.Projection:
		return targets(e.X)
	case *check.List:
		for _, item := range e.Items {
			slots = slices.Concat(slots, targets(item))
		}
	}
	return slots
}
