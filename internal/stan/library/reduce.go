package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() {
	later(defineReductions)
	later(defineInnerProducts)
}

// fold combines x in pairs, which keeps the graph shallow. There is at least one.
func fold(x []graph.Val, f func(x, y graph.Val) graph.Val) graph.Val {
	if len(x) == 1 {
		return x[0]
	}
	return f(fold(x[:len(x)/2], f), fold(x[len(x)/2:], f))
}

// newExtreme defines the function that returns whichever operand pick does.
func newExtreme(name string, pick func(x, y float64) float64) *graph.Func {
	return graph.NewFunc(name, func(partials, x []float64, _ graph.Wanted) float64 {
		y := pick(x[0], x[1])
		partials[0] = graph.Bool(y == x[0]).Float()
		partials[1] = 1 - partials[0]
		return y
	})
}

func defineExtreme(name string, f *graph.Func, empty float64) {
	define(name, tInt, params(tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return value.Value{Kind: value.Int, X: c.Apply(f, a[0].X, a[1].X)}
	})
	extreme := func(c *Call, x []graph.Val) graph.Val {
		if len(x) == 0 {
			return graph.Const(empty)
		}
		return fold(x, func(x, y graph.Val) graph.Val { return c.Apply(f, x, y) })
	}
	define(name, tInt, params(tInts), func(c *Call, a []value.Value) value.Value {
		c.checkNotEmpty("the array", a[0].Len())
		return value.Value{Kind: value.Int, X: extreme(c, a[0].Data)}
	})
	defineReduction(name, extreme)
}

func defineReduction(name string, f func(c *Call, x []graph.Val) graph.Val) {
	for _, t := range params(tReals, tVector, tRowVector, tMatrix) {
		define(name, tReal, params(t), func(c *Call, a []value.Value) value.Value { return value.OfReal(f(c, a[0].Data)) })
	}
}

func (c *Call) mean(x []graph.Val) graph.Val {
	c.checkNotEmpty("the argument", len(x))
	return c.Div(c.Sum(x...), graph.Const(float64(len(x))))
}

func (c *Call) variance(x []graph.Val) graph.Val {
	mean := c.mean(x)
	if len(x) == 1 {
		return graph.Val{}
	}
	return c.Div(c.sumOfSquares(mapVals(x, func(v graph.Val) graph.Val { return c.Sub(v, mean) })), graph.Const(float64(len(x)-1)))
}

// sumOfSquares is written so that the compiler can reduce it to sufficient statistics.
func (c *Call) sumOfSquares(x []graph.Val) graph.Val { return c.Sum(mapVals(x, c.Square)...) }

func (c *Call) prod(x []graph.Val) graph.Val {
	if len(x) == 0 {
		return graph.One
	}
	return fold(x, c.Mul)
}

// running returns the partial results of applying o along an array or a vector,
// starting from unit, which is also the total of no elements.
func (o operation) running(c *Call, v value.Value, unit graph.Val) (partial, total value.Value) {
	partial = value.Zeros(v.Kind, v.Shape...)
	z := cval{re: unit}
	for i := range value.Count(v.Shape) {
		switch {
		case v.Kind.IsComplex():
			z = o.onComplex(c, z, complexAt(v, i))
			z.store(partial.Data, i)
			continue
		case v.Kind == value.Int:
			z.re = o.onInt(c, z.re, v.Data[i])
		default:
			z.re = o.onReal(c.Builder, z.re, v.Data[i])
		}
		partial.Data[i] = z.re
	}
	if v.Kind.IsComplex() {
		return partial, z.value()
	}
	return partial, value.Value{Kind: min(v.Kind, value.Real), X: z.re}
}

