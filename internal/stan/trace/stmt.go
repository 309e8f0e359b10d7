package trace

import (
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// The Builder's path says where the code in hand runs, and so also carries the
// flow of control: a jump notes the path at its destination, and sets it to
// nowhere. Without branches on nodes, it is always everywhere or nowhere.
var everywhere, nowhere = graph.One, graph.Val{}

// A loopState holds the paths that have left the innermost loop's body.
type loopState struct {
	broken, continued graph.Val
	jumps             int
}

// maxUnsureRounds is the longest loop that is unrolled when a parameter may
// end it early. A longer one is likely to end long before its bound.
const maxUnsureRounds = 32

func (m *machine) sequence(stmts []check.Stmt) {
	for _, s := range stmts {
		if m.exec(s); m.Path() == nowhere {
			return
		}
	}
}

func (m *machine) exec(s check.Stmt) {
	if m.Path() == everywhere {
		m.step(s)
	} else {
		m.attempt(func() { m.step(s) })
	}
}

func (m *machine) step(s check.Stmt) {
	m.spend(1)
	switch s := s.(type) {
	case *check.Assign:
		m.stmt, m.at = &s.Span, &s.Span
		v := m.eval(s.Value)
		if s.Aliased {
			v = clone(v)
		}
		m.assign(s.Target, v)
	case *check.Declare:
		m.stmt, m.at = &s.Span, &s.Span
		m.declare(s)
	case *check.Sequence:
		held := m.held
		if s.Profile != nil && m.profiles != nil {
			m.profile(s)
		} else {
			m.sequence(s.Stmts)
		}
		m.held = held
	case *check.Tilde:
		m.stmt, m.at = &s.Span, &s.Span
		m.tilde(s)
	case *check.Increment:
		m.stmt, m.at = &s.Span, &s.Span
		m.increment(s)
	case *check.If:
		m.stmt = &s.Span
		m.branch(s)
	case *check.Loop:
		m.stmt, m.at = &s.Span, &s.Span
		m.repeat(s)
	case *check.Call:
		m.stmt = &s.Span
		m.apply(s)
	case *check.Return:
		m.stmt = &s.Span
		m.leave(s)
	case *check.Jump:
		to := &m.loop.continued
		if s.Break {
			to = &m.loop.broken
		}
		*to = m.either(*to, m.Path())
		m.loop.jumps++
		m.Restore(nowhere)
	case *check.Message:
		m.stmt = &s.Span
		m.message(s)
	}
}

// either joins two paths.
func (m *machine) either(p, q graph.Val) graph.Val {
	switch nowhere {
	case p:
		return q
	case q:
		return p
	}
	return m.Or(p, q)
}

func (m *machine) leave(s *check.Return) {
	var v value.Value
	if s.Value != nil {
		if v = m.eval(s.Value); m.returns > 0 {
			v = m.merge(m.Path(), v, m.result)
		} else if m.Path() != m.calls[len(m.calls)-1].path {
			v = clone(v) // the other paths may yet change its variable
		}
	}
	m.result = v
	m.returns++
	m.Restore(nowhere)
}

func (m *machine) repeat(s *check.Loop) {
	var from, count int
	var over value.Value
	switch {
	case s.To != nil:
		from = m.integer(s.From)
		count = m.integer(s.To) - from + 1
	case s.From != nil:
		over = m.eval(s.From)
		if count = over.Len() / over.Kind.Width(); over.Dims() > 0 {
			count = over.Shape[0]
		}
	}
	outer, entry, returns := m.loop, m.Path(), m.returns
	steps, recorded := m.steps, m.recorded()
	m.loop = loopState{}
	for i := 0; m.Path() != nowhere; i++ {
		path, before := m.Path(), m.returns
		if path != entry && (s.Cond != nil || count > maxUnsureRounds) {
			m.at = &s.Span
			panic(graph.NeedsValue{})
		}
		if s.Cond != nil {
			if m.known(s.Cond) == 0 {
				break
			}
			if m.steps-steps > MaxWhileSteps || m.recorded()-recorded > MaxWhileTrace {
				m.refuse(s, "this loop has not ended after %d rounds, and seems endless; the limits are %d steps and %d MB recorded",
					i, MaxWhileSteps, MaxWhileTrace>>20)
			}
		} else if i >= count {
			break
		} else if s.To != nil {
			m.frame[s.Slot].Value = value.OfInt(from + i)
		} else {
			m.frame[s.Slot].Value = element(over, i)
		}
		// A loop that is sure to pass the limit is refused well before it does.
		if used := m.steps - steps; used > MaxSteps/10 && !s.Exits && used/max(i, 1)*count > 2*MaxSteps {
			m.tooLong(s)
		}
		broken := m.loop.broken
		m.exec(s.Body)
		if m.loop.continued != nowhere {
			m.rejoin(path, m.loop.continued, m.returns == before && m.loop.broken == broken)
			m.loop.continued = nowhere
		}
	}
	m.rejoin(entry, m.loop.broken, m.returns == returns)
	m.loop = outer
}

// element returns a copy of what a loop over v visits in round i.
func element(v value.Value, i int) value.Value {
	if v.Dims() > 0 {
		return clone(v.Element(i))
	}
	// CmdStan goes along the rows of a matrix, though Stan's manual says down the columns.
	i = i%v.Cols()*v.Rows() + i/v.Cols()
	if v.Kind.IsComplex() {
		return value.OfComplex(v.Data[2*i], v.Data[2*i+1])
	}
	return value.OfReal(v.Data[i])
}

func (m *machine) message(s *check.Message) {
	var text []byte
	wanted := s.Kind != syntax.Print || m.output != nil
	for _, item := range s.Items {
		if item.X == nil {
			text = append(text, item.Text...)
		} else if v := m.eval(item.X); wanted {
			text = m.format(text, v)
		}
	}
	switch {
	case s.Kind != syntax.Print:
		panic(m.fault(s, s.Kind == syntax.Reject, string(text)))
	case m.output == nil:
		m.rec.Prints = m.either(m.rec.Prints, m.Path())
	case m.symbolic:
		panic(graph.NeedsValue{})
	default:
		_, _ = m.output.Write(append(text, '\n')) // as in Stan, a run outlives its output
	}
}
