package graph

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Exp returns eˣ.
func (b *Builder) Exp(x Val) Val { return b.Apply(ExpFunc, x) }

// Expm1mx returns eˣ − 1 − x, without cancellation.
func (b *Builder) Expm1mx(x Val) Val { return b.Apply(expm1mxFunc, x) }

// Log returns the natural logarithm.
func (b *Builder) Log(x Val) Val { return b.Apply(logFunc, x) }

// Log1p returns log(1 + x).
func (b *Builder) Log1p(x Val) Val { return b.Apply(log1pFunc, x) }

// Sqrt returns √x.
func (b *Builder) Sqrt(x Val) Val { return b.Apply(sqrtFunc, x) }

// Inv returns 1 / x.
func (b *Builder) Inv(x Val) Val { return b.Apply(invFunc, x) }

// InvLogit returns 1 / (1 + e⁻ˣ).
func (b *Builder) InvLogit(x Val) Val { return b.Apply(invLogitFunc, x) }

// Tanh returns the hyperbolic tangent.
func (b *Builder) Tanh(x Val) Val { return b.Apply(tanhFunc, x) }

// Log1pExp returns log(1 + eˣ).
func (b *Builder) Log1pExp(x Val) Val { return b.Apply(log1pExpFunc, x) }

// Lgamma returns log |Γ(x)|.
func (b *Builder) Lgamma(x Val) Val { return b.Apply(lgammaFunc, x) }

// Abs returns |x|.
func (b *Builder) Abs(x Val) Val { return b.Apply(absFunc, x) }

// Pow returns xʸ.
func (b *Builder) Pow(x, y Val) Val {
	switch {
	case x.IsConst() && y.IsConst():
	case y.Is(0):
		return One
	case y.Is(1):
		return x
	case y.Is(2):
		return b.Square(x)
	case y.Is(3):
		return b.Mul(b.Square(x), x)
	case y.Is(0.5):
		return b.Sqrt(x)
	case y.Is(-1):
		return b.Inv(x)
	case y.Is(-2):
		return b.Inv(b.Square(x))
	case PositiveFinite.Contains(x.Float()) && !x.Is(1):
		return b.Exp(b.Mul(b.Log(x), y))
	}
	return b.Apply(powFunc, x, y)
}

// LogSumExp returns log Σ exp(x[i]), which is −Inf for no terms.
func (b *Builder) LogSumExp(x ...Val) Val {
	switch len(x) {
	case 0:
		return Const(math.Inf(-1))
	case 1:
		return x[0]
	}
	// Pairs keep the tree shallow, so that each level is one batch.
	left, right := b.LogSumExp(x[:len(x)/2]...), b.LogSumExp(x[len(x)/2:]...)
	switch {
	case left.Is(math.Inf(-1)):
		return right
	case right.Is(math.Inf(-1)):
		return left
	}
	return b.Apply(LogSumExpFunc, left, right)
}

// vectorised defines a function of one operand from its scalar and vector forms.
func vectorised(name string, cost float64, unary func(float64) (float64, float64), vector func(dst, derivative, x []float64)) *Func {
	return &Func{name: name, Cost: cost, Unary: unary, Vector: vector,
		Eval: func(partials, x []float64, _ Wanted) (y float64) {
			y, partials[0] = unary(x[0])
			return y
		}}
}

func (f *Func) withSlope(s Slope) *Func { f.Slope = s; return f }

func (f *Func) withReduce(reduce func(derivative, x []float64) float64) *Func {
	f.Reduce = reduce
	return f
}

// ExpFunc is eˣ.
var ExpFunc = vectorised("exp", 6,
	func(x float64) (float64, float64) { y := simd.ScalarExp(x); return y, y },
	func(dst, _, x []float64) { simd.Exp(dst, x) },
).withSlope(SlopeValue).withReduce(sumExp).as(PrimitiveExp)

func sumExp(derivative, x []float64) float64 {
	simd.Exp(derivative, x)
	return simd.Sum(derivative)
}

var expm1mxFunc = vectorised("expm1mx", 16,
	func(x float64) (float64, float64) { return special.Expm1mx(x), math.Expm1(x) },
	func(dst, d, x []float64) {
		simd.Exp(d, x)
		for i, t := range x[:len(dst)] {
			if math.Abs(t) < special.NearZero {
				y := special.Expm1mxNearZero(t)
				dst[i], d[i] = y, y+t
			} else {
				dst[i], d[i] = d[i]-1-t, d[i]-1
			}
		}
	})

