// Billiards plays Bayes' game on a billiard table, and finds Laplace's rule of succession.
package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/examples/lesson"
)

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	// A white ball stops anywhere along the table, and ten red balls follow. Keep
	// the games in which seven stop to its left.
	rng := rand.New(rand.NewPCG(1, 0))
	var places []float64
	games := 0
	for ; len(places) < 8000; games++ {
		white, left := rng.Float64(), 0
		for range 10 {
			if rng.Float64() < white {
				left++
			}
		}
		if left == 7 {
			places = append(places, white)
		}
	}
	uniform := conjugate.Beta{A: 1, B: 1}
	exact, logEvidence, err := uniform.Update(7, 10)
	lesson.Must(0, err)
	l.SayMean("mean place in the games", places)
	l.Say("share of games kept", float64(len(places))/float64(games))
	l.Say("evidence", math.Exp(logEvidence))
	l.Say("chance that the next goes left", math.Exp(exact.LogPredictive(1, 1)))
	l.Draw("7 of 10 stopped to the left", "place of the white ball", "density",
		lesson.Histogram(places, 0, 1), lesson.Density("beta(8, 4)", 0, 1, exact.LogDensity))
}
