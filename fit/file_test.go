package fit_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/posterior"
)

func written(t *testing.T, keep fit.Keep) []byte {
	t.Helper()
	f := reftest.Must(fit.FromDraws(t.Context(), &posterior.Draws{Chains: 2, PerChain: 4,
		Variables: []density.Variable{{Name: "mu"}}, Values: []float64{1, 2, 3, 4, 4, 3, 2, 1}}, 1))
	f.Input.Keep, f.StanData = keep, []byte(`{"secret": 1}`)
	f.Summary.Metrics = map[string]fit.Number{"undefined": fit.Number(math.Inf(1))}
	f.SetVector("edges", []float64{math.Inf(-1), 5e-324})
	var file bytes.Buffer
	if err := f.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte) (*fit.Fit, error) { return fit.Read(bytes.NewReader(file), int64(len(file))) }

func TestAFitSurvivesItsFile(t *testing.T) {
	f := reftest.Must(read(written(t, fit.KeepRows)))
	switch {
	case !slices.Equal(f.Draws.Of("mu"), []float64{1, 2, 3, 4, 4, 3, 2, 1}) || f.Summary.Parameters[0].Mean != 2.5:
		t.Errorf("the draws are %v, and their summary %v", f.Draws.Values, f.Summary.Parameters)
	case !slices.Equal(reftest.Must(f.Vector("edges", 2)), []float64{math.Inf(-1), 5e-324}):
		t.Errorf("the arrays are %v", f.Arrays)
	case !math.IsNaN(float64(f.Summary.Metrics["undefined"])):
		t.Errorf("the metrics are %v", f.Summary.Metrics)
	}
	if _, err := f.Vector("edges", 3); !errors.Is(err, fit.ErrDamaged) {
		t.Errorf("an array of another shape gives %v", err)
	}
}

func TestDataAreSavedOnlyIfAsked(t *testing.T) {
	for _, keep := range []fit.Keep{"", fit.KeepPath, fit.KeepNothing, fit.KeepRows} {
		if held := bytes.Contains(written(t, keep), []byte("secret")); held != (keep == fit.KeepRows) {
			t.Errorf("keeping %q, the file holds the data: %t", keep, held)
		}
	}
}

func TestAChangedFileIsRefused(t *testing.T) {
	file := written(t, fit.KeepRows)
	for how, changed := range map[string][]byte{
		"cut short":   file[:len(file)-30],
		"a new name":  bytes.ReplaceAll(file, []byte(`"mu"`), []byte(`"nu"`)),
		"other data":  bytes.ReplaceAll(file, []byte("secret"), []byte("public")),
		"no checksum": bytes.ReplaceAll(file, []byte("checksum.txt"), []byte("checksum.old")),
	} {
		if _, err := read(changed); !errors.Is(err, fit.ErrDamaged) {
			t.Errorf("%s: the error is %v", how, err)
		}
	}
	if _, err := read([]byte("x,y\n1,2\n")); !errors.Is(err, fit.ErrNotFit) {
		t.Errorf("a table gives %v", err)
	}
}
