package library

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Distributions over categories, counts of categories, and their probabilities.

func init() { later(defineCategoricals); later(defineOrdinals); later(defineDirichlets) }

func checkCategories(c *Call, y value.Value, k int) {
	c.CheckAll(theVariate, y, graph.Range{Lo: 1, Hi: float64(k)})
}

// atCategory returns f(y − 1) for a category y from 1 to k, which may be a node.
func atCategory(c *Call, y graph.Val, k int, f func(category int) graph.Val) graph.Val {
	if known, ok := c.Known(y); ok {
		return f(int(known) - 1)
	}
	choices := make([]graph.Val, k)
	for i := range choices {
		choices[i] = f(i)
	}
	return c.Pick(c.Shift(-1, y), choices)
}

// memoised remembers f for each of k categories.
func memoised(k int, f func(category int) graph.Val) func(category int) graph.Val {
	known, results := make([]bool, k), make([]graph.Val, k)
	return func(i int) graph.Val {
		if !known[i] {
			known[i], results[i] = true, f(i)
		}
		return results[i]
	}
}

// A chances function checks a vector, and gives the log probability of each category.
type chances func(c *Call, v value.Value) func(category int) graph.Val

func simplexChances(c *Call, theta value.Value) func(int) graph.Val {
	c.checkType("simplex", "theta", theta)
	return func(k int) graph.Val { return c.Log(theta.Data[k]) }
}

func logitChances(c *Call, beta value.Value) func(int) graph.Val {
	c.checkNotEmpty("beta", beta.Len())
	c.CheckAll("beta", beta, graph.Finite)
	total := c.LogSumExp(beta.Data...)
	return func(k int) graph.Val { return c.Sub(beta.Data[k], total) }
}

var errNoWeights = errors.New("the probabilities are not all numbers between 0 and 1, with one of them positive")

func checkWeights(weights []float64) error {
	total := 0.0
	for _, w := range weights {
		if total += w; w < 0 {
			return errNoWeights
		}
	}
	if !graph.PositiveFinite.Contains(total) {
		return errNoWeights
	}
	return nil
}

func drawCategorical(dst, weights []float64, rng *rand.Rand) error {
	err := checkWeights(weights)
	if err == nil {
		dst[0] = float64(drawCategory(rng, weights) + 1)
	}
	return err
}

// drawMultinomial takes the number of trials and then the weights.
func drawMultinomial(dst, args []float64, rng *rand.Rand) error {
	left, weights := args[0], args[1:]
	if err := checkWeights(weights); err != nil {
		return err
	}
	if !(left >= 0 && left <= graph.MaxWhole) {
		return errors.New("the number of trials must be an int of at least 0")
	}
	rest := 0.0
	for k := len(weights) - 1; k >= 0; k-- {
		rest += weights[k]
		dst[k] = perUnit(weights[k], rest)
	}
	for k, p := range dst {
		dst[k] = drawBinomial(rng, left, p)
		left -= dst[k]
	}
	return nil
}

func multinomialCounts(c *Call, trials value.Value, weights []graph.Val) value.Value {
	c.Check("N", trials.X, graph.NonNegative)
	return value.Of(value.Int, c.Draw(drawMultinomial, len(weights), append([]graph.Val{trials.X}, weights...)), len(weights))
}

// arrangements checks k counts and returns their total, and the log of the
// multinomial coefficient.
func arrangements(c *Call, counts value.Value, k int) (total, logWays graph.Val) {
	c.checkEqual("the number of counts", counts.Len(), "the number of categories", k)
	c.CheckAll(theVariate, counts, graph.NonNegative)
	total = c.Sum(counts.Data...)
	return total, c.Sub(scalarLogFactorial(c.Builder, total), c.Sum(c.column(counts).logFactorial().rows...))
}

