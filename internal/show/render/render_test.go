package render_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/show/render"
)

func TestANumberEndsWhereItsErrorBegins(t *testing.T) {
	for _, c := range []struct {
		x, err float64
		want   string
	}{
		{251.4051, 0.2, "251.4"}, {251.4051, 7, "250"}, {0.123456, 0.004, "0.123"}, {-0.001, 0.2, "0.0"},
		{1.23456e12, 1e10, "1.23e+12"}, {3.14159, 0, "3.142"}, {123456.7, math.NaN(), "123457"}, {math.NaN(), 1, "–"},
	} {
		if got := render.Rounded(c.x, c.err); got != c.want {
			t.Errorf("%g ± %g is written %s, want %s", c.x, c.err, got, c.want)
		}
	}
}

func TestColumnsAlignOnTheirPoints(t *testing.T) {
	got := render.Style{}.Grid(render.Grid{Header: []string{"", "mean"}, Rows: [][]string{{"日本", "1.25"}, {"b", "-30.5"}, {"c", "7"}}})
	if want := []string{"        mean", "日本    1.25", "b     -30.5", "c       7"}; !slices.Equal(got, want) {
		t.Errorf("the grid is %q, want %q", got, want)
	}
}

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	const escape = "a\x1b[2Jb"
	f := &fit.Fit{Summary: fit.Summary{Title: escape, Formula: escape, Notes: []string{escape}, Verdict: fit.Verdict{Problems: []string{escape}},
		Parameters: []fit.Parameter{fit.PointParameter(escape, 1, 0.1)}}}
	if text := render.Text(f, render.Style{}); strings.Contains(text, "\x1b") || strings.Count(text, "2Jb") != 5 {
		t.Errorf("the text is %q", text)
	}
}

func TestAFailedCheckIsNeverCalledTrustworthy(t *testing.T) {
	s := &fit.Summary{Sampler: &fit.Sampler{Chains: 4, Draws: 1000}}
	if text := render.Verdict(s); !strings.Contains(text, "are trustworthy") {
		t.Errorf("the verdict on sound draws is %q", text)
	}
	s.Fail("too few effective draws")
	if text := render.Verdict(s); !strings.HasPrefix(text, "Do not trust") {
		t.Errorf("the verdict after a failure is %q", text)
	}
}
