package conjugate

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// A Likelihood is the distribution of one observation y, given one parameter.
type Likelihood struct {
	LogDensity   func(y, theta float64) float64
	Lower, Upper float64 // of y; either may be infinite, but a Discrete one's Lower
	Discrete     bool    // y is a whole number
}

// Jeffreys returns the density of Jeffreys' prior at theta, up to a factor: the
// square root of the Fisher information E[(∂ log p / ∂θ)²].
func (l Likelihood) Jeffreys(theta float64) (float64, error) {
	if l.LogDensity == nil || !(l.Lower < l.Upper) || l.Discrete && math.IsInf(l.Lower, 0) {
		return 0, errors.New("a likelihood needs a LogDensity and a range of observations")
	}
	var mass, information float64
	add := func(y, width float64) {
		p := math.Exp(l.LogDensity(y, theta)) * width
		if !(p > 0) {
			return
		}
		score := math.NaN()
		for step := 1e-5 * max(math.Abs(theta), 1e-3); !finite.Is(score) && step > 1e-20; step /= 100 { // near an end of θ's range
			score = fd.Derivative(func(t float64) float64 { return l.LogDensity(y, t) }, theta, &fd.Settings{Formula: fd.Central, Step: step})
		}
		mass, information = mass+p, information+p*score*score
	}
	if l.Discrete {
		for y := math.Ceil(l.Lower); y <= min(l.Upper, l.Lower+1e7) && mass < 1-1e-14; y++ {
			add(y, 1)
		}
	} else {
		l.integrate(add)
	}
	if !(math.Abs(mass-1) < 1e-6) || !finite.Is(information) {
		return 0, fmt.Errorf("at θ = %g the likelihood's total over y comes to %.7g, not 1; normalise it, or narrow its range to where its mass is", theta, mass)
	}
	return math.Sqrt(information), nil
}

// integrate visits the nodes of a double-exponential rule (Takahasi and Mori 1974).
func (l Likelihood) integrate(add func(y, width float64)) {
	const step = 1.0 / 4096
	for t := -4.0; t <= 4; t += step {
		u, du := math.Pi/2*math.Sinh(t), math.Pi/2*math.Cosh(t)*step
		switch below, above := math.IsInf(l.Lower, -1), math.IsInf(l.Upper, 1); {
		case below && above:
			add(math.Sinh(u), math.Cosh(u)*du)
		case above:
			add(l.Lower+math.Exp(u), math.Exp(u)*du)
		case below:
			add(l.Upper-math.Exp(u), math.Exp(u)*du)
		default:
			if y := l.Lower + (l.Upper-l.Lower)/(1+math.Exp(-2*u)); y > l.Lower && y < l.Upper {
				add(y, (l.Upper-l.Lower)/2/math.Pow(math.Cosh(u), 2)*du)
			}
		}
	}
}
