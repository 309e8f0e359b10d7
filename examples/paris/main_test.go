package main

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestBothSchoolsAgree(t *testing.T) {
	got := lessontest.Run(t, run)
	lessontest.Hold(t, "paris_births", got)
	reftest.Near(t, "the interval's start", got["confidence_interval"][0], got["quantiles"][0], 1e-6)
	z := (0.5*493472 - 241945) / math.Sqrt(0.25*493472)
	reftest.Near(t, "log p", math.Log(got["one-sided_p"][0]), math.Log(math.Erfc(z/math.Sqrt2)/2), 1e-9)
}
