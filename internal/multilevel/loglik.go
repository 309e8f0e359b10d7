package multilevel

import (
	"math"

	"github.com/occam-bayes/occam/internal/simd"
	"github.com/occam-bayes/occam/internal/special"
)

// A scorer is a cursor that gives the log likelihood under many draws at once.
type scorer struct {
	*cursor
	y      []float64
	kernel func(c *scorer, dst []float64, from int, y float64) // or nil
	work   []float64
}

func (m *Model) newScorer(p *Posterior) *scorer {
	return &scorer{cursor: p.newCursor(m.design, 0), y: m.y, kernel: kernels[[2]string{m.Family, m.Link}], work: make([]float64, p.draws)}
}

// logLik stores the log likelihood of the present row, i, times a weight, under
// the draws that start at from.
func (c *scorer) logLik(dst []float64, from, i int, weight float64) {
	y, side := c.y[i], int8(0)
	if c.design.Censored != nil {
		side = c.design.Censored[i]
	}
	switch {
	case weight == 0:
		clear(dst)
	case side != 0:
		for s := range dst {
			dst[s] = c.family.tail(y, c.at(from+s), side > 0)
		}
	case c.kernel != nil:
		c.kernel(c, dst, from, y)
	default:
		for s := range dst {
			dst[s] = c.family.logLik(y, c.at(from+s))
		}
	}
	if weight != 1 {
		simd.Affine(dst, weight, dst, 0)
	}
}

// kernels holds, by family and link, the commonest log likelihoods in vector arithmetic.
var kernels = map[[2]string]func(c *scorer, dst []float64, from int, y float64){
	{"gaussian", "identity"}: func(c *scorer, dst []float64, from int, y float64) { c.normal(dst, from, y, 0) },
	{"lognormal", "identity"}: func(c *scorer, dst []float64, from int, y float64) {
		c.normal(dst, from, math.Log(y), -math.Log(y))
	},
	{"bernoulli", "logit"}: (*scorer).logistic,
	{"binomial", "logit"}:  (*scorer).logistic,
	{"poisson", "log"}: func(c *scorer, dst []float64, from int, y float64) {
		simd.Exp(dst, c.eta[0][from:])
		simd.Affine(dst, -1, dst, -special.LogFactorial(y))
		simd.Axpy(dst, y, c.eta[0][from:])
	},
}

func (c *scorer) normal(dst []float64, from int, y, constant float64) {
	z, sd := c.work[:len(dst)], c.auxes[0][from:]
	simd.Affine(z, 1, c.eta[0][from:], -y)
	simd.Div(z, z, sd)
	simd.Mul(z, z, z)
	simd.Log(dst, sd)
	simd.Affine(dst, -1, dst, constant-special.LogSqrt2Pi)
	simd.Axpy(dst, -0.5, z)
}

func (c *scorer) logistic(dst []float64, from int, y float64) {
	// Counting the rarer outcome keeps the two terms from cancelling.
	trials, sign, constant := c.current.trials, 1.0, special.LogChoose(c.current.trials, y)
	if 2*y > trials {
		sign, y = -1, trials-y
	}
	simd.Affine(dst, sign, c.eta[0][from:], 0)
	simd.Log1pExp(dst, c.work[:len(dst)], dst)
	simd.Affine(dst, -trials, dst, constant)
	simd.Axpy(dst, sign*y, c.eta[0][from:])
}
