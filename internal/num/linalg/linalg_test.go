package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var sizes = []int{1, 2, 3, 5, 7, 13, 25, 33, 49, 100, 203}

// random returns a view with padding on every side, which is NaN so that
// reading it shows.
func random(rng *rand.Rand, rows, cols int) Matrix {
	whole := New(rows+2, cols+3)
	for i := range whole.Data {
		whole.Data[i] = math.NaN()
	}
	m := whole.Slice(1, rows+1, 2, cols+2)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, rng.NormFloat64())
		}
	}
	return m
}

func definite(rng *rand.Rand, n int) Matrix {
	a := random(rng, n, n)
	a.Zero()
	AddAtA(a, 1/float64(n), random(rng, n, n))
	a.AddDiagonal(0.1)
	return a
}

func times(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func identity(n int) *mat.Dense {
	m := New(n, n)
	m.AddDiagonal(1)
	return m.Dense()
}

func near(t *testing.T, what string, got, want mat.Matrix) {
	t.Helper()
	if !mat.EqualApprox(got, want, 1e-11) {
		r, c := want.Dims()
		t.Errorf("%s is wrong at size %d × %d", what, r, c)
	}
}

func TestProducts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	shapes := [][3]int{{200, 70, 300}, {30, 1100, 9}, {3, 2, 600}}
	for range 40 {
		shapes = append(shapes, [3]int{1 + rng.IntN(80), 1 + rng.IntN(80), 1 + rng.IntN(40)})
	}
	for _, s := range shapes {
		a, b, c := random(rng, s[0], s[2]), random(rng, s[2], s[1]), random(rng, s[0], s[1])
		want := times(a.Dense(), b.Dense())
		want.Scale(-2+0.5+3, want)
		want.Add(want, c.Dense())
		AddAB(c, -2, a, b)
		AddAtB(c, 0.5, a.Transposed(), b)
		AddABt(c, 3, a, b.Transposed())
		near(t, "the product", c.Dense(), want)

		gram := New(s[0], s[0])
		AddAAt(gram, 3, a)
		AddAtA(gram, -2, a.Transposed())
		near(t, "the Gram matrix", gram.Dense(), times(a.Dense(), a.Dense().T()))

		x, y, z := b.Transposed().Row(0), New(s[0], 1), New(s[0], 1)
		AddAx(y.Data, a, x)
		AddAtx(z.Data, a.Transposed(), x)
		near(t, "A·x", y.Dense(), times(a.Dense(), mat.NewVecDense(len(x), x)))
		near(t, "Aᵀ·x", z.Dense(), y.Dense())
	}
}

func TestCholeskyAndSolves(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 1))
	for _, n := range sizes {
		u := definite(rng, n)
		a := u.Clone().Dense()
		for i := range n {
			floats.AddConst(math.NaN(), u.Row(i)[:i])
		}
		if !Cholesky(u) {
			t.Fatalf("size %d was refused", n)
		}
		near(t, "UᵀU", times(u.Dense().T(), u.Dense()), a)
		if want, _ := mat.LogDet(a); !(math.Abs(LogDet(u)-want) < 1e-10) {
			t.Errorf("log determinant %g, want %g", LogDet(u), want)
		}
		for _, cols := range []int{1, 5, 200} {
			b := random(rng, n, cols)
			x := b.Clone()
			CholeskySolve(u, x)
			near(t, "the solution", times(a, x.Dense()), b.Dense())
			CholeskySolve(u, b)
			near(t, "the solution in a view", b.Dense(), x.Dense())
		}
		inverse := random(rng, n, n)
		InvertU(inverse, u)
		near(t, "U·U⁻¹", times(u.Dense(), inverse.Dense()), identity(n))
		CholeskyInvert(u)
		near(t, "A·A⁻¹", times(a, u.Dense()), identity(n))

		for _, bad := range []float64{-1, math.NaN(), math.Inf(1)} {
			a := definite(rng, n)
			if a.Set(n/2, n-1, bad*1e3); Cholesky(a) {
				t.Errorf("size %d with %g was accepted", n, bad*1e3)
			}
		}
	}
}

