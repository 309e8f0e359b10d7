package main

import (
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
)

func TestTheOdds(t *testing.T) { lessontest.Hold(t, "sequence_odds", lessontest.Run(t, run)) }
