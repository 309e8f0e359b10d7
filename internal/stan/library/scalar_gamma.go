package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/special"
)

// The gamma function and its kin.

func init() { later(defineGammaFunctions); later(defineFactorials); later(defineIncomplete) }

func scalarLgamma(b *graph.Builder, x graph.Val) graph.Val {
	if x.IsConst() {
		return graph.Const(special.Lgamma(x.Float()))
	}
	return b.Lgamma(x)
}

func scalarLogFactorial(b *graph.Builder, n graph.Val) graph.Val {
	if n.IsConst() {
		return graph.Const(special.LogFactorial(n.Float()))
	}
	return b.Lgamma(b.Shift(1, n))
}

// logMultiGamma is the log of the multivariate gamma function of dimension k.
func logMultiGamma(b *graph.Builder, k int, x graph.Val) graph.Val {
	sum := graph.Const(float64(k) * float64(k-1) / 4 * math.Log(math.Pi))
	for j := range k {
		sum = b.Add(sum, scalarLgamma(b, b.Shift(-float64(j)/2, x)))
	}
	return sum
}

// newCostlyPairFunc defines a function of two operands whose partial derivatives
// are worth skipping when they are not wanted.
func newCostlyPairFunc(name string, f, dx, dy func(x, y float64) float64) *graph.Func {
	return graph.NewFunc(name, func(d, x []float64, want graph.Wanted) float64 {
		if want.Has(0) {
			d[0] = dx(x[0], x[1])
		}
		if want.Has(1) {
			d[1] = dy(x[0], x[1])
		}
		return f(x[0], x[1])
	})
}

var (
	lbetaFunc = newCostlyPairFunc("lbeta", special.LogBeta,
		func(a, b float64) float64 { return -special.DigammaDiff(a, b) },
		func(a, b float64) float64 { return -special.DigammaDiff(b, a) })
	logRisingFunc = newCostlyPairFunc("log_rising_factorial", special.LogRising, special.DigammaDiff,
		func(x, n float64) float64 { return special.Digamma(x + n) })
	lchooseFunc = newCostlyPairFunc("lchoose", special.LogChoose,
		func(n, k float64) float64 { return special.DigammaDiff(n-k+1, k) },
		func(n, k float64) float64 { return special.DigammaDiff(k+1, n-2*k) })
)

func unchecked(name string) argument { return argument{name: name, allowed: graph.NotNaN} }

func atLeastArg(name string, lo float64) argument {
	return argument{name: name, allowed: graph.Range{Lo: lo, Hi: math.Inf(1)}}
}

func defineGammaFunctions() {
	vectoriseUnary("lgamma", onBuilder(scalarLgamma))
	vectoriseUnary("tgamma", unaryOf(graph.NewUnary("tgamma", math.Gamma,
		func(x, y float64) float64 { return y * special.Digamma(x) })))
	vectoriseUnary("digamma", unaryOf(graph.NewUnary("digamma", special.Digamma,
		func(x, _ float64) float64 { return special.Trigamma(x) })))
	vectoriseUnary("trigamma", unaryOf(graph.NewUnary("trigamma", special.Trigamma,
		func(x, _ float64) float64 { return special.Tetragamma(x) })))

	lbeta := binaryOf(lbetaFunc).within(atLeastArg("alpha", 0), atLeastArg("beta", 0))
	vectoriseBinary("lbeta", lbeta)
	vectoriseBinary("beta", func(c *Call, a, b graph.Val) graph.Val {
		return c.Exp(c.Select(c.Or(c.Less(a, graph.Val{}), c.Less(b, graph.Val{})),
			c.Sub(c.Add(c.Lgamma(a), c.Lgamma(b)), c.Lgamma(c.Add(a, b))), c.Apply(lbetaFunc, a, b)))
	})
	vectoriseBinaryAs("lmgamma", pairing{firstInt: true, result: realResult}, func(c *Call, k, x graph.Val) graph.Val {
		c.Check("the dimension", k, graph.Range{Lo: 0, Hi: 1e6})
		return logMultiGamma(c.Builder, int(c.Force(k)), x)
	})
}

// factorialFunc is x (x + step) (x + 2 step) … with n factors.
func factorialFunc(name string, step float64) *graph.Func {
	return newPairFunc(name, func(x, n float64) (product, dx, _ float64) {
		product = 1
		for k := 0.0; k < n && finite.Is(dx); k++ {
			factor := x + k*step
			product, dx = product*factor, dx*factor+product
			if math.IsInf(product, 0) || math.IsInf(dx, 0) && k+1 < n {
				return finishFactorial(product, factor, step, n-k-1), dx, 0
			}
		}
		return product, dx, 0
	})
}

