package tree_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/model/tree"
)

func TestReference(t *testing.T) {
	reftest.RunCases(t, "classify.json", "cart_", func(t *testing.T, c reftest.Case) reftest.Values {
		s, settings := mltest.Load(t, c.Data, false), tree.Settings{MaxDepth: 1000}
		if !strings.HasSuffix(c.Name, "unlimited") {
			settings.MaxDepth = int(mltest.Suffix(c.Name, "depth_"))
		}
		if strings.Contains(c.Name, "entropy") {
			settings.Criterion = tree.Entropy
		}
		m := reftest.Must(tree.Classify(t.Context(), s.Train, s.TrainLabels, settings))
		if want, ok := c.Expect["root_feature"]; ok && string(want) != strconv.Quote(s.Names[m.Column[0]]) {
			t.Errorf("the root splits %s, want %s", s.Names[m.Column[0]], want)
		}
		v, left := s.Score(mltest.Likeliest(reftest.Must(m.Predict(s.Test)))), m.Left[0]
		after := (float64(m.Rows[left])*m.Impurity[left] + float64(m.Rows[left+1])*m.Impurity[left+1]) / float64(m.Rows[0])
		v["root_impurity"], v["root_impurity_decrease"], v["root_threshold"] = m.Impurity[:1], []float64{m.Impurity[0] - after}, m.Threshold[:1]
		s.TestLabels = s.TrainLabels
		v["training_correct"] = s.Score(mltest.Likeliest(reftest.Must(m.Predict(s.Train))))["correct"]
		return v
	})
}

func TestRegressionFindsAStep(t *testing.T) {
	rng, x, y := seeded.Rand(1, 0), mat.NewDense(400, 2, nil), make([]float64, 400)
	x.Apply(func(int, int, float64) float64 { return rng.Float64() }, x)
	for i := range y {
		y[i] = 1e6 + math.Floor(x.At(i, 1)+0.7) + 0.1*rng.NormFloat64()
	}
	m := reftest.Must(tree.Regress(t.Context(), x, y, tree.Settings{}))
	if m.Depth != 1 || m.Column[0] != 1 || math.Abs(m.Threshold[0]-0.3) > 0.01 {
		t.Errorf("the rules are %q", m.Rules([]string{"idle", "x"}, nil))
	}
}
