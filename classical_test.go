package occam_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/parallel"
)

func classicalSamples() []sampleFit {
	return slices.DeleteFunc(slices.Clone(sampleFits), func(s sampleFit) bool { return s.file == "" || s.model.Kind().Name == "formula" })
}

func TestEditedModelsAreDamaged(t *testing.T) {
	for _, s := range classicalSamples() {
		rows, name := s.table(t), s.model.Kind().Name
		file := saved(fitted(t, rows, s.formula, s.model))
		open := func() *fit.Fit { return must(occam.Read(strings.NewReader(string(file)), int64(len(file)))) }
		want := predicted(t, open(), rows)
		for key, array := range open().Arrays {
			if len(array.Values) == 0 {
				continue
			}
			// An array that has lost a row is refused, unless no prediction reads it or, as
			// with fewer components, it still makes a model.
			f := open()
			shape := slices.Clone(array.Shape)
			shape[0]--
			f.Arrays[key] = fit.Array{Shape: shape, Values: array.Values[:len(array.Values)/array.Shape[0]*shape[0]]}
			p, err := f.Predict(t.Context(), rows, fit.PredictSettings{})
			if err == nil && asCSV(must(p.Table())) != want && name != "pca" || err != nil && (!errors.Is(err, fit.ErrDamaged) || strings.Contains(err.Error(), "runtime error")) {
				t.Errorf("%s with a short %s gives the error %v", name, key, err)
			}
		}
	}
}

func TestOnlyModelsMadeOfRowsSaySo(t *testing.T) {
	for _, s := range classicalSamples() {
		name := s.model.Kind().Name
		want := slices.Contains([]string{"kernel-ridge", "gp", "svm", "knn", "rnn", "dbscan", "hclust"}, name)
		if name == "tree" {
			s.model = occam.Tree{MinLeaf: 2}
		}
		if got := strings.Contains(strings.Join(fitted(t, s.table(t), s.formula, s.model).Summary.Notes, "\n"), "made of rows"); got != want {
			t.Errorf("%s says that it is made of rows: %v", name, got)
		}
	}
}

func TestClassicalKindsHeedTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, s := range classicalSamples() {
		if _, err := occam.Fit(ctx, s.table(t), occam.Spec{Formula: s.formula, Model: s.model}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gives %v", s.model.Kind().Name, err)
		}
	}
	// Work that never looks at the context is not waited for.
	release := make(chan struct{})
	defer close(release)
	if _, err := parallel.Await(ctx, func() (int, error) { <-release; return 0, nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("deaf work gives %v", err)
	}
}
