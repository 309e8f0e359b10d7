package misfit

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Dispersion returns the residuals' variance, and whether it is plainly not 1.
// The sum of squares is taken as a scaled chi-squared.
func (r *Residuals) Dispersion() (ratio float64, failed bool) {
	n := float64(r.Len())
	ratio = r.squares / n
	freedom := 2 * n / max(2-r.blur/n, 0.7)
	below := distuv.ChiSquared{K: freedom}.CDF(ratio * freedom)
	return ratio, 2*min(below, 1-below) < r.level() && math.Abs(math.Log(ratio)) > math.Log(1.15)
}

// Zeros counts a response's zeros, and those that each draw expects.
type Zeros struct {
	Seen     float64
	rows     float64
	expected []float64 // by draw
	variance float64   // of the count, given a draw
}

// Add adds a row, with its chance of being zero under each draw.
func (z *Zeros) Add(zero bool, chances []float64) {
	if z.expected == nil {
		z.expected = make([]float64, len(chances))
	}
	if z.rows++; zero {
		z.Seen++
	}
	for s, p := range chances {
		z.expected[s] += p
		z.variance += p * (1 - p) / float64(len(chances))
	}
}

// Test returns the number of zeros expected, and whether plainly more or fewer were seen.
func (z *Zeros) Test() (expected float64, failed bool) {
	expected, doubt := stat.PopMeanVariance(z.expected, nil)
	gap := math.Abs(z.Seen - expected)
	// The fit has followed the count by as much as the draws differ about it.
	p := twoSided((gap - 0.5) / math.Sqrt(max(z.variance-0.75*doubt, 0.4*z.variance)))
	if expected < 10 && z.Seen > expected { // a small count is skewed
		p = max(p, distuv.Poisson{Lambda: max(expected, edge)}.Survival(z.Seen-1))
	}
	return expected, p < level && gap > max(2, z.rows/100)
}