func defineCategoricals() {
	for suffix, logChances := range map[string]chances{"": simplexChances, "_logit": logitChances} {
		all := func(c *Call, v value.Value) column {
			f := logChances(c, v)
			return c.column(v).byRow(f)
		}
		weights := func(c *Call, v value.Value) []graph.Val {
			if suffix == "" {
				logChances(c, v)
				return v.Data
			}
			return all(c, v).exp().rows
		}
		defineSlots("categorical"+suffix+"_lpmf", tReal, []slot{intsSlot, vectorSlot}, func(c *Call, args []value.Value) value.Value {
			y, k := args[0], args[1].Len()
			f := logChances(c, args[1])
			checkCategories(c, y, k)
			if !y.IsScalar() {
				f = memoised(k, f)
			}
			return c.sumTerms(mapVals(y.Vals(), func(y graph.Val) graph.Val { return atCategory(c, y, k, f) }))
		})
		define("categorical"+suffix+"_rng", tInt, params(tVector), func(c *Call, args []value.Value) value.Value {
			return value.Of(value.Int, c.Draw(drawCategorical, 1, weights(c, args[0])))
		})
		define("multinomial"+suffix+"_lpmf", tReal, params(tInts, tVector), func(c *Call, args []value.Value) value.Value {
			n, logTheta := c.column(args[0]), all(c, args[1])
			total, logWays := arrangements(c, args[0], args[1].Len())
			quick := c.Add(logWays, c.Sum(n.countTimes(logTheta).rows...))
			return c.sumTerms([]graph.Val{c.Shortcut(total, quick, func() graph.Val { // Poissons, given their total
				sum := column{c: c, x: total}
				each := n.apply(poissonFunc, sum.mul(column{c: c, rows: weights(c, args[1])}), sum.log().add(logTheta))
				return c.Sub(c.Sum(each.rows...), c.Apply(poissonFunc, total, total, c.Log(total)))
			})})
		})
		define("multinomial"+suffix+"_rng", tInts, params(tVector, tInt), func(c *Call, args []value.Value) value.Value {
			return multinomialCounts(c, args[1], weights(c, args[0]))
		})
	}
}

// An ordinal model cuts a latent variable, which is eta plus symmetric noise, into categories.
type ordinal struct {
	noise  string // a distribution, and its standard parameters
	params []graph.Val
	logCDF func(c *Call, x graph.Val) graph.Val
	// between returns the log probability of the category between two cutpoints.
	between func(c *Call, eta, below, above graph.Val) graph.Val
}

var logisticOrdinal = ordinal{
	noise: "logistic", params: []graph.Val{{}, graph.One},
	logCDF: func(c *Call, x graph.Val) graph.Val { return c.Neg(c.Log1pExp(c.Neg(x))) },
	between: func(c *Call, eta, below, above graph.Val) graph.Val {
		return logLogisticGap(c.Builder, c.Sub(above, eta), c.Sub(below, eta), c.Apply(log1mExpFunc, c.Sub(below, above)))
	},
}

var probitOrdinal = ordinal{
	noise:  "std_normal",
	logCDF: func(c *Call, x graph.Val) graph.Val { return c.Apply(logPhiFunc, x) },
	between: func(c *Call, eta, below, above graph.Val) graph.Val {
		return c.Apply(logPhiGapFunc, c.Sub(above, eta), c.Sub(below, eta), c.Sub(above, below))
	},
}

func checkCutpoints(c *Call, cuts value.Value) {
	c.checkType("ordered", "the cutpoints", cuts)
	c.CheckAll("the cutpoints", cuts, graph.Finite)
}

func (o ordinal) density(c *Call, args []value.Value) value.Value {
	y, eta, cuts := args[0], args[1], vectorsOf(args[2])
	n := commonLength(c, args[:2])
	if cuts.many {
		if n >= 0 {
			c.checkEqual("the number of observations", n, "the number of vectors of cutpoints", cuts.cols)
		}
		n = cuts.cols
	}
	terms, last := make([]graph.Val, max(n, -n)), cuts.rows
	if n == 0 {
		return c.sumTerms(terms)
	}
	checkCategories(c, y, last+1)
	c.CheckAll("eta", eta, graph.Finite)
	checkCutpoints(c, args[2])
	for i := range terms {
		cut := cuts.vector(i)
		terms[i] = atCategory(c, y.At(i), last+1, func(k int) graph.Val {
			switch {
			case last == 0:
				return graph.Val{}
			case k == 0:
				return o.logCDF(c, c.Sub(cut[0], eta.At(i)))
			case k == last:
				return o.logCDF(c, c.Sub(eta.At(i), cut[last-1]))
			}
			return o.between(c, eta.At(i), cut[k-1], cut[k])
		})
	}
	return c.sumTerms(terms)
}

