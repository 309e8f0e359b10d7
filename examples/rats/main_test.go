package main

import (
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestTheGridAndNUTSAgreeWithTheReference(t *testing.T) {
	got := lessontest.Run(t, run)
	lessontest.Hold(t, "rat_tumours_empirical_bayes", got)
	want := func(key string) []float64 { return lessontest.Want(t, "rat_tumours_hierarchical", key) }
	reftest.Near(t, "theta[71]", got["grid_theta[71]"][0], want("theta_mean")[70], 2e-5)
	lessontest.Estimate(t, got, "NUTS_u", want("u_mean")[0])
	lessontest.Estimate(t, got, "NUTS_v", want("v_mean")[0])
	lessontest.Estimate(t, got, "NUTS_theta[71]", want("theta_mean")[70])
}
