package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

func TestEverySamplerAgreesWithQuadrature(t *testing.T) {
	got := lessontest.Run(t, run)
	lessontest.Hold(t, "quartic_uniform_proposal", got)
	lessontest.Hold(t, "quartic_random_walk_metropolis", got)
	want := func(key string) []float64 { return lessontest.Want(t, "quartic_target", key) }
	for _, key := range []string{"mean", "log_normaliser"} {
		reftest.Near(t, key, got[key][0], want(key)[0], 1e-6)
	}
	for name := range strings.FieldsSeq("nuts hmc metropolis slice gibbs ensemble tempering smc grid inverse rejection importance") {
		lessontest.Estimate(t, got, "mean_by_"+name, want("mean")[0])
	}
	reftest.Near(t, "the lower mode", got["mode_by_climbing_from_-1.2"][0], want("modes")[0], 1e-6)
	reftest.Near(t, "the higher mode", got["mode_by_annealing_from_-1.2"][0], want("modes")[1], 1e-6)
}

func TestEverySamplerHasTheRightShape(t *testing.T) {
	quantiles := lessontest.Want(t, "quartic_target", "quantiles")
	below := map[float64]float64{0: lessontest.Want(t, "quartic_target", "probability_below_zero")[0]}
	for i, p := range []float64{0.025, 0.25, 0.5, 0.75, 0.975} {
		below[quantiles[i]] = p
	}
	for _, sampler := range samplers {
		d := lesson.Must(mcmc.Sample(t.Context(), target, mcmc.Settings{Sampler: sampler, Draws: 4000}))
		for x, p := range below {
			hits := lesson.Map(d.Of("t"), func(t float64) float64 { return (1 - math.Copysign(1, t-x)) / 2 })
			reftest.Near(t, fmt.Sprintf("%T: P(t < %.3f)", sampler, x), stat.Mean(hits, nil), p, 4*math.Sqrt(p*(1-p)/posterior.ESS(hits, 4)))
		}
	}
}
