package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() {
	later(defineConstants)
	later(definePowers)
	later(defineTrigonometry)
	later(defineSteps)
	later(defineRealPairs)
}

func defineConstants() {
	for name, x := range map[string]float64{
		"pi": math.Pi, "e": math.E, "sqrt2": math.Sqrt2, "log2": math.Ln2, "log10": math.Ln10,
		"not_a_number": math.NaN(), "positive_infinity": math.Inf(1), "negative_infinity": math.Inf(-1),
		"machine_precision": 0x1p-52,
	} {
		define(name, tReal, nil, func(*Call, []value.Value) value.Value { return value.OfReal(graph.Const(x)) })
	}
}

var expm1Func = graph.NewUnary("expm1", math.Expm1, func(x, _ float64) float64 { return simd.ScalarExp(x) })

func definePowers() {
	inf := math.Inf(1)
	vectoriseUnaryAs("abs", sameResult, onBuilder((*graph.Builder).Abs))
	for name, f := range map[string]scalarUnary{
		"exp":        onBuilder((*graph.Builder).Exp),
		"log":        onBuilder((*graph.Builder).Log),
		"sqrt":       onBuilder((*graph.Builder).Sqrt),
		"square":     onBuilder((*graph.Builder).Square),
		"inv":        onBuilder((*graph.Builder).Inv),
		"inv_sqrt":   func(c *Call, x graph.Val) graph.Val { return c.Inv(c.Sqrt(x)) },
		"inv_square": func(c *Call, x graph.Val) graph.Val { return c.Inv(c.Square(x)) },
		"expm1":      unaryOf(expm1Func),
		"log1p":      onBuilder((*graph.Builder).Log1p).within(-1, inf),
		"log1m":      scalarUnary(func(c *Call, x graph.Val) graph.Val { return c.Log1p(c.Neg(x)) }).within(-inf, 1),
		"cbrt":       unaryOf(graph.NewUnary("cbrt", math.Cbrt, func(_, y float64) float64 { return 1 / (3 * y * y) })),
		"exp2":       unaryOf(graph.NewUnary("exp2", math.Exp2, func(_, y float64) float64 { return y * math.Ln2 })),
		"log2":       unaryOf(logarithmFunc("log2", 2)),
		"log10":      unaryOf(logarithmFunc("log10", 10)),
	} {
		vectoriseUnary(name, f)
	}
}

// logarithmFunc is exact at the powers of its base, since programs round it to count digits.
func logarithmFunc(name string, base float64) *graph.Func {
	unit := math.Log(base)
	return graph.NewUnary(name, func(x float64) float64 {
		y := simd.ScalarLog(x) / unit
		if whole := math.Round(y); math.Abs(y-whole) < 1e-12 && math.Pow(base, whole) == x {
			return whole
		}
		return y
	}, func(x, _ float64) float64 { return 1 / (x * unit) })
}

var sinFunc = graph.NewUnary("sin", math.Sin, func(x, _ float64) float64 { return math.Cos(x) })

func defineTrigonometry() {
	of := func(name string, f func(float64) float64, slope func(x, y float64) float64) scalarUnary {
		return unaryOf(graph.NewUnary(name, f, slope))
	}
	// The standard library's arccosine loses its digits near 1.
	acos := func(x float64) float64 { return 2 * math.Atan2(math.Sqrt(1-x), math.Sqrt(1+x)) }
	root := func(x float64) float64 { return math.Sqrt((1 - x) * (1 + x)) }
	asin := func(x float64) float64 { return math.Atan2(x, root(x)) }
	for name, f := range map[string]scalarUnary{
		"sin":   unaryOf(sinFunc),
		"cos":   of("cos", math.Cos, func(x, _ float64) float64 { return -math.Sin(x) }),
		"tan":   of("tan", math.Tan, func(_, y float64) float64 { return 1 + y*y }),
		"asin":  of("asin", asin, func(x, _ float64) float64 { return 1 / root(x) }),
		"acos":  of("acos", acos, func(x, _ float64) float64 { return -1 / root(x) }),
		"atan":  of("atan", math.Atan, func(x, _ float64) float64 { return 1 / (1 + x*x) }),
		"sinh":  of("sinh", math.Sinh, func(x, _ float64) float64 { return math.Cosh(x) }),
		"cosh":  of("cosh", math.Cosh, func(x, _ float64) float64 { return math.Sinh(x) }),
		"tanh":  onBuilder((*graph.Builder).Tanh),
		"asinh": of("asinh", math.Asinh, func(x, _ float64) float64 { return 1 / math.Hypot(1, x) }),
		"acosh": of("acosh", math.Acosh, func(x, _ float64) float64 { return 1 / (math.Sqrt(x-1) * math.Sqrt(x+1)) }).within(1, math.Inf(1)),
		"atanh": of("atanh", math.Atanh, func(x, _ float64) float64 { return 1 / ((1 - x) * (1 + x)) }).within(-1, 1),
	} {
		vectoriseUnary(name, f)
	}
}

