package classical_test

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

func fault(t *testing.T, name string) *table.Table {
	return must(table.ReadFile(reftest.Path(t, "faults/classical/"+name+".csv"), table.Settings{Missing: "drop"}))
}

// forecast predicts by way of the saved file.
func forecast(t *testing.T, f *fit.Fit, rows *table.Table, s fit.PredictSettings) *fit.Prediction {
	return must(reloaded(f).Predict(t.Context(), rows, s))
}

func numbersOf(rows *table.Table, name string) []float64 {
	return must(must(rows.Column(name)).Numbers())
}

func must[T any](v T, err error) T { return reftest.Must(v, err) }

func data(t *testing.T, name string) *table.Table {
	return must(table.ReadFile(reftest.Path(t, "data/"+name), table.Settings{}))
}

func csv(text string) *table.Table {
	return must(table.Read(strings.NewReader(text), table.Settings{}))
}

func fitted(t *testing.T, rows *table.Table, formula string, m occam.Model) *fit.Fit {
	return must(occam.Fit(t.Context(), rows, occam.Spec{Formula: formula, Model: m, Seed: 1}))
}

func crossValidated(t *testing.T, rows *table.Table, formula string, m occam.Model, folds occam.Folds) map[string]fit.Number {
	return must(must(occam.CrossValidation(rows, occam.Spec{Formula: formula, Model: m, Seed: 1}, folds)).Run(t.Context())).Summary.Metrics
}

func reloaded(f *fit.Fit) *fit.Fit {
	var file bytes.Buffer
	err := f.Write(&file)
	return must(occam.Read(bytes.NewReader(must(file.Bytes(), err)), int64(file.Len())))
}

func parameter(t *testing.T, f *fit.Fit, name string) fit.Parameter {
	p, ok := f.Summary.Parameter(name)
	if !ok {
		t.Fatalf("there is no parameter %s", name)
	}
	return p
}

func within[T ~float64](t *testing.T, what string, got T, want, distance float64) {
	if t.Helper(); !(math.Abs(float64(got)-want) <= distance) {
		t.Errorf("%s = %.8g, want %.8g ± %.3g", what, got, want, distance)
	}
}

func says(t *testing.T, messages []string, phrase string) {
	if t.Helper(); !strings.Contains(strings.Join(messages, "\n"), phrase) {
		t.Errorf("%q is not in %q", phrase, messages)
	}
}
