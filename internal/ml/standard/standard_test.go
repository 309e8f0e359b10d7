package standard

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestScalerSendsAConstantToZero(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{0.1, 1e9 + 1, 0.1, 1e9 + 2, 0.1, 1e9 + 3})
	NewScaler(x).Apply(x)
	s := math.Sqrt(1.5)
	if want := mat.NewDense(3, 2, []float64{0, -s, 0, 0, 0, s}); !mat.EqualApprox(x, want, 1e-15) {
		t.Errorf("got %v", mat.Formatted(x))
	}
}