// finishFactorial multiplies a product that is 0 or about to overflow by the
// factors left after last, of which only the signs matter.
func finishFactorial(product, last, step, left float64) float64 {
	end := last + left*step
	if product == 0 || last*end <= 0 && last == math.Floor(last) {
		return 0
	}
	negatives := 0.0
	if first := last + step; left > 0 {
		negatives = min(left, max(0, math.Ceil(-min(first, end))))
	}
	return math.Inf(1) * product * (1 - 2*math.Mod(negatives, 2))
}

var chooseFunc = graph.NewStep("choose", func(x []float64) float64 {
	n, k := x[0], min(x[1], x[0]-x[1])
	if k < 0 {
		return 0
	}
	ways := 1.0
	for i := 1.0; i <= k && ways <= math.MaxInt32; i++ {
		ways = ways * (n - k + i) / i
	}
	return ways
})

func defineFactorials() {
	count := atLeastArg("n", 0)
	for name, step := range map[string]float64{"rising_factorial": 1, "falling_factorial": -1} {
		vectoriseBinaryAs(name, pairing{secondInt: true, result: sameResult},
			binaryOf(factorialFunc(name, step)).within(unchecked("x"), count))
	}
	positive := argument{name: "x", allowed: graph.Positive}
	vectoriseBinary("log_rising_factorial", binaryOf(logRisingFunc).within(positive, unchecked("n")))
	vectoriseBinary("log_falling_factorial", scalarBinary(func(c *Call, x, n graph.Val) graph.Val {
		return c.Neg(c.Apply(logRisingFunc, c.Shift(1, x), c.Neg(n)))
	}).within(positive, unchecked("n")))
	vectoriseBinary("lchoose", scalarBinary(func(c *Call, n, k graph.Val) graph.Val {
		c.checkDomain("x - y", c.Sub(n, k), graph.Range{Lo: -1, Hi: math.Inf(1)})
		return c.Apply(lchooseFunc, n, k)
	}).within(atLeastArg("x", -1), atLeastArg("y", -1)))
	vectoriseBinaryAs("choose", pairing{true, true, sameResult}, scalarBinary(func(c *Call, n, k graph.Val) graph.Val {
		ways := c.Apply(chooseFunc, n, k)
		c.Ensure(c.LessEqual(ways, graph.Const(math.MaxInt32)), func() string {
			return "the result is too large for an int; use lchoose for its logarithm"
		})
		return ways
	}).within(count, atLeastArg("k", 0)))
}

var invIncBetaFunc = graph.NewFunc("inv_inc_beta", func(d, x []float64, want graph.Wanted) float64 {
	a, b, p := x[0], x[1], x[2]
	q := special.BetaQuantile(a, b, p)
	if want != 0 {
		t := special.BetaTail(a, b, q, 1-q, p > 0.5)
		perLog := perUnit(q*(1-q), t.DX) // the quantile's change with the log of the smaller tail
		d[0], d[1], d[2] = -t.DA*perLog, -t.DB*perLog, perUnit(perLog, p-math.Round(math.Nextafter(p, 0)))
	}
	return q
})

func defineIncomplete() {
	for name, upper := range map[string]bool{"gamma_p": false, "gamma_q": true} {
		vectoriseBinary(name, scalarBinary(func(c *Call, a, z graph.Val) graph.Val {
			return c.Exp(c.Apply(gammaTailFunc.side(upper), a, z))
		}).within(positiveArg("a"), atLeastArg("z", 0)))
	}
	check := func(c *Call, x []graph.Val, last string) {
		c.Check("alpha", x[0], graph.PositiveFinite)
		c.Check("beta", x[1], graph.PositiveFinite)
		c.Check(last, x[2], graph.Probability)
	}
	defineReals("inc_beta", 3, func(c *Call, x []graph.Val) graph.Val {
		check(c, x, "x")
		return c.Exp(c.Apply(betaTailFunc.lower, x[0], x[1], x[2], c.Sub(graph.One, x[2])))
	})
	defineReals("inv_inc_beta", 3, func(c *Call, x []graph.Val) graph.Val {
		check(c, x, "p")
		return c.Apply(invIncBetaFunc, x...)
	})
}