var logFunc = vectorised("log", 6,
	func(x float64) (float64, float64) { return simd.ScalarLog(x), 1 / x },
	func(dst, d, x []float64) { simd.Log(dst, x); simd.Inv(d, x) },
).withReduce(simd.SumLog).as(PrimitiveLog)

var log1pFunc = vectorised("log1p", 8,
	func(x float64) (float64, float64) { return math.Log1p(x), 1 / (1 + x) },
	func(dst, d, x []float64) { simd.Log1p(dst, x); simd.Affine(d, 1, x, 1); simd.Inv(d, d) },
).as(PrimitiveLog1p)

var sqrtFunc = vectorised("sqrt", 4,
	func(x float64) (float64, float64) { y := math.Sqrt(x); return y, 0.5 / y },
	simd.SqrtSlope,
).as(PrimitiveSqrt)

var invFunc = vectorised("inv", 3,
	func(x float64) (float64, float64) { y := 1 / x; return y, -y * y },
	simd.InvSlope,
).as(PrimitiveInv)

// The derivative is p(x) p(−x), since 1 − p(x) would cancel in the right tail.
var invLogitFunc = vectorised("inv_logit", 10,
	func(x float64) (float64, float64) {
		e := simd.ScalarExp(-math.Abs(x))
		p := 1 / (1 + e)
		if x < 0 {
			return e * p, e * p * p
		}
		return p, e * p * p
	},
	func(dst, d, x []float64) {
		simd.InvLogit(dst, x)
		simd.Affine(d, -1, x, 0)
		simd.InvLogit(d, d)
		simd.Mul(d, d, dst)
	},
).as(PrimitiveInvLogit)

var tanhFunc = vectorised("tanh", 12,
	func(x float64) (float64, float64) { y := math.Tanh(x); return y, 1 - y*y },
	func(dst, d, x []float64) { simd.Tanh(dst, x); simd.Mul(d, dst, dst); simd.Affine(d, -1, d, 1) })

var log1pExpFunc = vectorised("log1p_exp", 16,
	func(x float64) (float64, float64) {
		y, dx, _ := LogSumExp2(x, 0)
		return y, dx
	},
	simd.Log1pExp,
).withReduce(simd.SumLog1pExp).as(PrimitiveLog1pExp)

var lgammaFunc = vectorised("lgamma", 40,
	func(x float64) (float64, float64) {
		y, _ := math.Lgamma(x)
		return y, special.Digamma(x)
	},
	simd.Lgamma)

// LogPhiFunc is the log of the standard normal CDF.
var LogPhiFunc = vectorised("log_Phi", 40, special.LogPhi, simd.LogPhi)

var absFunc = NewUnary("abs", math.Abs, func(x, _ float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(1, x)
}).as(PrimitiveAbs)

var powFunc = NewFunc("pow", func(partials, x []float64, want Wanted) float64 {
	base, power := x[0], x[1]
	y := math.Pow(base, power)
	if base == 0 { // as in Stan, which gives no gradient there
		partials[0], partials[1] = 0, 0
		return y
	}
	partials[0] = power * y / base
	if want.Has(1) {
		partials[1] = y * simd.ScalarLog(base)
	}
	return y
})

// LogSumExpFunc is log(eˣ + eʸ).
var LogSumExpFunc = &Func{name: "log_sum_exp", Cost: 16, Primitive: PrimitiveLogSumExp, Binary: simd.LogSumExp2,
	Eval: func(partials, x []float64, _ Wanted) (y float64) {
		y, partials[0], partials[1] = LogSumExp2(x[0], x[1])
		return y
	}}

// LogSumExp2 returns log(eˣ + eʸ) and its partial derivatives.
func LogSumExp2(x, y float64) (sum, dx, dy float64) {
	swapped := x < y
	if swapped {
		x, y = y, x
	}
	if x == y { // two equal infinities have no difference
		return x + math.Ln2, 0.5, 0.5
	}
	e := simd.ScalarExp(y - x)
	u := 1 + e
	p := 1 / u
	// The last term restores what rounding 1 + e lost.
	sum = x + (simd.ScalarLog(u) + (e-(u-1))*p)
	if swapped {
		return sum, e * p, p
	}
	return sum, p, e * p
}
