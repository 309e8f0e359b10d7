package mirror

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A transport is a one-to-one map that takes a standard normal to nearly the target.
// It moves and stretches each coordinate, bends it by those before it, and then
// gives it the peak's place and curvature.
type transport struct {
	peak         *sampling.Peak
	shift, scale []float64
	bends        []bend  // one for each coordinate, or none
	misfit       float64 // the standard deviation of the log weights, when last tried
}

// A bend takes coordinate k, given the earlier ones z, to
//
//	offset + zᵀ drift z + exp(spread · z) (zₖ + skew (√(zₖ² + knee²) − knee))
type bend struct {
	offset, skew float64
	spread       []float64
	drift        linalg.Matrix // lower triangular
}

// knee is where a skew turns from quadratic to linear, which keeps it one-to-one.
const knee = 4

func newTransport(peak *sampling.Peak) *transport {
	dim := len(peak.X)
	return &transport{peak: peak, shift: make([]float64, dim), scale: slices.Repeat([]float64{1}, dim)}
}

// apply stores in x the image of z, and returns the log of its Jacobian, up to a constant.
func (t *transport) apply(x, z []float64) (logJacobian float64) {
	for k, v := range z {
		x[k] = t.shift[k] + t.scale[k]*v
	}
	slope := 1.0
	for k := len(t.bends) - 1; k >= 0; k-- {
		b, v := &t.bends[k], x[k]
		sum, logSpread, root := b.offset, 0.0, math.Sqrt(v*v+knee*knee)
		for i, earlier := range x[:k] {
			inner := 0.0
			for j, c := range b.drift.Row(i)[:i+1] {
				inner += c * x[j]
			}
			sum, logSpread = sum+earlier*inner, logSpread+earlier*b.spread[i]
		}
		x[k] = sum + simd.ScalarExp(logSpread)*(v+b.skew*(root-knee))
		logJacobian, slope = logJacobian+logSpread, slope*(1+b.skew*v/root)
	}
	t.peak.Colour(x, x)
	return logJacobian + math.Log(slope)
}

// bend cancels the cubic terms of the log density about its peak. To first order,
// adding m zᵢ zⱼ to zₖ cancels m zᵢ zⱼ zₖ, and the offsets cancel the Jacobian of that.
// It takes dim (dim + 1) gradients.
func (t *transport) bend(eval *sampling.Evaluator) {
	dim := len(t.shift)
	z, x, grad := make([]float64, dim), make([]float64, dim), make([]float64, dim)
	// second returns the second derivative of the gradient along eᵢ + eⱼ, or along eᵢ if j is i.
	second := func(i, j int) []float64 {
		sum := make([]float64, dim)
		for _, sign := range []float64{1, -1} {
			clear(z)
			z[i], z[j] = sign, sign
			t.peak.Colour(x, z)
			eval.Try(grad, x)
			simd.Axpy(sum, 1, grad)
		}
		linalg.SolveUtVec(t.peak.Factor, sum)
		return sum
	}
	t.bends = make([]bend, dim)
	along := make([][]float64, dim)
	for k := range dim {
		along[k] = second(k, k)
		b := &t.bends[k]
		b.spread, b.drift = make([]float64, k), linalg.New(k, k)
		b.skew = max(-0.8, min(knee*along[k][k]/3, 0.8))
		b.offset = b.skew / knee
		for i := range k {
			b.spread[i] = along[k][i] / 2
			b.drift.Set(i, i, along[i][k]/2)
			t.bends[i].offset += b.spread[i]
		}
	}
	for i := range dim - 1 {
		for j := range i {
			both := second(i, j)
			for k := i + 1; k < dim; k++ {
				t.bends[k].drift.Set(i, j, (both[k]-along[i][k]-along[j][k])/2)
			}
		}
	}
}

// adjust moves and stretches each coordinate, by the regression of the log weights
// of some standard normal points on their coordinates and the squares of those.
func (t *transport) adjust(points linalg.Matrix, logWeights []float64) {
	dim := points.Cols
	features := linalg.New(points.Rows, 2*dim+1)
	for i := range points.Rows {
		z, row := points.Row(i), features.Row(i)
		copy(row, z)
		simd.Mul(row[dim:2*dim], z, z)
		row[2*dim] = 1
	}
	gram, b := linalg.New(features.Cols, features.Cols), make([]float64, features.Cols)
	linalg.AddAtA(gram, 1, features)
	linalg.AddAtx(b, features, logWeights)
	if !linalg.Cholesky(gram) {
		return
	}
	linalg.CholeskySolveVec(gram, b)
	for k := range dim {
		precision := max(1-2*b[dim+k], 0.25)
		t.shift[k] += t.scale[k] * b[k] / precision
		t.scale[k] /= math.Sqrt(precision)
	}
}
