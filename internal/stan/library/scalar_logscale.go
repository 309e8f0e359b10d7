package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Link functions, and arithmetic on logarithms.

func init() { later(defineLinks); later(defineLogArithmetic) }

var phiFunc = graph.NewUnary("Phi", special.Phi, func(x, _ float64) float64 { return special.NormalDensity(x) })

func defineLinks() {
	invPhi := unaryOf(graph.NewUnary("inv_Phi", special.InvPhi,
		func(_, z float64) float64 { return 1 / special.NormalDensity(z) })).within(0, 1)
	for name, f := range map[string]scalarUnary{
		"logit":           func(c *Call, p graph.Val) graph.Val { return c.Log(c.Div(p, c.Sub(graph.One, p))) },
		"inv_logit":       onBuilder((*graph.Builder).InvLogit),
		"log_inv_logit":   func(c *Call, x graph.Val) graph.Val { return c.Neg(c.Log1pExp(c.Neg(x))) },
		"log1m_inv_logit": func(c *Call, x graph.Val) graph.Val { return c.Neg(c.Log1pExp(x)) },
		"inv_cloglog":     unaryOf(invCloglogFunc),
		"Phi":             unaryOf(phiFunc),
		"Phi_approx": func(c *Call, x graph.Val) graph.Val {
			return c.InvLogit(c.Mul(x, c.Shift(1.5976, c.Scale(0.07056, c.Square(x)))))
		},
		"inv_Phi":       invPhi,
		"std_normal_qf": invPhi,
		"std_normal_log_qf": unaryOf(graph.NewUnary("std_normal_log_qf", special.InvLogPhi, func(_, z float64) float64 {
			_, slope := special.LogPhi(z)
			return 1 / slope
		})).within(math.Inf(-1), 0),
	} {
		vectoriseUnary(name, f)
	}
}

var log1mExpFunc = graph.NewUnary("log1m_exp", special.Log1mExp, func(x, _ float64) float64 {
	if x == 0 {
		return 0
	}
	return -1 / math.Expm1(-x)
})

var logDiffExpFunc = newPairFunc("log_diff_exp", func(x, y float64) (float64, float64, float64) {
	if x == y && x < math.Inf(1) {
		return math.Inf(-1), 0, 0
	}
	dy := -1 / math.Expm1(x-y)
	return x + special.Log1mExp(y-x), 1 - dy, dy
})

func scalarLogDiffExp(b *graph.Builder, x, y graph.Val) graph.Val {
	if y.Is(math.Inf(-1)) {
		return x
	}
	return b.Apply(logDiffExpFunc, x, y)
}

func scalarLogSumExp(b *graph.Builder, x, y graph.Val) graph.Val { return b.LogSumExp(x, y) }

// scalarTimesLog returns x × logarithm, taking 0 × log 0 to be 0 where either is a constant.
func scalarTimesLog(b *graph.Builder, x, logarithm graph.Val) graph.Val {
	if x.Is(0) || math.IsInf(logarithm.Float(), 0) {
		return b.Select(x, b.Mul(x, logarithm), graph.Val{})
	}
	return b.Mul(x, logarithm)
}

// logLogisticGap returns log(inv_logit(x) − inv_logit(y)), given log(1 − exp(y − x)).
func logLogisticGap(b *graph.Builder, x, y, width graph.Val) graph.Val {
	return b.Sub(width, b.Add(b.Log1pExp(b.Neg(x)), b.Log1pExp(y)))
}

func defineLogArithmetic() {
	vectoriseUnary("log1p_exp", onBuilder((*graph.Builder).Log1pExp))
	vectoriseUnary("log1m_exp", unaryOf(log1mExpFunc))
	for name, f := range map[string]scalarBinary{
		"log_sum_exp":  func(c *Call, x, y graph.Val) graph.Val { return c.LogSumExp(x, y) },
		"log_diff_exp": func(c *Call, x, y graph.Val) graph.Val { return scalarLogDiffExp(c.Builder, x, y) },
		"log_inv_logit_diff": func(c *Call, x, y graph.Val) graph.Val {
			return logLogisticGap(c.Builder, x, y, c.Apply(log1mExpFunc, c.Sub(y, x)))
		},
		"lmultiply": func(c *Call, x, y graph.Val) graph.Val {
			if !x.IsConst() && !y.IsConst() {
				y = c.Select(c.Or(x, y), y, graph.One)
			}
			return scalarTimesLog(c.Builder, x, c.Log(y))
		},
	} {
		vectoriseBinary(name, f)
	}
	vectoriseBinaryAs("binary_log_loss", pairing{firstInt: true, result: realResult}, func(c *Call, y, p graph.Val) graph.Val {
		return c.Neg(c.Select(y, c.Log(p), c.Log1p(c.Neg(p))))
	})

	define("log_mix", tReal, params(tReal, tReal, tReal), func(c *Call, args []value.Value) value.Value {
		theta, first, second := args[0].X, args[1].X, args[2].X
		c.Check("theta", theta, graph.Probability)
		c.Check("the first log density", first, graph.NotNaN)
		c.Check("the second log density", second, graph.NotNaN)
		return value.OfReal(c.LogSumExp(c.Add(c.Log(theta), first), c.Add(c.Log1p(c.Neg(theta)), second)))
	})
	defineGeneric("log_mix", func(args []value.Type) (value.Type, bool) {
		sequence := func(t value.Type) bool { return vectorisable(t, false) && !t.IsScalar() }
		return tReal, len(args) == 2 && sequence(args[0]) && (sequence(args[1]) || isVectors(args[1]))
	}, logMixture)
}

// logMixture adds up the log mixtures of one or many vectors of log densities.
func logMixture(c *Call, args []value.Value) value.Value {
	theta, densities := args[0], args[1]
	k := theta.Len()
	if got := densities.Shape[len(densities.Shape)-1]; got != k && densities.Len() > 0 {
		c.Fail("there are %d weights but %d log densities", k, got)
	}
	if densities.Len() == 0 {
		return value.OfReal(graph.Val{})
	}
	c.CheckAll("theta", theta, graph.Probability)
	c.CheckAll("the log densities", densities, graph.Finite)
	logTheta := c.column(theta).log()
	mixtures := make([]graph.Val, densities.Len()/k)
	for i := range mixtures {
		mixtures[i] = c.LogSumExp(logTheta.add(column{c: c, rows: densities.Data[i*k:][:k]}).rows...)
	}
	return value.OfReal(c.Sum(mixtures...))
}

// isVectors reports whether t is a vector or row vector, or an array of them.
func isVectors(t value.Type) bool {
	return (t.Kind == value.Vector || t.Kind == value.RowVector) && t.Dims <= 1
}
