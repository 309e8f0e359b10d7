package trace

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// maxChoices is the most scalars among which an index that depends on a
// parameter is recorded as a choice. Beyond that, a tape is quicker.
const maxChoices = 256

// A pick is an evaluated index: n positions, counted from 0, that are listed or
// else follow one another.
type pick struct {
	from, n int
	list    []int
	single  bool
	node    graph.Val // a single position, from 1, that is not known; or 0
}

func (p *pick) at(i int) int {
	if p.list != nil {
		return p.list[i]
	}
	return p.from + i
}

// offset evaluates indexes that name one scalar, which is the common case. When
// one is not known it returns false, having pushed them all as pushPicks does.
func (m *machine) offset(e *check.Indexed, shape []int, kind value.Kind) (int, bool) {
	offset := 0
	for k := range e.Indexes {
		x := m.eval(e.Indexes[k].From).X
		if i := x.Float(); i >= 1 && i <= float64(shape[k]) {
			offset = offset*shape[k] + int(i) - 1
			continue
		}
		// The earlier indexes are recovered, since evaluating one again might draw again.
		base := len(m.picks)
		m.picks = append(m.picks, make([]pick, k)...)
		for j := k - 1; j >= 0; j-- {
			m.picks[base+j], offset = pick{from: offset % shape[j], n: 1, single: true}, offset/shape[j]
		}
		m.picks = append(m.picks, m.single(e, k, x, shape[k]))
		m.pushPicks(e, shape, k+1)
		return 0, false
	}
	if n := len(shape); kind.Rank() == 2 {
		rows, cols := shape[n-2], shape[n-1]
		within := offset % (rows * cols)
		offset += within%cols*rows + within/cols - within
	}
	return offset, true
}

// pushPicks evaluates the indexes from the first on, and adds all of any
// dimension that has none.
func (m *machine) pushPicks(e *check.Indexed, shape []int, first int) {
	for k := first; k < len(shape); k++ {
		p := pick{n: shape[k]}
		if k < len(e.Indexes) {
			p = m.pick(e, k, shape[k])
		}
		m.picks = append(m.picks, p)
	}
}

func (m *machine) pick(e *check.Indexed, k, size int) pick {
	ix := e.Indexes[k]
	if ix.Range {
		from, to := 1, size
		if ix.From != nil {
			from = m.integer(ix.From)
		}
		if ix.To != nil {
			to = m.integer(ix.To)
		}
		if to < from {
			return pick{}
		}
		first := m.position(e, k, from, size)
		return pick{from: first, n: m.position(e, k, to, size) - first + 1}
	}
	v := m.eval(ix.From)
	if v.IsScalar() {
		return m.single(e, k, v.X, size)
	}
	m.at = &e.Span
	list := make([]int, len(v.Data))
	for i, x := range v.Data {
		list[i] = m.position(e, k, int(m.Force(x)), size)
	}
	return pick{n: len(list), list: list}
}

func (m *machine) single(e *check.Indexed, k int, x graph.Val, size int) pick {
	if i, ok := m.Known(x); ok {
		return pick{from: m.position(e, k, int(i), size), n: 1, single: true}
	}
	if m.at = &e.Span; size == 0 {
		panic(graph.NeedsValue{})
	}
	m.Guard(x, graph.Range{Lo: 1, Hi: float64(size)})
	m.mayEnd()
	return pick{n: 1, single: true, node: x}
}

// position checks index i, the kth of e, and counts it from 0.
func (m *machine) position(e *check.Indexed, k, i, size int) int {
	if i >= 1 && i <= size {
		return i - 1
	}
	name, hint := e.X.Where().Text(), ""
	switch i {
	case unsetInt:
		hint = "; an int has that value until it is assigned"
	case 0:
		hint = "; indexes start at 1"
	}
	if t := e.X.Info().Type; t.Dims+t.Kind.Rank() > 1 {
		m.fail(e, "index %d is out of range for dimension %d of %s, whose size is %d%s", i, k+1, name, size, hint)
	}
	m.fail(e, "index %d is out of range for %s, whose size is %d%s", i, name, size, hint)
	return 0
}

// locateIndex returns the offset of the one real or int that e names within v
// or else, with -1, the picks that it has pushed.
func (m *machine) locateIndex(e *check.Indexed, v value.Value) (int, []pick) {
	base := len(m.picks)
	if e.Type.Dims > 0 || e.Type.Kind > value.Real {
		m.pushPicks(e, v.Shape, 0)
	} else if offset, ok := m.offset(e, v.Shape, v.Kind); ok {
		return offset, nil
	}
	picks := m.picks[base:]
	m.picks = m.picks[:base]
	return -1, picks
}

