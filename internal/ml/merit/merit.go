// Package merit scores predictions against the truth.
package merit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/weighting"
)

// MSE returns the mean squared error of predictions of y.
func MSE(y, predicted []float64) float64 { return WeightedMSE(y, predicted, nil) }

// WeightedMSE is MSE for rows that have weights.
func WeightedMSE(y, predicted, weights []float64) float64 {
	var sum float64
	for i, v := range y {
		sum += weighting.Weight(weights, i) * (v - predicted[i]) * (v - predicted[i])
	}
	return sum / weighting.TotalWeight(weights, len(y))
}

// R2 returns the share of y's variance that the predictions explain, or NaN for
// a constant y.
func R2(y, predicted, weights []float64) float64 {
	if slices.Min(y) == slices.Max(y) {
		return math.NaN()
	}
	return 1 - WeightedMSE(y, predicted, weights)/stat.PopVariance(y, weights)
}

// leastProbability caps the loss of a class that was given no chance at all, as
// trees and neighbours often do, at 34.5.
const leastProbability = 1e-15

// LogLoss returns the mean cross-entropy, in nats, of rows of class
// probabilities.
func LogLoss(labels []int, probabilities *mat.Dense, weights []float64) float64 {
	var loss float64
	for i, c := range labels {
		loss -= weighting.Weight(weights, i) * math.Log(max(probabilities.At(i, c), leastProbability))
	}
	return loss / weighting.TotalWeight(weights, len(labels))
}

// Likeliest returns each row's most probable class, the first of equals.
func Likeliest(probabilities *mat.Dense) []int {
	labels := make([]int, probabilities.RawMatrix().Rows)
	for i := range labels {
		labels[i] = floats.MaxIdx(probabilities.RawRowView(i))
	}
	return labels
}

// AUC returns the chance that a row of the class scores above a row outside it,
// counting ties as half. It is NaN unless there are rows of both sorts.
func AUC(labels []int, class int, scores, weights []float64) float64 {
	order := subset.Sequence(len(labels))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	var wins, in, out, tiedIn, tiedOut float64
	for rank, i := range order {
		if labels[i] == class {
			tiedIn += weighting.Weight(weights, i)
		} else {
			tiedOut += weighting.Weight(weights, i)
		}
		if rank+1 == len(order) || scores[order[rank+1]] != scores[i] {
			wins += tiedIn * (out + tiedOut/2)
			in, out, tiedIn, tiedOut = in+tiedIn, out+tiedOut, 0, 0
		}
	}
	return wins / (in * out)
}

// A Confusion holds, at [i][j], the weight of the rows of class i that were predicted as j.
type Confusion [][]float64

// NewConfusion counts predictions of labels.
func NewConfusion(labels, predicted []int, classes int, weights []float64) Confusion {
	c := make(Confusion, classes)
	for i := range c {
		c[i] = make([]float64, classes)
	}
	for i, label := range labels {
		c[label][predicted[i]] += weighting.Weight(weights, i)
	}
	return c
}

// Accuracy returns the share of rows predicted rightly.
func (c Confusion) Accuracy() float64 {
	var right, all float64
	for k := range c {
		actual, _ := c.margins(k)
		right, all = right+c[k][k], all+actual
	}
	return right / all
}

// Rates returns a class's precision, recall and their harmonic mean. Precision
// is NaN for a class never predicted, and recall for one that never occurs.
func (c Confusion) Rates(class int) (precision, recall, f1 float64) {
	actual, predicted := c.margins(class)
	right := c[class][class]
	return right / predicted, right / actual, 2 * right / (actual + predicted)
}

func (c Confusion) margins(class int) (actual, predicted float64) {
	for k := range c {
		actual += c[class][k]
		predicted += c[k][class]
	}
	return actual, predicted
}

// Dense returns the counts as a matrix.
func (c Confusion) Dense() *mat.Dense { return mat.NewDense(len(c), len(c), slices.Concat(c...)) }
