// Package conjugate is exact Bayesian inference for the models whose posterior
// has its prior's form.
//
// A prior is a value, such as Beta{1, 1}. Its Update method takes sufficient
// statistics and returns the posterior, which is the prior of the next update,
// and the log evidence of the data. Predictive methods on a prior give the
// prior predictive.
package conjugate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/num/special"
)

// A Distribution is that of one continuous quantity. A moment that does not exist is NaN or infinite.
type Distribution interface {
	Mean() float64
	Variance() float64
	Quantile(p float64) float64
	// LogAbove and LogBelow are the logs of the tails beyond x. Each is computed as
	// a tail, and so keeps its precision however small.
	LogAbove(x float64) float64
	LogBelow(x float64) float64
	LogDensity(x float64) float64
	Rand(rng *rand.Rand) float64
}

func positive(what string, values ...float64) error {
	for _, x := range values {
		if !(x > 0 && x <= math.MaxFloat64) {
			return fmt.Errorf("%s must be above 0 and finite, not %g", what, x)
		}
	}
	return nil
}

func counts(what string, values ...float64) error {
	for _, x := range values {
		if !(x >= 0 && x <= 1<<53 && x == math.Trunc(x)) {
			return fmt.Errorf("%s must be whole numbers from 0, not %g", what, x)
		}
	}
	return nil
}

// Beta is the distribution with density ∝ xᴬ⁻¹(1 − x)ᴮ⁻¹: a prior for a probability.
type Beta struct{ A, B float64 }

// Mean implements [Distribution].
func (d Beta) Mean() float64 { return d.A / (d.A + d.B) }

// Variance implements [Distribution].
func (d Beta) Variance() float64 { return d.Mean() * (d.B / (d.A + d.B)) / (d.A + d.B + 1) }

// Quantile implements [Distribution].
func (d Beta) Quantile(p float64) float64 { return special.BetaQuantile(d.A, d.B, p) }

// LogAbove implements [Distribution].
func (d Beta) LogAbove(x float64) float64 { return d.tail(x, true) }

// LogBelow implements [Distribution].
func (d Beta) LogBelow(x float64) float64 { return d.tail(x, false) }

func (d Beta) tail(x float64, upper bool) float64 {
	x = min(max(x, 0), 1)
	return special.BetaTail(d.A, d.B, x, 1-x, upper).Log
}

// LogDensity implements [Distribution].
func (d Beta) LogDensity(x float64) float64 { return distuv.Beta{Alpha: d.A, Beta: d.B}.LogProb(x) }

// Rand implements [Distribution].
func (d Beta) Rand(rng *rand.Rand) float64 {
	return distuv.Beta{Alpha: d.A, Beta: d.B, Src: rng}.Rand()
}

// Gamma is the distribution with density ∝ x^(Shape−1) exp(−Rate·x): a prior for a Poisson rate.
type Gamma struct{ Shape, Rate float64 }

// Mean implements [Distribution].
func (d Gamma) Mean() float64 { return d.Shape / d.Rate }

// Variance implements [Distribution].
func (d Gamma) Variance() float64 { return d.Mean() / d.Rate }

// Quantile implements [Distribution].
func (d Gamma) Quantile(p float64) float64 { return mathext.GammaIncRegInv(d.Shape, p) / d.Rate }

// LogAbove implements [Distribution].
func (d Gamma) LogAbove(x float64) float64 {
	return special.GammaTail(d.Shape, max(x, 0)*d.Rate, true).Log
}

// LogBelow implements [Distribution].
func (d Gamma) LogBelow(x float64) float64 {
	return special.GammaTail(d.Shape, max(x, 0)*d.Rate, false).Log
}

// LogDensity implements [Distribution].
func (d Gamma) LogDensity(x float64) float64 {
	return distuv.Gamma{Alpha: d.Shape, Beta: d.Rate}.LogProb(x)
}

// Rand implements [Distribution].
func (d Gamma) Rand(rng *rand.Rand) float64 {
	return distuv.Gamma{Alpha: d.Shape, Beta: d.Rate, Src: rng}.Rand()
}

