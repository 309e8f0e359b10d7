package library_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
)

const (
	halfOfReal = "real half(array[] real y, int from, int to, real k) { return k / 2; }"
	halfOfInt  = "real half(array[] real y, int from, int to, int k) { return k %/% 2; }"
	slopeReal  = "vector slope(real t, vector y, tuple(real, real) k) { return [k.1 / 2]'; }"
	slopeInt   = "vector slope(real t, vector y, tuple(int, real) k) { return [k.1 %/% 2]'; }"
)

func TestSolversTakeTheClosestOverload(t *testing.T) {
	calls := map[string]float64{
		"reduce_sum(half, {0.0}, 1, 3)": 1, "reduce_sum(half, {0.0}, 1, 3.0)": 1.5,
		"ode_rk45(slope, [0]', 0, {1}, (3, 1))[1, 1]": 1, "ode_rk45(slope, [0]', 0, {1}, (3.0, 1))[1, 1]": 1.5,
	}
	for _, functions := range []string{halfOfReal + halfOfInt + slopeReal + slopeInt, halfOfInt + halfOfReal + slopeInt + slopeReal} {
		for call, want := range calls {
			m := must(stan.Compile(t.Context(), "functions { "+functions+" } model { target += "+call+"; }", nil))
			record{Call: call, Peer: "arithmetic", Value: want}.hold(t, m)
		}
	}
}

// A smooth kernel on a fine grid has many eigenvalues that differ only by
// rounding. The gradient of a Gaussian density taken through them must still
// equal its closed form, ½ tr((aaᵀ − K⁻¹) ∂K) with a = K⁻¹y.
func TestGradientsThroughTiedEigenvalues(t *testing.T) {
	const (
		n     = 30
		noise = 0.3
	)
	y, squares := mat.NewVecDense(n, nil), mat.NewDense(n, n, nil)
	for i := range n {
		y.SetVec(i, math.Sin(float64(i*i)))
	}
	squares.Apply(func(i, j int, _ float64) float64 { return math.Pow(float64(i-j)/8, 2) }, squares)
	m := must(stan.Compile(t.Context(), `
		data { vector[30] y; matrix[30, 30] squares; real noise; }
		parameters { real height, rate; }
		model {
		  matrix[30, 30] smooth = add_diag(height * exp(-rate * squares), 1e-5);
		  vector[30] variances = eigenvalues_sym(smooth) + noise;
		  target += -0.5 * sum(square(eigenvectors_sym(smooth)' * y) ./ variances + log(variances));
		}`, stan.Values{"y": stan.Reals(y.RawVector().Data), "squares": stan.Matrix(squares), "noise": stan.Real(noise)}))

	for _, at := range [][]float64{{1.1, 0.9}, {0.6, 1.4}, {2.3, 0.5}} {
		var byHeight, byRate, k, inverse, outer mat.Dense
		var a mat.VecDense
		byHeight.Apply(func(_, _ int, d float64) float64 { return math.Exp(-at[1] * d) }, squares)
		byRate.Apply(func(i, j int, d float64) float64 { return -at[0] * d * byHeight.At(i, j) }, squares)
		k.Scale(at[0], &byHeight)
		for i := range n {
			k.Set(i, i, k.At(i, i)+1e-5+noise)
		}
		reftest.Must(0, inverse.Inverse(&k))
		a.MulVec(&inverse, y)
		outer.Outer(1, &a, &a)
		outer.Sub(&outer, &inverse)
		byHeight.MulElem(&byHeight, &outer)
		byRate.MulElem(&byRate, &outer)
		logDet, _ := mat.LogDet(&k)
		record{Call: "the eigendecomposition", Peer: "the closed form", At: at, Value: -(mat.Dot(&a, y) + logDet) / 2,
			Gradient: []float64{mat.Sum(&byHeight) / 2, mat.Sum(&byRate) / 2}}.hold(t, m)
	}
}