func (o ordinal) rng(c *Call, args []value.Value) value.Value {
	c.Check("eta", args[0].X, graph.Finite)
	checkCutpoints(c, args[1])
	latent := c.Add(args[0].X, drawFrom(c, o.noise, 1, o.params)[0])
	passed := mapVals(args[1].Data, func(cut graph.Val) graph.Val { return c.Less(cut, latent) })
	return value.Value{Kind: value.Int, X: c.Shift(1, c.Sum(passed...))}
}

func defineOrdinals() {
	for name, o := range map[string]ordinal{"ordered_logistic": logisticOrdinal, "ordered_probit": probitOrdinal} {
		defineSlots(name+"_lpmf", tReal, []slot{intsSlot, realsSlot, {tVector, value.Vector.Array(1)}}, o.density)
		define(name+"_rng", tInt, params(tReal, tVector), o.rng)
	}
}

func drawDirichlet(dst, alpha []float64, rng *rand.Rand) error {
	largest := math.Inf(-1)
	for k, a := range alpha {
		if !graph.PositiveFinite.Contains(a) {
			return errors.New("alpha must be positive and finite")
		}
		dst[k] = drawLogGamma(rng, a)
		largest = max(largest, dst[k])
	}
	total := 0.0
	for k := range dst {
		dst[k] = math.Exp(dst[k] - largest)
		total += dst[k]
	}
	for k := range dst {
		dst[k] /= total
	}
	return nil
}

func checkConcentration(c *Call, alpha value.Value) {
	c.checkNotEmpty("alpha", alpha.Len())
	c.CheckAll("alpha", alpha, graph.PositiveFinite)
}

func dirichletDensity(c *Call, args []value.Value) value.Value {
	theta, alpha := vectorsOf(args[0]), vectorsOf(args[1])
	terms := make([]graph.Val, commonCount(c, theta, alpha))
	if len(terms) == 0 {
		return c.sumTerms(terms)
	}
	checkConcentration(c, args[1])
	c.checkType("simplex", theVariate, args[0])
	var total, front graph.Val
	for i := range terms {
		a, y := column{c: c, rows: alpha.vector(i)}, column{c: c, rows: theta.vector(i)}
		if i == 0 || alpha.many {
			total = c.Sum(a.rows...)
			front = c.Sub(scalarLgamma(c.Builder, total), c.Sum(a.lgamma().rows...))
		}
		quick := c.Add(front, c.Sum(a.shift(-1).timesLog(y.log()).rows...))
		terms[i] = c.Shortcut(total, quick, func() graph.Val { // gammas, given their total
			each := y.apply(gammaFunc, a, column{c: c, x: total})
			return c.Sub(c.Sum(each.rows...), c.Apply(gammaFunc, graph.One, total, total))
		})
	}
	return c.sumTerms(terms)
}

func defineDirichlets() {
	draw := func(c *Call, alpha value.Value) []graph.Val {
		checkConcentration(c, alpha)
		return c.Draw(drawDirichlet, alpha.Len(), alpha.Data)
	}
	defineSlots("dirichlet_lpdf", tReal, []slot{vectorsSlot, vectorsSlot}, dirichletDensity)
	define("dirichlet_rng", tVector, params(tVector), func(c *Call, args []value.Value) value.Value {
		return columnOf(draw(c, args[0])).as(value.Vector)
	})
	define("dirichlet_multinomial_lpmf", tReal, params(tInts, tVector), func(c *Call, args []value.Value) value.Value {
		counts, alpha := args[0], args[1]
		checkConcentration(c, alpha)
		total, logWays := arrangements(c, counts, alpha.Len())
		each := c.Sum(c.column(alpha).logRising(c.column(counts)).rows...)
		quick := c.Sub(c.Add(logWays, each), c.Apply(logRisingFunc, c.Sum(alpha.Data...), total))
		return c.sumTerms([]graph.Val{c.Shortcut(total, quick, func() (sum graph.Val) { // each category against those before it
			seen, weight := counts.Data[0], alpha.Data[0]
			for k := 1; k < alpha.Len(); k++ {
				sum = c.Add(sum, c.Apply(betaBinomialFunc, counts.Data[k], seen, alpha.Data[k], weight))
				seen, weight = c.Add(seen, counts.Data[k]), c.Add(weight, alpha.Data[k])
			}
			return sum
		})})
	})
	define("dirichlet_multinomial_rng", tInts, params(tVector, tInt), func(c *Call, args []value.Value) value.Value {
		return multinomialCounts(c, args[1], draw(c, args[0]))
	})
}
