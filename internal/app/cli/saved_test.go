package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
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

// A hash must mean in every later version what it meant when it was saved.
func TestSavedFitsKnowTheirData(t *testing.T) {
	checked := 0
	for _, pattern := range []string{"fits/*/cases/*.occam", "fits/*/cases/*/*.occam"} {
		for _, path := range must(filepath.Glob(reftest.Path(t, pattern))) {
			f := must(occam.Load(path))
			if f.Input.Keep != fit.KeepPath || f.Data != nil && f.Data.Task == fit.Several { // nothing reads the rows of those
				continue
			}
			file, err := fitting.Locate(f.Input)
			if checked++; f.Summary.Kind == "stan" {
				_, err = occam.WithStanData(t.Context(), f, "")
			} else if err == nil {
				_, err = occam.WithTable(f, must(table.ReadFile(file, f.Input.File.Settings)))
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if checked == 0 {
		t.Error("no saved fit refers to its data")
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

// A savedCase is a line of testdata/fits/cases.txt.
type savedCase struct{ name, command string }

func savedCases(t *testing.T) (cases []savedCase) {
	t.Helper()
	for line := range strings.Lines(string(must(os.ReadFile(reftest.Path(t, "fits/cases.txt"))))) {
		if name, command, _ := strings.Cut(strings.TrimSpace(line), " "); name != "#" {
			cases = append(cases, savedCase{name, strings.Replace(command, "FEW", "--chains 2 --draws 10", 1)})
		}
	}
	return cases
}

var word = regexp.MustCompile(`'[^']*'|\S+`)

func (c savedCase) args() []string {
	args := word.FindAllString(c.command, -1)
	for i, arg := range args {
		args[i] = strings.Trim(arg, "'")
	}
	return append(args, "-o", c.output())
}

func (c savedCase) output() string {
	if strings.Contains(c.command, "--by") {
		return c.name
	}
	return c.name + ".occam"
}

// fits returns the files that the case has saved in a folder.
func (c savedCase) fits(folder string) []string {
	return append(must(filepath.Glob(filepath.Join(folder, c.name+".occam"))), must(filepath.Glob(filepath.Join(folder, c.name, "*.occam")))...)
}

var caseInputs = []string{"rows.csv", "narrow.csv", "new.csv", "model.stan", "data.json", "new.json", "relation.csv", "neighbours.csv"}

// caseInput reads an input from the first format that has it.
func caseInput(t *testing.T, name string) []byte {
	t.Helper()
	return must(os.ReadFile(must(filepath.Glob(filepath.Join(reftest.Path(t, "fits"), "*", "cases", name)))[0]))
}

// With -update this saves the cases that the current format lacks. Never remove
// one that a release has saved.
func TestEveryCaseIsSaved(t *testing.T) {
	cases := savedCases(t)
	folder := reftest.Path(t, fmt.Sprintf("fits/%d/cases", fit.Format))
	if *update {
		must(0, os.MkdirAll(folder, 0o777))
		for _, name := range caseInputs {
			must(0, os.WriteFile(filepath.Join(folder, name), caseInput(t, name), 0o666))
		}
	}
	t.Chdir(folder)
	for _, c := range cases {
		if _, err := os.Stat(c.name + ".txtar"); err == nil {
			continue
		} else if !*update {
			t.Errorf("%s is not saved; run this test with -update", c.name)
			continue
		}
		if _, stderr, status := call(t, c.args()...); status != 0 && status != exitUntrusted {
			t.Errorf("%s: %s", c.name, stderr)
			continue
		}
		predict := "predict " + c.output() + " new.csv"
		if strings.Contains(c.command, ".stan") {
			predict = "predict " + c.output() + " new.json"
		}
		questions := []string{"draws " + c.output(), predict, predict + " --mean", predict + " --population"}
		for _, path := range c.fits(".") {
			questions = append(questions, "summary "+filepath.ToSlash(path)+" --json")
		}
		archive := txtar.Archive{Comment: []byte("occam " + c.command + " -o " + c.output() + "\n")}
		for _, question := range questions {
			if printed, _ := answer(t, strings.Fields(question)...); printed != "" { // or else it does not apply
				archive.Files = append(archive.Files, txtar.File{Name: question, Data: []byte(printed)})
			}
		}
		must(0, os.WriteFile(c.name+".txtar", txtar.Format(&archive), 0o666))
	}
}

func must[T any](v T, err error) T { return reftest.Must(v, err) }
