package linear

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestALinkThatIsNotTheFamilysPredictsNothing(t *testing.T) {
	for _, m := range []Generalised{{Family: "gaussain", Link: Identity}, {Family: Gaussian, Link: "lgo"}} {
		m.Slopes = []float64{1}
		_, err := m.Predict(mat.NewDense(1, 1, nil), nil)
		reftest.Refused(t, err, "do not go together")
	}
}
