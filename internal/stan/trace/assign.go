package trace

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// unsetInt is the value of an int that has not been assigned, as in Stan.
const unsetInt = math.MinInt32

// count is the product of sizes. It cannot overflow, and counts an empty
// container as if it were not, so that no loop over its other sizes is endless.
func count(shape []int) float64 {
	n := 1.0
	for _, size := range shape {
		n *= float64(max(size, 1))
	}
	return n
}

// tupleWeight is the memory of a tuple's field, in scalars.
const tupleWeight = 16

// weight is the memory of a variable, in scalars.
func weight(d data.Decl) float64 {
	each := float64(d.Kind.Width())
	for _, field := range d.Fields {
		each += tupleWeight + weight(field)
	}
	return each * count(d.Shape)
}

func (m *machine) reserve(what string, scalars float64) {
	if scalars > library.MaxElements {
		m.refuse(m.at, "%s would hold %.0f numbers; the limit is %d", what, scalars, library.MaxElements)
	}
	m.Expect(int(scalars))
}

// sizes evaluates the sizes of a type, and checks them against the limits.
func (m *machine) sizes(s *check.Declare) data.Decl {
	d := m.sizesOf(s.Name, s.Type)
	m.at = &s.Span
	n := weight(d)
	if n > library.MaxElements {
		m.reserve(d.String()+" "+s.Name, n)
	}
	if m.held += int(n); m.held > library.MaxElements {
		m.reserve("with "+s.Name+", the variables", float64(m.held))
	}
	m.Expect(int(n))
	m.spend(int(n) / 8)
	return d
}

func (m *machine) sizesOf(name string, t *check.Sized) data.Decl {
	d := data.Decl{Kind: t.Kind, Shape: make([]int, len(t.Sizes))}
	for i, e := range t.Sizes {
		if d.Shape[i] = m.integer(e); d.Shape[i] < 0 {
			m.fail(e, "a size of %s is %d, but must not be negative", name, d.Shape[i])
		}
	}
	for _, field := range t.Fields {
		d.Fields = append(d.Fields, m.sizesOf(name, field))
	}
	return d
}

// build makes a value from its parts that are not tuples, which it asks leaf
// for in the order of memory.
func build(t *check.Sized, d data.Decl, leaf func(*check.Sized, data.Decl) value.Value) value.Value {
	if d.Kind != value.Tuple {
		return leaf(t, d)
	}
	tuples := make([]value.Value, value.Count(d.Shape))
	for i := range tuples {
		fields := make([]value.Value, len(d.Fields))
		for k := range fields {
			fields[k] = build(t.Fields[k], d.Fields[k], leaf)
		}
		tuples[i] = value.OfTuple(fields...)
	}
	if len(d.Shape) == 0 {
		return tuples[0]
	}
	return value.Value{Kind: value.Tuple, Container: &value.Container{Shape: d.Shape, Fields: tuples}}
}

func unsetScalar(k value.Kind) graph.Val {
	if k == value.Int {
		return graph.Const(unsetInt)
	}
	return graph.Const(math.NaN())
}

func unset(_ *check.Sized, d data.Decl) value.Value {
	data, x := make([]graph.Val, d.Kind.Width()*value.Count(d.Shape)), unsetScalar(d.Kind)
	for i := range data {
		data[i] = x
	}
	return value.Of(d.Kind, data, d.Shape...)
}

func (m *machine) declare(s *check.Declare) {
	to := &m.frame[s.Slot]
	if to.path = m.Path(); s.Type.IsScalar() {
		if to.Value = (value.Value{Kind: s.Type.Kind, X: unsetScalar(s.Type.Kind)}); s.Value != nil {
			to.X = m.eval(s.Value).X
		}
		return
	}
	if to.Value = build(s.Type, m.sizes(s), unset); s.Value != nil {
		v := m.eval(s.Value)
		if s.Recursive {
			v = clone(v)
		}
		m.at = &s.Span
		m.overwrite(&to.Value, v, everywhere, func() string { return s.Name })
	}
}

