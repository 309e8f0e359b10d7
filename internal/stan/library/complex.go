package library

import (
	"math"
	"math/cmplx"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A cval is a complex number.
type cval struct{ re, im graph.Val }

// complexAt returns number i of a complex container, or a scalar whatever i is.
func complexAt(v value.Value, i int) cval {
	if len(v.Shape) == 0 {
		i = 0
	}
	return cval{v.Data[2*i], v.Data[2*i+1]}
}

func (z cval) store(data []graph.Val, i int) { data[2*i], data[2*i+1] = z.re, z.im }

func (z cval) value() value.Value { return value.OfComplex(z.re, z.im) }

func (c *Call) cadd(x, y cval) cval { return cval{c.Add(x.re, y.re), c.Add(x.im, y.im)} }
func (c *Call) csub(x, y cval) cval { return cval{c.Sub(x.re, y.re), c.Sub(x.im, y.im)} }

func (c *Call) cmul(x, y cval) cval {
	return cval{c.Sub(c.Mul(x.re, y.re), c.Mul(x.im, y.im)), c.Add(c.Mul(x.re, y.im), c.Mul(x.im, y.re))}
}

func (c *Call) cnorm(z cval) graph.Val { return c.Add(c.Square(z.re), c.Square(z.im)) }

func (c *Call) cdiv(x, y cval) cval {
	if y.im.Is(0) {
		return cval{c.Div(x.re, y.re), c.Div(x.im, y.re)}
	}
	return c.cmul(x, complexInverse.at(c, y))
}

func (c *Call) cpow(x, y cval) cval {
	z := complexExp.at(c, c.cmul(y, complexLog.at(c, x)))
	zero := c.And(c.Not(x.re), c.Not(x.im))
	return cval{c.Select(zero, c.And(c.Not(y.re), c.Not(y.im)), z.re), c.Select(zero, graph.Val{}, z.im)}
}

// A holomorphic function is a node for each part of its value.
type holomorphic struct{ re, im *graph.Func }

// newHolomorphic defines f from its derivative, which is given z and f(z). The
// Cauchy–Riemann equations give the four partial derivatives.
func newHolomorphic(name string, f func(z complex128) complex128, derivative func(z, w complex128) complex128) holomorphic {
	part := func(name string, turn complex128, take func(complex128) float64) *graph.Func {
		return graph.NewFunc(name, func(partials, x []float64, want graph.Wanted) float64 {
			z := complex(x[0], x[1])
			w := f(z)
			if want != 0 {
				d := turn * derivative(z, w)
				partials[0], partials[1] = real(d), -imag(d)
			}
			return take(w)
		})
	}
	return holomorphic{
		part("re "+name, 1, func(w complex128) float64 { return real(w) }),
		part("im "+name, -1i, func(w complex128) float64 { return imag(w) }),
	}
}

func (h holomorphic) at(c *Call, z cval) cval {
	return cval{c.Apply(h.re, z.re, z.im), c.Apply(h.im, z.re, z.im)}
}

var (
	complexInverse = newHolomorphic("inv", func(z complex128) complex128 { return 1 / z }, func(_, w complex128) complex128 { return -w * w })
	complexExp     = newHolomorphic("exp", cmplx.Exp, func(_, w complex128) complex128 { return w })
	complexLog     = newHolomorphic("log", cmplx.Log, func(z, _ complex128) complex128 { return 1 / z })
)

func init() { later(defineComplex) }

func defineComplex() {
	type c128 = complex128
	for name, h := range map[string]holomorphic{
		"exp":   complexExp,
		"log":   complexLog,
		"log10": newHolomorphic("log10", cmplx.Log10, func(z, _ c128) c128 { return math.Log10E / z }),
		"sqrt":  newHolomorphic("sqrt", cmplx.Sqrt, func(_, w c128) c128 { return 0.5 / w }),
		"sin":   newHolomorphic("sin", cmplx.Sin, func(z, _ c128) c128 { return cmplx.Cos(z) }),
		"cos":   newHolomorphic("cos", cmplx.Cos, func(z, _ c128) c128 { return -cmplx.Sin(z) }),
		"tan":   newHolomorphic("tan", cmplx.Tan, func(_, w c128) c128 { return 1 + w*w }),
		"sinh":  newHolomorphic("sinh", cmplx.Sinh, func(z, _ c128) c128 { return cmplx.Cosh(z) }),
		"cosh":  newHolomorphic("cosh", cmplx.Cosh, func(z, _ c128) c128 { return cmplx.Sinh(z) }),
		"tanh":  newHolomorphic("tanh", cmplx.Tanh, func(_, w c128) c128 { return 1 - w*w }),
		"asin":  newHolomorphic("asin", cmplx.Asin, func(_, w c128) c128 { return 1 / cmplx.Cos(w) }),
		"acos":  newHolomorphic("acos", cmplx.Acos, func(_, w c128) c128 { return -1 / cmplx.Sin(w) }),
		"atan":  newHolomorphic("atan", cmplx.Atan, func(z, _ c128) c128 { return 1 / (1 + z*z) }),
		"asinh": newHolomorphic("asinh", cmplx.Asinh, func(_, w c128) c128 { return 1 / cmplx.Cosh(w) }),
		"acosh": newHolomorphic("acosh", cmplx.Acosh, func(_, w c128) c128 { return 1 / cmplx.Sinh(w) }),
		"atanh": newHolomorphic("atanh", cmplx.Atanh, func(z, _ c128) c128 { return 1 / (1 - z*z) }),
	} {
		define(name, tComplex, params(tComplex), func(c *Call, a []value.Value) value.Value { return h.at(c, complexAt(a[0], 0)).value() })
	}
	define("arg", tReal, params(tComplex), func(c *Call, a []value.Value) value.Value {
		return value.OfReal(c.Apply(complexLog.im, a[0].Data...))
	})
	define("norm", tReal, params(tComplex), func(c *Call, a []value.Value) value.Value { return value.OfReal(c.cnorm(complexAt(a[0], 0))) })
	define("polar", tComplex, params(tReal, tReal), func(c *Call, a []value.Value) value.Value {
		return c.cmul(cval{re: a[0].X}, complexExp.at(c, cval{im: a[1].X})).value()
	})
	define("proj", tComplex, params(tComplex), func(c *Call, a []value.Value) value.Value {
		z, inf := complexAt(a[0], 0), graph.Const(math.Inf(1))
		infinite := c.Or(c.Equal(c.Abs(z.re), inf), c.Equal(c.Abs(z.im), inf))
		return value.OfComplex(c.Select(infinite, inf, z.re), c.Select(infinite, graph.Val{}, z.im))
	})
	defineComplexParts()
	defineToComplex()
}

var modulusFunc = graph.NewFunc("abs", func(partials, x []float64, _ graph.Wanted) float64 {
	r := math.Hypot(x[0], x[1])
	partials[0], partials[1] = x[0]/r, x[1]/r
	return r
})

func defineComplexParts() {
	match := func(result func(value.Kind) value.Kind) matcher {
		return func(a []value.Type) (value.Type, bool) {
			if len(a) != 1 {
				return value.Type{}, false
			}
			return result(a[0].Kind).Array(a[0].Dims), a[0].Kind.IsComplex()
		}
	}
	for name, f := range map[string]func(c *Call, z cval) graph.Val{
		"get_real": func(_ *Call, z cval) graph.Val { return z.re },
		"get_imag": func(_ *Call, z cval) graph.Val { return z.im },
		"abs":      func(c *Call, z cval) graph.Val { return c.Apply(modulusFunc, z.re, z.im) },
	} {
		eval := func(c *Call, a []value.Value) value.Value {
			out := make([]graph.Val, len(a[0].Data)/2)
			for i := range out {
				out[i] = f(c, complexAt(a[0], i))
			}
			return value.Of(realKind(a[0].Kind), out, a[0].Shape...)
		}
		define(name, tReal, params(tComplex), eval)
		defineGeneric(name, match(realKind), eval)
	}
	conjugate := func(c *Call, a []value.Value) value.Value {
		out := value.Zeros(a[0].Kind, a[0].Shape...)
		for i := range len(out.Data) / 2 {
			z := complexAt(a[0], i)
			cval{z.re, c.Neg(z.im)}.store(out.Data, i)
		}
		return out
	}
	define("conj", tComplex, params(tComplex), conjugate)
	defineGeneric("conj", match(complexKind), conjugate)
}

func defineToComplex() {
	define("to_complex", tComplex, nil, func(*Call, []value.Value) value.Value { return cval{}.value() })
	define("to_complex", tComplex, params(tReal), func(_ *Call, a []value.Value) value.Value { return cval{re: a[0].X}.value() })
	define("to_complex", tComplex, params(tReal, tReal), func(_ *Call, a []value.Value) value.Value { return value.OfComplex(a[0].X, a[1].X) })
	defineGeneric("to_complex", func(a []value.Type) (value.Type, bool) {
		t, ok := matchBroadcast(a)
		return complexKind(t.Kind).Array(t.Dims), ok && !t.Kind.IsComplex()
	}, func(c *Call, a []value.Value) value.Value {
		join := operation{onComplex: func(_ *Call, x, y cval) cval { return cval{x.re, y.re} }}
		return join.elementwise(c, []value.Value{widen(a[0], tComplex), widen(a[1], tComplex)})
	})
}

// A cmat is a complex matrix, as its two parts.
type cmat struct{ re, im mat }

// cmatOf splits a complex vector, row vector or matrix.
func cmatOf(v value.Value) cmat { return splitComplex(v.Data, v.Rows(), v.Cols()) }

func splitComplex(data []graph.Val, rows, cols int) cmat {
	re, im := make([]graph.Val, rows*cols), make([]graph.Val, rows*cols)
	for i := range re {
		re[i], im[i] = data[2*i], data[2*i+1]
	}
	return cmat{mat{rows, cols, re}, mat{rows, cols, im}}
}

func (m cmat) at(i, j int) cval { return cval{m.re.at(i, j), m.im.at(i, j)} }

func (m cmat) t() cmat { return cmat{m.re.t(), m.im.t()} }

// as returns m as a value of a complex kind.
func (m cmat) as(k value.Kind) value.Value {
	data := make([]graph.Val, 2*len(m.re.v))
	for i := range m.re.v {
		cval{m.re.v[i], m.im.v[i]}.store(data, i)
	}
	return ofRank(k, data, m.re.rows, m.re.cols)
}

func (c *Call) cproduct(a, b cmat) cmat {
	re, im := c.product(a.re, b.re), c.product(a.re, b.im)
	re.v = zipVals(re.v, c.product(a.im, b.im).v, c.Sub)
	im.v = zipVals(im.v, c.product(a.im, b.re).v, c.Add)
	return cmat{re, im}
}
