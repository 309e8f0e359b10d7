package main

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestThePathIsTwoOscillators(t *testing.T) {
	got := lessontest.Run(t, run)
	swing := func(q, p, variance float64) float64 {
		sd := math.Sqrt(variance)
		return q*math.Cos(6/sd) + p*sd*math.Sin(6/sd)
	}
	sum, difference := swing(-2.7, 0.2, 1.9), swing(-0.3, -1.8, 0.1)
	reftest.Near(t, "q[1]", got["end_after_6000_steps"][0], (sum+difference)/2, 1e-5)
	reftest.Near(t, "q[2]", got["end_after_6000_steps"][1], (sum-difference)/2, 1e-5)
	errors := got["energy_error_at_30_and_60_steps"]
	reftest.Near(t, "the ratio of a second-order method", errors[0]/errors[1], 4, 0.1)
}
