package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

type (
	scalarUnary  func(c *Call, x graph.Val) graph.Val
	scalarBinary func(c *Call, x, y graph.Val) graph.Val
)

// holdsReals reports whether the scalars of t are ints or reals.
func holdsReals(t value.Type) bool {
	return t.Kind >= value.Int && t.Kind <= value.Matrix && !t.Kind.IsComplex()
}

// A resultKind gives the kind of a vectorised function's result from its argument's.
type resultKind func(value.Kind) value.Kind

func realResult(k value.Kind) value.Kind { return max(k, value.Real) }
func sameResult(k value.Kind) value.Kind { return k }

// vectoriseUnary registers f for ints, reals and any container of them.
func vectoriseUnary(name string, f scalarUnary) { vectoriseUnaryAs(name, realResult, f) }

func vectoriseUnaryAs(name string, result resultKind, f scalarUnary) {
	defineGeneric(name, func(args []value.Type) (value.Type, bool) {
		if len(args) != 1 || !holdsReals(args[0]) {
			return value.Type{}, false
		}
		kind := result(args[0].Kind)
		return kind.Array(args[0].Dims), kind.Rank() == args[0].Kind.Rank()
	}, func(c *Call, args []value.Value) value.Value {
		x := args[0]
		if x.IsScalar() {
			return value.Value{Kind: result(x.Kind), X: f(c, x.X)}
		}
		data := make([]graph.Val, len(x.Data))
		for i, v := range x.Data {
			data[i] = f(c, v)
		}
		return value.Of(result(x.Kind), data, x.Shape...)
	})
}

// A pairing says which arguments of a function of two must be ints, and what two ints give.
type pairing struct {
	firstInt, secondInt bool
	result              resultKind
}

// vectoriseBinary registers f for two containers of one shape, or with a scalar
// for either. An array of ints pairs with any container that takes as many indices.
func vectoriseBinary(name string, f scalarBinary) {
	vectoriseBinaryAs(name, pairing{result: realResult}, f)
}

func vectoriseBinaryAs(name string, p pairing, f scalarBinary) {
	defineGeneric(name, p.match, func(c *Call, args []value.Value) value.Value {
		x, y := args[0], args[1]
		kind := p.result(max(x.Kind, y.Kind))
		if x.IsScalar() && y.IsScalar() {
			return value.Value{Kind: kind, X: f(c, x.X, y.X)}
		}
		shaped := x
		if x.IsScalar() {
			shaped = y
		} else if !y.IsScalar() && !slices.Equal(x.Shape, y.Shape) {
			c.Fail("the arguments have sizes %v and %v, but must have the same", x.Shape, y.Shape)
		}
		if kind == value.Matrix {
			x, y = inMatrixOrder(x), inMatrixOrder(y)
		}
		data := make([]graph.Val, len(shaped.Data))
		for i := range data {
			data[i] = f(c, x.At(i), y.At(i))
		}
		return value.Of(kind, data, shaped.Shape...)
	})
}

func (p pairing) match(args []value.Type) (value.Type, bool) {
	if len(args) != 2 {
		return value.Type{}, false
	}
	x, y := args[0], args[1]
	if !holdsReals(x) || !holdsReals(y) || p.firstInt && x.Kind != value.Int || p.secondInt && y.Kind != value.Int {
		return value.Type{}, false
	}
	kind := p.result(max(x.Kind, y.Kind))
	xDepth, yDepth := x.Dims+x.Kind.Rank(), y.Dims+y.Kind.Rank()
	paired := xDepth == yDepth && (x.Kind == y.Kind || x.Kind == value.Int || y.Kind == value.Int)
	return kind.Array(max(xDepth, yDepth) - kind.Rank()), paired || xDepth == 0 || yDepth == 0
}

// inMatrixOrder lays out the last two dimensions of an array column by column.
func inMatrixOrder(v value.Value) value.Value {
	if v.IsScalar() || v.Kind == value.Matrix {
		return v
	}
	rows, cols := v.Shape[len(v.Shape)-2], v.Shape[len(v.Shape)-1]
	data := make([]graph.Val, len(v.Data))
	for i, x := range v.Data {
		within := i % (rows * cols)
		data[i-within+within%cols*rows+within/cols] = x
	}
	return value.Of(value.Matrix, data, v.Shape...)
}

// unaryOf and binaryOf apply a primitive.
func unaryOf(f *graph.Func) scalarUnary {
	return func(c *Call, x graph.Val) graph.Val { return c.Apply(f, x) }
}

func binaryOf(f *graph.Func) scalarBinary {
	return func(c *Call, x, y graph.Val) graph.Val { return c.Apply(f, x, y) }
}

// onBuilder adapts a function that needs only the Builder.
func onBuilder(f func(*graph.Builder, graph.Val) graph.Val) scalarUnary {
	return func(c *Call, x graph.Val) graph.Val { return f(c.Builder, x) }
}

// checkDomain is Check for functions that, as in Stan, pass a missing value on.
func (c *Call) checkDomain(what string, x graph.Val, r graph.Range) {
	if !x.IsConst() || x.Is(x.Float()) {
		c.Check(what, x, r)
	}
}

// within makes f reject arguments outside [lo, hi].
func (f scalarUnary) within(lo, hi float64) scalarUnary {
	return func(c *Call, x graph.Val) graph.Val {
		c.checkDomain("the argument", x, graph.Range{Lo: lo, Hi: hi})
		return f(c, x)
	}
}

// within makes f reject arguments, which have the given names, outside their ranges.
func (f scalarBinary) within(first, second argument) scalarBinary {
	return func(c *Call, x, y graph.Val) graph.Val {
		for i, a := range [...]argument{first, second} {
			if a.allowed != graph.NotNaN {
				c.checkDomain(a.name, [...]graph.Val{x, y}[i], a.allowed)
			}
		}
		return f(c, x, y)
	}
}

// defineReals registers a function of n reals that is not vectorised.
func defineReals(name string, n int, f func(c *Call, x []graph.Val) graph.Val) {
	define(name, tReal, slices.Repeat(params(tReal), n), func(c *Call, args []value.Value) value.Value {
		x := make([]graph.Val, n)
		for i, v := range args {
			x[i] = v.X
		}
		return value.OfReal(f(c, x))
	})
}
