package library

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineHMM) }

// An hmm is a hidden Markov model of k states over n steps. Its operands are the
// k × n log densities, the k × k transitions and the k initial probabilities. Its
// results are the log marginal density or, if smooth, each state's probability
// at each step, through which no gradient passes, as in Stan.
type hmm struct {
	k, n   int
	smooth bool
}

func (h hmm) Cost() float64 { return float64(h.n) * (20 + float64(h.k*(5+2*h.k))) }

func (h hmm) NewKernel() graph.Kernel { return h.newFilter() }

// An hmmFilter runs the forward algorithm with each step scaled to sum to 1.
type hmmFilter struct {
	hmm
	filtered    []float64 // P(state | the observations so far)
	update      []float64 // the factor that took the prediction to that
	later, next []float64
}

func (h hmm) newFilter() *hmmFilter {
	return &hmmFilter{h, make([]float64, h.k*h.n), make([]float64, h.k*h.n), make([]float64, h.k), make([]float64, h.k)}
}

func (h hmm) split(in []float64) (logOmega, gamma, rho []float64) {
	return in[:h.k*h.n], in[h.k*h.n:][:h.k*h.k], in[h.k*(h.n+h.k):]
}

var errImpossibleSeries = errors.New("no sequence of states gives the observations a finite log density")

// reachable is the least probability whose reciprocal is safe to work with.
const reachable = 1e-300

func (f *hmmFilter) filter(in []float64) (logDensity float64, err error) {
	logOmega, gamma, rho := f.split(in)
	k := f.k
	for t := range f.n {
		p, update, observed := f.filtered[t*k:][:k], f.update[t*k:][:k], logOmega[t*k:][:k]
		peak, total := math.Inf(-1), 0.0
		for j := range p {
			if p[j] = rho[j]; t > 0 {
				p[j] = 0
				for i, q := range f.filtered[(t-1)*k:][:k] {
					p[j] += q * gamma[j*k+i]
				}
			}
			if p[j] > reachable {
				peak = max(peak, observed[j])
			}
		}
		for j := range p {
			if update[j] = 0; p[j] > reachable {
				update[j] = simd.ScalarExp(observed[j] - peak)
			}
			total += p[j] * update[j]
		}
		if !graph.PositiveFinite.Contains(total) {
			return 0, errImpossibleSeries
		}
		for j := range p {
			update[j] /= total
			p[j] *= update[j]
		}
		logDensity += peak + simd.ScalarLog(total)
	}
	return logDensity, nil
}

// retrace adds weight times the gradient of the log density. That for the log
// densities is the smoothed probabilities. The other two may be nil.
func (f *hmmFilter) retrace(dLogOmega, dGamma, dRho []float64, weight float64, gamma []float64) {
	k, later, next := f.k, f.later, f.next
	for j := range later {
		later[j] = weight
	}
	for t := f.n - 1; t >= 0; t-- {
		for j := range later {
			dLogOmega[t*k+j] += f.filtered[t*k+j] * later[j]
			next[j], later[j] = f.update[t*k+j]*later[j], 0
		}
		if t == 0 {
			break
		}
		for j, g := range next {
			for i, p := range f.filtered[(t-1)*k:][:k] {
				if later[i] += gamma[j*k+i] * g; dGamma != nil {
					dGamma[j*k+i] += p * g
				}
			}
		}
	}
	for j := range dRho {
		dRho[j] += next[j]
	}
}

func (f *hmmFilter) Forward(out, in []float64) (err error) {
	if out[0], err = f.filter(in); err == nil && f.smooth {
		_, gamma, _ := f.split(in)
		clear(out)
		f.retrace(out, nil, nil, 1, gamma)
	}
	return err
}

func (f *hmmFilter) Backward(inAdj, outAdj, in, _ []float64) {
	if !f.smooth {
		_, gamma, _ := f.split(in)
		dLogOmega, dGamma, dRho := f.split(inAdj)
		f.retrace(dLogOmega, dGamma, dRho, outAdj[0], gamma)
	}
}

// drawStates filters forwards and samples backwards.
func (h hmm) drawStates(dst, in []float64, rng *rand.Rand) error {
	f := h.newFilter()
	if _, err := f.filter(in); err != nil {
		return err
	}
	_, gamma, _ := h.split(in)
	for t := h.n - 1; t >= 0; t-- {
		weights := f.filtered[t*h.k:][:h.k]
		if t < h.n-1 {
			simd.Mul(weights, weights, gamma[(int(dst[t+1])-1)*h.k:][:h.k])
		}
		dst[t] = float64(drawCategory(rng, weights) + 1)
	}
	return nil
}

func checkedHMM(c *Call, args []value.Value) (hmm, []graph.Val) {
	logOmega, gamma, rho := matOf(args[0]), matOf(args[1]), args[2]
	c.checkSquare("Gamma", gamma)
	c.checkNotEmpty("log_omega", len(logOmega.v))
	c.checkEqual("the number of rows of log_omega", logOmega.rows, "the order of Gamma", gamma.rows)
	c.checkEqual("the number of rows of log_omega", logOmega.rows, "the length of rho", rho.Len())
	c.checkType("simplex", "rho", rho)
	for i := range gamma.rows {
		c.checkType("simplex", fmt.Sprintf("row %d of Gamma", i+1), columnOf(gamma.row(i)).as(value.Vector))
	}
	return hmm{k: logOmega.rows, n: logOmega.cols}, slices.Concat(logOmega.v, gamma.v, rho.Data)
}

func defineHMM() {
	operands := params(tMatrix, tMatrix, tVector)
	define("hmm_marginal", tReal, operands, func(c *Call, args []value.Value) value.Value {
		h, in := checkedHMM(c, args)
		return value.OfReal(c.Run(h, 1, in)[0])
	})
	define("hmm_hidden_state_prob", tMatrix, operands, func(c *Call, args []value.Value) value.Value {
		h, in := checkedHMM(c, args)
		h.smooth = true
		return value.Of(value.Matrix, c.Run(h, h.k*h.n, in), h.k, h.n)
	})
	define("hmm_latent_rng", tInts, operands, func(c *Call, args []value.Value) value.Value {
		h, in := checkedHMM(c, args)
		return value.Of(value.Int, c.Draw(h.drawStates, h.n, in), h.n)
	})
}
