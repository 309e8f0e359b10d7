package batch

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func rows(text string) *table.Table {
	return reftest.Must(table.Read(strings.NewReader(text), table.Settings{}))
}

// Group a lies about y = 2x, and group b about y = 10 − x.
const twoLines = "g,x,y\na,1,2.1\nb,1,9.1\na,2,3.8\nb,2,7.8\na,3,6.1\nb,3,7.1\n"

func groups(t *testing.T, text, dir string) *Groups {
	t.Helper()
	return reftest.Must(NewGroups(t.Context(), Job{Spec: occam.Spec{Formula: "y ~ .", Model: occam.OLS{}}, By: "g"}, rows(text), dir))
}

func TestEachRowIsPredictedByItsGroup(t *testing.T) {
	dir := t.TempDir()
	g := groups(t, twoLines, dir)
	for i := range g.Len() {
		if err := g.Do(t.Context(), i, memory.NewPool(1, 1)); err != nil {
			t.Fatal(err)
		}
		if o := reftest.Must(g.Collect(t.Context())); o.Finished != i+1 || o.Pending() != 1-i {
			t.Errorf("after group %d the outcome is %+v", i, o)
		}
	}
	router := reftest.Must(Predictor(dir))
	p := reftest.Must(router.Predict(t.Context(), rows("g,x\nb,4\na,4\nb,0\n"), fit.PredictSettings{}))
	if want := []float64{6, 8, 10}; !floats.EqualApprox(p.Value, want, 1e-9) {
		t.Errorf("the predictions are %v, want %v", p.Value, want)
	}
	if _, err := router.Predict(t.Context(), rows("g,x\nc,4\n"), fit.PredictSettings{}); !strings.Contains(fmt.Sprint(err), "no such group") {
		t.Errorf("an unseen group gives %v", err)
	}
}

func TestAnEditOutdatesOnlyItsGroup(t *testing.T) {
	before, after := groups(t, twoLines, "").Fingerprints, groups(t, strings.Replace(twoLines, "7.8", "7.9", 1), "").Fingerprints
	if before["a"] != after["a"] || before["b"] == after["b"] {
		t.Errorf("the fingerprints went from %v to %v", before, after)
	}
}

func TestOnlyShardsOfOneJobShareAFolder(t *testing.T) {
	dir := t.TempDir()
	release := reftest.Must(claim(dir, "job", Shard{1, 2}, nil))
	reftest.Must(claim(dir, "job", Shard{2, 2}, nil))()
	for job, shard := range map[string]Shard{"job": {1, 2}, "other": {2, 2}} {
		if _, err := claim(dir, job, shard, nil); !errors.Is(err, errBusy) {
			t.Errorf("shard %v of %s gives %v", shard, job, err)
		}
	}
	release()
	reftest.Must(claim(dir, "other", Shard{}, nil))()
}
