package conjugate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Sample holds the sufficient statistics of normal observations.
type Sample struct {
	N, Mean float64
	Squares float64 // the sum of squared deviations from Mean
}

// SampleOf returns the statistics of some observations.
func SampleOf(x []float64) Sample {
	mean, variance := stat.PopMeanVariance(x, nil)
	if len(x) == 1 {
		variance = 0
	}
	return Sample{float64(len(x)), mean, variance * float64(len(x))}
}

func (s Sample) check() error {
	if !finite.Is(s.Mean) || !(s.Squares >= 0 && s.Squares <= math.MaxFloat64) {
		return fmt.Errorf("a sample cannot have mean %g and sum of squares %g", s.Mean, s.Squares)
	}
	return cmp.Or(positive("the number of observations", s.N), counts("numbers of observations", s.N))
}

// JeffreysMean returns the flat prior for a mean, which is improper.
func JeffreysMean() Normal { return Normal{0, math.Inf(1)} }

// Update returns the posterior of the mean of observations with a known standard
// deviation, and their log density, which is NaN if the prior is improper.
func (d Normal) Update(s Sample, sd float64) (posterior Normal, logEvidence float64, err error) {
	if err := cmp.Or(s.check(), positive("a standard deviation", sd, min(d.SD, 1))); err != nil {
		return d, 0, err
	}
	noise := sd / math.Sqrt(s.N)
	if math.IsInf(d.SD, 1) {
		return Normal{s.Mean, noise}, math.NaN(), nil
	}
	total := math.Hypot(d.SD, noise)
	logEvidence = Normal{d.Mu, total}.LogDensity(s.Mean) - (s.N-1)*(special.LogSqrt2Pi+math.Log(sd)) - math.Log(s.N)/2 - s.Squares/(2*sd*sd)
	return Normal{d.Mu + (s.Mean-d.Mu)*(d.SD/total)*(d.SD/total), d.SD * noise / total}, logEvidence, nil
}

// Predictive returns the distribution of a further observation with that standard deviation.
func (d Normal) Predictive(sd float64) Normal { return Normal{d.Mu, math.Hypot(d.SD, sd)} }

// JeffreysVariance returns the prior 1/σ², which is improper.
func JeffreysVariance() InverseGamma { return InverseGamma{} }

// Update returns the posterior of the variance of observations with a known
// mean, and their log density, which is NaN if the prior is improper.
func (d InverseGamma) Update(s Sample, mean float64) (posterior InverseGamma, logEvidence float64, err error) {
	if err := s.check(); err != nil {
		return d, 0, err
	}
	if d != JeffreysVariance() {
		if err := positive("an inverse gamma prior's parameters", d.Shape, d.Scale); err != nil {
			return d, 0, err
		}
	}
	return d.update(s.N, s.Squares+s.N*(s.Mean-mean)*(s.Mean-mean))
}

func (d InverseGamma) update(n, squares float64) (posterior InverseGamma, logEvidence float64, err error) {
	posterior = InverseGamma{d.Shape + n/2, d.Scale + squares/2}
	switch {
	case !(posterior.Shape > 0 && posterior.Scale > 0):
		return d, 0, errors.New("the observations do not vary, so the posterior of their variance is improper; give it a proper prior")
	case d.Scale == 0:
		return posterior, math.NaN(), nil
	}
	return posterior, special.Lgamma(posterior.Shape) - special.Lgamma(d.Shape) + d.Shape*math.Log(d.Scale) -
		posterior.Shape*math.Log(posterior.Scale) - n*special.LogSqrt2Pi, nil
}

// Predictive returns the distribution of a further observation with that mean.
func (d InverseGamma) Predictive(mean float64) Student {
	return Student{2 * d.Shape, mean, math.Sqrt(d.Scale / d.Shape)}
}

// NormalInverseGamma is a prior for a mean and a variance together: σ² is
// InverseGamma{Shape, Scale}, and given it the mean is normal about Mu with
// variance σ²/Kappa.
type NormalInverseGamma struct{ Mu, Kappa, Shape, Scale float64 }

// JeffreysNormal returns the prior 1/σ² on the mean and the variance, which is improper.
func JeffreysNormal() NormalInverseGamma { return NormalInverseGamma{Shape: -0.5} }

// Update returns the posterior after some observations, and their log density,
// which is NaN if the prior is improper.
func (d NormalInverseGamma) Update(s Sample) (posterior NormalInverseGamma, logEvidence float64, err error) {
	if err = s.check(); err == nil && d != JeffreysNormal() {
		err = positive("a normal-inverse-gamma prior's kappa, shape and scale", d.Kappa, d.Shape, d.Scale)
	}
	if err != nil {
		return d, 0, err
	}
	kappa, gap := d.Kappa+s.N, s.Mean-d.Mu
	variance, logEvidence, err := d.Variance().update(s.N, s.Squares+d.Kappa*s.N/kappa*gap*gap)
	return NormalInverseGamma{d.Mu + s.N/kappa*gap, kappa, variance.Shape, variance.Scale}, logEvidence + math.Log(d.Kappa/kappa)/2, err
}

// Mean returns the marginal distribution of the mean.
func (d NormalInverseGamma) Mean() Student {
	return Student{2 * d.Shape, d.Mu, math.Sqrt(d.Scale / (d.Shape * d.Kappa))}
}

// Variance returns the marginal distribution of the variance.
func (d NormalInverseGamma) Variance() InverseGamma { return InverseGamma{d.Shape, d.Scale} }

// Mode returns the mean and variance at which the joint density is highest.
func (d NormalInverseGamma) Mode() (mean, variance float64) { return d.Mu, d.Scale / (d.Shape + 1.5) }

// Predictive returns the distribution of a further observation.
func (d NormalInverseGamma) Predictive() Student {
	t := d.Mean()
	t.Scale *= math.Sqrt(d.Kappa + 1)
	return t
}

// Rand draws a mean and a variance.
func (d NormalInverseGamma) Rand(rng *rand.Rand) (mean, variance float64) {
	variance = d.Variance().Rand(rng)
	return d.Mu + math.Sqrt(variance/d.Kappa)*rng.NormFloat64(), variance
}
