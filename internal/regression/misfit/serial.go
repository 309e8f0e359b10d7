package misfit

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Pair is a row and the one that follows it.
type Pair struct{ Before, After int }

// FewestPairs is how many pairs it takes to tell a correlation.
const FewestPairs = 10

// Serial tests the correlation of the residuals along each of some orders. It
// returns the order that shows it most surely.
func (r *Residuals) Serial(orders [][]Pair) (which int, correlation float64, failed bool) {
	least := math.Inf(1)
	for k, pairs := range orders {
		var sum, squares, scale float64
		for _, pair := range pairs {
			a, b := r.each[pair.Before], r.each[pair.After]
			for s := range a {
				sum, squares = sum+a[s]*b[s], squares+a[s]*b[s]*a[s]*b[s]
			}
			scale += (floats.Dot(a, a) + floats.Dot(b, b)) / 2
		}
		// The products' own spread allows for rows of unequal variance.
		n, draws := float64(len(pairs)), float64(len(r.each[0]))
		if p := twoSided(sum / math.Sqrt(draws*(squares-sum*sum/(n*draws)))); p < least {
			which, correlation, least = k, sum/scale, p
		}
	}
	return which, correlation, least*float64(len(orders)) < r.level() && math.Abs(correlation) > 0.1
}
