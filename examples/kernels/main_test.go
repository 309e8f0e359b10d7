package main

import (
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestTheSeriesSumsToTheKernel(t *testing.T) {
	got := lessontest.Run(t, run)
	if offset := got["refused:_xx′_plus"]; !slices.Equal(offset, []float64{-1}) {
		t.Errorf("the offset refused is %v, want -1 alone", offset)
	}
	reftest.Near(t, "the kernel", got["kernel_of_0.5_and_2"][0], math.Exp(-1.125), 1e-14)
	reftest.Near(t, "its series", got["by_2,_5_and_20_features"][2], math.Exp(-1.125), 1e-14)
}
