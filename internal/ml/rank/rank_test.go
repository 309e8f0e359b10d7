package rank

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// columns returns n rows of random a and b, and then what more makes of them.
func columns(n int, more func(a, b, noise float64) []float64) *mat.Dense {
	rng, cells := seeded.Rand(1, 0), []float64{}
	for range n {
		a, b := rng.NormFloat64(), rng.NormFloat64()
		cells = append(append(cells, a, b), more(a, b, rng.NormFloat64())...)
	}
	return mat.NewDense(n, len(cells)/n, cells)
}

func TestTriangleSquaresToTheCrossProducts(t *testing.T) {
	x := columns(600, func(a, _, noise float64) []float64 { return []float64{a * noise} })
	triangle := NewTriangle(t.Context(), 600, 3)
	triangle.Ridge(2, 3)
	for i := range 600 {
		triangle.Add(1, x.RawRowView(i))
	}
	var got, want mat.Dense
	got.Mul(triangle.Factor().T(), triangle.Factor())
	want.Mul(x.T(), x)
	if want.Add(&want, mat.NewDiagDense(3, []float64{9, 9, 0})); !mat.EqualApprox(&got, &want, 1e-12) {
		t.Errorf("RᵀR is\n%v, want\n%v", mat.Formatted(&got), mat.Formatted(&want))
	}
}

func TestRedundantColumnsHaveTheirRelations(t *testing.T) {
	x := columns(20, func(a, b, noise float64) []float64 { return []float64{0, 7, 1 + 2*a - b, a + 1e-6*noise} })
	for noIntercept, want := range map[bool][]Relation{
		false: {{2, 0, make([]float64, 6)}, {3, 7, make([]float64, 6)}, {4, 1, []float64{2, -1, 0, 0, 0, 0}}},
		true:  {{2, 0, make([]float64, 6)}, {4, 0, []float64{2, -1, 0, 1.0 / 7, 0, 0}}},
	} {
		got := reftest.Must(Redundant(t.Context(), x, noIntercept))
		if !slices.EqualFunc(got, want, func(a, b Relation) bool {
			return a.Column == b.Column && math.Abs(a.Intercept-b.Intercept) < 1e-12 && floats.EqualApprox(a.Slopes, b.Slopes, 1e-12)
		}) {
			t.Fatalf("with noIntercept = %v the relations are %v, want %v", noIntercept, got, want)
		}
		last, sizes := got[len(got)-1], slices.Repeat([]float64{1}, 6)
		if !last.Holds([]float64{1, 1, 0, 7, 2, 0}, sizes) || last.Holds([]float64{1, 1, 0, 7, 2.001, 0}, sizes) {
			t.Errorf("%v misjudges new rows", last)
		}
	}
}

func TestNearGoesByTheInflationOfVariance(t *testing.T) {
	// The factors are 5,000 and 200.
	x := columns(2000, func(a, b, noise float64) []float64 { return []float64{a + b + 0.02*noise, a - b + 0.1*noise, 3} })
	if got := Near(t.Context(), x); !slices.Equal(got, []int{2}) {
		t.Errorf("the nearly collinear columns are %v, want 2 alone", got)
	}
}
