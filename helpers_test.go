package occam_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func must[T any](v T, err error) T { return reftest.Must(v, err) }

func data(t testing.TB, name string) *table.Table {
	t.Helper()
	return must(table.ReadFile(reftest.Path(t, "data/"+name), table.Settings{}))
}

func fitted(t testing.TB, rows *table.Table, formula string, m occam.Model) *fit.Fit {
	t.Helper()
	f, err := occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: m, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func parameter(t testing.TB, f *fit.Fit, name string) fit.Parameter {
	t.Helper()
	p, ok := f.Summary.Parameter(name)
	if !ok {
		t.Fatalf("there is no %s in\n%s", name, occam.Describe(f))
	}
	return p
}

// within fails the test unless got is within an absolute distance of want.
func within[T ~float64](t testing.TB, what string, got T, want, distance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= distance) {
		t.Errorf("%s = %.8g, want %.8g within %.3g", what, got, want, distance)
	}
}

func says(t testing.TB, messages []string, phrase string) {
	t.Helper()
	if !strings.Contains(strings.Join(messages, "\n"), phrase) {
		t.Errorf("nothing says %q in %q", phrase, messages)
	}
}

func csv(text string) *table.Table {
	return must(table.Read(strings.NewReader(text), table.Settings{}))
}

func saved(f *fit.Fit) []byte {
	var file bytes.Buffer
	if err := f.Write(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func reloaded(f *fit.Fit) *fit.Fit {
	file := saved(f)
	return must(occam.Read(bytes.NewReader(file), int64(len(file))))
}

func asCSV(t *table.Table) string {
	var text strings.Builder
	if err := t.WriteCSV(&text); err != nil {
		panic(err)
	}
	return text.String()
}
