package conjugate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Hierarchy is the posterior of the hierarchical beta-binomial model, in which
// each group's probability is drawn from one Beta{a, b}. The prior of (a, b) is
// (a + b)^(−5/2), which is improper (Gelman et al., Bayesian Data Analysis, 5.3).
// They are integrated on a grid in log(a/b) and log(a + b).
type Hierarchy struct {
	successes, trials []float64
	nodes             []Beta
	weights           []float64 // sum to 1
	cumulative        []float64
	steps             [2]float64 // of the grid
}

// A tally is the distinct pairs of successes and trials, with how often each occurs.
type tally struct{ successes, trials, times []float64 }

func newTally(successes, trials []float64) (t tally, err error) {
	if len(successes) != len(trials) || len(trials) < 2 {
		return t, errors.New("a hierarchy needs the successes and trials of at least two groups")
	}
	place, mixed := map[[2]float64]int{}, false
	for j, s := range successes {
		if _, _, err := (Beta{1, 1}).Update(s, trials[j]); err != nil {
			return t, fmt.Errorf("group %d: %w", j+1, err)
		}
		key := [2]float64{s, trials[j]}
		if _, ok := place[key]; !ok {
			place[key], t = len(t.times), tally{append(t.successes, s), append(t.trials, trials[j]), append(t.times, 0)}
		}
		t.times[place[key]]++
		mixed = mixed || s > 0 && s < trials[j]
	}
	if !mixed {
		return t, errors.New("no group has both successes and failures, so the posterior is improper; fit a binomial formula with (1 | group) instead")
	}
	return t, nil
}

func betaAt(u, v float64) Beta {
	return Beta{math.Exp(v) / (1 + math.Exp(-u)), math.Exp(v) / (1 + math.Exp(u))}
}

func (t tally) logLikelihood(d Beta) (sum float64) {
	for j, times := range t.times {
		sum += times * d.LogPredictive(t.successes[j], t.trials[j])
	}
	return sum
}

func (t tally) logPosterior(u, v float64) float64 {
	d := betaAt(u, v)
	return t.logLikelihood(d) + math.Log(d.A) + math.Log(d.B) - 2.5*v
}

// maxLogSize bounds log(a + b): beyond it the groups are alike to rounding.
const maxLogSize = 30

func (t tally) climb(f func(u, v float64) float64) (u, v float64, err error) {
	s := floats.Dot(t.times, t.successes)
	x := []float64{math.Log(s / (floats.Dot(t.times, t.trials) - s)), 2}
	_, err = optimize.LBFGS{}.Minimize(context.Background(), optimize.Differenced(func(x []float64) float64 { return -f(x[0], min(x[1], maxLogSize)) }), x)
	return x[0], min(x[1], maxLogSize), err
}

// EmpiricalBeta returns the beta prior under which the groups' counts are most
// probable, and their log probability.
func EmpiricalBeta(successes, trials []float64) (prior Beta, logLikelihood float64, err error) {
	t, err := newTally(successes, trials)
	if err != nil {
		return prior, 0, err
	}
	u, v, err := t.climb(func(u, v float64) float64 { return t.logLikelihood(betaAt(u, v)) })
	return betaAt(u, v), t.logLikelihood(betaAt(u, v)), err
}

