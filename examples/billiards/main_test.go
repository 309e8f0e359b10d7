package main

import (
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestTheGamesAgreeWithTheRule(t *testing.T) {
	got := lessontest.Run(t, run)
	lessontest.Estimate(t, got, "mean_place_in_the_games", 8./12)
	reftest.Near(t, "the share kept", got["share_of_games_kept"][0], 1./11, 0.004) // four binomial errors
	reftest.Near(t, "the evidence", got["evidence"][0], 1./11, 1e-12)
	reftest.Near(t, "succession", got["chance_that_the_next_goes_left"][0], 8./12, 1e-12)
}
