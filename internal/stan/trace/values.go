package trace

import (
	"math"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// clone returns a copy that shares no scalars with v.
func clone(v value.Value) value.Value {
	if v.IsScalar() {
		return v
	}
	v.Container = &value.Container{Shape: v.Shape, Data: slices.Clone(v.Data), Fields: slices.Clone(v.Fields)}
	for i, field := range v.Fields {
		v.Fields[i] = clone(field)
	}
	return v
}

// sameSizes compares values of one type. Empty arrays are alike whatever they would hold.
func sameSizes(v, w value.Value) bool {
	if v.IsScalar() {
		return true
	}
	for i, n := range v.Shape {
		if n != w.Shape[i] {
			return false
		}
		if n == 0 && i < v.Dims() {
			return true
		}
	}
	return slices.EqualFunc(v.Fields, w.Fields, sameSizes)
}

func declOf(v value.Value) data.Decl {
	d := data.Decl{Kind: v.Kind}
	if v.IsScalar() {
		return d
	}
	d.Shape = v.Shape
	fields := v.Fields
	if len(v.Shape) > 0 && len(fields) > 0 {
		fields = fields[0].Fields
	}
	for _, field := range fields {
		d.Fields = append(d.Fields, declOf(field))
	}
	return d
}

// describe writes v's type with its sizes.
func describe(v value.Value) string { return declOf(v).String() }

// flatten appends every Val of v, in the order of memory.
func flatten(dst []graph.Val, v value.Value) []graph.Val {
	if v.IsScalar() {
		return append(dst, v.X)
	}
	for _, field := range v.Fields {
		dst = flatten(dst, field)
	}
	return append(dst, v.Data...)
}

// stride is the distance between neighbours along dimension k, in scalars or tuples.
func stride(kind value.Kind, shape []int, k int) int {
	switch rows := len(shape) - 2; {
	case kind.Rank() < 2 || k < rows:
		return value.Count(shape[k+1:])
	case k == rows:
		return 1
	default:
		return shape[rows]
	}
}

// format appends v as Stan prints it.
func (m *machine) format(text []byte, v value.Value) []byte {
	if v.IsScalar() {
		return m.formatNumber(text, v.Kind, v.X)
	}
	return m.formatPart(text, v, 0, 0)
}

// formatPart appends the part of v that starts at offset, and spans the dimensions from k on.
func (m *machine) formatPart(text []byte, v value.Value, k, offset int) []byte {
	list := func(open, closing byte, n int, item func(i int) []byte) []byte {
		text = append(text, open)
		for i := range n {
			if m.spend(4); i > 0 {
				text = append(text, ',')
			}
			text = item(i)
		}
		return append(text, closing)
	}
	switch {
	case k < len(v.Shape):
		step := stride(v.Kind, v.Shape, k)
		return list('[', ']', v.Shape[k], func(i int) []byte { return m.formatPart(text, v, k+1, offset+i*step) })
	case v.Kind == value.Tuple && k > 0:
		return m.format(text, v.Fields[offset])
	case v.Kind == value.Tuple:
		return list('(', ')', len(v.Fields), func(i int) []byte { return m.format(text, v.Fields[i]) })
	case v.Kind.IsComplex():
		return list('(', ')', 2, func(i int) []byte { return m.formatNumber(text, value.Real, v.Data[2*offset+i]) })
	}
	return m.formatNumber(text, v.Kind, v.Data[offset])
}

func (m *machine) formatNumber(text []byte, kind value.Kind, v graph.Val) []byte {
	switch x, known := m.Known(v); {
	case !known:
		return append(text, "…"...)
	case math.IsNaN(x):
		return append(text, "nan"...)
	case math.IsInf(x, 1):
		return append(text, "inf"...)
	case math.IsInf(x, -1):
		return append(text, "-inf"...)
	case kind == value.Int:
		return strconv.AppendInt(text, int64(x), 10)
	default:
		return strconv.AppendFloat(text, x, 'g', 6, 64)
	}
}
