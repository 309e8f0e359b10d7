package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() {
	later(defineArithmetic)
	later(defineProducts)
	later(defineLogic)
}

// An operation is one of the four of arithmetic, on each type of scalar.
type operation struct {
	onInt     func(c *Call, x, y graph.Val) graph.Val
	onReal    func(b *graph.Builder, x, y graph.Val) graph.Val
	onComplex func(c *Call, x, y cval) cval
}

// checked returns the operation on ints, which fails where the result would be
// rounded, or is beyond 32 bits and comes from the least int, which marks one unassigned.
func checked(f func(b *graph.Builder, x, y graph.Val) graph.Val) func(*Call, graph.Val, graph.Val) graph.Val {
	return func(c *Call, x, y graph.Val) graph.Val {
		z := f(c.Builder, x, y)
		if z.Is(0) {
			return graph.Val{} // an int has no negative zero
		}
		n, unset := z.Float(), x.Is(math.MinInt32) || y.Is(math.MinInt32)
		if math.Abs(n) > graph.MaxWhole || unset && (n > math.MaxInt32 || n < math.MinInt32) {
			c.Reject("the result, %.0f, is too large for an int; check that both operands were assigned, or make one real, as in 1.0 * n", n)
		}
		return z
	}
}

var (
	quotientFunc  = graph.NewStep("%/%", func(x []float64) float64 { return math.Trunc(x[0]/x[1]) + 0 })
	remainderFunc = graph.NewStep("%", func(x []float64) float64 { return x[0] - x[1]*math.Trunc(x[0]/x[1]) })
)

func dividing(f *graph.Func) func(*Call, graph.Val, graph.Val) graph.Val {
	return func(c *Call, x, y graph.Val) graph.Val {
		c.Ensure(y, func() string { return "an int is divided by zero" })
		return c.Apply(f, x, y)
	}
}

var (
	addition       = operation{checked((*graph.Builder).Add), (*graph.Builder).Add, (*Call).cadd}
	subtraction    = operation{checked((*graph.Builder).Sub), (*graph.Builder).Sub, (*Call).csub}
	multiplication = operation{checked((*graph.Builder).Mul), (*graph.Builder).Mul, (*Call).cmul}
	division       = operation{dividing(quotientFunc), (*graph.Builder).Div, (*Call).cdiv}
)

// elementwise applies the operation to two containers, or to a scalar and a container.
func (o operation) elementwise(c *Call, args []value.Value) value.Value {
	x, y := args[0], args[1]
	shaped := x
	if len(shapeOfValue(x)) == 0 {
		shaped = y
	} else if len(shapeOfValue(y)) > 0 {
		c.checkSameShape(x, y)
	}
	out := value.Zeros(shaped.Kind, shaped.Shape...)
	if shaped.Kind.IsComplex() {
		for i := range len(out.Data) / 2 {
			o.onComplex(c, complexAt(x, i), complexAt(y, i)).store(out.Data, i)
		}
		return out
	}
	for i := range out.Data {
		out.Data[i] = o.onReal(c.Builder, x.At(i), y.At(i))
	}
	return out
}

// define registers the operation on scalars, on a scalar and a container, and if
// pairs is set on two containers.
func (o operation) define(name string, pairs bool) {
	define(name, tInt, params(tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return value.Value{Kind: value.Int, X: o.onInt(c, a[0].X, a[1].X)}
	})
	define(name, tReal, params(tReal, tReal), func(c *Call, a []value.Value) value.Value {
		return value.OfReal(o.onReal(c.Builder, a[0].X, a[1].X))
	})
	define(name, tComplex, params(tComplex, tComplex), o.elementwise)
	for _, t := range params(tVector, tRowVector, tMatrix) {
		defineBoth(name, t, params(tReal, t), o.elementwise)
		defineBoth(name, t, params(t, tReal), o.elementwise)
		if pairs {
			defineBoth(name, t, params(t, t), o.elementwise)
		}
	}
}

func defineArithmetic() {
	addition.define("add", true)
	subtraction.define("subtract", true)
	multiplication.define("multiply", false)
	multiplication.define("elt_multiply", true)
	division.define("divide", false)
	division.define("elt_divide", true)
	remainder := dividing(remainderFunc)
	define("modulus", tInt, params(tInt, tInt), func(c *Call, a []value.Value) value.Value {
		return value.Value{Kind: value.Int, X: remainder(c, a[0].X, a[1].X)}
	})

	power := operation{onReal: (*graph.Builder).Pow, onComplex: (*Call).cpow}
	for _, name := range []string{"elt_pow", "pow"} {
		define(name, tReal, params(tReal, tReal), func(c *Call, a []value.Value) value.Value {
			return value.OfReal(c.Pow(a[0].X, a[1].X))
		})
		define(name, tComplex, params(tComplex, tComplex), power.elementwise)
		defineGeneric(name, matchBroadcast, func(c *Call, a []value.Value) value.Value {
			scalar := tReal
			if a[0].Kind.IsComplex() || a[1].Kind.IsComplex() {
				scalar = tComplex
			}
			return power.elementwise(c, []value.Value{widen(a[0], scalar), widen(a[1], scalar)})
		})
	}

	numeric := func(a []value.Type) (value.Type, bool) {
		if len(a) != 1 {
			return value.Type{}, false
		}
		return a[0], a[0].Kind >= value.Int && a[0].Kind < value.Tuple
	}
	defineGeneric("plus", numeric, func(_ *Call, a []value.Value) value.Value { return a[0] })
	defineGeneric("minus", numeric, func(c *Call, a []value.Value) value.Value {
		x := a[0]
		negate := func(v graph.Val) graph.Val {
			switch {
			case x.Kind == value.Int:
				return subtraction.onInt(c, graph.Val{}, v)
			case v.IsConst():
				return graph.Const(-v.Float())
			}
			return c.Neg(v)
		}
		if x.IsScalar() {
			return value.Value{Kind: x.Kind, X: negate(x.X)}
		}
		return value.Of(x.Kind, mapVals(x.Data, negate), x.Shape...)
	})
}

