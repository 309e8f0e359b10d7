package library

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineErrorFunctions); later(defineBessels); later(defineHypergeometrics) }

func defineErrorFunctions() {
	slope := func(x float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }
	vectoriseUnary("erf", unaryOf(graph.NewUnary("erf", math.Erf, func(x, _ float64) float64 { return slope(x) })))
	vectoriseUnary("erfc", unaryOf(graph.NewUnary("erfc", math.Erfc, func(x, _ float64) float64 { return -slope(x) })))
	vectoriseUnary("inv_erfc", unaryOf(graph.NewUnary("inv_erfc",
		func(p float64) float64 { return -special.InvPhi(p/2) / math.Sqrt2 },
		func(_, y float64) float64 { return -1 / slope(y) })).within(0, 2))
	vectoriseBinary("owens_t", binaryOf(newPairFunc("owens_t", special.OwensT)))

	lambert := func(name string, lower bool, hi float64) {
		vectoriseUnary(name, unaryOf(graph.NewUnary(name,
			func(x float64) float64 { return special.LambertW(x, lower) },
			func(_, w float64) float64 { return math.Exp(-w) / (1 + w) })).within(-1/math.E, hi))
	}
	lambert("lambert_w0", false, math.Inf(1))
	lambert("lambert_wm1", true, 0)
}

// maxBesselOrder bounds the recurrences, which take a step for each order.
const maxBesselOrder = 1e6

func defineBessels() {
	order := argument{name: "the order", allowed: graph.Range{Lo: -maxBesselOrder, Hi: maxBesselOrder}}
	// The derivative is a combination of the two neighbouring orders.
	bessel := func(name string, f func(n int, x float64) float64, below, above float64, x argument) {
		vectoriseBinaryAs(name, pairing{firstInt: true, result: realResult},
			binaryOf(graph.NewFunc(name, func(d, x []float64, want graph.Wanted) float64 {
				if !order.allowed.Contains(x[0]) {
					return math.NaN()
				}
				n := int(x[0])
				if d[0] = 0; want.Has(1) {
					d[1] = below*f(n-1, x[1]) + above*f(n+1, x[1])
				}
				return f(n, x[1])
			})).within(order, x))
	}
	bessel("bessel_first_kind", math.Jn, 0.5, -0.5, unchecked("x"))
	bessel("bessel_second_kind", math.Yn, 0.5, -0.5, atLeastArg("x", 0))
	bessel("modified_bessel_first_kind", special.BesselI, 0.5, 0.5, unchecked("z"))
	bessel("modified_bessel_second_kind", special.BesselK, -0.5, -0.5, atLeastArg("z", 0))
	vectoriseBinary("log_modified_bessel_first_kind",
		binaryOf(newPairFunc("log_bessel_i", special.LogBesselI)).within(atLeastArg("v", 0), atLeastArg("z", 0)))
}

// hypergeometricFuncs holds pFq for each p.
var hypergeometricFuncs = sync.OnceValue(func() (all [special.MaxHypergeometric + 1]*graph.Func) {
	for p := range all {
		all[p] = graph.NewFunc(fmt.Sprintf("hypergeometric_%dFq", p), func(d, x []float64, want graph.Wanted) float64 {
			for i := range x {
				if want.Has(i) {
					d[i] = special.Hypergeometric(x, p, i)
				}
			}
			return special.Hypergeometric(x, p, -1)
		})
	}
	return all
})

// hypergeometricSeries takes the p numerators, the denominators and then z.
func hypergeometricSeries(c *Call, p int, x []graph.Val) graph.Val {
	if len(x) > special.MaxHypergeometric+1 {
		c.Fail("there are %d parameters; the limit is %d", len(x)-1, special.MaxHypergeometric)
	}
	f := c.Apply(hypergeometricFuncs()[p], x...)
	c.checkWithin(f, graph.NotNaN, func() string {
		return "the series diverges at these arguments, or cannot be summed to eight digits"
	})
	return f
}

func defineHypergeometrics() {
	defineReals("hypergeometric_1F0", 2, func(c *Call, x []graph.Val) graph.Val {
		c.Check("z", x[1], graph.Range{Lo: -insideUnit.Hi, Hi: insideUnit.Hi})
		return c.Exp(c.Mul(c.Neg(x[0]), c.Log1p(c.Neg(x[1]))))
	})
	defineReals("hypergeometric_2F1", 4, func(c *Call, x []graph.Val) graph.Val { return hypergeometricSeries(c, 2, x) })

	list := slot{tInts, tReals, tVector, tRowVector}
	general := func(c *Call, args []value.Value) value.Value {
		return value.OfReal(hypergeometricSeries(c, args[0].Len(), slices.Concat(args[0].Data, args[1].Data, args[2].Vals())))
	}
	defineSlots("hypergeometric_pFq", tReal, []slot{list, list, scalarSlot}, general)
	defineSlots("hypergeometric_3F2", tReal, []slot{list, list, scalarSlot}, func(c *Call, args []value.Value) value.Value {
		if args[0].Len() != 3 || args[1].Len() != 2 {
			c.Fail("a and b have %d and %d elements, but must have 3 and 2", args[0].Len(), args[1].Len())
		}
		return general(c, args)
	})
}
