package neighbors_test

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/model/neighbors"
)

func TestReference(t *testing.T) {
	reftest.RunCases(t, "classify.json", "knn_", func(t *testing.T, c reftest.Case) reftest.Values {
		s := mltest.Load(t, c.Data, strings.Contains(c.Setup, "standard deviation"))
		m := reftest.Must(neighbors.Classify(t.Context(), s.Train, s.TrainLabels, neighbors.Settings{K: int(mltest.Suffix(c.Name, "_k"))}))
		return s.Score(mltest.Likeliest(reftest.Must(m.Predict(t.Context(), s.Test))))
	})
}

func TestRegressionAveragesTheNearest(t *testing.T) {
	m := reftest.Must(neighbors.Regress(t.Context(), mat.NewDense(4, 1, []float64{0, 1, 2, 9}), []float64{1, 2, 6, 100}, neighbors.Settings{K: 2}))
	reftest.Near(t, "the mean", reftest.Must(m.Predict(t.Context(), mat.NewDense(1, 1, []float64{1.8}))).At(0, 0), 4, 0)
}
