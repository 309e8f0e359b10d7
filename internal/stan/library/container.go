package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() {
	later(defineSizes)
	later(defineSlices)
	later(defineAppends)
	later(defineConversions)
}

// matchFirst accepts a first argument for which result does, followed by so many ints.
func matchFirst(ints int, result func(t value.Type) (value.Type, bool)) matcher {
	return func(a []value.Type) (value.Type, bool) {
		if len(a) != 1+ints || a[0].Kind == value.Void || a[0].Kind == value.Function {
			return value.Type{}, false
		}
		for _, t := range a[1:] {
			if !t.Is(value.Int) {
				return value.Type{}, false
			}
		}
		return result(a[0])
	}
}

func intsOf(n []int) value.Value {
	v := value.Zeros(value.Int, len(n))
	for i := range n {
		v.Data[i] = graph.Const(float64(n[i]))
	}
	return v
}

func defineSizes() {
	defineGeneric("size", matchFirst(0, func(t value.Type) (value.Type, bool) { return tInt, !t.Is(value.Tuple) }),
		func(_ *Call, a []value.Value) value.Value {
			if a[0].Dims() > 0 {
				return value.OfInt(a[0].Shape[0])
			}
			return value.OfInt(value.Count(shapeOfValue(a[0])))
		})
	defineGeneric("num_elements", matchFirst(0, func(t value.Type) (value.Type, bool) { return tInt, t.Dims+t.Kind.Rank() > 0 }),
		func(_ *Call, a []value.Value) value.Value { return value.OfInt(value.Count(a[0].Shape)) })
	defineGeneric("dims", matchFirst(0, func(t value.Type) (value.Type, bool) { return tInts, !t.Is(value.Tuple) }),
		func(_ *Call, a []value.Value) value.Value {
			if v := a[0]; v.Kind.Rank() == 1 { // a vector counts as a matrix
				return intsOf(append(slices.Clone(v.Shape[:v.Dims()]), v.Rows(), v.Cols()))
			}
			return intsOf(shapeOfValue(a[0]))
		})
	for _, t := range params(tVector, tRowVector, tMatrix) {
		defineBoth("rows", tInt, params(t), func(_ *Call, a []value.Value) value.Value { return value.OfInt(a[0].Rows()) })
		defineBoth("cols", tInt, params(t), func(_ *Call, a []value.Value) value.Value { return value.OfInt(a[0].Cols()) })
	}
}

// checkSpan fails unless count elements, from the first given, lie among size.
func (c *Call) checkSpan(what string, first, count, size int) {
	if count < 0 || first < 1 || first-1+count > size {
		c.Fail("cannot take %d %s from number %d of %d", count, what, first, size)
	}
}

// segment returns count elements of an array or a vector, from the first given.
func (c *Call) segment(v value.Value, first, count int) value.Value {
	c.checkSpan("elements", first, count, v.Shape[0])
	out := &value.Container{Shape: slices.Clone(v.Shape)}
	out.Shape[0] = count
	n := value.Count(v.Shape[1:]) * v.Kind.Width()
	from, to := (first-1)*n, (first-1+count)*n
	if v.Kind == value.Tuple {
		out.Fields = v.Fields[from:to:to]
	} else {
		out.Data = v.Data[from:to:to]
	}
	return value.Value{Kind: v.Kind, Container: out}
}

// submatrix returns a block of a real or complex matrix, as a real kind or its
// complex counterpart. Indices count from 1.
func (c *Call) submatrix(as value.Kind, m value.Value, i, j, rows, cols int) value.Value {
	c.checkSpan("rows", i, rows, m.Rows())
	c.checkSpan("columns", j, cols, m.Cols())
	w := m.Kind.Width()
	data := make([]graph.Val, 0, w*rows*cols)
	for col := range cols {
		data = append(data, m.Data[w*((j-1+col)*m.Rows()+i-1):][:w*rows]...)
	}
	return ofRank(likeKind(as, m), data, rows, cols)
}

// likeKind returns k, or its complex counterpart if v is complex.
func likeKind(k value.Kind, v value.Value) value.Kind {
	if v.Kind.IsComplex() {
		return complexKind(k)
	}
	return k
}

// reverseGroups returns s with its n equal parts in the opposite order.
func reverseGroups[T any](s []T, n int) []T {
	out := make([]T, 0, len(s))
	for i := n - 1; i >= 0; i-- {
		out = append(out, s[i*(len(s)/n):][:len(s)/n]...)
	}
	return out
}

