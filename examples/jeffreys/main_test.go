package main

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestThePriorIsTheArcsineOnEitherScale(t *testing.T) {
	got := lessontest.Run(t, run)
	for i, p := range got["chance"] {
		for _, key := range []string{"prior", "prior_by_way_of_the_log_odds"} {
			reftest.Near(t, key, got[key][i], 1/(math.Pi*math.Sqrt(p*(1-p))), 1e-6)
		}
	}
	reftest.Near(t, "the mean", got["mean_after_7_of_20"][0], 7.5/21, 1e-12)
}
