package regression

import (
	"cmp"
	"math"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A scorer is a cursor that gives the log likelihood under many draws at once.
type scorer struct {
	*cursor
	y      []float64
	kernel kernel
	batch  batch
}

// A batch is one row under a few draws.
type batch struct {
	y, trials float64
	eta       draws
	aux       [2]draws
	cuts      [2]draws // on either side of an ordinal class, or nil
	a, b, c   draws    // scratch
}

// A kernel is a family's log likelihood in vector arithmetic.
type kernel struct {
	logLik func(dst draws, r *batch)
	cost   float64 // roughly its nanoseconds for each draw
	// cancels marks a kernel that loses precision where an auxiliary is over hugeShape.
	cancels bool
}

const (
	batchSize = 256
	hugeShape = 1e9
)

// kernels are by family and link. The rest go a draw at a time.
var kernels = map[[2]string]kernel{
	{"gaussian", "identity"}:             {logNormalBatch, 4, false},
	{"lognormal", "identity"}:            {logLognormalBatch, 4, false},
	{"student", "identity"}:              {logStudentBatch, 16, true},
	{"gamma", "log"}:                     {logGammaBatch, 10, true},
	{"beta", "logit"}:                    {logBetaBatch, 20, true},
	{"bernoulli", "logit"}:               {logBinomialBatch, 4, false},
	{"binomial", "logit"}:                {logBinomialBatch, 4, false},
	{"poisson", "log"}:                   {logPoissonBatch, 3, false},
	{"negbinomial", "log"}:               {logNegBinomialBatch, 16, true},
	{"zero_inflated_poisson", "log"}:     {inflated(logPoissonBatch, 0), 6, false},
	{"zero_inflated_negbinomial", "log"}: {inflated(logNegBinomialBatch, 1), 20, true},
	{"ordinal", "logit"}:                 {logOrdinalBatch, 10, false},
}

func (m *Model) kernel() kernel { return kernels[[2]string{m.Family, m.Link}] }

func censored(d *formula.Design, i int) bool { return d.Censored != nil && d.Censored[i] != 0 }

// rowCost is roughly the nanoseconds of row i's log likelihood under one draw.
func (m *Model) rowCost(i int) float64 {
	const scalar, series = 60, 400
	switch {
	case !censored(m.design, i):
		return cmp.Or(m.kernel().cost, scalar)
	case m.family.hasSigma() && !m.family.heavyTails:
		return scalar
	}
	return series
}

func (m *Model) newScorer(p *Posterior) *scorer {
	work := zeros(1, 3, batchSize)[0]
	return &scorer{cursor: p.newCursor(m.design, 0), y: m.y, kernel: m.kernel(), batch: batch{a: work[0], b: work[1], c: work[2]}}
}

// logLik stores the log likelihood of the present row, i, times a weight, under
// the draws that start at from.
func (c *scorer) logLik(dst draws, from, i int, weight float64) {
	if weight == 0 {
		clear(dst)
		return
	}
	for first := 0; first < len(dst); first += batchSize {
		c.some(dst[first:min(len(dst), first+batchSize)], from+first, i)
	}
	if weight != 1 {
		simd.Affine(dst, weight, dst, 0)
	}
}

// some is logLik for one batch, without the weight.
func (c *scorer) some(dst draws, from, i int) {
	r, n := &c.batch, len(dst)
	r.y, r.trials, r.eta, r.a, r.b, r.c = c.y[i], c.current.trials, c.eta[0][from:], r.a[:n], r.b[:n], r.c[:n]
	for k := range c.family.aux {
		r.aux[k] = c.auxes[k][from:][:n]
	}
	for side := range r.cuts {
		r.cuts[side] = nil
		if k := int(r.y) - 1 + side; 0 <= k && k < len(c.current.cuts) {
			r.cuts[side] = c.column(c.cuts + k)[from:]
		}
	}
	switch {
	case censored(c.design, i):
		for s := range dst {
			dst[s] = c.family.tail(r.y, c.at(from+s), c.design.Censored[i] > 0)
		}
	case c.kernel.logLik != nil && (!c.kernel.cancels || simd.InRange(r.aux[0], 0, hugeShape) && simd.InRange(r.aux[1], 0, hugeShape)):
		c.kernel.logLik(dst, r)
	default:
		for s := range dst {
			dst[s] = c.family.logLik(r.y, c.at(from+s))
		}
	}
}

// squares stores the squared standardised residual in r.a, and minus the log of the scale in dst.
func (r *batch) squares(dst draws, y, constant float64) {
	simd.Affine(r.a, 1, r.eta, -y)
	simd.Div(r.a, r.a, r.aux[0])
	simd.Mul(r.a, r.a, r.a)
	simd.Log(dst, r.aux[0])
	simd.Affine(dst, -1, dst, constant)
}

// addLgamma adds sign × log Γ(scale·x + shift) to dst. It spoils r.b and r.c.
func (r *batch) addLgamma(dst draws, sign, scale float64, x draws, shift float64) {
	simd.Affine(r.b, scale, x, shift)
	simd.Lgamma(r.b, r.c, r.b)
	simd.Axpy(dst, sign, r.b)
}

func logNormalBatch(dst draws, r *batch) {
	r.squares(dst, r.y, -special.LogSqrt2Pi)
	simd.Axpy(dst, -0.5, r.a)
}

func logLognormalBatch(dst draws, r *batch) {
	r.squares(dst, math.Log(r.y), -special.LogSqrt2Pi-math.Log(r.y))
	simd.Axpy(dst, -0.5, r.a)
}

func logStudentBatch(dst draws, r *batch) {
	nu := r.aux[1]
	r.squares(dst, r.y, -math.Log(math.Pi)/2)
	simd.Div(r.a, r.a, nu)
	simd.Log1p(r.a, r.a)
	simd.MulAdd(r.a, nu, r.a, r.a)
	simd.Log(r.b, nu)
	simd.Axpy(r.a, 1, r.b)
	simd.Axpy(dst, -0.5, r.a)
	r.addLgamma(dst, 1, 0.5, nu, 0.5)
	r.addLgamma(dst, -1, 0.5, nu, 0)
}

func logGammaBatch(dst draws, r *batch) {
	shape := r.aux[0]
	simd.Affine(r.a, -1, r.eta, math.Log(r.y))
	simd.Exp(r.b, r.a)
	simd.Log(dst, shape)
	simd.Axpy(dst, 1, r.a)
	simd.Axpy(dst, -1, r.b)
	simd.Mul(dst, dst, shape)
	simd.Affine(dst, 1, dst, -math.Log(r.y))
	r.addLgamma(dst, -1, 1, shape, 0)
}

func logBetaBatch(dst draws, r *batch) {
	logs := [2]float64{math.Log(r.y), math.Log1p(-r.y)}
	simd.Fill(dst, -logs[0]-logs[1])
	r.addLgamma(dst, 1, 1, r.aux[0], 0)
	for side, sign := range [2]float64{1, -1} {
		simd.Affine(r.a, sign, r.eta, 0)
		simd.InvLogit(r.a, r.a)
		simd.Mul(r.a, r.a, r.aux[0])
		simd.Axpy(dst, logs[side], r.a)
		r.addLgamma(dst, -1, 1, r.a, 0)
	}
}

func logBinomialBatch(dst draws, r *batch) {
	// Counting the rarer outcome keeps the two terms from cancelling.
	y, sign := r.y, 1.0
	if 2*y > r.trials {
		y, sign = r.trials-y, -1
	}
	simd.Affine(dst, sign, r.eta, 0)
	simd.Log1pExp(dst, r.a, dst)
	simd.Affine(dst, -r.trials, dst, special.LogChoose(r.trials, y))
	simd.Axpy(dst, sign*y, r.eta)
}

func logPoissonBatch(dst draws, r *batch) {
	simd.Exp(dst, r.eta)
	simd.Affine(dst, -1, dst, -special.LogFactorial(r.y))
	simd.Axpy(dst, r.y, r.eta)
}

func logNegBinomialBatch(dst draws, r *batch) {
	shape := r.aux[0]
	simd.Log(r.a, shape)
	simd.AddScaled(r.a, r.eta, -1, r.a)
	simd.Affine(dst, r.y, r.a, -special.LogFactorial(r.y))
	simd.Log1pExp(r.a, r.b, r.a)
	simd.Affine(r.b, -1, shape, -r.y)
	simd.MulAdd(dst, r.a, r.b, dst)
	r.addLgamma(dst, 1, 1, shape, r.y)
	r.addLgamma(dst, -1, 1, shape, 0)
}

// inflated adds to a kernel the zeros whose probability is an auxiliary.
func inflated(counted func(draws, *batch), aux int) func(draws, *batch) {
	return func(dst draws, r *batch) {
		counted(dst, r)
		simd.Affine(r.a, -1, r.aux[aux], 0)
		simd.Log1p(r.a, r.a)
		simd.Axpy(dst, 1, r.a)
		if r.y == 0 {
			simd.Log(r.a, r.aux[aux])
			simd.LogSumExp2(dst, r.b, r.c, dst, r.a)
		}
	}
}

// logOrdinalBatch uses F(high) − F(low) = F(high)·F(−low)·(1 − exp(low − high)).
func logOrdinalBatch(dst draws, r *batch) {
	clear(dst)
	for side, sign := range [2]float64{-1, 1} {
		if r.cuts[side] != nil {
			simd.AddScaled(r.a, r.eta, -1, r.cuts[side])
			simd.Affine(r.a, sign, r.a, 0)
			simd.Log1pExp(r.a, r.b, r.a)
			simd.Axpy(dst, -1, r.a)
		}
	}
	if r.cuts[0] != nil && r.cuts[1] != nil {
		simd.AddScaled(r.a, r.cuts[0], -1, r.cuts[1])
		simd.Exp(r.a, r.a)
		simd.Affine(r.a, -1, r.a, 0)
		simd.Log1p(r.a, r.a)
		simd.Axpy(dst, 1, r.a)
	}
}
