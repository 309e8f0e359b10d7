package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
)

// The primitives that distributions need beyond the Builder's. A tail of
// probability 0 or 1 has no slope, so that exp and log_sum_exp of it stay finite.

// withSlope defines a function that computes its value and derivative together.
func withSlope(name string, f func(x float64) (y, slope float64)) *graph.Func {
	return graph.NewFunc(name, func(d, x []float64, _ graph.Wanted) (y float64) {
		y, d[0] = f(x[0])
		return y
	})
}

// A tailFunc is the log of the lower and of the upper tail of a distribution.
type tailFunc struct{ lower, upper *graph.Func }

func newTailFunc(name string, eval func(d, x []float64, upper bool) float64) tailFunc {
	side := func(suffix string, upper bool) *graph.Func {
		return graph.NewFunc(name+suffix, func(d, x []float64, _ graph.Wanted) float64 { return eval(d, x, upper) })
	}
	return tailFunc{side("_lcdf", false), side("_lccdf", true)}
}

func (t tailFunc) side(upper bool) *graph.Func {
	if upper {
		return t.upper
	}
	return t.lower
}

// perUnit turns a derivative for log x into one for x.
func perUnit(slope, x float64) float64 {
	if slope == 0 {
		return 0
	}
	return slope / x
}

var logPhiFunc = graph.LogPhiFunc

var gammaTailFunc = newTailFunc("gamma", func(d, x []float64, upper bool) float64 {
	t := special.GammaTail(x[0], x[1], upper)
	d[0], d[1] = t.DA, perUnit(t.DX, x[1])
	return t.Log
})

// gammaTail is a log tail of Gamma(shape, 1) at x.
func gammaTail(upper bool, shape, x column) column { return shape.apply(gammaTailFunc.side(upper), x) }

var betaTailFunc = newTailFunc("beta", func(d, x []float64, upper bool) float64 {
	u, v := x[2], x[3]
	t := special.BetaTail(x[0], x[1], u, v, upper)
	d[0], d[1], d[2], d[3] = t.DA, t.DB, perUnit(t.DX, u), -perUnit(t.DX, v)
	return t.Log
})

// betaTail is a log tail of Beta(a, b) at u / (u + v), a form that is precise at both ends.
func betaTail(upper bool, a, b, u, v column) column {
	return a.apply(betaTailFunc.side(upper), b, u, v)
}

var studentTailFunc = graph.NewFunc("student_t_lcdf", func(d, x []float64, _ graph.Wanted) (y float64) {
	y, d[0], d[1] = special.StudentTail(x[0], x[1])
	return y
})

var cauchyTailFunc = withSlope("cauchy_lcdf", func(z float64) (float64, float64) {
	p := math.Atan2(1, math.Abs(z)) / math.Pi
	logP := math.Log(p)
	if z > 0 {
		p, logP = 1-p, math.Log1p(-p)
	}
	r := math.Hypot(1, z)
	return logP, 1 / (math.Pi * p * r) / r
})

// logInvCloglogFunc is log(1 − exp(−eᵗ)).
var logInvCloglogFunc = withSlope("log_inv_cloglog", func(t float64) (float64, float64) {
	switch {
	case t < -40:
		return t, 1
	case t > 7:
		return 0, 0
	}
	h := math.Exp(t)
	return special.Log1mExp(-h), h / math.Expm1(h)
})

// invCloglogFunc is 1 − exp(−eᵗ). It is one node, so that a mass can recognise it.
var invCloglogFunc = withSlope("inv_cloglog", func(t float64) (float64, float64) {
	if t > 7 {
		return 1, 0
	}
	h := math.Exp(t)
	return -math.Expm1(-h), h * math.Exp(-h)
})

// hazardTail is the log of the survival exp(−H) or of its complement, given log H.
func hazardTail(survival bool, logHazard column) column {
	if survival {
		return logHazard.exp().neg()
	}
	return logHazard.apply(logInvCloglogFunc)
}

// logRisingRatioFunc is log(Γ(x + n) / (Γ(x) xⁿ)), for a constant or integer n.
var logRisingRatioFunc = graph.NewFunc("log_rising_ratio", func(d, x []float64, _ graph.Wanted) (y float64) {
	y, d[0] = special.LogRisingRatio(x[0], x[1])
	d[1] = 0
	return y
})

// logRisingRatio is for the density of y. Rows of data share a few such terms.
// Where y too is unknown they do not, so it takes a form for the vector kernels.
func (x column) logRisingRatio(n, y column) column {
	return x.byRow(func(i int) graph.Val {
		b, x, n := x.c, x.at(i), n.at(i)
		exact := func() graph.Val { return b.Apply(logRisingRatioFunc, x, n) }
		switch {
		case n.Is(0) || n.Is(1):
			return graph.Val{}
		case x.IsConst() || y.rows != nil || y.x.IsConst():
			return exact()
		}
		return b.Shortcut(x, b.Sub(b.Sub(b.Lgamma(b.Add(x, n)), b.Lgamma(x)), b.Mul(n, b.Log(x))), exact)
	}, n)
}

func (x column) logRising(n column) column { return x.apply(logRisingFunc, n) }
func (x column) logBeta(y column) column   { return x.apply(lbetaFunc, y) }

var logChooseFunc = graph.NewStep("log_choose", func(x []float64) float64 {
	if n, k := x[0], x[1]; 0 <= k && k <= n && n < 256 { // beyond which the terms cancel
		return special.LogFactorial(n) - special.LogFactorial(k) - special.LogFactorial(n-k)
	}
	return lchooseFunc.Eval(make([]float64, 2), x, 0)
})

// logChoose is for counts with k ≤ x.
func (x column) logChoose(k column) column { return x.apply(logChooseFunc, k) }

// logPhiGapFunc is log(Φ(x) − Φ(y)) for x > y. It is given x − y too, from before either was rounded.
var logPhiGapFunc = graph.NewFunc("log_Phi_gap", func(d, in []float64, _ graph.Wanted) float64 {
	x, y, width := in[0], in[1], in[2]
	// By symmetry, work on the side where the probabilities are small.
	near, nearSlope := special.LogPhi(min(x, -y))
	far, farSlope := special.LogPhi(min(y, -x))
	fall := near - far
	if near < -1e3 {
		fall = width*math.Abs(x+y)/2 + math.Log(farSlope/nearSlope)
	}
	odds := 1 / math.Expm1(fall)
	if d[0], d[1], d[2] = nearSlope*(1+odds), -farSlope*odds, 0; x > -y {
		d[0], d[1] = -d[1], -d[0]
	}
	return near + special.Log1mExp(-fall)
})
