package plan

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// A reach says which edges add to a node's adjoint.
type reach struct {
	step  *Scalar // of the first
	edges int32   // how many that step has
	fused bool    // the node has no adjoint, since its one user does its work
}

// edge records that the slot from depends on the node to.
func (e *emitter) edge(to, from int32, k float64, slope int32) {
	if !e.Gradient || e.Nodes[to].Op == graph.OpConst {
		return
	}
	s, r := e.scalars, &e.reaches[to]
	if r.fused = e.bypass(to, Edge{k, e.slot[to], from, slope}); !r.fused {
		s.Edges = append(s.Edges, Edge{k, e.slot[to], from, slope})
		e.p.Cost += 0.8 * e.grain.Cost
		if r.step == nil || r.step == s {
			r.step, r.edges = s, r.edges+1
		}
	}
	e.ends[from] = end{s, int32(len(s.Edges))}
}

// maxJoined is the most edges that are moved at once, so that a long chain of sums costs no more than its length.
const maxJoined = 4

// An end is where the edges from a slot stop.
type end struct {
	step *Scalar
	at   int32
}

// bypass joins the only edge to a node with the node's own, if one of each pair has a
// constant slope. That shortens the way back through a recurrence.
func (e *emitter) bypass(node int32, in Edge) bool {
	s, op := e.scalars, e.Nodes[node].Op
	if e.uses[node] != 1 || e.ends[in.To].step != s || op != graph.OpLinear && op != graph.OpMul && op != graph.OpFunc {
		return false
	}
	last := int(e.ends[in.To].at)
	first := last
	for ; first > 0 && s.Edges[first-1].From == in.To; first-- {
		if out := s.Edges[first-1]; last-first >= maxJoined || in.Slope != e.one && out.Slope != e.one || !graph.IsScale(in.K*out.K) {
			return false
		}
	}
	for i := first; i < last; i++ {
		joined := Edge{in.K * s.Edges[i].K, s.Edges[i].To, in.From, s.Edges[i].Slope}
		if joined.Slope == e.one {
			joined.Slope = in.Slope
		}
		s.Edges[i].From = noNode
		s.Edges = append(s.Edges, joined)
	}
	return true
}

// finishEdges drops those that were joined.
func (e *emitter) finishEdges() {
	for _, step := range e.p.Steps {
		if s, ok := step.(*Scalar); ok {
			s.Edges = slices.DeleteFunc(s.Edges, func(x Edge) bool { return x.From == noNode })
		}
	}
}

// minOwn is the fewest neighbouring adjoints that are worth leaving to one step.
const minOwn = 32

// leaveOwn takes out of the plan's Adjoints those that only one scalar step adds to,
// such as a recurrence's inner values, and gives them to that step.
func (e *emitter) leaveOwn(order []int32) {
	if !e.Gradient {
		return
	}
	uses := e.uses
	for _, g := range e.Guards {
		uses[g.Node]--
	}
	owners, idle := make([]*Scalar, e.p.Nodes), make([]bool, e.p.Nodes)
	for _, id := range order {
		if r := e.reaches[id]; r.fused {
			idle[e.slot[id]] = true
		} else if r.step != nil && r.edges == uses[id] {
			owners[e.slot[id]] = r.step
		}
	}
	var cleared []Span
	for _, span := range e.p.Adjoints {
		from, end := span.At, span.At+span.N
		for at := from; at < end; at++ {
			owner, to := owners[at], at
			for owner != nil && to < end && (owners[to] == owner || idle[to]) {
				to++
			}
			if to-at >= minOwn {
				owner.Own, cleared, from = append(owner.Own, Span{at, to - at}), append(cleared, Span{from, at - from}), to
			}
			at = max(at, to-1)
		}
		cleared = append(cleared, Span{from, end - from})
	}
	e.p.Adjoints = slices.DeleteFunc(cleared, func(s Span) bool { return s.N == 0 })
}