// assign stores a copy of v.
func (m *machine) assign(target check.Expr, v value.Value) {
	switch t := target.(type) {
	case *check.List:
		for i, item := range t.Items {
			m.assign(item, v.Fields[i])
		}
	case *check.Indexed:
		m.change(t.X, func(whole *value.Value, where graph.Val) {
			offset, picks := m.locateIndex(t, *whole)
			if offset >= 0 {
				whole.Data[offset] = m.choose(where, v.X, whole.Data[offset])
			} else {
				m.scatter(t, *whole, picks, v, where)
			}
		})
	default:
		m.change(target, func(whole *value.Value, where graph.Val) {
			if v.IsScalar() {
				whole.X = m.choose(where, v.X, whole.X)
			} else {
				m.at = &target.Info().Span
				m.overwrite(whole, v, where, func() string { return target.Where().Text() })
			}
		})
	}
}

func (m *machine) choose(where, yes, no graph.Val) graph.Val {
	if where == everywhere {
		return yes
	}
	return m.Select(where, yes, no)
}

// change lets f change a variable or a part of one. It tells f where the change
// applies: not everywhere, if the variable has outlived a branch on a node.
func (m *machine) change(target check.Expr, f func(part *value.Value, where graph.Val)) {
	switch t := target.(type) {
	case *check.Var:
		s, where := &m.frame[t.Slot], m.Path()
		if s.path == where {
			where = everywhere
		}
		f(&s.Value, where)
	case *check.Projection:
		m.change(t.X, func(whole *value.Value, where graph.Val) { f(&whole.Fields[t.Field], where) })
	case *check.Indexed:
		m.change(t.X, func(whole *value.Value, where graph.Val) {
			_, picks := m.locateIndex(t, *whole)
			picks = slices.Clone(picks)
			m.limitChoices(t, *whole, picks)
			part := m.gather(*whole, picks, t.Type.Kind)
			f(&part, where)
			m.scatter(t, *whole, picks, part, where)
		})
	}
}

// overwrite copies v into a variable or a field. As in Stan, one that is empty takes any size.
func (m *machine) overwrite(to *value.Value, v value.Value, where graph.Val, name func() string) {
	switch {
	case sameSizes(*to, v):
		m.copy(to, v, where)
	case size(*to) > 0:
		m.fail(m.at, "%s is %s, but the value assigned is %s", name(), describe(*to), describe(v))
	case where != everywhere:
		panic(graph.NeedsValue{})
	default:
		m.held += size(v)
		*to = clone(v)
	}
}

// copy copies between values of equal sizes.
func (m *machine) copy(to *value.Value, v value.Value, where graph.Val) {
	if v.IsScalar() {
		to.X = m.choose(where, v.X, to.X)
		return
	}
	for i, field := range v.Fields {
		m.copy(&to.Fields[i], field, where)
	}
	m.copyData(to.Data, v.Data, where)
}

func (m *machine) copyData(to, from []graph.Val, where graph.Val) {
	m.spend(len(from) / 16)
	if where == everywhere {
		copy(to, from)
		return
	}
	for i, x := range from {
		to[i] = m.Select(where, x, to[i])
	}
}

// scatter copies v into the part of whole that picks select.
func (m *machine) scatter(e *check.Indexed, whole value.Value, picks []pick, v value.Value, where graph.Val) {
	m.limitChoices(e, whole, picks)
	if eachChoice(whole, picks, func(node graph.Val, i int) {
		m.scatter(e, whole, picks, v, m.And(where, m.Equal(node, graph.Const(float64(i+1)))))
	}) != nowhere {
		return
	}
	shape := shapeOf(picks)
	mismatch := func(part string) {
		m.fail(e, "%s is %s, but the value assigned is %s", e.Text(), part, describe(v))
	}
	if len(shape) > 0 && !slices.Equal(shape, v.Shape) && (shape[0] != 0 || v.Shape[0] != 0) {
		mismatch(data.Decl{Kind: v.Kind, Shape: shape}.String())
	}
	if whole.Kind == value.Tuple {
		tuples := v.Fields
		if len(shape) == 0 {
			tuples = []value.Value{v}
		}
		walk(whole, picks, func(offset, n int) {
			for i, tuple := range tuples[:n] {
				if to := &whole.Fields[offset+i]; sameSizes(*to, tuple) {
					m.copy(to, tuple, where)
				} else {
					mismatch(describe(*to))
				}
			}
			tuples = tuples[n:]
		})
		return
	}
	from, width := v.Vals(), whole.Kind.Width()
	walk(whole, picks, func(offset, n int) {
		m.copyData(whole.Data[width*offset:], from[:width*n], where)
		from = from[width*n:]
	})
}
