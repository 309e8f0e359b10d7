package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/posterior"
)

func TestTableGivesMediansAndGeometricMeans(t *testing.T) {
	theirs := side{[]float64{8000}, []float64{10}, []float64{30}, 2}
	var out strings.Builder
	printTable(&out, []*study{
		{name: "a", cmdstan: theirs, occam: side{[]float64{9000, 1000, 4000}, []float64{40}, []float64{30}, 0}},
		{name: "b", cmdstan: theirs, occam: side{[]float64{1000}, []float64{12345}, []float64{7.5}, 1}},
		{name: "c", err: errors.New("no data")},
	})
	for _, want := range []string{
		"| a | 4 / 8 | 2 | 30 / 30 | 1 | 40 / 10 | 4 | 0 / 2 |",
		"| 12300 / 10 | 1230 |",
		"| c | failed |",
		"mean of 2** | | **4** | | **2** | | **70.3** |",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
}

func TestDisagreementCombinesErrors(t *testing.T) {
	a := []posterior.Summary{{Mean: 1, MCSEMean: 3}, {Constant: true}}
	b := []posterior.Summary{{Mean: 31, MCSEMean: 4}, {Constant: true}}
	if got := disagreement(a, b); got != 6 {
		t.Errorf("got %g standard errors, want 6", got)
	}
}
