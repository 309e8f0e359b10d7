package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/occam-bayes/occam/internal/reftest"
)

// call runs a command in this process.
func call(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	status = (&app{args: args, stdout: &out, stderr: &errs}).run(t.Context())
	return out.String(), errs.String(), status
}

// Beside each saved fit is an archive of what its release printed, under the
// commands that printed it. A later version may add fields and columns.
func TestSavedFitsGiveWhatTheyGave(t *testing.T) {
	archives, _ := filepath.Glob(reftest.Path(t, "fits/*/cases/*.txtar"))
	if len(archives) == 0 {
		t.Fatal("no fits are saved")
	}
	for _, path := range archives {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(filepath.Dir(folder))+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(folder)
			for _, printed := range archive.Files {
				got, stderr := answer(t, strings.Fields(printed.Name)...)
				if got == "" {
					t.Errorf("%s: %s", printed.Name, stderr)
				} else if err := includes(decoded(t, got), decoded(t, string(printed.Data))); err != nil {
					t.Errorf("%s: %v", printed.Name, err)
				}
			}
		})
	}
}

// answer is [call] for fits so short that their draws may be refused as unusable.
func answer(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, status := call(t, args...)
	if status != 0 && stdout == "" && strings.Contains(stderr, "--force") {
		stdout, stderr, _ = call(t, append(args, "--force")...)
	}
	return stdout, stderr
}

// decoded reads JSON, or CSV as an object of columns.
func decoded(t *testing.T, text string) (document any) {
	t.Helper()
	if json.Unmarshal([]byte(text), &document) == nil {
		return document
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	columns := map[string]any{}
	for j, name := range rows[0] {
		var cells []any
		for _, row := range rows[1:] {
			if x, err := strconv.ParseFloat(row[j], 64); err == nil && !math.IsNaN(x) {
				cells = append(cells, x)
			} else {
				cells = append(cells, row[j])
			}
		}
		columns[name] = cells
	}
	return columns
}

// includes reports what got lacks of want, allowing for the rounding of other kernels.
func includes(got, want any) error {
	switch want := want.(type) {
	case map[string]any:
		for name, field := range want {
			if _, ok := got.(map[string]any); !ok {
				return fmt.Errorf("got %v, want an object", got)
			}
			if err := includes(within(got, name), field); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	case []any:
		got, _ := got.([]any)
		if len(got) != len(want) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		for i, element := range want {
			if err := includes(got[i], element); err != nil {
				return fmt.Errorf("%d: %w", i, err)
			}
		}
		return nil
	case float64:
		if got, ok := got.(float64); ok && math.Abs(got-want) <= 1e-7*max(1, math.Abs(want)) {
			return nil
		}
	}
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}
