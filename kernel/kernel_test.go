package kernel_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/kernel"
)

func TestClosedFormsAreSemidefinite(t *testing.T) {
	x, y := mat.NewDense(1, 2, []float64{1, 2}), mat.NewDense(1, 2, []float64{4, 6}) // 5 apart
	s3, s5 := math.Sqrt(3)*2.5, math.Sqrt(5)*2.5
	cloud, rng := mat.NewDense(30, 2, nil), seeded.Rand(1, 0)
	cloud.Apply(func(int, int, float64) float64 { return 3 * rng.NormFloat64() }, cloud)
	for text, want := range map[string]float64{
		"linear": 16,
		"polynomial(degree=2, gamma=0.5, offset=1)": 81,
		"poly(gamma=1, offset=0)":                   4096,
		"rbf(length=2)":                             math.Exp(-25.0 / 8),
		"rbf(gamma=0.1)":                            math.Exp(-2.5),
		"rbf(length=[3, 2])":                        math.Exp(-2.5),
		"matern12(length~2)":                        math.Exp(-2.5),
		"matern32(length=2, ard)":                   (1 + s3) * math.Exp(-s3),
		"matern52(length=2)":                        (1 + s5 + s5*s5/3) * math.Exp(-s5),
		"rq(length=5, alpha=2)":                     0.64,
		"periodic(length=2, period=12)":             math.Exp(-2 * (0.5 + 0.75) / 4),
		"2 + 3 * (linear + 1) * linear":             818,
	} {
		k := kernel.MustParse(text)
		reftest.Near(t, text, reftest.Must(k.Matrix(x, y)).At(0, 0), want, 1e-14)
		if again := kernel.MustParse(k.String()); again != k {
			t.Errorf("%s reads back as %s", k, again)
		}
		if err := kernel.Check(func(a, b []float64) float64 {
			return reftest.Must(k.Matrix(mat.NewDense(1, 2, a), mat.NewDense(1, 2, b))).At(0, 0)
		}, cloud); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestInvalidKernels(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "it is empty",
		"rbf +":                           "where a term should follow",
		"rbf periodic":                    `at character 5 ("periodic"): + or * should come here`,
		"matren32":                        `did you mean "matern32"`,
		"sigmoid":                         "the kernels are constant, linear",
		"rbf(2)":                          "rbf takes gamma, length, ard",
		"rbf(period=2)":                   `rbf has no "period"`,
		"rbf(length=1, gamma=1)":          "given twice",
		"rbf(length=0)":                   "must be positive",
		"rbf(gamma=-1)":                   "gamma must be positive",
		"rbf(length=inf)":                 "should be a number",
		"rbf(length=[1, 2":                "a ] after them",
		"linear(2)":                       "no arguments",
		"polynomial(degree=1.5)":          "whole number",
		"linear - 1":                      "not positive semidefinite",
		"-2 * rbf":                        "not positive semidefinite",
		"polynomial(degree=1, offset=-1)": "not positive semidefinite",
		strings.Repeat("(", 21) + "rbf" + strings.Repeat(")", 21): "nest more than 20",
		strings.Repeat("rbf + ", 300) + "1":                       "more than 200",
	} {
		_, err := kernel.Parse(text)
		reftest.Refused(t, err, "invalid kernel", want)
	}
	x := mat.NewDense(1, 3, []float64{1e200, 1, 1})
	for text, want := range map[string]string{"rbf": "leaves out its length", "rbf(length=[1, 2])": "2 lengths for 3 columns", "linear": "overflows"} {
		_, err := kernel.MustParse(text).Matrix(x, x)
		reftest.Refused(t, err, want)
	}
	if err := kernel.Check(func(a, b []float64) float64 { return a[0] + 2*b[0] }, x.T()); !errors.Is(err, kernel.ErrIndefinite) {
		t.Errorf("an asymmetric function gave %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("~2 * rbf(length~[1, 2e3]) + (constant + linear) * periodic(ard, period=1) * rq")
	f.Fuzz(func(t *testing.T, text string) {
		if k, err := kernel.Parse(text); err == nil && kernel.MustParse(k.String()) != k {
			t.Errorf("%q does not read back", text)
		}
	})
}

func ExampleCheck() {
	x := mat.NewDense(2, 1, []float64{0, 1})
	fmt.Println(kernel.Check(func(a, b []float64) float64 { return a[0]*b[0] + 1 }, x))
	fmt.Println(kernel.Check(func(a, b []float64) float64 { return a[0]*b[0] - 1 }, x))
	// Output:
	// <nil>
	// the function is not positive semidefinite: its matrix on these rows has the eigenvalue -1.618; build it from sums and products of kernels
}

// The Gaussian kernel is the inner product of the features exp(−x²/2)·xⁱ/√i!.
func ExampleKernel_Matrix() {
	a, b := 0.5, 1.2
	k, _ := kernel.MustParse("rbf(length=1)").Matrix(mat.NewDense(1, 1, []float64{a}), mat.NewDense(1, 1, []float64{b}))
	feature := func(x, i float64) float64 { return math.Exp(-x*x/2) * math.Pow(x, i) / math.Sqrt(math.Gamma(i+1)) }
	var series float64
	for i := range 12 {
		series += feature(a, float64(i)) * feature(b, float64(i))
	}
	fmt.Printf("%.8f %.8f\n", k.At(0, 0), series)
	// Output: 0.78270454 0.78270454
}