func TestEigen(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	var e, alone Eigen
	for _, n := range sizes {
		indefinite, lowRank, graded, twins := random(rng, n, n), New(n, n), definite(rng, n), New(n, n)
		Mirror(indefinite)
		AddAtA(lowRank, 1, random(rng, 2, n))
		for i := range n {
			for j := range n {
				graded.Set(i, j, graded.At(i, j)*math.Pow(0.1, float64(i+j)))
			}
			twins.Set(i, i, math.Abs(float64(i-n/2))) // Wilkinson's matrix
			if i > 0 {
				twins.Set(i-1, i, 1)
			}
		}
		Mirror(twins)
		for _, a := range []Matrix{indefinite, lowRank, graded, twins, New(n, n), Of(identity(n))} {
			if !e.Factorize(a) || !alone.FactorizeValues(a) {
				t.Fatalf("size %d was refused", n)
			}
			v := e.Vectors.Dense()
			near(t, "VVᵀ", times(v, v.T()), identity(n))
			near(t, "VᵀΛV", times(v.T(), times(mat.NewDiagDense(n, e.Values), v)), a.Dense())
			for _, k := range []int{1, (n + 8) / 9, n} {
				var leading Eigen
				if !leading.FactorizeLeading(a, k) || !slices.Equal(e.Values, leading.Values) {
					t.Fatalf("size %d: the values differ beside %d vectors", n, k)
				}
				w := leading.Vectors.Dense()
				near(t, "WWᵀ", times(w, w.T()), identity(k))
				near(t, "WA", times(w, a.Dense()), times(mat.NewDiagDense(k, e.Values[:k]), w))
			}
			if !slices.Equal(e.Values, alone.Values) {
				t.Errorf("size %d: the values alone differ", n)
			}
			if slices.Reverse(alone.Values); !slices.IsSorted(alone.Values) {
				t.Errorf("size %d: the values are out of order", n)
			}
		}
	}
	for _, s := range []float64{1e-300, 1e300} {
		if !e.Factorize(Wrap(2, 2, []float64{2 * s, s, s, 2 * s})) || !floats.EqualApprox([]float64{e.Values[0] / s, e.Values[1] / s}, []float64{3, 1}, 1e-14) {
			t.Errorf("at scale %g the values are %g", s, e.Values)
		}
	}
	if e.Factorize(Wrap(1, 1, []float64{math.NaN()})) {
		t.Error("NaN was accepted")
	}
}

func TestEmptyAndAllocationFree(t *testing.T) {
	var e Eigen
	for _, n := range []int{0, 4, 20} {
		a, u, b := New(n, n), New(n, n), New(n, 3)
		a.AddDiagonal(2)
		if allocations := testing.AllocsPerRun(5, func() {
			u.Copy(a)
			if !Cholesky(u) || !e.Factorize(a) {
				t.Error("a diagonal matrix was refused")
			}
			CholeskySolve(u, b)
			CholeskyInvert(u)
			AddAtA(u, 1, a)
		}); allocations > 0 {
			t.Errorf("size %d makes %g allocations", n, allocations)
		}
	}
}

func Benchmark(b *testing.B) {
	for _, n := range []int{4, 16, 64, 500, 2000} {
		rng := rand.New(rand.NewPCG(4, 1))
		a, c := definite(rng, n).Clone(), New(n, n)
		u := a.Clone()
		Cholesky(u)
		var e Eigen
		for _, job := range []struct {
			name  string
			cubes float64
			run   func()
		}{
			{"AB", 2, func() { AddAB(c, 1, a, a) }},
			{"AtA", 1, func() { AddAtA(c, 1, a) }},
			{"AAt", 1, func() { AddAAt(c, 1, a) }},
			{"Cholesky", 1.0 / 3, func() { c.Copy(a); Cholesky(c) }},
			{"Invert", 2.0 / 3, func() { c.Copy(u); CholeskyInvert(c) }},
			{"Eigen", 9, func() { e.Factorize(a) }},
		} {
			b.Run(fmt.Sprint(job.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					job.run()
				}
				b.ReportMetric(job.cubes*math.Pow(float64(n), 3)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
