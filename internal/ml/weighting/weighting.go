// Package weighting handles the weights of rows and classes.
package weighting

import "gonum.org/v1/gonum/floats"

// Weight returns that of row i. Nil weights are all 1, here and throughout.
func Weight(weights []float64, i int) float64 {
	if weights == nil {
		return 1
	}
	return weights[i]
}

// TotalWeight returns that of all n rows.
func TotalWeight(weights []float64, n int) float64 {
	if weights == nil {
		return float64(n)
	}
	return floats.Sum(weights)
}

// MeanOne returns a copy of the weights, scaled to have a mean of 1.
func MeanOne(weights []float64) []float64 {
	if weights == nil {
		return nil
	}
	return floats.ScaleTo(make([]float64, len(weights)), float64(len(weights))/floats.Sum(weights), weights)
}

// Balance returns the weight of each class that gives all classes the same
// total, and leaves the total of all rows as it was. A class without rows gets 0.
func Balance(labels []int, classes int, weights []float64) []float64 {
	totals := make([]float64, classes)
	for i, c := range labels {
		totals[c] += Weight(weights, i)
	}
	share := floats.Sum(totals) / float64(floats.Count(func(w float64) bool { return w > 0 }, totals))
	for c, total := range totals {
		if total > 0 {
			totals[c] = share / total
		}
	}
	return totals
}
