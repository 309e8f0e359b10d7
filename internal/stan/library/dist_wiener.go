package library

import (
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// The first passage time of a diffusion, which has too many parameters, and too
// many signatures, to be a distribution like the others.

func init() {
	later(func() {
		defineWiener("wiener_lpdf", special.PassageAt)
		defineWiener("wiener_lcdf_unnorm", special.PassageBefore)
		defineWiener("wiener_lccdf_unnorm", special.PassageAfter)
	})
}

var wienerArguments = [...]argument{
	positiveArg(theVariate), positiveArg("alpha"), {name: "tau", allowed: graph.NonNegativeFinite},
	{name: "beta", allowed: insideUnit}, finiteArg("delta"), {name: "var_delta", allowed: graph.NonNegativeFinite},
	probabilityArg("var_beta"), {name: "var_tau", allowed: graph.NonNegativeFinite},
}

func defineWiener(name string, measure special.Passage) {
	f := graph.NewFunc(name, func(d, x []float64, _ graph.Wanted) float64 {
		w := special.Wiener{Boundary: x[1], Start: x[2], Drift: x[3], DriftSD: x[4], StartWidth: x[5], DelayWidth: x[6]}
		logP, gradient := w.Log(measure, x[0])
		copy(d, gradient[:])
		return logP
	})
	// used counts the arguments but a last one that asks for a precision, which is always met.
	used := func(n int) int {
		if n == 7 || n == 9 || n == 6 && measure != special.PassageAt {
			return n - 1
		}
		return n
	}
	defineGeneric(name, func(args []value.Type) (value.Type, bool) {
		n := len(args)
		for i, t := range args {
			if !vectorisable(t, false) || i >= used(n) && !t.IsScalar() {
				return tReal, false
			}
		}
		return tReal, n >= 5 && n <= 9 && (n != 7 || measure == special.PassageAt)
	}, func(c *Call, args []value.Value) value.Value {
		args = args[:used(len(args))]
		if commonLength(c, args) == 0 {
			return c.sumTerms([]graph.Val{})
		}
		var p [len(wienerArguments)]column
		for i, a := range wienerArguments {
			if p[i].c = c; i < len(args) {
				c.CheckAll(a.name, args[i], a.allowed)
				p[i] = c.column(args[i])
			}
		}
		y, alpha, tau, beta, width := p[0], p[1], p[2], p[3], p[6]
		less := (*graph.Builder).Less
		tau.ensure(less, y, "tau is %g, but must be less than the variate, %g")
		if len(args) > 6 {
			width.scale(0.5).ensure(less, beta, "half of var_beta is %g, but must be less than beta, %g")
			width.scale(0.5).ensure(less, beta.oneMinus(), "half of var_beta is %g, but must be less than 1 - beta, %g")
		}
		return y.sub(tau).apply(f, alpha, beta, p[4], p[5], width, p[7]).total()
	})
}