func defineSlices() {
	sequence := func(t value.Type) (value.Type, bool) { return t, t.Dims > 0 || t.Kind.Rank() == 1 }
	defineGeneric("head", matchFirst(1, sequence), func(c *Call, a []value.Value) value.Value { return c.segment(a[0], 1, c.Int(a[1])) })
	defineGeneric("tail", matchFirst(1, sequence), func(c *Call, a []value.Value) value.Value {
		return c.segment(a[0], a[0].Shape[0]-c.Int(a[1])+1, c.Int(a[1]))
	})
	defineGeneric("segment", matchFirst(2, sequence), func(c *Call, a []value.Value) value.Value {
		return c.segment(a[0], c.Int(a[1]), c.Int(a[2]))
	})
	defineGeneric("reverse", matchFirst(0, sequence), func(_ *Call, a []value.Value) value.Value {
		v := a[0]
		return value.Value{Kind: v.Kind, Container: &value.Container{
			Shape: v.Shape, Data: reverseGroups(v.Data, v.Shape[0]), Fields: reverseGroups(v.Fields, v.Shape[0]),
		}}
	})
	defineBoth("col", tVector, params(tMatrix, tInt), func(c *Call, a []value.Value) value.Value {
		return c.submatrix(value.Vector, a[0], 1, c.Int(a[1]), a[0].Rows(), 1)
	})
	defineBoth("row", tRowVector, params(tMatrix, tInt), func(c *Call, a []value.Value) value.Value {
		return c.submatrix(value.RowVector, a[0], c.Int(a[1]), 1, 1, a[0].Cols())
	})
	defineBoth("sub_col", tVector, params(tMatrix, tInt, tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return c.submatrix(value.Vector, a[0], c.Int(a[1]), c.Int(a[2]), c.Int(a[3]), 1)
	})
	defineBoth("sub_row", tRowVector, params(tMatrix, tInt, tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return c.submatrix(value.RowVector, a[0], c.Int(a[1]), c.Int(a[2]), 1, c.Int(a[3]))
	})
	defineBoth("block", tMatrix, params(tMatrix, tInt, tInt, tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return c.submatrix(value.Matrix, a[0], c.Int(a[1]), c.Int(a[2]), c.Int(a[3]), c.Int(a[4]))
	})
}

// sides gives the rows and columns of a scalar, vector, row vector or matrix.
func sides(v value.Value) (rows, cols int) {
	if v.Kind.Rank() == 0 {
		return 1, 1
	}
	return v.Rows(), v.Cols()
}

// newOfRank is New for a kind that is no array.
func (c *Call) newOfRank(k value.Kind, rows, cols int) value.Value {
	if k.Rank() == 1 {
		return c.New(k, rows*cols)
	}
	return c.New(k, rows, cols)
}

func defineAppends() {
	defineAll := func(name string, along, across value.Type, join func(c *Call, k value.Kind, x, y value.Value) value.Value) {
		for _, s := range [][3]value.Type{
			{along, along, along}, {along, tReal, along}, {along, along, tReal},
			{tMatrix, across, across}, {tMatrix, across, tMatrix}, {tMatrix, tMatrix, across}, {tMatrix, tMatrix, tMatrix},
		} {
			defineBoth(name, s[0], s[1:], func(c *Call, a []value.Value) value.Value { return join(c, likeKind(s[0].Kind, a[0]), a[0], a[1]) })
		}
	}
	defineAll("append_col", tRowVector, tVector, func(c *Call, k value.Kind, x, y value.Value) value.Value {
		rows, left := sides(x)
		otherRows, right := sides(y)
		c.checkEqual("the rows of the first", rows, "of the second", otherRows)
		out := c.newOfRank(k, rows, left+right)
		copy(out.Data[copy(out.Data, x.Vals()):], y.Vals())
		return out
	})
	defineAll("append_row", tVector, tRowVector, func(c *Call, k value.Kind, x, y value.Value) value.Value {
		top, cols := sides(x)
		bottom, otherCols := sides(y)
		c.checkEqual("the columns of the first", cols, "of the second", otherCols)
		out := c.newOfRank(k, top+bottom, cols)
		top, bottom = top*k.Width(), bottom*k.Width()
		for j := range cols {
			col := out.Data[j*(top+bottom):]
			copy(col, x.Vals()[j*top:][:top])
			copy(col[top:], y.Vals()[j*bottom:][:bottom])
		}
		return out
	})
	defineGeneric("append_array", func(a []value.Type) (value.Type, bool) {
		if len(a) != 2 || a[0].Dims == 0 {
			return value.Type{}, false
		}
		if _, ok := a[0].Promotions(a[1]); ok && a[0].Kind != value.Tuple {
			return a[1], true
		}
		steps, ok := a[1].Promotions(a[0])
		return a[0], ok && (steps == 0 || a[0].Kind != value.Tuple)
	}, appendArrays)
}

