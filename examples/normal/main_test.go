package main

import (
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestThreeWaysAgreeWithTheClosedForm(t *testing.T) {
	got := lessontest.Run(t, run)
	for i, name := range []string{"mu", "sigma2"} {
		want := lessontest.Want(t, "normal_unknown_mean_and_variance", name+"_mean")[0]
		reftest.Near(t, name+" by the grid", got["grid_means"][i], want, 1e-3)
		lessontest.Estimate(t, got, "direct_"+name, want)
		lessontest.Estimate(t, got, "Gibbs_"+name, want)
	}
}
