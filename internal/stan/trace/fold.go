package trace

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// leastFolded is the shortest run of terms that is folded.
const leastFolded = 1024

// fold gives a long loop over data the origins of its vector statement, which take a
// tenth of the memory. The latest term stays as it is, since the next may complete it.
func (m *machine) fold() {
	r := &m.rec
	if len(r.Terms)%(2*leastFolded) != 0 || len(m.calls) > 0 { // a caller counts on its place among the uses
		return
	}
	last, n := r.Terms[len(r.Terms)-1], 0
	for _, t := range slices.Backward(r.Terms) {
		if t.At != last.At || t.Kind != last.Kind || t.EndUse != len(r.Uses)-n || !r.isRow(t) {
			break
		}
		n++
	}
	if n <= leastFolded {
		return
	}
	terms, uses := len(r.Terms)-n, len(r.Uses)-n
	all, own := m.joined(r.Uses[uses:][:n-1]), r.Uses[uses+n-1]
	all.Inner, own.Inner, last.FirstUse, last.EndUse = uses, uses+1, uses+1, uses+2
	r.Uses = append(r.Uses[:uses], all, own)
	r.Terms = append(r.Terms[:terms], Term{At: last.At, Kind: last.Kind, Value: all.Value, Elements: all.Elements, FirstUse: uses, EndUse: uses + 1}, last)
}

// isRow reports whether a term is a built-in density of one datum, and no more.
func (r *Recording) isRow(t Term) bool {
	if t.Kind != Tilde && t.Kind != Increment || t.EndUse != t.FirstUse+1 || len(t.Elements) != 1 || t.Value.IsConst() {
		return false
	}
	u := &r.Uses[t.FirstUse]
	return u.Value == t.Value && u.Call.Form == check.LogDensity && u.Call.User == nil && library.IsUnivariate(u.Family()) &&
		!slices.ContainsFunc(u.Args, func(arg value.Value) bool { return !arg.IsScalar() }) && u.Args[0].X.IsConst()
}

// joined returns scalar calls as one call on arrays.
func (m *machine) joined(rows []Use) Use {
	all := Use{Call: rows[0].Call, Args: rows[0].Args, Elements: make([]graph.Val, len(rows)), Guards: make([]graph.Guard, 0, len(rows))}
	for k, u := range rows {
		all.Elements[k], all.Guards = u.Value, append(all.Guards, u.Guards...)
	}
	for i, arg := range all.Args {
		if i > 0 && !slices.ContainsFunc(rows, func(u Use) bool { return u.Args[i].X != arg.X }) {
			continue
		}
		column := make([]graph.Val, len(rows))
		for k, u := range rows {
			column[k] = u.Args[i].X
		}
		all.Args[i] = value.Of(arg.Kind, column, len(column))
	}
	all.Value = m.Sum(all.Elements...)
	return all
}
