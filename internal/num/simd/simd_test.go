package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachSet runs f under every set of kernels that this processor has.
func eachSet[T interface{ Run(string, func(T)) bool }](t T, f func(T)) {
	defer func() { level = detect() }()
	for level = portable; level <= detect(); level++ {
		t.Run(Name(), f)
	}
}

// A call adapts a kernel to one shape: it works on v, outputs first, and
// returns its reduction or 0.
type call struct {
	name            string
	outputs, slices int
	run             func(v [][]float64) float64
}

func mapping(name string, outputs, slices int, f func(v [][]float64)) call {
	return call{name, outputs, slices, func(v [][]float64) float64 { f(v); return 0 }}
}

func function(name string, f func(dst, x []float64)) call {
	return mapping(name, 1, 2, func(v [][]float64) { f(v[0], v[1]) })
}

var calls = []call{
	mapping("Fill", 1, 1, func(v [][]float64) { Fill(v[0], 3) }),
	mapping("Affine", 1, 2, func(v [][]float64) { Affine(v[0], 0.7, v[1], 3) }),
	mapping("Axpy", 1, 2, func(v [][]float64) { Axpy(v[0], 0.7, v[1]) }),
	mapping("AddScaled", 1, 3, func(v [][]float64) { AddScaled(v[0], v[1], 0.7, v[2]) }),
	mapping("Mul", 1, 3, func(v [][]float64) { Mul(v[0], v[1], v[2]) }),
	mapping("MulAdd", 1, 4, func(v [][]float64) { MulAdd(v[0], v[1], v[2], v[3]) }),
	mapping("Div", 1, 3, func(v [][]float64) { Div(v[0], v[1], v[2]) }),
	mapping("ClampedSqrt", 1, 2, func(v [][]float64) { ClampedSqrt(v[0], v[1], 1e-200, 1e200) }),
	mapping("AddInv", 2, 3, func(v [][]float64) { AddInv(v[0], v[1], v[2]) }),
	mapping("KeepLeast", 2, 3, func(v [][]float64) { KeepLeast(v[0], v[1], v[2], 7) }),
	function("Exp", Exp), function("Log", Log), function("Log1p", Log1p), function("Sqrt", Sqrt),
	function("Inv", Inv), function("InvLogit", InvLogit), function("Tanh", Tanh),
	mapping("Log1pExp", 2, 3, func(v [][]float64) { Log1pExp(v[0], v[1], v[2]) }),
	mapping("SqrtSlope", 2, 3, func(v [][]float64) { SqrtSlope(v[0], v[1], v[2]) }),
	mapping("InvSlope", 2, 3, func(v [][]float64) { InvSlope(v[0], v[1], v[2]) }),
	mapping("AddRatios", 3, 5, func(v [][]float64) { AddRatios(v[0], v[1], v[2], v[3], v[4]) }),
	mapping("LogPhi", 2, 3, func(v [][]float64) { LogPhi(v[0], v[1], v[2]) }),
	mapping("Lgamma", 2, 3, func(v [][]float64) { Lgamma(v[0], v[1], v[2]) }),
	mapping("LogSumExp2", 3, 5, func(v [][]float64) { LogSumExp2(v[0], v[1], v[2], v[3], v[4]) }),
	{"Sum", 0, 1, func(v [][]float64) float64 { return Sum(v[0]) }},
	{"Dot", 0, 2, func(v [][]float64) float64 { return Dot(v[0], v[1]) }},
	{"SumLog", 1, 2, func(v [][]float64) float64 { return SumLog(v[0], v[1]) }},
	{"SumLog1pExp", 1, 2, func(v [][]float64) float64 { return SumLog1pExp(v[0], v[1]) }},
}

var (
	inf, nan = math.Inf(1), math.NaN()
	specials = []float64{0, math.Copysign(0, -1), 1, -1, 2, -2, inf, -inf, nan, -nan, 5e-324, -5e-324, 1e-310, 1e150, -3.7e149, 800, -800}
)

func random(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 3 * r.NormFloat64()
	}
	return x
}

func near(got, want, tol float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return math.Abs(got-want) <= tol*max(1, math.Abs(want))
}

