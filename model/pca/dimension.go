package pca

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Criterion scores each number of components; the highest wins.
type Criterion string

// The criteria.
const (
	ByEvidence        Criterion = "evidence" // see [Evidence]
	ByBIC             Criterion = "bic"      // the log likelihood less ½ log n for each parameter
	ByCrossValidation Criterion = "cv"       // the log likelihood of left-out rows
)

// Evidence returns Laplace's approximation to the log evidence of 1, 2, …
// components (Minka 2000), up to a constant. It takes all the eigenvalues of the
// covariance of that many rows, with that divisor, largest first.
//
// It stops before the rest would have no variance.
func Evidence(eigenvalues []float64, rows int) (scores []float64) {
	l, n, d := eigenvalues, float64(rows), float64(len(eigenvalues))
	// The terms that each component adds, whatever the number of others.
	var own float64
	for i := 0; i < min(len(l)-1, rows-2) && l[i+1] > 0; i++ {
		k, half := float64(i+1), (d-float64(i))/2
		own += special.Lgamma(half) - half*math.Log(math.Pi) - math.Ln2 - n/2*math.Log(l[i]) - math.Log(n)/2
		for _, later := range l[i+1:] {
			own -= math.Log(n*(l[i]-later)) / 2
		}
		for _, earlier := range l[:i] {
			own -= math.Log(1/l[i]-1/earlier) / 2
		}
		noise := floats.Sum(l[i+1:]) / (d - k)
		score := own - n*(d-k)/2*math.Log(noise) + (d*k-k*(k-1)/2)*special.LogSqrt2Pi
		for _, kept := range l[:i+1] {
			score -= (d - k) * math.Log(1/noise-1/kept) / 2
		}
		if !finite.Is(score) { // tied eigenvalues, at which the approximation fails
			break
		}
		scores = append(scores, score)
	}
	return scores
}

// rounded returns m with rounding error in place of the variances that are 0
// because the columns are exactly related. That gives the number of components
// that holds the rows exactly a finite score, as in scikit-learn.
func (m *Model) rounded() *Model {
	rank, floored := m.exact(), *m
	if rank > 0 {
		floored.Variances = append(m.Variances[:rank:rank], slices.Repeat([]float64{1e-16 * m.Variances[0]}, len(m.Variances)-rank)...)
	}
	return &floored
}

func (m *Model) score(ctx context.Context, x *mat.Dense, s Settings) ([]float64, error) {
	m = m.rounded()
	scores := Evidence(floats.ScaleTo(make([]float64, len(m.Variances)), m.shrink(), m.Variances), m.Rows)
	switch s.Criterion {
	case "", ByEvidence:
	case ByBIC:
		for i := range scores {
			k, d := float64(i+1), float64(len(m.Variances))
			scores[i] = m.LogLikelihood(i+1) - (d*k-k*(k-1)/2)/2*math.Log(float64(m.Rows))
		}
	case ByCrossValidation:
		clear(scores)
		for _, fold := range partition.Folds(m.Rows, partition.InnerFolds, seeded.Rand(s.Seed, 0)) {
			part, err := decompose(ctx, subset.Rows(x, fold.Train), s.Constraints, 0)
			if err != nil {
				return nil, err
			}
			part = part.rounded()
			projected, squares, err := part.project(subset.Rows(x, fold.Test))
			if err != nil {
				return nil, err
			}
			for i := range scores {
				if part.Variances[i+1] == 0 || i >= projected.Cols {
					scores = scores[:i]
					break
				}
				scores[i] += floats.Sum(part.logDensity(projected, squares, i+1))
			}
		}
	default:
		return nil, fmt.Errorf("there is no criterion %q; choose evidence, bic or cv", s.Criterion)
	}
	return scores, nil
}
