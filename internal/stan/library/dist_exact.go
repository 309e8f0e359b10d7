package library

import (
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// The textbook formulas of densities run on the vector kernels and reduce to
// sufficient statistics, but cancel at huge shapes and counts. These do not.

// unlessHuge returns x, whose terms of about the given size cancel, or where that
// loses too much, f(args...).
func (x column) unlessHuge(size column, f *graph.Func, args ...column) column {
	in := make([]graph.Val, len(args))
	return x.byRow(func(i int) graph.Val {
		return x.c.Shortcut(size.at(i), x.at(i), func() graph.Val {
			for j, arg := range args {
				in[j] = arg.at(i)
			}
			return x.c.Apply(f, in...)
		})
	}, args...)
}

// No gradient goes through a count.
var (
	gammaFunc = graph.NewFunc("gamma_lpdf", func(d, x []float64, _ graph.Wanted) (y float64) {
		y, d[0], d[1], d[2] = special.LogGammaDensity(x[0], x[1], x[2])
		return y
	})
	inverseGammaFunc = graph.NewFunc("inv_gamma_lpdf", func(d, x []float64, _ graph.Wanted) float64 {
		y, shape, scale := x[0], x[1], x[2]
		logP, _, dshape, dscale := special.LogGammaDensity(1/y, shape, scale)
		d[0], d[1], d[2] = (-dscale*scale-1)/y, dshape, dscale
		return logP - 2*simd.ScalarLog(y)
	})
	betaFunc = graph.NewFunc("beta_lpdf", func(d, x []float64, _ graph.Wanted) (y float64) {
		y, d[0], d[1], d[2] = special.LogBetaDensity(x[0], x[1], x[2])
		return y
	})
	// poissonFunc takes the count, the mean and its log, through which the gradient goes.
	poissonFunc = graph.NewFunc("poisson_lpmf", func(d, x []float64, _ graph.Wanted) float64 {
		d[0], d[1], d[2] = 0, 0, x[0]-x[1]
		return special.LogPoisson(x[0], x[1], x[2])
	})
	// The binomials take the successes and the failures.
	binomialFunc = graph.NewFunc("binomial_lpmf", func(d, x []float64, _ graph.Wanted) float64 {
		y, _ := special.LogBinomial(x[0], x[1], special.ChanceOf(x[2], 1-x[2]))
		d[0], d[1], d[2] = 0, 0, perUnit(x[0], x[2])-perUnit(x[1], 1-x[2])
		return y
	})
	binomialLogitFunc = graph.NewFunc("binomial_logit_lpmf", func(d, x []float64, _ graph.Wanted) (y float64) {
		d[0], d[1] = 0, 0
		y, d[2] = special.LogBinomial(x[0], x[1], special.ChanceOfLogit(x[2]))
		return y
	})
	betaBinomialFunc = graph.NewFunc("beta_binomial_lpmf", func(d, x []float64, _ graph.Wanted) (y float64) {
		d[0], d[1] = 0, 0
		y, _, d[2], d[3] = special.LogBetaBinomial(x[0], x[1], x[2], x[3])
		return y
	})
	negBinomialFunc = graph.NewFunc("neg_binomial_2_lpmf", func(d, x []float64, _ graph.Wanted) float64 {
		y, dlogMean, dphi := special.LogNegBinomial(x[0], x[2], special.ChanceOf(x[1], x[2]))
		d[0], d[1], d[2] = 0, dlogMean/x[1], dphi
		return y
	})
	negBinomialLogFunc = graph.NewFunc("neg_binomial_2_log_lpmf", func(d, x []float64, _ graph.Wanted) (y float64) {
		d[0] = 0
		y, d[1], d[2] = special.LogNegBinomial(x[0], x[2], special.ChanceOfLogit(x[1]-simd.ScalarLog(x[2])))
		return y
	})
	betaNegBinomialFunc = graph.NewFunc("beta_neg_binomial_lpmf", func(d, x []float64, _ graph.Wanted) float64 {
		y, partials := special.LogBetaNegativeBinomial(x[0], x[1], x[2], x[3])
		d[0] = 0
		copy(d[1:], partials[:])
		return y
	})
)
