package library

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() {
	later(defineRepeats)
	later(definePatterns)
}

// repeat returns a value that holds copies of pattern, end to end.
func (c *Call) repeat(k value.Kind, pattern []graph.Val, shape ...int) value.Value {
	out := c.New(k, shape...)
	for done := copy(out.Data, pattern); done < len(out.Data); {
		done += copy(out.Data[done:], out.Data[:done])
	}
	return out
}

func repeatArray(c *Call, a []value.Value) value.Value {
	v := a[0]
	var shape []int
	for _, size := range a[1:] {
		shape = append(shape, c.Int(size))
	}
	shape = append(shape, shapeOfValue(v)...)
	if v.Kind != value.Tuple {
		return c.repeat(v.Kind, v.Vals(), shape...)
	}
	tuples := v.Fields
	if v.Dims() == 0 {
		tuples = []value.Value{v}
	}
	copies := len(c.New(value.Real, shape...).Data) / max(1, len(tuples))
	return value.Value{Kind: value.Tuple, Container: &value.Container{Shape: shape, Fields: slices.Repeat(tuples, copies)}}
}

func defineRepeats() {
	for dims := 1; dims <= 3; dims++ {
		defineGeneric("rep_array", matchFirst(dims, func(t value.Type) (value.Type, bool) {
			t.Dims += dims
			return t, true
		}), repeatArray)
	}
	for name, t := range map[string]value.Type{"rep_vector": tVector, "rep_row_vector": tRowVector} {
		defineBoth(name, t, params(tReal, tInt), func(c *Call, a []value.Value) value.Value {
			return c.repeat(likeKind(t.Kind, a[0]), a[0].Vals(), c.Int(a[1]))
		})
	}
	defineBoth("rep_matrix", tMatrix, params(tReal, tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return c.repeat(likeKind(value.Matrix, a[0]), a[0].Vals(), c.Int(a[1]), c.Int(a[2]))
	})
	defineBoth("rep_matrix", tMatrix, params(tVector, tInt), func(c *Call, a []value.Value) value.Value {
		return c.repeat(likeKind(value.Matrix, a[0]), a[0].Data, a[0].Rows(), c.Int(a[1]))
	})
	defineBoth("rep_matrix", tMatrix, params(tRowVector, tInt), func(c *Call, a []value.Value) value.Value {
		rows, cols := c.Int(a[1]), a[0].Cols()
		t := c.repeat(likeKind(value.Matrix, a[0]), a[0].Data, cols, rows)
		return value.Of(t.Kind, transposeData(t, cols, rows), rows, cols)
	})
}

func definePatterns() {
	for suffix, t := range map[string]value.Type{"array": tReals, "int_array": tInts, "vector": tVector, "row_vector": tRowVector} {
		define("zeros_"+suffix, t, params(tInt), func(c *Call, a []value.Value) value.Value { return c.New(t.Kind, c.Int(a[0])) })
		define("ones_"+suffix, t, params(tInt), func(c *Call, a []value.Value) value.Value {
			return c.repeat(t.Kind, []graph.Val{graph.One}, c.Int(a[0]))
		})
		define("one_hot_"+suffix, t, params(tInt, tInt), func(c *Call, a []value.Value) value.Value {
			out := c.New(t.Kind, c.Int(a[0]))
			c.Check("the position", a[1].X, graph.Range{Lo: 1, Hi: float64(len(out.Data))})
			for i := range out.Data {
				out.Data[i] = c.Equal(a[1].X, graph.Const(float64(i+1)))
			}
			return out
		})
		if t.Kind != value.Int {
			define("linspaced_"+suffix, t, params(tInt, tReal, tReal), func(c *Call, a []value.Value) value.Value {
				return c.linspaced(t.Kind, c.Int(a[0]), a[1].X, a[2].X)
			})
		}
	}
	define("linspaced_int_array", tInts, params(tInt, tInt, tInt), linspacedInts)
	define("identity_matrix", tMatrix, params(tInt), func(c *Call, a []value.Value) value.Value { return c.identity(c.Int(a[0])).value() })
	define("uniform_simplex", tVector, params(tInt), func(c *Call, a []value.Value) value.Value {
		n := c.Int(a[0])
		c.checkNotEmpty("the simplex", n)
		return c.repeat(value.Vector, []graph.Val{graph.Const(1 / float64(n))}, n)
	})
}

func (c *Call) linspaced(k value.Kind, n int, low, high graph.Val) value.Value {
	out := c.New(k, n)
	width := c.Sub(high, low)
	c.Check("the upper end less the lower", width, graph.NonNegativeFinite)
	step := c.Div(width, graph.Const(float64(n-1)))
	for i := range n - 1 {
		out.Data[i] = c.Add(low, c.Scale(float64(i), step))
	}
	if n > 0 {
		out.Data[n-1] = high
	}
	return out
}

// linspacedInts keeps the spacing even: it may stop short of the upper end, and
// repeats each int when there are too few.
func linspacedInts(c *Call, a []value.Value) value.Value {
	n, low, high := c.Int(a[0]), c.Int(a[1]), c.Int(a[2])
	c.Check("the upper end", a[2].X, graph.Range{Lo: float64(low), Hi: math.Inf(1)})
	out := c.New(value.Int, n)
	for i := range n {
		x := high
		if count := high - low + 1; n > count {
			x = low + i/((n+count-1)/count)
		} else if n > 1 {
			x = low + i*((high-low)/(n-1))
		}
		out.Data[i] = graph.Const(float64(x))
	}
	return out
}
