package mend

import (
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// A frame is an affine map x = centre + z·axes, from standardised draws z.
type frame struct {
	z, axes   linalg.Matrix
	centre    []float64
	logVolume float64 // that the map has gained
}

// A match is fair, good or close if the effective number of its weights is that share of the draws.
const fairShare, goodShare, closeShare = 0.1, 0.3, 0.6

// canMatch reports whether the draws are enough to tell moments in all dimensions.
func (m *mender) canMatch() bool {
	return m.Draws.LogDensity != nil && m.Draws.Len() >= max(1000, 10*m.Draws.Dim)
}

// roundCost is that of one round of matching.
func (m *mender) roundCost(target density.Target) float64 {
	n, dim := float64(m.Draws.Len()/2), float64(m.Draws.Dim)
	return n*sampling.Cost(target)/2 + algebraCost(n, dim)
}

func algebraCost(n, dim float64) float64 { return n*(100+dim*dim/8) + dim*dim*dim }

// standardise returns the frame that gives the draws themselves, or nil if they are flat in some direction.
func standardise(points linalg.Matrix) *frame {
	dim := points.Cols
	f := &frame{z: linalg.New(points.Rows, dim), axes: linalg.New(dim, dim), centre: standard.Means(points.Dense())}
	for i := range points.Rows {
		simd.AddScaled(f.z.Row(i), points.Row(i), -1, f.centre)
	}
	if linalg.AddAtA(f.axes, 1/float64(points.Rows), f.z); !linalg.Cholesky(f.axes) {
		return nil
	}
	for i := range points.Rows {
		linalg.SolveUtVec(f.axes, f.z.Row(i))
	}
	return f
}

// match moves the draws by an affine map T until they resemble the posterior
// without the row, by matching weighted moments (Paananen, Piironen, Bürkner and
// Vehtari 2021). It departs from the paper in its estimate,
//
//	1 / p(row | others) = mean of rest(Tx)·|T| / target(x),
//
// which holds even where the two posteriors do not overlap. Each map is judged
// on the half of the draws that it was not last fitted to.
func (m *mender) match(ctx context.Context, o omission, leastShare float64) error {
	const rounds = 8
	d := m.Draws
	if m.frame == nil && m.canMatch() {
		m.frame = standardise(linalg.Wrap(d.Len(), d.Dim, d.Points))
	}
	// A row that is certain under most draws is a wall. The moved draws would
	// end at it too, and their weights could not show what lies beyond.
	if m.frame == nil || slices.Max(o.logLik)-posterior.Quantiles(slices.Clone(o.logLik), 0.5)[0] < 0.05 {
		return nil
	}
	f, n := frame{z: m.frame.z, axes: m.frame.axes.Clone(), centre: slices.Clone(m.frame.centre)}, d.Len()/2
	logWeights, points := make([]float64, n), linalg.New(n, d.Dim)
	simd.Affine(logWeights, -1, o.logLik, 0)
	var smoother psis.Smoother
	for round := range rounds {
		fitted, judged := round%2*n, (round+1)%2*n
		if m.budget -= algebraCost(float64(n), float64(d.Dim)); m.budget < 0 || !f.follow(f.z.RowRange(fitted, fitted+n), logWeights) {
			return nil
		}
		for i := range n {
			copy(points.Row(i), f.centre)
		}
		linalg.AddAB(points, 1, f.z.RowRange(judged, judged+n), f.axes)
		var err error
		if logWeights, err = m.evaluate(ctx, o.rest, n, points.Row); err != nil {
			return err
		}
		simd.Axpy(logWeights, -1, d.LogDensity[judged:])
		share := weigh(make([]float64, n), logWeights, 1) / float64(n)
		if !(share >= leastShare) {
			continue
		}
		if k := smoother.Smooth(slices.Clone(logWeights), 1); k <= m.scores.Threshold {
			m.scores.ELPD[o.row], m.scores.ParetoK[o.row] = math.Log(float64(n))-psis.LogSumExp(logWeights)-f.logVolume, k
			if m.method[o.row] = matched; share >= closeShare || leastShare >= goodShare {
				m.sway[o.row] = 0
			}
			return nil
		}
	}
	return nil
}

// weigh stores the weights, raised to a power and summing to 1, and returns their effective number.
func weigh(dst, logWeights []float64, power float64) float64 {
	simd.Affine(dst, power, logWeights, 0)
	simd.Affine(dst, 1, dst, -slices.Max(dst))
	simd.Exp(dst, dst)
	simd.Affine(dst, 1/simd.Sum(dst), dst, 0)
	return 1 / simd.Dot(dst, dst)
}

// follow moves the frame to the weighted mean and covariance of z, as far as
// they stand out from noise. It reports whether it could.
func (f *frame) follow(z linalg.Matrix, logWeights []float64) bool {
	n, dim := z.Rows, z.Cols
	weights := make([]float64, n)
	ess := weigh(weights, logWeights, 1)
	for power := 0.8; ess < float64(n)/10 && power > 1e-12; power *= 0.8 { // a far move takes several steps
		ess = weigh(weights, logWeights, power)
	}
	mean, spread, covariance := make([]float64, dim), linalg.New(n, dim), linalg.New(dim, dim)
	linalg.AddAtx(mean, z, weights)
	for i, w := range weights {
		simd.AddScaled(spread.Row(i), z.Row(i), -1, mean)
		simd.Affine(spread.Row(i), math.Sqrt(w), spread.Row(i), 0)
	}
	linalg.AddAtA(covariance, 1, spread)
	var eigen linalg.Eigen
	if !eigen.Factorize(covariance) {
		return false
	}
	noise := float64(dim) / ess
	simd.Affine(mean, max(0, 1-noise/simd.Dot(mean, mean)), mean, 0)
	linalg.AddAtx(f.centre, f.axes, mean)
	for k, variance := range eigen.Values {
		// Noise alone keeps an axis within 1 ± √noise (Marchenko and Pastur 1967).
		if length := math.Sqrt(variance); length > 0.1 && math.Abs(length-1) > 1.2*math.Sqrt(noise) {
			direction, image := eigen.Vectors.Row(k), make([]float64, dim)
			linalg.AddAtx(image, f.axes, direction)
			for j, v := range direction {
				simd.Axpy(f.axes.Row(j), (length-1)*v, image)
			}
			f.logVolume += math.Log(length)
		}
	}
	return true
}
