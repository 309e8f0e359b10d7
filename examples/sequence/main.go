// Sequence weighs two rules that both give −1, 3, 7, 11 (MacKay 2003, chapter 28).
package main

import (
	"context"

	"github.com/occam-bayes/occam/examples/lesson"
)

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	// Either rule draws its first term from the 101 integers −50 to 50. One then
	// adds another such integer each time.
	const integers, denominators = 101.0, 50
	arithmetic := 1 / integers / integers

	// The other takes x to cx³ + dx² + e, and draws each coefficient as such an
	// integer over one from 1 to 50. Only these elevenths fit.
	elevenths, cubic := []int{-1, 9, 23}, 1/integers
	ways := make([]float64, len(elevenths))
	for i, want := range elevenths {
		for numerator := -50; numerator <= 50; numerator++ {
			for denominator := 1; denominator <= denominators; denominator++ {
				if 11*numerator == want*denominator {
					ways[i]++
				}
			}
		}
		cubic *= ways[i] / (integers * denominators)
	}
	add := func(x float64) float64 { return x + 4 }
	cube := func(x float64) float64 { return (-x*x*x + 9*x*x + 23) / 11 }
	l.Say("ways", ways...)
	l.Say("evidence arithmetic", arithmetic)
	l.Say("evidence cubic", cubic)
	l.Say("bayes factor", arithmetic/cubic)
	l.Say("next arithmetic", add(11), add(add(11)))
	l.Say("next cubic", cube(11), cube(cube(11)))
	l.Draw("Both rules fit exactly", "a term", "the next term", lesson.Curve("add 4", -3, 11, add), lesson.Curve("cubic", -3, 11, cube),
		lesson.Layer{Shape: lesson.Points, X: []float64{-1, 3, 7}, Y: []float64{3, 7, 11}, Colour: lesson.Ink, Size: 3})
}
