package occam_test

import (
	"archive/zip"
	"bytes"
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
	"github.com/occam-bayes/occam/internal/reftest"
)

func TestSavedFitsStillOpen(t *testing.T) {
	for _, s := range sampleFits {
		name := s.model.Kind().Name
		expected := func(f *fit.Fit) string {
			if s.file == "" {
				return fmt.Sprintln(f.Draws.Mean("p[1]"))
			}
			return predicted(t, f, s.table(t).Subset([]int{0, 9, 30}))
		}
		path := reftest.Path(t, "fits/1/"+name)
		if _, err := os.Stat(path + ".occam"); *update && err != nil {
			f := fitted(t, s.table(t), s.formula, s.model)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), f.Save(path+".occam"), os.WriteFile(path+".csv", []byte(expected(f)), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		files := must(filepath.Glob(reftest.Path(t, "fits/*/"+name+".occam")))
		if len(files) == 0 {
			t.Errorf("no %s fit is saved; run this test with -update", name)
		}
		for _, file := range files {
			f := must(occam.Load(file))
			sameCells(t, expected(f), string(must(os.ReadFile(strings.TrimSuffix(file, "occam")+"csv"))))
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
	f, rows := must(occam.Load(reftest.Path(t, "fits/1/formula.occam"))), data(t, "sleepstudy.csv")
	results := make([]string, 8)
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() { results[i] = predicted(t, f, rows) })
	}
	if wg.Wait(); len(slices.Compact(results)) != 1 {
		t.Error("the predictions differ")
	}
}
