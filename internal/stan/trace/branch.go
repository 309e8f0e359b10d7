package trace

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// attempt runs code that only some points reach. If it fails, a guard rejects
// those points, and the path ends.
func (m *machine) attempt(f func()) {
	saved := struct {
		frame, spare       []slot
		args, picks, calls int
		nested             nesting
		result             value.Value
		returns            int
		loop               loopState
		path               graph.Val
	}{m.frame, m.spare, len(m.args), len(m.picks), len(m.calls), m.nested, m.result, m.returns, m.loop, m.Path()}
	done := false
	defer func() {
		// Recovering only what is handled keeps a deep recursion from unwinding in quadratic time.
		if done || m.abandoned {
			return
		}
		r := m.locate(recover())
		e, ok := r.(*Error)
		if !ok || e.limit {
			m.abandoned = true
			panic(r)
		}
		m.frame, m.spare, m.nested = saved.frame, saved.spare, saved.nested
		m.args, m.picks, m.calls = m.args[:saved.args], m.picks[:saved.picks], m.calls[:saved.calls]
		m.result, m.returns, m.loop = saved.result, saved.returns, saved.loop
		m.Restore(saved.path)
		guards := len(m.Guards())
		m.Require(nowhere)
		m.cut(guards)
		m.Restore(nowhere)
		m.failure = e
		if !e.Rejects {
			m.mayEnd()
		}
	}()
	f()
	done = true
}

// mayEnd notes that a guard stands for a fault that ends the run. A solver
// could not tell such a guard from the rest, so it must use tapes.
func (m *machine) mayEnd() {
	if m.rec.Fragile = true; m.inSolver {
		panic(graph.NeedsValue{})
	}
}

// rejoin joins another path to the current one. When all that started at entry
// has come here or failed, the path is entry again, which keeps it constant
// after a branch: what a rejected point computes does not matter.
func (m *machine) rejoin(entry, other graph.Val, complete bool) {
	switch {
	case other == nowhere && m.Path() == nowhere:
	case complete:
		m.Restore(entry)
	default:
		m.Restore(m.either(m.Path(), other))
	}
}

func (m *machine) branch(s *check.If) {
	cond := m.eval(s.Cond).X
	if x, ok := m.Known(cond); ok {
		if x != 0 {
			m.exec(s.Then)
		} else if s.Else != nil {
			m.exec(s.Else)
		}
		return
	}
	exits := m.returns + m.loop.jumps
	entry := m.Assume(cond)
	m.exec(s.Then)
	after := m.Path()
	m.Restore(entry)
	if m.Assume(m.Not(cond)); s.Else != nil {
		m.exec(s.Else)
	}
	m.rejoin(entry, after, m.returns+m.loop.jumps == exits)
}

// where evaluates e for the points at which cond holds, and reports whether
// any of them may succeed.
func (m *machine) where(cond graph.Val, e check.Expr) (v value.Value, ok bool) {
	entry := m.Assume(cond)
	m.attempt(func() { v, ok = m.eval(e), true })
	m.Restore(entry)
	return v, ok
}

func (m *machine) conditional(e *check.Conditional) value.Value {
	cond := m.eval(e.Cond).X
	if x, ok := m.Known(cond); ok && x != 0 {
		return m.eval(e.Then)
	} else if ok {
		return m.eval(e.Else)
	}
	yes, yesOK := m.where(cond, e.Then)
	no, noOK := m.where(m.Not(cond), e.Else)
	switch m.at = &e.Span; {
	case yesOK && noOK:
		return m.merge(cond, yes, no)
	case yesOK:
		return yes
	case noOK:
		return no
	}
	panic(graph.NeedsValue{})
}

func (m *machine) logical(e *check.Logical) graph.Val {
	x := m.eval(e.X).X
	if known, ok := m.Known(x); ok && (known != 0) != e.And {
		return graph.Bool(known != 0)
	} else if ok {
		return m.Truth(m.eval(e.Y).X)
	}
	if e.And {
		y, _ := m.where(x, e.Y)
		return m.And(x, y.X)
	}
	y, _ := m.where(m.Not(x), e.Y)
	return m.Or(x, y.X)
}

// merge returns a new value that is yes where cond holds, and otherwise no.
func (m *machine) merge(cond graph.Val, yes, no value.Value) value.Value {
	return combine([]value.Value{yes, no}, func(x []graph.Val) graph.Val { return m.Select(cond, x[0], x[1]) })
}

// combine applies f to the matching scalars of values of one type.
func combine(values []value.Value, f func([]graph.Val) graph.Val) value.Value {
	v := clone(values[0])
	if !v.IsScalar() && slices.ContainsFunc(values, func(w value.Value) bool { return !slices.Equal(w.Shape, v.Shape) }) {
		panic(graph.NeedsValue{})
	}
	if v.Kind == value.Tuple {
		parts := make([]value.Value, len(values))
		for i := range v.Fields {
			for k, w := range values {
				parts[k] = w.Fields[i]
			}
			v.Fields[i] = combine(parts, f)
		}
		return v
	}
	x := make([]graph.Val, len(values))
	for i := range v.Len() {
		for k, w := range values {
			x[k] = w.At(i)
		}
		if v.IsScalar() {
			v.X = f(x)
		} else {
			v.Data[i] = f(x)
		}
	}
	return v
}