func defineReductions() {
	defineExtreme("max", newExtreme("max", func(x, y float64) float64 { return max(x, y) }), math.Inf(-1))
	defineExtreme("min", newExtreme("min", func(x, y float64) float64 { return min(x, y) }), math.Inf(1))
	defineReduction("sum", func(c *Call, x []graph.Val) graph.Val { return c.Sum(x...) })
	defineReduction("prod", (*Call).prod)
	defineReduction("mean", (*Call).mean)
	defineReduction("variance", (*Call).variance)
	defineReduction("sd", func(c *Call, x []graph.Val) graph.Val { return c.Sqrt(c.variance(x)) })
	defineReduction("log_sum_exp", func(c *Call, x []graph.Val) graph.Val { return c.LogSumExp(x...) })
	defineReduction("norm1", func(c *Call, x []graph.Val) graph.Val { return c.Sum(mapVals(x, c.Abs)...) })
	defineReduction("norm2", func(c *Call, x []graph.Val) graph.Val { return c.Sqrt(c.sumOfSquares(x)) })

	sum := func(c *Call, a []value.Value) value.Value {
		_, total := addition.running(c, a[0], graph.Val{})
		return total
	}
	prod := func(c *Call, a []value.Value) value.Value {
		_, total := multiplication.running(c, a[0], graph.One)
		return total
	}
	cumulative := func(c *Call, a []value.Value) value.Value {
		partial, _ := addition.running(c, a[0], graph.Val{})
		return partial
	}
	define("sum", tInt, params(tInts), sum)
	define("prod", tInt, params(tInts), prod)
	define("cumulative_sum", tInts, params(tInts), cumulative)
	for _, t := range complexTypes(tReals, tVector, tRowVector, tMatrix) {
		define("sum", tComplex, params(t), sum)
		define("prod", tComplex, params(t), prod)
	}
	for _, t := range params(tReals, tVector, tRowVector) {
		defineBoth("cumulative_sum", t, params(t), cumulative)
	}

	logSoftmax := func(c *Call, x []graph.Val) []graph.Val {
		total := c.LogSumExp(x...)
		return mapVals(x, func(v graph.Val) graph.Val { return c.Sub(v, total) })
	}
	define("log_softmax", tVector, params(tVector), func(c *Call, a []value.Value) value.Value {
		c.checkNotEmpty("the vector", a[0].Len())
		return columnOf(logSoftmax(c, a[0].Data)).as(value.Vector)
	})
	define("softmax", tVector, params(tVector), func(c *Call, a []value.Value) value.Value {
		return columnOf(mapVals(logSoftmax(c, a[0].Data), c.Exp)).as(value.Vector)
	})
}

func (c *Call) squaredDistance(x, y []graph.Val) graph.Val {
	c.checkEqual("the size of the first", len(x), "of the second", len(y))
	return c.sumOfSquares(zipVals(x, y, c.Sub))
}

// innerProduct multiplies the scalars of two real or complex containers in pairs
// and sums, after conjugating the first if asked.
func (c *Call) innerProduct(x, y []graph.Val, isComplex, conjugate bool) []graph.Val {
	if !isComplex {
		if len(x) > 0 && &x[0] == &y[0] {
			return []graph.Val{c.sumOfSquares(x)}
		}
		return []graph.Val{c.inner(x, y)}
	}
	u, v := splitComplex(x, 1, len(x)/2), splitComplex(y, len(y)/2, 1)
	if conjugate {
		u.im.v = mapVals(u.im.v, c.Neg)
	}
	return c.cproduct(u, v).as(value.Complex).Data
}

// slicewise returns the inner products of the columns, or the rows, of its two
// arguments, or the squared lengths of those of its only one.
func slicewise(result value.Kind) Eval {
	return func(c *Call, a []value.Value) value.Value {
		x, y := a[0], a[len(a)-1]
		c.checkSameShape(x, y)
		u, v, length, count := x.Data, y.Data, x.Rows(), x.Cols()
		if result == value.Vector {
			u, v, length, count = transposeData(x, length, count), transposeData(y, length, count), count, length
		}
		length *= x.Kind.Width()
		var out []graph.Val
		for j := range count {
			out = append(out, c.innerProduct(u[j*length:][:length], v[j*length:][:length], x.Kind.IsComplex(), len(a) == 1)...)
		}
		return value.Of(likeKind(result, x), out, count)
	}
}

func defineInnerProducts() {
	dot := func(c *Call, a []value.Value) value.Value {
		x, y := a[0], a[len(a)-1]
		c.checkSameShape(x, y)
		return value.Of(likeKind(value.Real, x), c.innerProduct(x.Data, y.Data, x.Kind.IsComplex(), true))
	}
	squared := func(c *Call, a []value.Value) value.Value {
		return value.OfReal(c.squaredDistance(a[0].Vals(), a[1].Vals()))
	}
	defineBoth("dot_product", tReal, params(tReals, tReals), dot)
	define("squared_distance", tReal, params(tReal, tReal), squared)
	for _, t := range params(tVector, tRowVector) {
		defineBoth("dot_self", tReal, params(t), dot)
		for _, u := range params(tVector, tRowVector) {
			defineBoth("dot_product", tReal, params(t, u), dot)
			define("squared_distance", tReal, params(t, u), squared)
			define("distance", tReal, params(t, u), func(c *Call, a []value.Value) value.Value { return value.OfReal(c.Sqrt(squared(c, a).X)) })
		}
	}
	for _, t := range params(tVector, tRowVector, tMatrix) {
		defineBoth("columns_dot_product", tRowVector, params(t, t), slicewise(value.RowVector))
		defineBoth("columns_dot_self", tRowVector, params(t), slicewise(value.RowVector))
		defineBoth("rows_dot_product", tVector, params(t, t), slicewise(value.Vector))
		defineBoth("rows_dot_self", tVector, params(t), slicewise(value.Vector))
	}
}
