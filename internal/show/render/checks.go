package render

import (
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// Checks returns the sentence on the model that follows the [Verdict] on the draws,
// or "" if it was not checked, and a line for each check that failed.
func Checks(checks []fit.Check) (sentence string, failures []string) {
	var names []string
	for _, c := range checks {
		if !slices.Contains(names, string(c.Name)) { // each of several responses has its own
			names = append(names, string(c.Name))
		}
		if !c.OK {
			failures = append(failures, string(c.Name)+": "+c.Message)
		}
	}
	switch {
	case names == nil:
		return "", nil
	case failures == nil:
		return "The model passed its checks: " + strings.Join(names, ", ") + ".", nil
	}
	return "The model failed " + spell.Count(len(failures), "check") + ", so its estimates and intervals may mislead:", failures
}

func (s Style) checks(checks []fit.Check) (lines []string) {
	sentence, failures := Checks(checks)
	if sentence == "" {
		return nil
	}
	colour := "32"
	if failures != nil {
		colour = "33"
	}
	for _, line := range Wrap("", sentence) {
		lines = append(lines, s.paint(colour, line))
	}
	for _, failure := range failures {
		// What to try keeps to one line, so that it can be pasted.
		found, cure, ok := strings.Cut(failure, "; try ")
		if lines = append(lines, Wrap("- ", found)...); ok {
			lines = append(lines, "  Try "+spell.Line(cure))
		}
	}
	return lines
}
