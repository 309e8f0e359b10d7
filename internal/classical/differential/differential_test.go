package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

// A problem is a fit, with what a peer makes of it.
type problem struct {
	Family     string
	Number     int
	Spec       occam.Spec
	Table, New string
	Mean       bool
	Tolerance  float64 // as a share of each quantity's own spread; 0 means 1e-6

	Skipped string // why the peer has no answer
	Refused string // why there is none to give

	Parameters  map[string][]float64 // the estimate, and perhaps its standard error
	Metrics     map[string]float64
	Columns     map[string][]fit.Number // predicted for the new rows
	Labels      []string                // likewise
	Partition   []*int                  // of the table's rows
	ScoresBelow map[string]float64      `json:"scores_below"`
}

func TestPeersAgree(t *testing.T) {
	text := reftest.Must(os.ReadFile(cmp.Or(os.Getenv("OCCAM_PROBLEMS"), reftest.Path(t, "reference/differential.jsonl"))))
	counts, surplus := map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(text)) {
		var p problem
		reftest.Must(0, json.Unmarshal([]byte(line), &p))
		outcome := "agree"
		if surplus[p.Family]++; p.Skipped != "" {
			surplus[p.Family] -= 2
			outcome = "have no peer's answer: " + p.Skipped
		} else if differences := p.compare(t); differences != nil {
			outcome = "differ"
			t.Errorf("%s %d, %s: %s", p.Family, p.Number, p.Spec.Formula, strings.Join(differences[:min(3, len(differences))], "; "))
		} else if p.Refused != "" {
			outcome = "are rightly refused: " + p.Refused
		}
		counts[p.Family+" "+outcome]++
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Log(counts[outcome], outcome)
	}
	for family, answered := range surplus {
		if answered <= 0 {
			t.Errorf("the peer answers at most half of the %s problems", family)
		}
	}
}

func read(text string) *table.Table {
	return reftest.Must(table.Read(strings.NewReader(text), table.Settings{}))
}

// A comparison collects differences.
type comparison struct {
	tolerance   float64
	differences []string
}

func (c *comparison) differ(format string, args ...any) {
	c.differences = append(c.differences, fmt.Sprintf(format, args...))
}

// near allows for the ten digits that R's values are recorded to.
func (c *comparison) near(what string, got, want, spread float64) {
	if !(math.Abs(got-want) <= c.tolerance*spread+2e-9*math.Abs(want)) && !(math.IsNaN(got) && math.IsNaN(want)) {
		c.differ("%s is %.10g, want %.10g", what, got, want)
	}
}

func (p problem) compare(t *testing.T) []string {
	rows, c := read(p.Table), &comparison{tolerance: cmp.Or(p.Tolerance, 1e-6)}
	f, err := occam.Fit(t.Context(), rows, p.Spec)
	if failed := err != nil || !f.Summary.Verdict.OK(); failed && p.Refused != "" {
		return nil
	} else if err != nil {
		return []string{err.Error()}
	} else if failed || p.Refused != "" {
		return []string{fmt.Sprintf("the verdict is %q, and the peer's %q", f.Summary.Verdict.Problems, p.Refused)}
	}
	c.parameters(f, p.Parameters)
	for name, want := range p.Metrics {
		c.near(name, float64(f.Summary.Metrics[name]), want, max(math.Abs(want), 1e-3))
	}
	if p.Partition != nil {
		c.partition(reftest.Must(f.Predict(t.Context(), rows, fit.PredictSettings{})).Label, p.Partition)
		return c.differences
	}
	for name, most := range p.ScoresBelow {
		if got := float64(reftest.Must(occam.Score(t.Context(), f, read(p.New), fit.PredictSettings{})).Summary.Metrics[name]); !(got > 0 && got <= most) {
			c.differ("%s is %g, over %g", name, got, most)
		}
	}
	predicted, err := f.Predict(t.Context(), read(p.New), fit.PredictSettings{Mean: p.Mean})
	if err != nil {
		return []string{err.Error()}
	}
	if p.Labels != nil && !slices.Equal(predicted.Label, p.Labels) {
		c.differ("the labels are %v, want %v", predicted.Label, p.Labels)
	}
	spread := 1.0
	if y, err := rows.Column("y"); err == nil && y.Kind() == table.Number {
		spread = stat.StdDev(reftest.Must(y.Numbers()), nil)
	}
	for name, want := range p.Columns {
		for i, got := range reftest.Must(reftest.Must(reftest.Must(predicted.Table()).Column(name)).Numbers()) {
			c.near(fmt.Sprintf("%s[%d]", name, i+1), got, float64(want[i]), spread)
		}
	}
	return c.differences
}

func (c *comparison) parameters(f *fit.Fit, wanted map[string][]float64) {
	for name, want := range wanted {
		got, _ := f.Summary.Parameter(name)
		if got.Basis == fit.Exact {
			got.Estimate, got.SE = got.Mean, got.SD
		}
		spread := max(math.Abs(want[0]), 1e-3)
		if len(want) > 1 {
			spread = want[1]
			c.near("the se of "+name, got.SE, want[1], spread)
		}
		c.near(name, got.Estimate, want[0], spread)
	}
}

// partition compares clusters, whatever their numbers.
func (c *comparison) partition(got []string, want []*int) {
	ours, theirs := map[int]string{-1: "noise"}, map[string]int{"noise": -1}
	for i, label := range want {
		if label == nil {
			continue
		}
		if _, known := theirs[got[i]]; !known && ours[*label] == "" {
			ours[*label], theirs[got[i]] = got[i], *label
		}
		if ours[*label] != got[i] {
			c.differ("row %d is in another cluster", i+1)
		}
	}
}
