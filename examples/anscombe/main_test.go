package main

import (
	"testing"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestAllHaveOneLine(t *testing.T) {
	got := lessontest.Run(t, run)
	if len(got) != 8 {
		t.Fatalf("%d sets were fitted", len(got))
	}
	for name, v := range got {
		for i, want := range []float64{3, 0.5, 0.667} { // as Anscombe published them
			reftest.Near(t, name, v[i], want, 0.001)
		}
	}
}