func (m *machine) index(e *check.Indexed) value.Value {
	v := m.eval(e.X)
	offset, picks := m.locateIndex(e, v)
	if offset >= 0 {
		return value.Value{Kind: e.Type.Kind, X: v.Data[offset]}
	}
	m.limitChoices(e, v, picks)
	return m.gather(v, picks, e.Type.Kind)
}

func (m *machine) limitChoices(e *check.Indexed, v value.Value, picks []pick) {
	m.at = &e.Span
	choices, unknown := 1.0, false
	for k, p := range picks {
		if p.node != nowhere {
			choices, unknown = choices*float64(v.Shape[k]), true
		} else {
			choices *= float64(p.n)
		}
	}
	if unknown && choices > maxChoices {
		panic(graph.NeedsValue{})
	}
}

// eachChoice calls f for each value that the first unknown index may have, with
// picks changed to match. It returns that index, or 0 if all are known.
func eachChoice(v value.Value, picks []pick, f func(node graph.Val, i int)) graph.Val {
	for k, p := range picks {
		if p.node != nowhere {
			for i := range v.Shape[k] {
				picks[k] = pick{from: i, n: 1, single: true}
				f(p.node, i)
			}
			picks[k] = p
			return p.node
		}
	}
	return nowhere
}

func shapeOf(picks []pick) (shape []int) {
	for _, p := range picks {
		if !p.single {
			shape = append(shape, p.n)
		}
	}
	return shape
}

// gather returns the part of v that picks select. It shares v's memory when it can.
func (m *machine) gather(v value.Value, picks []pick, kind value.Kind) value.Value {
	var choices []value.Value
	if node := eachChoice(v, picks, func(graph.Val, int) { choices = append(choices, m.gather(v, picks, kind)) }); node != nowhere {
		index := m.Shift(-1, node)
		return combine(choices, func(x []graph.Val) graph.Val { return m.Pick(index, x) })
	}
	shape := shapeOf(picks)
	if v.Kind == value.Tuple {
		m.reserve("the part selected", float64(size(v))/float64(max(1, len(v.Fields)))*count(shape))
		var tuples []value.Value
		walk(v, picks, func(offset, n int) { tuples = append(tuples, v.Fields[offset:offset+n]...) })
		if len(shape) == 0 {
			return tuples[0]
		}
		return value.Value{Kind: kind, Container: &value.Container{Shape: shape, Fields: tuples}}
	}
	width := kind.Width()
	m.reserve("the part selected", float64(width)*count(shape))
	total := width * value.Count(shape)
	var data []graph.Val
	walk(v, picks, func(offset, n int) {
		run := v.Data[width*offset : width*(offset+n) : width*(offset+n)]
		switch {
		case len(run) == total:
			data = run
		case data == nil:
			m.spend(total / 8)
			data = append(make([]graph.Val, 0, total), run...)
		default:
			data = append(data, run...)
		}
	})
	return value.Of(kind, data, shape...)
}

// walk visits the runs of scalars or tuples that picks select from v, in the
// order in which the selection is stored.
func walk(v value.Value, picks []pick, visit func(offset, n int)) {
	if slices.ContainsFunc(picks, func(p pick) bool { return p.n == 0 }) {
		return
	}
	// In memory a matrix's columns come before its rows.
	dim := func(k int) int {
		if rows := len(picks) - 2; v.Kind.Rank() == 2 && k >= rows {
			return 2*rows + 1 - k
		}
		return k
	}
	last, run := len(picks)-1, 1
	for ; last > 0; last-- {
		if p := &picks[dim(last)]; p.list != nil || p.n != v.Shape[dim(last)] {
			break
		}
		run *= v.Shape[dim(last)]
	}
	var descend func(k, offset int)
	descend = func(k, offset int) {
		p := &picks[dim(k)]
		offset *= v.Shape[dim(k)]
		if k == last && p.list == nil {
			visit((offset+p.from)*run, p.n*run)
			return
		}
		for i := range p.n {
			if k == last {
				visit((offset+p.at(i))*run, run)
			} else {
				descend(k+1, offset+p.at(i))
			}
		}
	}
	descend(0, 0)
}
