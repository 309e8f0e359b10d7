package merit

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestScores(t *testing.T) {
	// Of the six pairs, four are ordered rightly and one is tied.
	reftest.Near(t, "AUC", AUC([]int{0, 1, 0, 1, 0}, 1, []float64{0.1, 0.4, 0.4, 0.8, 0.6}, nil), 4.5/6, 1e-15)
	p := mat.NewDense(2, 2, []float64{0.5, 0.5, 0.75, 0.25})
	reftest.Near(t, "log loss", LogLoss([]int{0, 1}, p, nil), 1.5*math.Ln2, 1e-15)
	reftest.Near(t, "R²", R2([]float64{1, 2, 3}, []float64{1, 2, 4}, nil), 0.5, 1e-15)
}
