package trace

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Term is one addition to the log density, from one execution of a statement,
// or from a long run of them that each add the density of one datum.
type Term struct {
	At    *syntax.Span // of the statement, or of a parameter's name
	Kind  TermKind
	Value graph.Val // 0 where a branch on a parameter skips the statement
	// Elements sum to Value: one for each element of a variate, or of a
	// container added to the target. There are none in a branch on a parameter.
	Elements []graph.Val
	// Uses[FirstUse:EndUse] are the calls made by the statement. Value may also
	// depend on earlier ones, through variables. A Tilde's density is its last.
	// A Truncation follows its Tilde, and has the calls of the CDFs, unless
	// they are built in and both bounds are given.
	FirstUse, EndUse int
	// Lower and Upper are a Truncation's bounds, or nil.
	Lower, Upper *value.Value
}

// A TermKind says what added a Term.
type TermKind uint8

// The kinds of Term.
const (
	Tilde      TermKind = iota // y ~ d(…)
	Truncation                 // the T[…] of the Tilde before it
	Increment                  // target += …
	Transform                  // the Jacobian of a parameter's constraint
	Adjustment                 // jacobian += …, or a function that does so
)

// IsJacobian reports whether terms of this kind are left out of a mode.
func (k TermKind) IsJacobian() bool { return k >= Transform }

// A Use is one call of a distribution's function.
type Use struct {
	Call     *check.Call   // with its position, form and, if it is a user's, function
	Args     []value.Value // the variate first; a tuple is flattened, unless it is data after the variate
	Value    graph.Val
	Elements []graph.Val // they sum to Value; nil for a user's function
	// Uses from Inner up to this one were made within it, if it is a user's.
	Inner int
	// Guards are the checks of its arguments.
	Guards []graph.Guard
}

// Family is the name of the distribution, such as "normal".
func (u *Use) Family() string { return u.Call.Name[:strings.LastIndexByte(u.Call.Name, '_')] }

func (m *machine) use(e *check.Call, args []value.Value, result graph.Val, inner, guards int) {
	if len(args) == 0 {
		return
	}
	u := Use{e, slices.Clone(args), result, slices.Clone(m.call.Terms), inner, m.Guards()[guards:]}
	for i, arg := range args {
		switch data := m.bound.isData(arg); {
		case arg.Kind == value.Tuple && (i == 0 || !data):
			var scalars []graph.Val
			eachScalar(&arg, func(x *graph.Val) { scalars = append(scalars, *x) })
			u.Args[i] = value.Of(value.Real, scalars, len(scalars))
		case !data: // data never changes, and may be large
			u.Args[i] = clone(arg)
		}
	}
	m.rec.Uses = append(m.rec.Uses, u)
}

func (m *machine) add(t Term, elements []graph.Val) {
	if t.Value = m.choose(m.Path(), t.Value, graph.Val{}); t.Kind.IsJacobian() {
		m.rec.jacobian = append(m.rec.jacobian, t.Value)
	} else {
		m.rec.target = append(m.rec.target, t.Value)
	}
	if m.origins {
		if t.At, t.EndUse = m.stmt, len(m.rec.Uses); m.Path() == everywhere {
			t.Elements = slices.Clone(elements)
		}
		m.rec.Terms = append(m.rec.Terms, t)
		m.fold()
	}
}

// total is target(). It keeps its sums, so that a call in every row stays cheap.
func (m *machine) total() graph.Val {
	r := &m.rec
	r.target, r.jacobian = append(r.target[:0], m.Sum(r.target...)), append(r.jacobian[:0], m.Sum(r.jacobian...))
	if m.bound.noJacobian {
		return r.target[0]
	}
	return m.Add(r.target[0], r.jacobian[0])
}

