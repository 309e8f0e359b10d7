package main

import (
	"fmt"
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestTheCountsAreScikitLearns(t *testing.T) {
	got := lessontest.Run(t, run)["correct_of_60"]
	for e := range 3 {
		reftest.Near(t, "correct", got[e], lessontest.Want(t, fmt.Sprintf("minka_experiment_%d_replications", e+1), "correct_of_60")[0], 0)
	}
}
