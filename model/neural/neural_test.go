package neural

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

func TestReference(t *testing.T) {
	reftest.RunCases(t, "classify.json", "mlp_", func(t *testing.T, c reftest.Case) reftest.Values {
		s := mltest.Load(t, c.Data, true)
		n := reftest.Must(Classify(t.Context(), s.Train, s.TrainLabels, Settings{Rate: 0.001}))
		return s.Score(mltest.Likeliest(reftest.Must(n.Predict(s.Test))))
	})
}

func TestGradientsEqualDifferences(t *testing.T) {
	rng, x, y, labels := seeded.Rand(1, 0), mat.NewDense(60, 3, nil), make([]float64, 60), make([]int, 60)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i], labels[i] = rng.NormFloat64(), i%3
	}
	for _, activation := range []Activation{ReLU, Tanh, Logistic} {
		for _, dropout := range []float64{0, 0.3} {
			s := Settings{Hidden: []int{5, 4}, Activation: activation, Epochs: 1}
			classifier, regression := reftest.Must(Classify(t.Context(), x, labels, s)), reftest.Must(Regress(t.Context(), x, y, s))
			s.Hidden = []int{4}
			recurrent := reftest.Must(Sequence(t.Context(), x, y, s))
			for name, c := range map[string]struct {
				loss    loss
				shapes  [][2]int
				weights []float64
			}{
				"classes": {classifier.loss(x, crossEntropy(labels), dropout), classifier.shapes(), classifier.Weights},
				"numbers": {regression.loss(x, squaredError(y), dropout), regression.shapes(), regression.Weights},
				"series":  {recurrent.loss(linalg.Of(x), y, dropout), recurrent.shapes(), recurrent.Weights},
			} {
				at := func(grad []float64) float64 { // the same units drop each time
					return penalised(c.loss, c.shapes, 0.1, seeded.Rand(2, 0))(grad, c.weights, []int{3, 20, 41, 59})
				}
				grad, scratch := make([]float64, len(c.weights)), make([]float64, len(c.weights))
				at(grad)
				for j, w := range c.weights {
					const h = 1e-6
					c.weights[j] = w + h
					above := at(scratch)
					c.weights[j] = w - h
					below := at(scratch)
					c.weights[j] = w
					reftest.Near(t, fmt.Sprint(name, activation, dropout, j), grad[j], (above-below)/(2*h), 1e-7)
				}
			}
		}
	}
}
