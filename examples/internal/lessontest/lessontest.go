// Package lessontest checks the worked examples.
package lessontest

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// Run runs an example, draws its picture and returns its results.
func Run(t *testing.T, example lesson.Example) reftest.Values {
	t.Helper()
	l := lesson.Run(t.Context(), t.Output(), example)
	if !strings.Contains(l.Figure.SVG(), "<text") {
		t.Error("the example draws no picture")
	}
	return l.Results
}

// Hold checks results against the cases of worked-examples.json that start with prefix.
func Hold(t *testing.T, prefix string, got reftest.Values) {
	t.Helper()
	reftest.RunCases(t, "worked-examples.json", prefix, func(*testing.T, reftest.Case) reftest.Values { return got })
}

// Want returns the numbers that a case of worked-examples.json expects under a key.
func Want(t *testing.T, name, key string) []float64 {
	t.Helper()
	return Case(t, "worked-examples.json", name).Numbers(t, key)
}

// Case returns the named case of a reference file.
func Case(t *testing.T, file, name string) reftest.Case {
	t.Helper()
	cases := reftest.Load[[]reftest.Case](t, file)
	return cases[slices.IndexFunc(cases, func(c reftest.Case) bool { return c.Name == name })]
}

// Estimate checks that a result, an estimate and its Monte Carlo error, is within four errors of want.
func Estimate(t *testing.T, got reftest.Values, key string, want float64) {
	t.Helper()
	if v := got[key]; len(v) != 2 || !(math.Abs(v[0]-want) <= 4*v[1]) || v[1] > 0.2*math.Abs(want) {
		t.Errorf("%s and its error are %v, want %g", key, v, want)
	}
}
