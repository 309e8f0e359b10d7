package simd

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"
)

// functions names each elementary kernel after its cases in testdata/exact.json.
var functions = []struct {
	name string
	f    func(dst, x []float64)
	ulps float64
	// Near a zero of lgamma or digamma, errors are relative to this, not to the result.
	floor float64
}{
	{"exp", Exp, 1, 0},
	{"log", Log, 2, 0},
	{"log1p", Log1p, 1, 0},
	{"tanh", Tanh, 2, 0},
	{"invLogit", InvLogit, 2, 0},
	{"invLogit", func(dst, x []float64) { Log1pExp(slices.Clone(x), dst, x) }, 2, 0},
	{"invLogit", func(dst, x []float64) { SumLog1pExp(dst, x) }, 2, 0},
	{"log1pExp", func(dst, x []float64) { Log1pExp(dst, slices.Clone(x), x) }, 2, 0},
	{"log1pExp", func(dst, x []float64) { dst[0] = SumLog1pExp(dst, x) }, 2, 0},
	{"log1pExp", func(dst, x []float64) { LogSumExp2(dst, slices.Clone(x), slices.Clone(x), x, []float64{0}) }, 2, 0},
	{"log", func(dst, x []float64) { dst[0] = SumLog(dst, x) }, 2, 0},
	{"logPhi", func(dst, x []float64) { LogPhi(dst, slices.Clone(x), x) }, 8, 0},
	{"logPhiSlope", func(dst, x []float64) { LogPhi(slices.Clone(x), dst, x) }, 8, 0},
	{"lgamma", func(dst, x []float64) { Lgamma(dst, slices.Clone(x), x) }, 4, 1},
	{"digamma", func(dst, x []float64) { Lgamma(slices.Clone(x), dst, x) }, 4, 2},
}

func TestExactValues(t *testing.T) {
	text, err := os.ReadFile("testdata/exact.json")
	if err != nil {
		t.Fatal(err)
	}
	var exact map[string][][2]float64
	if err := json.Unmarshal(text, &exact); err != nil {
		t.Fatal(err)
	}
	eachSet(t, func(t *testing.T) {
		for i, k := range functions {
			if len(exact[k.name]) == 0 {
				t.Fatalf("no cases of %s", k.name)
			}
			for _, c := range exact[k.name] {
				got := []float64{0}
				k.f(got, c[:1])
				size := max(math.Abs(c[1]), k.floor)
				if ulps := math.Abs(got[0]-c[1]) / (math.Nextafter(size, inf) - size); !(ulps <= k.ulps) {
					t.Errorf("function %d, %s(%v) = %v, want %v: %.3g ulp", i, k.name, c[0], got[0], c[1], ulps)
				}
			}
		}
	})
}

func TestSpecialValues(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	want := map[string][][2]float64{
		"exp":         {{0, 1}, {inf, inf}, {-inf, 0}, {709.79, inf}, {1e300, inf}, {-745.14, 0}, {-1e300, 0}},
		"log":         {{1, 0}, {0, -inf}, {minusZero, -inf}, {inf, inf}, {-1, nan}, {-5e-324, nan}, {-inf, nan}},
		"log1p":       {{0, 0}, {minusZero, minusZero}, {-1, -inf}, {inf, inf}, {-2, nan}, {-inf, nan}},
		"tanh":        {{0, 0}, {minusZero, minusZero}, {inf, 1}, {-inf, -1}, {1e308, 1}},
		"invLogit":    {{0, 0.5}, {inf, 1}, {-inf, 0}},
		"log1pExp":    {{inf, inf}, {-inf, 0}, {1e308, 1e308}},
		"logPhi":      {{-inf, -inf}, {-1e300, -inf}},
		"logPhiSlope": {{inf, 0}, {1e300, 0}, {-inf, inf}},
		"lgamma":      {{1, 0}, {2, 0}, {0, inf}, {-3, inf}, {inf, inf}, {-inf, inf}, {1e308, inf}},
		"digamma":     {{0, nan}, {-3, nan}, {inf, inf}, {-inf, nan}, {5e-324, -inf}},
	}
	eachSet(t, func(t *testing.T) {
		for i, k := range functions {
			for _, c := range append(want[k.name], [2]float64{nan, nan}) {
				got := []float64{0}
				k.f(got, c[:1])
				if math.Float64bits(got[0]) != math.Float64bits(c[1]) && (!math.IsNaN(got[0]) || !math.IsNaN(c[1])) {
					t.Errorf("function %d, %s(%v) = %v, want %v", i, k.name, c[0], got[0], c[1])
				}
			}
		}
		var dst, dx, dy [6]float64
		LogSumExp2(dst[:], dx[:], dy[:], []float64{-inf, -inf, 3, inf, inf, nan}, []float64{-inf, 3, -inf, inf, -inf, 1})
		allNear(t, "LogSumExp2", dst[:], []float64{-inf, 3, 3, inf, inf, nan}, 0)
		allNear(t, "its first partial", dx[:], []float64{0.5, 0, 1, 0.5, 1, nan}, 0)
		allNear(t, "its second partial", dy[:], []float64{0.5, 1, 0, 0.5, 0, nan}, 0)
	})
}

// The sums that go through products must neither overflow nor lose tiny terms.
func TestLongProducts(t *testing.T) {
	const n = 50001
	eachSet(t, func(t *testing.T) {
		x, deriv := make([]float64, n), make([]float64, n)
		for _, v := range []float64{0, -1, -50, 30} {
			Fill(x, v)
			if got, want := SumLog1pExp(deriv, x), n*math.Log1p(math.Exp(v)); !near(got/want, 1, 1e-13) {
				t.Errorf("SumLog1pExp of %v = %v, want %v", v, got, want)
			}
		}
		for _, v := range []float64{1e-300, 0.75, 1.49, 1e300} {
			Fill(x, v)
			if got, want := SumLog(deriv, x), n*math.Log(v); !near(got, want, 1e-12) {
				t.Errorf("SumLog of %v = %v, want %v", v, got, want)
			}
		}
	})
}

func BenchmarkScalarLatency(b *testing.B) {
	for name, f := range map[string]func(float64) float64{
		"ScalarExp": func(x float64) float64 { return ScalarExp(-x) },
		"math.Exp":  func(x float64) float64 { return math.Exp(-x) },
		"ScalarLog": func(x float64) float64 { return ScalarLog(x + 2) },
		"math.Log":  func(x float64) float64 { return math.Log(x + 2) },
	} {
		b.Run(name, func(b *testing.B) {
			for x := 1.0; b.Loop(); {
				x = f(x)
			}
		})
	}
}
