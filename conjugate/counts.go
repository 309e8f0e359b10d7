package conjugate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/occam-bayes/occam/internal/num/special"
)

// JeffreysBinomial returns Jeffreys' prior for a probability.
func JeffreysBinomial() Beta { return Beta{0.5, 0.5} }

// Update returns the posterior after some successes in some trials, and the log
// probability of that count.
func (d Beta) Update(successes, trials float64) (posterior Beta, logEvidence float64, err error) {
	if err := cmp.Or(positive("a beta prior's parameters", d.A, d.B), counts("successes and trials", successes, trials)); err != nil {
		return d, 0, err
	}
	if successes > trials {
		return d, 0, fmt.Errorf("%g successes are more than the %g trials", successes, trials)
	}
	return Beta{d.A + successes, d.B + (trials - successes)}, d.LogPredictive(successes, trials), nil
}

// LogPredictive returns the log probability of some successes in further trials.
func (d Beta) LogPredictive(successes, trials float64) float64 {
	if successes < 0 || successes > trials {
		return math.Inf(-1)
	}
	return Dirichlet{d.A, d.B}.LogPredictive([]float64{successes, trials - successes})
}

// Counts are the sufficient statistics of Poisson counts.
type Counts struct {
	Exposure float64 // their number, or the total time over which they were made
	Sum      float64
	// LogFactorials is Σ log xᵢ!, which only the evidence needs. It is
	// log Sum! − Sum·log Exposure if the total alone was seen, as [Total] sets it.
	LogFactorials float64
}

// CountsOf returns the statistics of some counts.
func CountsOf(x []float64) (Counts, error) {
	c := Counts{Exposure: float64(len(x)), Sum: floats.Sum(x)}
	if err := counts("counts", x...); err != nil {
		return c, err
	}
	for _, n := range x {
		c.LogFactorials += special.LogFactorial(n)
	}
	return c, nil
}

// Total returns the statistics of one count over some exposure.
func Total(count, exposure float64) Counts {
	return Counts{exposure, count, special.Lgamma(count+1) - count*math.Log(exposure)}
}

// JeffreysPoisson returns Jeffreys' prior for a rate, which is improper.
func JeffreysPoisson() Gamma { return Gamma{0.5, 0} }

// Update returns the posterior after Poisson counts, and their log probability,
// which is NaN if the prior is improper.
func (d Gamma) Update(c Counts) (posterior Gamma, logEvidence float64, err error) {
	posterior = Gamma{d.Shape + c.Sum, d.Rate + c.Exposure}
	if err := cmp.Or(counts("counts", c.Sum), positive("the exposure", c.Exposure), positive("a gamma prior's shape", d.Shape)); err != nil {
		return d, 0, err
	}
	if d.Rate == 0 {
		return posterior, math.NaN(), nil
	}
	return posterior, d.logEvidence(c), positive("a gamma prior's rate", d.Rate)
}

func (d Gamma) logEvidence(c Counts) float64 {
	return special.LogRising(d.Shape, c.Sum) - d.Shape*math.Log1p(c.Exposure/d.Rate) - c.Sum*math.Log(d.Rate+c.Exposure) - c.LogFactorials
}

// LogPredictive returns the log probability of a count over a further exposure.
func (d Gamma) LogPredictive(count, exposure float64) float64 {
	return d.logEvidence(Total(count, exposure))
}

// Dirichlet holds the concentrations of a prior for the probabilities of categories.
type Dirichlet []float64

// JeffreysMultinomial returns Jeffreys' prior for that many categories.
func JeffreysMultinomial(categories int) Dirichlet { return slices.Repeat(Dirichlet{0.5}, categories) }

// Update returns the posterior after a count of each category, and their log probability.
func (d Dirichlet) Update(seen []float64) (posterior Dirichlet, logEvidence float64, err error) {
	if len(d) < 2 {
		return nil, 0, errors.New("there must be at least two categories")
	} else if len(seen) != len(d) {
		return nil, 0, fmt.Errorf("the prior has %d categories, and the counts %d", len(d), len(seen))
	}
	if err := cmp.Or(positive("a Dirichlet prior's concentrations", d...), counts("counts", seen...)); err != nil {
		return nil, 0, err
	}
	return floats.AddTo(make([]float64, len(d)), d, seen), d.LogPredictive(seen), nil
}

// LogPredictive returns the log probability of further counts, one for each category.
func (d Dirichlet) LogPredictive(seen []float64) float64 {
	// Γ(a + n) / (Γ(a) n!) is 1 / (n B(a, n)), a form in which large counts do not cancel.
	ways := func(a, n float64) float64 {
		if n == 0 {
			return 0
		}
		return -math.Log(n) - special.LogBeta(a, n)
	}
	logP := -ways(floats.Sum(d), floats.Sum(seen))
	for k, n := range seen {
		logP += ways(d[k], n)
	}
	return logP
}

// LogSequence returns the log probability of one ordered sequence with the given counts.
func (d Dirichlet) LogSequence(seen []float64) float64 {
	logP := -special.LogRising(floats.Sum(d), floats.Sum(seen))
	for k, n := range seen {
		logP += special.LogRising(d[k], n)
	}
	return logP
}

// Marginal returns the distribution of the probability of category k, counted from 0.
func (d Dirichlet) Marginal(k int) Beta { return Beta{d[k], floats.Sum(d[:k]) + floats.Sum(d[k+1:])} }

// Rand draws the probabilities.
func (d Dirichlet) Rand(rng *rand.Rand) []float64 { return distmv.NewDirichlet(d, rng).Rand(nil) }
