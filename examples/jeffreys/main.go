// Jeffreys derives a prior from a likelihood, and shows that it does not depend on the scale chosen.
package main

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/examples/lesson"
)

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	// prior returns Jeffreys' prior for a coin whose chance is some function of the parameter.
	prior := func(chance func(float64) float64) func(float64) float64 {
		coin := conjugate.Likelihood{Upper: 1, Discrete: true, LogDensity: func(y, theta float64) float64 {
			return y*math.Log(chance(theta)) + (1-y)*math.Log1p(-chance(theta))
		}}
		return func(theta float64) float64 { return lesson.Must(coin.Jeffreys(theta)) / math.Pi }
	}
	ofChance := prior(func(p float64) float64 { return p })
	ofLogOdds := prior(func(u float64) float64 { return 1 / (1 + math.Exp(-u)) })
	carriedBack := func(p float64) float64 { return ofLogOdds(math.Log(p/(1-p))) / (p * (1 - p)) }

	at := []float64{0.1, 0.3, 0.5}
	l.Say("chance", at...)
	l.Say("prior", lesson.Map(at, ofChance)...)
	l.Say("prior by way of the log odds", lesson.Map(at, carriedBack)...)
	after := lesson.Posterior(conjugate.JeffreysBinomial().Update(7, 20))
	l.Say("mean after 7 of 20", after.Mean())
	l.Draw("Jeffreys' prior for a coin", "chance of heads", "density",
		lesson.Curve("prior", 0.01, 0.99, ofChance), lesson.Density("after 7 of 20", 0.01, 0.99, after.LogDensity))
}
