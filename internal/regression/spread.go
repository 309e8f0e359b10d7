package regression

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// The blocks whose scales are uncertain enough to matter, and the most unknowns that are solved for together.
const fewLevels, maxJoint = 15, 300

func (b *block) isFew() bool { return b.index == nil || b.levels <= fewLevels }

// setSpread finds the [term.Spread] of a part for row weights w and a working response y.
// It turns the frame so that each axis lies between the groups or within them.
func (p *pilot) setSpread(part int, w, y []float64) {
	t, s := &p.sums[part], &term.Spread{}
	var few []*block // whose scales the spread rests on
	k := 1 + t.X.Cols
	size := k
	for _, b := range t.blocks {
		if b.isFew() && size+b.size() <= maxJoint {
			few, size = append(few, b), size+b.size()
			for _, e := range b.members {
				s.Scales = append(s.Scales, e.Sizes...)
			}
		}
	}
	if few == nil {
		return
	}
	precisions := make([]float64, size)
	for j := range k {
		precisions[j] = math.Pow(p.priorWidth(part, j), -2)
	}
	at := k
	for _, b := range few {
		for effect := range b.size() {
			variance := b.variances[effect/b.levels]
			if b.index != nil { // a pilot often puts it at 0, and a posterior never
				least := b.scales[effect/b.levels].Start / 2
				variance = max(variance, least*least)
			}
			precisions[at+effect] = 1 / variance
		}
		at += b.size()
	}
	row := make([]float64, size)
	fill := func(i int) []float64 {
		clear(row)
		row[0] = 1
		if k > 1 {
			copy(row[1:], t.X.Row(i))
		}
		at := k
		for _, b := range few {
			b.each(i, func(effect int, z float64) { row[at+effect] = z })
			at += b.size()
		}
		return row
	}
	covariance, score := frame.GramOf(size, w, fill), make([]float64, size)
	for j, precision := range precisions {
		covariance.Row(j)[j] += precision
	}
	if !linalg.Cholesky(covariance) {
		return
	}
	linalg.CholeskyInvert(covariance)

	// Each row of these is the estimate's response to one effect.
	var responses []linalg.Matrix
	fixed, between := covariance.Slice(0, k, 0, k).Clone(), linalg.New(k, k)
	at = k
	for _, b := range few {
		for range b.width {
			r := covariance.Slice(at, at+b.levels, 0, k).Clone()
			linalg.AddAtA(between, precisions[at], r)
			simd.Affine(r.Data, precisions[at], r.Data, 0)
			responses, at = append(responses, r), at+b.levels
		}
	}
	simd.Axpy(fixed.Data, -1, between.Data)
	y, estimator := slices.Clone(y), covariance.RowRange(0, k)
	for _, b := range t.blocks {
		if !slices.Contains(few, b) {
			b.disturb(fixed, estimator, w, y, fill)
		}
	}
	score[0] = precisions[0] * p.b[part][0]
	for i := range w {
		simd.Axpy(score, w[i]*y[i], fill(i))
	}
	guess := make([]float64, k)
	linalg.AddAx(guess, estimator, score)

	axes := linalg.New(k, k)
	if axes.AddDiagonal(1); t.Rank > 1 {
		var e linalg.Eigen
		if !e.Factorize(between.Slice(1, 1+t.Rank, 1, 1+t.Rank)) {
			return
		}
		axes.Slice(1, 1+t.Rank, 1, 1+t.Rank).Copy(e.Vectors)
		t.Frame = t.Turned(e.Vectors)
		if t.Rough != nil {
			t.Rough = frame.Weighed(linalg.Wrap(1, k, t.Rough), axes).Data
		}
	}
	s.Gain, fixed = linalg.New(1+t.Whitened, len(responses)), frame.Product(axes, fixed)
	for c := range s.Gain.Rows {
		least := 1e-12 * covariance.At(c, c)
		s.Guess, s.Fixed = append(s.Guess, simd.Dot(axes.Row(c), guess)), append(s.Fixed, max(simd.Dot(fixed.Row(c), axes.Row(c)), least))
		for e, r := range responses {
			for j := range r.Rows {
				s.Gain.Row(c)[e] += math.Pow(simd.Dot(r.Row(j), axes.Row(c)), 2)
			}
		}
	}
	if sum := simd.Sum(s.Guess) + simd.Sum(s.Fixed) + simd.Sum(s.Gain.Data); finite.Is(sum) {
		t.Spread = s
	}
}

// disturb adds to the variance of a linear estimator what b's effects add at the
// pilot's scales, and takes those effects out of y.
func (b *block) disturb(variance, estimator linalg.Matrix, w, y []float64, fill func(i int) []float64) {
	responses, weights := linalg.New(b.size(), estimator.Rows), make([]float64, estimator.Rows)
	for i := range w {
		clear(weights)
		linalg.AddAx(weights, estimator, fill(i))
		b.each(i, func(effect int, z float64) { simd.Axpy(responses.Row(effect), w[i]*z, weights) })
	}
	b.add(y, -1, b.effects)
	for e, v := range b.variances {
		linalg.AddAtA(variance, v, responses.RowRange(e*b.levels, (e+1)*b.levels))
	}
}
