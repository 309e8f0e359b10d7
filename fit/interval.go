package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/posterior"
)

// An Interval says which one is wanted. The zero value is the central 90%.
type Interval struct {
	Probability float64 `json:"probability"` // 0 means 0.9
	// HDI asks for the shortest interval, not the one with equal tails.
	HDI bool `json:"hdi,omitempty"`
}

// Asked reports whether i is not the zero value.
func (i Interval) Asked() bool { return i != Interval{} }

// Mass returns the probability that the interval holds.
func (i Interval) Mass() float64 { return cmp.Or(i.Probability, 0.9) }

// tail is the probability on each side of a central interval. It is rounded, so that 0.9 leaves just 0.05.
func (i Interval) tail() float64 { return math.Round((1-i.Mass())/2*1e15) / 1e15 }

// Check refuses a probability that no interval has.
func (i Interval) Check() error {
	if p := i.Mass(); !(p > 0 && p < 1) {
		return fmt.Errorf("--prob %g: give a probability between 0 and 1, such as 0.95", p)
	}
	return nil
}

// String names the interval, as in "95% interval" or "89% HDI".
func (i Interval) String() string {
	if i.HDI {
		return Percent(i.Mass()) + " HDI"
	}
	return Percent(i.Mass()) + " interval"
}

// Percent writes a probability as in 2.5%.
func Percent(p float64) string { return strconv.FormatFloat(100*p, 'g', 10, 64) + "%" }

// Of returns the interval of some draws, or NaN if any is.
func (i Interval) Of(draws []float64) (lower, upper float64) {
	if len(draws) < 2 || slices.ContainsFunc(draws, math.IsNaN) {
		return math.NaN(), math.NaN()
	}
	if !i.HDI {
		q := posterior.Quantiles(slices.Clone(draws), i.tail(), 1-i.tail())
		return q[0], q[1]
	}
	x, best := slices.Sorted(slices.Values(draws)), 0
	span := min(int(i.Mass()*float64(len(x))), len(x)-1)
	for k := range len(x) - span {
		if x[k+span]-x[k] < x[best+span]-x[best] {
			best = k
		}
	}
	return x[best], x[best+span]
}

// OfQuantiles returns the interval of a distribution that has at most one peak.
func (i Interval) OfQuantiles(quantile func(p float64) float64) (lower, upper float64) {
	mass := i.Mass()
	width := func(below float64) float64 { return quantile(min(below+mass, 1)) - quantile(below) }
	low, high := 0.0, 1-mass
	for i.HDI && high-low > 1e-12 {
		if third := (high - low) / 3; width(low+third) < width(high-third) {
			high -= third
		} else {
			low += third
		}
	}
	if !i.HDI {
		return quantile(i.tail()), quantile(1 - i.tail())
	}
	return quantile((low + high) / 2), quantile((low+high)/2 + mass)
}

// Reach returns how many standard errors the interval extends to each side of an
// estimate, if they have those degrees of freedom, which may be infinite.
func (i Interval) Reach(df float64) float64 {
	if df < 1e7 {
		return distuv.StudentsT{Sigma: 1, Nu: df}.Quantile(1 - i.tail())
	}
	return distuv.UnitNormal.Quantile(1 - i.tail())
}

// Skewed reports whether a mean is outside its interval by more than rounding.
func Skewed(mean, lower, upper float64) bool {
	return max(lower-mean, mean-upper) > 1e-9*max(math.Abs(lower), math.Abs(upper))
}