// InverseGamma is the distribution with density ∝ x^(−Shape−1) exp(−Scale/x): a prior for a variance.
type InverseGamma struct{ Shape, Scale float64 }

// Mean implements [Distribution].
func (d InverseGamma) Mean() float64 { return d.Scale / max(d.Shape-1, 0) }

// Variance implements [Distribution].
func (d InverseGamma) Variance() float64 { return d.Mean() * d.Mean() / max(d.Shape-2, 0) }

// Quantile implements [Distribution].
func (d InverseGamma) Quantile(p float64) float64 {
	return d.Scale / mathext.GammaIncRegCompInv(d.Shape, p)
}

// LogAbove implements [Distribution].
func (d InverseGamma) LogAbove(x float64) float64 {
	return Gamma{d.Shape, d.Scale}.LogBelow(1 / max(x, 0))
}

// LogBelow implements [Distribution].
func (d InverseGamma) LogBelow(x float64) float64 {
	return Gamma{d.Shape, d.Scale}.LogAbove(1 / max(x, 0))
}

// LogDensity implements [Distribution].
func (d InverseGamma) LogDensity(x float64) float64 {
	return distuv.InverseGamma{Alpha: d.Shape, Beta: d.Scale}.LogProb(x)
}

// Rand implements [Distribution].
func (d InverseGamma) Rand(rng *rand.Rand) float64 { return 1 / Gamma{d.Shape, d.Scale}.Rand(rng) }

// Normal is the normal distribution: a prior for a mean.
type Normal struct{ Mu, SD float64 }

// Mean implements [Distribution].
func (d Normal) Mean() float64 { return d.Mu }

// Variance implements [Distribution].
func (d Normal) Variance() float64 { return d.SD * d.SD }

// Quantile implements [Distribution].
func (d Normal) Quantile(p float64) float64 { return d.Mu + d.SD*special.InvPhi(p) }

// LogAbove implements [Distribution].
func (d Normal) LogAbove(x float64) float64 { return Normal{-d.Mu, d.SD}.LogBelow(-x) }

// LogBelow implements [Distribution].
func (d Normal) LogBelow(x float64) float64 {
	logP, _ := special.LogPhi((x - d.Mu) / d.SD)
	return logP
}

// LogDensity implements [Distribution].
func (d Normal) LogDensity(x float64) float64 { return distuv.Normal{Mu: d.Mu, Sigma: d.SD}.LogProb(x) }

// Rand implements [Distribution].
func (d Normal) Rand(rng *rand.Rand) float64 { return d.Mu + d.SD*rng.NormFloat64() }

// Student is Student's t distribution.
type Student struct{ DF, Mu, Scale float64 }

func (d Student) gonum(rng rand.Source) distuv.StudentsT {
	return distuv.StudentsT{Mu: d.Mu, Sigma: d.Scale, Nu: d.DF, Src: rng}
}

// Mean implements [Distribution].
func (d Student) Mean() float64 {
	if d.DF <= 1 {
		return math.NaN()
	}
	return d.Mu
}

// Variance implements [Distribution].
func (d Student) Variance() float64 { return d.gonum(nil).Variance() }

// Quantile implements [Distribution].
func (d Student) Quantile(p float64) float64 { return d.gonum(nil).Quantile(p) }

// LogAbove implements [Distribution].
func (d Student) LogAbove(x float64) float64 { return Student{d.DF, -d.Mu, d.Scale}.LogBelow(-x) }

// LogBelow implements [Distribution].
func (d Student) LogBelow(x float64) float64 {
	logP, _, _ := special.StudentTail((x-d.Mu)/d.Scale, d.DF)
	return logP
}

// LogDensity implements [Distribution].
func (d Student) LogDensity(x float64) float64 { return d.gonum(nil).LogProb(x) }

// Rand implements [Distribution].
func (d Student) Rand(rng *rand.Rand) float64 { return d.gonum(rng).Rand() }
