package fit_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/fit"
)

// Summaries of format 1 hold no judgement, only the figures.
func TestASavedSummaryIsJudgedByItsFigures(t *testing.T) {
	for _, c := range []struct {
		parameter   string
		divergences int
		want        string
	}{
		{`"sd": 1, "ess_bulk": 30, "rhat": 1.1`, 200, ""},
		{`"sd": 1, "ess_bulk": 30, "rhat": 1.101`, 0, "R-hat is 1.11 for a"},
		{`"sd": 1, "ess_bulk": 900, "rhat": 1`, 201, "201 of 4000 transitions diverged"},
		{`"sd": 1, "ess_bulk": 4, "rhat": null`, 0, "stuck"},
		{`"sd": 0, "rhat": null, "constant": true`, 0, "stuck"},
		{`"sd": 0, "rhat": null, "constant": true, "role": "generated"`, 0, ""},
	} {
		f := new(fit.Fit)
		text := fmt.Sprintf(`{"parameters": [{"name": "a", %s}], "sampler": {"chains": 4, "draws": 1000, "divergences": %d}}`, c.parameter, c.divergences)
		if err := json.Unmarshal([]byte(text), &f.Summary); err != nil {
			t.Fatal(err)
		}
		forced := f.Force().Usable()
		refusal, refused := errors.AsType[*fit.UnusableError](f.Usable())
		if forced != nil || refused != (c.want != "") || refused && !strings.Contains(refusal.Reason, c.want) {
			t.Errorf("%s: %v, and forced %v; want %q", text, f.Usable(), forced, c.want)
		}
	}
}
