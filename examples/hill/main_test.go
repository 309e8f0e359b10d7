package main

import (
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestTheEvidenceOfEachOrder(t *testing.T) {
	got := lessontest.Run(t, run)
	for key, name := range map[string]string{"equal_variances": "occams_hill", "falling_variances": "occams_asymptote_fixed_gamma"} {
		for order, want := range lessontest.Want(t, name, "log_evidence") {
			reftest.Near(t, key, got[key][order], want, 1e-8)
		}
	}
}