func allNear(t *testing.T, what string, got, want []float64, tol float64) {
	t.Helper()
	for i := range want {
		if !near(got[i], want[i], tol) {
			t.Fatalf("%s: element %d = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// Each slice sits at a random offset in a larger buffer, all of which is
// compared, so a write out of bounds fails too.
func TestAssemblyMatchesPortable(t *testing.T) {
	lengths := []int{127, 128, 129, 1000, 9000}
	for n := range 71 {
		lengths = append(lengths, n)
	}
	eachSet(t, func(t *testing.T) {
		set, r := level, rand.New(rand.NewPCG(1, 2))
		defer func() { level = set }()
		for _, c := range calls {
			for _, n := range lengths {
				for trial := range 8 {
					buffers, offsets := make([][]float64, c.slices), make([]int, c.slices)
					for i := range buffers {
						buffers[i], offsets[i] = random(r, n+16), r.IntN(8)
						for j, x := range buffers[i] {
							if trial&1 != 0 {
								buffers[i][j] = math.Abs(x)
							}
							if trial&2 != 0 && r.IntN(n+1) < 2 {
								buffers[i][j] = specials[r.IntN(len(specials))]
							}
						}
					}
					aliased := c.outputs > 0 && c.slices > c.outputs && trial&4 != 0
					output, input := r.IntN(max(1, c.outputs)), c.outputs+r.IntN(max(1, c.slices-c.outputs))
					run := func(s instructionSet) []float64 {
						level = s
						whole, v := slices.Concat(buffers...), make([][]float64, c.slices)
						for i := range v {
							v[i] = whole[i*(n+16)+offsets[i]:][:n]
						}
						if aliased {
							v[output] = v[input]
						}
						result := c.run(v)
						return append(whole, result/float64(n+1))
					}
					allNear(t, fmt.Sprintf("%s, length %d, trial %d", c.name, n, trial), run(set), run(portable), 2e-14)
				}
			}
		}
	})
}

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return false
}

func TestShortInputPanics(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for _, c := range calls {
			for short := range c.slices {
				v := make([][]float64, c.slices)
				for i := range v {
					v[i] = slices.Repeat([]float64{1}, 20)
				}
				v[short] = v[short][:19]
				setsLength := short == 0
				if c.name == "SumLog" || c.name == "SumLog1pExp" {
					setsLength = short == 1
				}
				if panics(func() { c.run(v) }) == setsLength {
					t.Errorf("%s with slice %d short: panic should be %v", c.name, short, !setsLength)
				}
			}
		}
		x := make([]float64, 100)
		for name, f := range map[string]func(){
			"MatVec":          func() { MatVec(x[:5], x[10:29], x[40:44]) },
			"MatTVec":         func() { MatTVec(x[:5], x[10:29], x[40:44]) },
			"negative stride": func() { MatVecStride(x[:5], x[10:], -1, x[40:44]) },
			"MatMul":          func() { MatMul(x[:4], 2, 1, x[10:14], 2, 1, x[20:23], 2, 2, 2, 2) },
			"Rotate":          func() { Rotate(x[:5], 3, 3, x[10:12]) },
			"Gather":          func() { Gather(x[:1], x[1:3], []int32{2}) },
			"ScatterAdd":      func() { ScatterAdd(x[:2], []int32{-1}, x[2:3]) },
		} {
			if !panics(f) {
				t.Errorf("%s did not panic", name)
			}
		}
	})
}

func TestNoAllocation(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		v := make([][]float64, 5)
		for i := range v {
			v[i] = slices.Repeat([]float64{1}, 50)
		}
		for _, c := range calls {
			if n := testing.AllocsPerRun(3, func() { c.run(v) }); n != 0 {
				t.Errorf("%s allocates %v times", c.name, n)
			}
		}
	})
}

func TestInRange(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		for n := range 71 {
			x := make([]float64, n+1) // the zero beyond the end is out of range
			for i := range n {
				x[i] = float64(1 + i%2)
			}
			if !InRange(x[:n], 1, 2) {
				t.Fatalf("length %d: the bounds are not in range", n)
			}
			for i := range n {
				for _, x[i] = range []float64{0.99, 2.01, nan, inf, 1} {
					if got := InRange(x[:n], 1, 2); got != (x[i] == 1) {
						t.Fatalf("length %d with %v at %d: got %v", n, x[i], i, got)
					}
				}
			}
		}
	})
}

func TestGatherScatter(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for n := range 40 {
		src, x, index := random(r, 3), random(r, n), make([]int32, n)
		gathered, sums := make([]float64, n), slices.Clone(src)
		for i := range index {
			index[i] = int32(r.IntN(1 + n%3))
			gathered[i] = src[index[i]]
			sums[index[i]] += x[i]
		}
		got := make([]float64, n)
		Gather(got, src, index)
		allNear(t, "Gather", got, gathered, 0)
		ScatterAdd(src, index, x)
		allNear(t, "ScatterAdd", src, sums, 1e-13)
	}
}

func BenchmarkKernels(b *testing.B) {
	eachSet(b, func(b *testing.B) {
		for _, c := range calls {
			for _, n := range []int{10, 1000} {
				v, r := make([][]float64, c.slices), rand.New(rand.NewPCG(1, 2))
				for i := range v {
					v[i] = random(r, n)
					Mul(v[i], v[i], v[i])
				}
				b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
					for b.Loop() {
						c.run(v)
					}
				})
			}
		}
	})
}