func (m *machine) increment(s *check.Increment) {
	if call, ok := s.Value.(*check.Call); ok && m.simulate(call, nil, nil) {
		return
	}
	t := Term{Kind: Increment, FirstUse: len(m.rec.Uses)}
	if s.Jacobian {
		t.Kind = Adjustment
	}
	v := m.eval(s.Value)
	var elements []graph.Val
	if t.Value = v.X; !v.IsScalar() {
		m.spend(len(v.Data) / 8)
		t.Value, elements = m.Sum(v.Data...), v.Data
	} else if call, ok := s.Value.(*check.Call); ok && call.Form != check.Plain && call.Form != check.CDF {
		elements = m.call.Terms
	}
	m.add(t, elements)
}

func (m *machine) tilde(s *check.Tilde) {
	if m.simulate(s.Density, s.Lower, s.Upper) {
		return
	}
	first, base := len(m.rec.Uses), len(m.args)
	m.push(s.Density.Args)
	args := m.args[base:]
	density := m.invoke(s.Density, args).X
	m.add(Term{Kind: Tilde, Value: density, FirstUse: first}, m.call.Terms)
	if s.Lower != nil || s.Upper != nil {
		m.truncate(s, args)
	}
	m.args = m.args[:base]
}

// truncate rejects a variate outside the bounds, and divides by the probability within them.
func (m *machine) truncate(s *check.Tilde, args []value.Value) {
	t := Term{Kind: Truncation, FirstUse: len(m.rec.Uses)}
	y := args[0]
	n := y.Len()
	if s.Density.User == nil {
		for _, arg := range args[1:] {
			if !arg.IsScalar() && y.IsScalar() {
				n = arg.Len()
			}
		}
	}
	// cut evaluates a bound, and returns the place at which the tails are taken.
	cut := func(call *check.Call, lower bool) value.Value {
		bound := m.eval(call.Args[0])
		m.at, m.call.Name = &s.Span, "truncation"
		var limit library.Constraint
		if lower {
			limit.Lower, t.Lower = &bound, new(bound)
		} else {
			limit.Upper, t.Upper = &bound, new(bound)
		}
		limit.Check(&m.call, "the variate", y)
		if lower && s.Discrete {
			bound.X = m.Shift(-1, bound.X)
		}
		return bound
	}
	// tail returns the log probability beyond a bound: once, or for each element.
	tail := func(call *check.Call, lower bool) []graph.Val {
		operands := []value.Value{cut(call, lower)}
		for i, arg := range args[1:] {
			operands = append(operands, arg.Promote(call.Args[i+1].Info().Type))
		}
		if all := m.invoke(call, operands).X; len(m.call.Terms) <= 1 {
			return []graph.Val{all}
		}
		return slices.Clone(m.call.Terms)
	}
	var mass []graph.Val
	switch {
	case s.Upper == nil:
		mass = tail(s.Lower, true)
	case s.Lower == nil:
		mass = tail(s.Upper, false)
	case s.Lower.User == nil && s.Upper.User == nil:
		mass = m.call.LogMassBetween(strings.TrimSuffix(s.Upper.Name, "_lcdf"), cut(s.Lower, true).X, cut(s.Upper, false).X, args[1:])
	default:
		below := tail(s.Lower, true)
		mass = tail(s.Upper, false)
		for i := range min(len(below), len(mass)) {
			mass[i] = m.logDiffExp(mass[i], below[i])
		}
	}
	var elements []graph.Val
	for i := range mass {
		mass[i] = m.Neg(mass[i])
	}
	switch {
	case n == 0:
	case len(mass) > 1:
		t.Value, elements = m.Sum(mass...), mass
	case m.origins:
		elements = slices.Repeat(mass, n)
		fallthrough
	default:
		t.Value = m.Scale(float64(n), mass[0])
	}
	m.add(t, elements)
}

// logDiffExp returns log(eˣ − eʸ).
func (m *machine) logDiffExp(x, y graph.Val) graph.Val {
	if y.Is(math.Inf(-1)) {
		return x
	}
	return logDiffExp().Eval(&m.call, []value.Value{value.OfReal(x), value.OfReal(y)}).X
}

var logDiffExp = sync.OnceValue(func() library.Binding {
	b, _ := library.Resolve("log_diff_exp", []value.Type{value.Real.Type(), value.Real.Type()})
	return b
})