func appendArrays(c *Call, a []value.Value) value.Value {
	x, y := a[0], a[1]
	if x.Kind != y.Kind {
		wider := max(x.Kind, y.Kind).Type()
		x, y = x.Promote(wider), y.Promote(wider)
	}
	switch {
	case x.Shape[0] == 0:
		return y
	case y.Shape[0] == 0:
		return x
	case !slices.Equal(x.Shape[1:], y.Shape[1:]):
		c.Fail("the elements' sizes %v and %v must be equal", x.Shape[1:], y.Shape[1:])
	}
	shape := slices.Clone(x.Shape)
	shape[0] += y.Shape[0]
	if x.Kind == value.Tuple {
		return value.Value{Kind: x.Kind, Container: &value.Container{Shape: shape, Fields: slices.Concat(x.Fields, y.Fields)}}
	}
	out := c.New(x.Kind, shape...)
	copy(out.Data[copy(out.Data, x.Data):], y.Data)
	return out
}

// transposeData transposes a rows × cols matrix of v's scalars.
func transposeData(v value.Value, rows, cols int) []graph.Val {
	if v.Kind.IsComplex() {
		return splitComplex(v.Data, rows, cols).t().as(value.ComplexMatrix).Data
	}
	return mat{rows, cols, v.Data}.t().v
}

func defineConversions() {
	flatten := func(k value.Kind) Eval {
		return func(_ *Call, a []value.Value) value.Value {
			return value.Of(likeKind(k, a[0]), a[0].Data, value.Count(a[0].Shape))
		}
	}
	reshape := func(c *Call, a []value.Value) value.Value {
		v, rows, cols := a[0], c.Int(a[1]), c.Int(a[2])
		if rows < 0 || cols < 0 || rows*cols != value.Count(v.Shape) {
			c.Fail("cannot make a %d × %d matrix of %d elements", rows, cols, value.Count(v.Shape))
		}
		data := v.Data
		if len(a) == 4 && c.Int(a[3]) == 0 {
			data = transposeData(v, cols, rows)
		}
		return value.Of(likeKind(value.Matrix, v), data, rows, cols)
	}
	for _, t := range params(tVector, tRowVector, tMatrix, tReals) {
		defineBoth("to_vector", tVector, params(t), flatten(value.Vector))
		defineBoth("to_row_vector", tRowVector, params(t), flatten(value.RowVector))
		defineBoth("to_matrix", tMatrix, params(t, tInt, tInt), reshape)
		defineBoth("to_matrix", tMatrix, params(t, tInt, tInt, tInt), reshape)
	}
	for _, t := range params(tVector, tRowVector, tMatrix) {
		defineBoth("to_array_1d", tReals, params(t), flatten(value.Real))
		defineBoth("to_matrix", tMatrix, params(t), func(_ *Call, a []value.Value) value.Value {
			return value.Of(likeKind(value.Matrix, a[0]), a[0].Data, a[0].Rows(), a[0].Cols())
		})
	}
	for _, t := range params(value.Real.Array(2), value.RowVector.Array(1)) {
		defineBoth("to_matrix", tMatrix, params(t), func(_ *Call, a []value.Value) value.Value {
			v := a[0]
			return value.Of(likeKind(value.Matrix, v), transposeData(v, v.Shape[1], v.Shape[0]), v.Shape...)
		})
	}
	defineBoth("to_array_2d", value.Real.Array(2), params(tMatrix), func(_ *Call, a []value.Value) value.Value {
		v := a[0]
		return value.Of(likeKind(value.Real, v), transposeData(v, v.Rows(), v.Cols()), v.Shape...)
	})
	defineGeneric("to_array_1d", matchFirst(0, func(t value.Type) (value.Type, bool) {
		return t.Kind.Array(1), t.Dims > 0 && t.Kind <= value.Complex
	}), func(c *Call, a []value.Value) value.Value { return flatten(a[0].Kind)(c, a) })
}