// widenKind returns k with real or complex scalars, as scalar says.
func widenKind(k value.Kind, scalar value.Type) value.Kind {
	if scalar.Kind == value.Complex {
		return complexKind(k)
	}
	return max(k, value.Real)
}

func widen(v value.Value, scalar value.Type) value.Value {
	return v.Promote(widenKind(v.Kind, scalar).Type())
}

// matchBroadcast accepts a container with a scalar or with one of its own form.
func matchBroadcast(a []value.Type) (value.Type, bool) {
	if len(a) != 2 || min(a[0].Kind, a[1].Kind) < value.Int || max(a[0].Kind, a[1].Kind) >= value.Tuple {
		return value.Type{}, false
	}
	scalar := tReal
	if a[0].Kind.IsComplex() || a[1].Kind.IsComplex() {
		scalar = tComplex
	}
	x, y := widenKind(a[0].Kind, scalar).Array(a[0].Dims), widenKind(a[1].Kind, scalar).Array(a[1].Dims)
	if x.Equal(scalar) {
		return y, !y.Equal(scalar)
	}
	return x, y.Equal(scalar) || x.Equal(y)
}

func defineProducts() {
	for _, s := range [][3]value.Type{
		{tVector, tMatrix, tVector}, {tRowVector, tRowVector, tMatrix}, {tMatrix, tMatrix, tMatrix},
		{tReal, tRowVector, tVector}, {tMatrix, tVector, tRowVector},
	} {
		result := s[0].Kind
		defineBoth("multiply", s[0], s[1:], func(c *Call, a []value.Value) value.Value {
			if a[0].Kind.IsComplex() {
				return c.cproduct(cmatOf(a[0]), cmatOf(a[1])).as(complexKind(result))
			}
			return c.product(matOf(a[0]), matOf(a[1])).as(result)
		})
	}
	for _, s := range [][2]value.Type{{tRowVector, tVector}, {tVector, tRowVector}, {tMatrix, tMatrix}} {
		result := s[0].Kind
		defineBoth("transpose", s[0], s[1:], func(_ *Call, a []value.Value) value.Value {
			if a[0].Kind.IsComplex() {
				return cmatOf(a[0]).t().as(complexKind(result))
			}
			return matOf(a[0]).t().as(result)
		})
	}
}

func defineLogic() {
	truth := func(x graph.Val) value.Value { return value.Value{Kind: value.Int, X: x} }
	for name, f := range map[string]func(b *graph.Builder, x, y graph.Val) graph.Val{
		"logical_eq":  (*graph.Builder).Equal,
		"logical_neq": (*graph.Builder).NotEqual,
		"logical_lt":  (*graph.Builder).Less,
		"logical_lte": (*graph.Builder).LessEqual,
		"logical_gt":  func(b *graph.Builder, x, y graph.Val) graph.Val { return b.Less(y, x) },
		"logical_gte": func(b *graph.Builder, x, y graph.Val) graph.Val { return b.LessEqual(y, x) },
		"logical_and": (*graph.Builder).And,
		"logical_or":  (*graph.Builder).Or,
	} {
		for _, t := range params(tInt, tReal) {
			define(name, tInt, params(t, t), func(c *Call, a []value.Value) value.Value { return truth(f(c.Builder, a[0].X, a[1].X)) })
		}
	}
	for _, t := range params(tInt, tReal) {
		define("logical_negation", tInt, params(t), func(c *Call, a []value.Value) value.Value { return truth(c.Not(a[0].X)) })
	}
	equal := func(c *Call, a []value.Value) graph.Val {
		return c.And(c.Equal(a[0].Data[0], a[1].Data[0]), c.Equal(a[0].Data[1], a[1].Data[1]))
	}
	define("logical_eq", tInt, params(tComplex, tComplex), func(c *Call, a []value.Value) value.Value { return truth(equal(c, a)) })
	define("logical_neq", tInt, params(tComplex, tComplex), func(c *Call, a []value.Value) value.Value { return truth(c.Not(equal(c, a))) })
}
