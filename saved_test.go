package occam_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/report"
	"github.com/occam-bayes/occam/table"
)

// These were saved by a Go program. internal/app/cli has the tests of testdata/fits/*/cases.
func TestSavedFitsStillOpen(t *testing.T) {
	for _, s := range sampleFits {
		name := s.model.Kind().Name
		expected := func(f *fit.Fit, was string) string {
			if s.file == "" {
				return fmt.Sprintln(f.Draws.Mean("p[1]"))
			}
			header, _, _ := strings.Cut(was, "\n") // a later version may add columns
			p := must(f.Force().Predict(t.Context(), s.table(t).Subset([]int{0, 9, 30}), fit.PredictSettings{}))
			return asCSV(must(must(p.Table()).Select(strings.Split(header, ",")...)))
		}
		files := must(filepath.Glob(reftest.Path(t, "fits/*/"+name+".occam")))
		if len(files) == 0 {
			t.Errorf("no %s fit is saved", name)
		}
		for _, file := range files {
			f, was := must(occam.Load(file)), string(must(os.ReadFile(strings.TrimSuffix(file, "occam")+"csv")))
			sameCells(t, expected(f, was), was)
			if s.file != "" && f.Data.Sample.Len() != s.table(t).Len() || !strings.Contains(occam.Describe(f), f.Summary.Title) {
				t.Errorf("%s lost its rows or its summary", file)
			}
		}
	}
}

func TestDamagedFilesSaySo(t *testing.T) {
	file := must(os.ReadFile(reftest.Path(t, "fits/1/ols.occam")))
	open := func(file []byte) error { _, err := occam.Read(bytes.NewReader(file), int64(len(file))); return err }
	flipped := slices.Clone(file)
	flipped[bytes.Index(file, []byte(`"summary"`))+40] ^= 1
	var newer bytes.Buffer
	archive := zip.NewWriter(&newer)
	must(io.WriteString(must(archive.Create("manifest.json")), `{"format": "occam fit", "version": 99, "summary": 0}`))
	must(0, archive.Close())
	for i, c := range []struct {
		file []byte
		want error
	}{{file[:len(file)/2], fit.ErrDamaged}, {flipped, fit.ErrDamaged}, {[]byte("a,b\n1,2\n"), fit.ErrNotFit}, {nil, fit.ErrNotFit}, {newer.Bytes(), fit.ErrNewer}} {
		if err := open(c.file); !errors.Is(err, c.want) {
			t.Errorf("file %d gives %v, want %v", i, err, c.want)
		}
	}
}

func TestOneFitPredictsFromManyGoroutines(t *testing.T) {
	f, rows := must(occam.Load(reftest.Path(t, "fits/1/formula.occam"))).Force(), data(t, "sleepstudy.csv")
	results := make([]string, 8)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i] = predicted(t, f, rows) })
	}
	if wg.Wait(); len(slices.Compact(results)) != 1 {
		t.Error("the predictions differ")
	}
}

func TestAFitFindsItsRows(t *testing.T) {
	folder := t.TempDir()
	path, file := filepath.Join(folder, "trees.csv"), filepath.Join(folder, "trees.occam")
	must(0, os.WriteFile(path, must(os.ReadFile(reftest.Path(t, "data/trees.csv"))), 0o666))
	rows := must(table.ReadFile(path, table.Settings{}))
	plot := func(f *fit.Fit) error { _, err := report.Of(f).Plot(t.Context(), "fit"); return err }

	f := fitted(t, rows, "volume ~ girth", occam.OLS{})
	must(0, f.Save(file))
	loaded := must(occam.Load(file))
	if err := plot(loaded); err != nil || loaded.Data.Sample != nil {
		t.Errorf("a saved fit holds rows, or does not find them: %v", err)
	}
	must(0, os.Remove(path))
	if err := errors.Join(plot(f), plot(must(occam.WithTable(loaded, rows)))); err != nil || plot(loaded) == nil {
		t.Errorf("only a fit that has its rows should be drawn without the file: %v", err)
	}
	if _, err := occam.WithTable(loaded, spoil(rows, "girth", 3, 10.6)); !errors.Is(err, occam.ErrOtherData) {
		t.Errorf("a changed table gives %v", err)
	}
}

func TestABriefFitIsCompared(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, formula := range map[string]string{"line": "y ~ x", "mean": "y ~ 1"} {
		must(0, fitted(t, csv("y,x\n1.2,1\n1.9,2\n3.4,3\n3.9,4\n5.2,5\n5.8,6\n"), formula, occam.Regression{}).Save(name))
	}
	compared := func(load func(string) (*fit.Fit, error)) string {
		var both []occam.Candidate
		for _, name := range []string{"line", "mean"} {
			both = append(both, occam.Candidate{Name: name, Fit: must(load(name))})
		}
		return string(must(json.Marshal(must(occam.Compare(both...)))))
	}
	if brief, whole := compared(fit.ReadBrief), compared(occam.Load); brief != whole {
		t.Errorf("brief fits give\n%s\nand whole ones\n%s", brief, whole)
	}
	if f := must(fit.ReadBrief("line")); f.Draws != nil || f.Prior != nil {
		t.Error("a brief fit has draws")
	}
}
