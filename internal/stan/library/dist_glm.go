package library

import (
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A generalised linear model is its family at the linear predictor, which the
// compiler turns back into one matrix product.

func init() { later(defineGLMs) }

// A slot is the set of types that one argument may have.
type slot []value.Type

var (
	intsSlot      = slot{tInt, tInts}
	realsSlot     = slot{tInt, tReal, tVector}
	scalarSlot    = slot{tInt, tReal}
	vectorSlot    = slot{tVector}
	matrixSlot    = slot{tMatrix}
	predictorSlot = slot{tMatrix, tRowVector}
	vectorsSlot   = slot{tVector, tRowVector, value.Vector.Array(1), value.RowVector.Array(1)}
)

// fills reports whether each argument has one of its slot's types.
func fills(args []value.Type, slots []slot) bool {
	if len(args) != len(slots) {
		return false
	}
next:
	for i, s := range slots {
		for _, t := range s {
			if t.Equal(args[i]) {
				continue next
			}
		}
		return false
	}
	return true
}

// defineSlots registers a function for every combination of its slots' types.
func defineSlots(name string, result value.Type, slots []slot, eval Eval) {
	defineGeneric(name, func(args []value.Type) (value.Type, bool) { return result, fills(args, slots) }, eval)
}

// linearPredictor returns alpha + x × beta: a vector, or a real if x is one row
// and alpha a scalar.
func linearPredictor(c *Call, x, alpha, beta value.Value) value.Value {
	c.checkEqual("the number of predictors", x.Cols(), "the number of coefficients", beta.Len())
	c.CheckAll("alpha", alpha, graph.Finite)
	c.CheckAll("beta", beta, graph.Finite)
	c.CheckAll("x", x, graph.Finite)
	product := c.product(matOf(x), matOf(beta)).as(value.Vector)
	if x.Kind == value.RowVector {
		product = value.OfReal(product.Data[0])
	} else if !alpha.IsScalar() {
		c.checkEqual("the number of rows of x", x.Rows(), "the number of intercepts", alpha.Len())
	}
	if product.Len() == 0 || alpha.Len() == 0 {
		return c.New(value.Vector, 0)
	}
	eta := c.column(alpha).add(c.column(product))
	if eta.rows == nil {
		return value.OfReal(eta.x)
	}
	return columnOf(eta.rows).as(value.Vector)
}

// defineGLM registers the density of a family whose argument at the given
// position is replaced by x, alpha and beta.
func defineGLM(name, family string, position int, slots ...slot) {
	defineSlots(name, tReal, slots, func(c *Call, args []value.Value) value.Value {
		d := distributions[family]
		eta := linearPredictor(c, args[position], args[position+1], args[position+2])
		plain := append(append(args[:position:position], eta), args[position+3:]...)
		for _, v := range plain {
			if !v.IsScalar() && !eta.IsScalar() {
				c.checkEqual("the number of rows of the predictor", eta.Len(), "the length of each other argument", v.Len())
			}
		}
		return d.sum(c, plain, d.variate.inDensity, d.density)
	})
}

func defineGLMs() {
	x, alpha, beta := predictorSlot, realsSlot, vectorSlot
	defineGLM("normal_id_glm_lpdf", "normal", 1, realsSlot, x, alpha, beta, realsSlot)
	defineGLM("bernoulli_logit_glm_lpmf", "bernoulli_logit", 1, intsSlot, x, alpha, beta)
	defineGLM("binomial_logit_glm_lpmf", "binomial_logit", 2, intsSlot, intsSlot, x, alpha, beta)
	defineGLM("poisson_log_glm_lpmf", "poisson_log", 1, intsSlot, x, alpha, beta)
	defineGLM("neg_binomial_2_log_glm_lpmf", "neg_binomial_2_log", 1, intsSlot, x, alpha, beta, realsSlot)

	defineSlots("bernoulli_logit_glm_rng", tInts, []slot{x, vectorSlot, beta}, func(c *Call, args []value.Value) value.Value {
		return distributions["bernoulli_logit"].rng()(c, []value.Value{linearPredictor(c, args[0], args[1], args[2])})
	})
	defineSlots("ordered_logistic_glm_lpmf", tReal, []slot{intsSlot, x, beta, vectorSlot}, func(c *Call, args []value.Value) value.Value {
		return logisticOrdinal.density(c, []value.Value{args[0], linearPredictor(c, args[1], value.OfInt(0), args[2]), args[3]})
	})
	defineSlots("categorical_logit_glm_lpmf", tReal, []slot{intsSlot, x, vectorSlot, matrixSlot}, categoricalGLM)
}

func categoricalGLM(c *Call, args []value.Value) value.Value {
	y, x, alpha, beta := args[0], args[1], args[2], matOf(args[3])
	c.checkEqual("the number of intercepts", alpha.Len(), "the number of columns of beta", beta.cols)
	c.checkNotEmpty("alpha", alpha.Len())
	etas := make([]value.Value, beta.cols)
	for k := range etas {
		etas[k] = linearPredictor(c, x, value.OfReal(alpha.At(k)), columnOf(beta.col(k)).as(value.Vector))
	}
	n := commonLength(c, []value.Value{y, etas[0]})
	checkCategories(c, y, len(etas))
	terms, logits := make([]graph.Val, max(n, -n)), make([]graph.Val, len(etas))
	for i := range terms {
		for k, eta := range etas {
			logits[k] = eta.At(i)
		}
		terms[i] = c.Sub(c.Pick(c.Shift(-1, y.At(i)), logits), c.LogSumExp(logits...))
	}
	return c.sumTerms(terms)
}