// NewHierarchy returns the posterior given each group's successes and trials.
func NewHierarchy(successes, trials []float64) (*Hierarchy, error) {
	const points, depth = 64, 16
	t, err := newTally(successes, trials)
	if err != nil {
		return nil, err
	}
	u, v, err := t.climb(t.logPosterior)
	if err != nil {
		return nil, err
	}
	floor := t.logPosterior(u, v) - depth
	// reach returns the place along a line from the peak where the density has fallen away.
	reach := func(du, dv float64) float64 {
		step := 1e-4
		for step < maxLogSize && v+dv*step < maxLogSize && t.logPosterior(u+du*step, v+dv*step) > floor {
			step *= 1.2
		}
		return math.Asinh(2 * step)
	}
	// A sinh spacing follows both the peak and the long tail in log(a + b).
	from, to := [2]float64{-reach(-1, 0) * 1.5, -reach(0, -1)}, [2]float64{reach(1, 0) * 1.5, reach(0, 1)}
	h := &Hierarchy{successes: slices.Clone(successes), trials: slices.Clone(trials), steps: [2]float64{(to[0] - from[0]) / points, (to[1] - from[1]) / points}}
	for i := range points * points {
		a, b := from[0]+(float64(i/points)+0.5)*h.steps[0], from[1]+(float64(i%points)+0.5)*h.steps[1]
		x, y := u+math.Sinh(a)/2, min(v+math.Sinh(b)/2, maxLogSize)
		if logp := t.logPosterior(x, y); logp > floor-10 {
			h.nodes, h.weights = append(h.nodes, betaAt(x, y)), append(h.weights, logp+math.Log(math.Cosh(a)*math.Cosh(b)))
		}
	}
	special.Softmax(h.weights)
	h.cumulative = floats.CumSum(make([]float64, len(h.weights)), h.weights)
	return h, nil
}

// Expect returns the posterior mean of a function of the population's distribution.
func (h *Hierarchy) Expect(f func(population Beta) float64) (mean float64) {
	for i, d := range h.nodes {
		mean += h.weights[i] * f(d)
	}
	return mean
}

// Rand draws the population's distribution, from the grid.
func (h *Hierarchy) Rand(rng *rand.Rand) Beta {
	i, _ := slices.BinarySearch(h.cumulative, rng.Float64())
	return h.nodes[min(i, len(h.nodes)-1)]
}

// Group returns the posterior of the probability of group j, counted from 0.
func (h *Hierarchy) Group(j int) Distribution {
	return mixture{h, h.successes[j], h.trials[j] - h.successes[j]}
}

// Predictive returns the distribution of a new group's probability.
func (h *Hierarchy) Predictive() Distribution { return mixture{h: h} }

type mixture struct {
	h                   *Hierarchy
	successes, failures float64
}

func (m mixture) given(d Beta) Beta { return Beta{d.A + m.successes, d.B + m.failures} }

func (m mixture) Mean() float64 { return m.h.Expect(func(d Beta) float64 { return m.given(d).Mean() }) }

func (m mixture) Variance() float64 {
	mean := m.Mean()
	return m.h.Expect(func(d Beta) float64 { return m.given(d).Variance() + math.Pow(m.given(d).Mean()-mean, 2) })
}

func (m mixture) logMean(f func(Beta, float64) float64, x float64) float64 {
	terms := make([]float64, len(m.h.nodes))
	for i, d := range m.h.nodes {
		terms[i] = math.Log(m.h.weights[i]) + f(m.given(d), x)
	}
	return floats.LogSumExp(terms)
}

func (m mixture) LogAbove(x float64) float64   { return m.logMean(Beta.LogAbove, x) }
func (m mixture) LogBelow(x float64) float64   { return m.logMean(Beta.LogBelow, x) }
func (m mixture) LogDensity(x float64) float64 { return m.logMean(Beta.LogDensity, x) }
func (m mixture) Rand(rng *rand.Rand) float64  { return m.given(m.h.Rand(rng)).Rand(rng) }

// Quantile takes Newton's steps from that of the beta with the same moments, within a bracket.
func (m mixture) Quantile(p float64) float64 {
	mean := m.Mean()
	size := mean*(1-mean)/m.Variance() - 1
	x, low, high := Beta{mean * size, (1 - mean) * size}.Quantile(p), 0.0, 1.0
	for range 100 {
		gap := math.Exp(m.LogBelow(x)) - p
		if math.Abs(gap) < 1e-7 {
			break
		} else if gap < 0 {
			low = x
		} else {
			high = x
		}
		if x -= gap / math.Exp(m.LogDensity(x)); !(x > low && x < high) {
			x = (low + high) / 2
		}
	}
	return x
}