func defineSteps() {
	step := func(name string, f func(float64) float64) scalarUnary {
		return unaryOf(graph.NewStep(name, func(x []float64) float64 { return f(x[0]) }))
	}
	for name, f := range map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "round": math.Round, "trunc": math.Trunc,
	} {
		vectoriseUnary(name, step(name, f))
	}
	toInt := step("to_int", func(x float64) float64 { return float64(int64(x)) })
	vectoriseUnaryAs("to_int", func(value.Kind) value.Kind { return value.Int }, func(c *Call, x graph.Val) graph.Val {
		c.Check("the argument", x, graph.Range{Lo: math.MinInt32, Hi: math.MaxInt32})
		return toInt(c, x)
	})

	test := func(name string, result value.Type, f scalarUnary) {
		define(name, result, params(tReal), func(c *Call, args []value.Value) value.Value {
			return value.Value{Kind: result.Kind, X: f(c, args[0].X)}
		})
	}
	test("step", tReal, func(c *Call, x graph.Val) graph.Val { return c.Not(c.Less(x, graph.Val{})) })
	test("int_step", tInt, func(c *Call, x graph.Val) graph.Val { return c.Less(graph.Val{}, x) })
	test("is_nan", tInt, step("is_nan", func(x float64) float64 { return graph.Bool(math.IsNaN(x)).Float() }))
	test("is_inf", tInt, step("is_inf", func(x float64) float64 { return graph.Bool(math.IsInf(x, 0)).Float() }))
}

// newPairFunc defines a function of two operands that is cheap to differentiate.
func newPairFunc(name string, f func(x, y float64) (z, dx, dy float64)) *graph.Func {
	return graph.NewFunc(name, func(d, x []float64, _ graph.Wanted) (z float64) {
		z, d[0], d[1] = f(x[0], x[1])
		return z
	})
}

func defineRealPairs() {
	for name, f := range map[string]func(x, y float64) (z, dx, dy float64){
		"atan2": func(y, x float64) (float64, float64, float64) {
			r := math.Hypot(x, y)
			return math.Atan2(y, x), x / r / r, -y / r / r
		},
		"hypot": func(x, y float64) (float64, float64, float64) {
			r := math.Hypot(x, y)
			return r, perUnit(x, r), perUnit(y, r)
		},
		"fmod": func(x, y float64) (float64, float64, float64) { return math.Mod(x, y), 1, -math.Trunc(x / y) },
		"fdim": func(x, y float64) (float64, float64, float64) {
			if x <= y {
				return 0, 0, 0
			}
			return x - y, 1, -1
		},
		"fmax": func(x, y float64) (float64, float64, float64) {
			if x > y || math.IsNaN(y) {
				return x, 1, 0
			}
			return y, 0, 1
		},
		"fmin": func(x, y float64) (float64, float64, float64) {
			if x < y || math.IsNaN(y) {
				return x, 1, 0
			}
			return y, 0, 1
		},
	} {
		vectoriseBinary(name, binaryOf(newPairFunc(name, f)))
	}
	vectoriseBinaryAs("ldexp", pairing{secondInt: true, result: realResult},
		binaryOf(newPairFunc("ldexp", func(x, n float64) (float64, float64, float64) {
			return math.Ldexp(x, int(n)), math.Ldexp(1, int(n)), 0
		})))
	defineGeneric("fma", matchFMA, evalFMA)
}

func matchFMA(args []value.Type) (value.Type, bool) {
	result := tReal
	for _, t := range args {
		if t.IsScalar() {
			continue
		}
		if !holdsReals(t) || t.Dims > 0 || !result.IsScalar() && t.Kind != result.Kind {
			return result, false
		}
		result = t
	}
	return result, len(args) == 3
}

func evalFMA(c *Call, args []value.Value) value.Value {
	kind, shape := value.Real, []int(nil)
	for _, v := range args {
		if v.IsScalar() {
			continue
		}
		if shape != nil && (v.Shape[0] != shape[0] || v.Len() != value.Count(shape)) {
			c.Fail("the arguments have sizes %v and %v, but must have the same", shape, v.Shape)
		}
		kind, shape = v.Kind, v.Shape
	}
	data := make([]graph.Val, value.Count(shape))
	for i := range data {
		data[i] = c.Add(c.Mul(args[0].At(i), args[1].At(i)), args[2].At(i))
	}
	return value.Of(kind, data, shape...)
}
