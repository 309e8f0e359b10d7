package cmdstan

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/stancsv"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// A recordedFile describes one that CmdStan 2.39 wrote.
type recordedFile struct {
	Keys, Columns string
	Rows          int
	Mean, SD      []float64
}

func TestOutputEqualsCmdStans(t *testing.T) {
	read := func(name string) string { return string(reftest.Must(os.ReadFile(name))) }
	var runs []struct {
		Arguments string
		Files     map[string]recordedFile
	}
	if err := json.Unmarshal([]byte(read("testdata/recorded/runs.json")), &runs); err != nil || len(runs) < len(methods) {
		t.Fatal("too few runs are recorded", err)
	}
	data, point := read("testdata/recorded/d.json"), read("testdata/recorded/at.json")
	built(t, read("testdata/recorded/m.stan"))
	write(t, "d.json", data)
	write(t, "at.json", point)
	for _, run := range runs {
		before := reftest.Must(filepath.Glob("*"))
		succeed(t, runner, modelLine(run.Arguments))
		made := slices.DeleteFunc(reftest.Must(filepath.Glob("*")), func(name string) bool { return slices.Contains(before, name) })
		if want := slices.Sorted(maps.Keys(run.Files)); !slices.Equal(made, want) {
			t.Fatalf("%s writes %q, want %q", run.Arguments, made, want)
		}
		for name, want := range run.Files {
			want.checkForm(t, name, read(name))
			// One path's draws are not resampled, and CmdStan's are far from the posterior: 0.28 for a deviation of 1.
			if want.Mean != nil && name != "path.csv" && !strings.Contains(name, "_path_") {
				want.checkNumbers(t, name)
			}
		}
	}
}

func (want recordedFile) checkForm(t *testing.T, name, text string) {
	var keys, table []string
	for line := range strings.Lines(text) {
		if comment, ok := strings.CutPrefix(line[:len(line)-1], "# "); ok {
			key, _, _ := strings.Cut(comment, " =")
			keys = append(keys, key)
		} else {
			table = append(table, line)
		}
	}
	if got := strings.Join(keys, ","); !strings.HasPrefix(got, want.Keys) {
		t.Errorf("%s has the keys %s,\nwant %s", name, got, want.Keys)
	}
	if want.Columns != "" && (table[0] != want.Columns+"\n" || len(table)-1 != want.Rows) {
		t.Errorf("%s has %d rows of %s want %d of %s", name, len(table)-1, table[0], want.Rows, want.Columns)
	}
}

// checkNumbers allows 4.5 standard errors of a difference, where a third of each side's draws are effective.
func (want recordedFile) checkNumbers(t *testing.T, name string) {
	if want.Rows > 1 && want.Rows < 100 { // a warm-up
		return
	}
	f, errors := reftest.Must(stancsv.Read(name)), 4.5*math.Sqrt(2*3/float64(want.Rows))
	for j, column := range f.Header {
		// These tell how an algorithm went, and not what it found.
		if strings.HasSuffix(column, "__") && column != "lp__" && column != "log_p__" || strings.HasPrefix(column, "p_") ||
			want.Rows == 1 && column == "next" {
			continue
		}
		mean, sd := stat.PopMeanStdDev(valuesOf(f, column), nil)
		rounding := 1e-4 * max(1, math.Abs(mean)) // and where a search stops
		near(t, name+": the mean of "+column, mean, want.Mean[j], errors*want.SD[j]+rounding)
		near(t, name+": the deviation of "+column, sd, want.SD[j], errors*want.SD[j]/math.Sqrt2+rounding)
	}
}
