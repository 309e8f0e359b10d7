package simd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMatVec(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(5, 6))
		for n := range 140 {
			for _, m := range []int{0, 1, 2, 3, 4, 7, 16, 17, 35} {
				stride := n + r.IntN(3)
				a, x, y := random(r, stride*m), random(r, m+8), random(r, n+8)
				gotY, gotX, wantY, wantX := slices.Clone(y), slices.Clone(x), slices.Clone(y), slices.Clone(x)
				gotFar, wantFar := slices.Clone(y), slices.Clone(y)
				for j := range m {
					for i := range n {
						wantY[i] += a[j*stride+i] * x[j]
						wantFar[i] += (a[j*stride+i] - x[j]) * (a[j*stride+i] - x[j])
						wantX[j] += a[j*stride+i] * y[i]
					}
					Fill(a[j*stride+n:(j+1)*stride], nan)
				}
				MatVecStride(gotY[:n], a, stride, x[:m])
				MatTVecStride(gotX[:m], a, stride, y[:n])
				AddDistances(gotFar[:n], a, stride, x[:m])
				allNear(t, fmt.Sprintf("AddDistances %d × %d", n, m), gotFar, wantFar, 1e-12)
				allNear(t, fmt.Sprintf("MatVec %d × %d", n, m), gotY, wantY, 1e-12)
				allNear(t, fmt.Sprintf("MatTVec %d × %d", n, m), gotX, wantX, 1e-12)
			}
		}
	})
}

func TestMatMul(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(7, 8))
		for n := range 71 {
			for m := range 15 {
				k := r.IntN(9)
				cRow, bRow, aRow, aCol := n+r.IntN(3), n+r.IntN(3), k+1, 1
				if r.IntN(2) == 0 {
					aRow, aCol = 1, m+1
				}
				a, b, got := random(r, (m+1)*(k+1)), random(r, k*bRow), random(r, m*cRow+8)
				want := slices.Clone(got)
				for i := range m * n * k {
					i, j, l := i%m, i/m%n, i/m/n
					want[i*cRow+j] -= 0.5 * a[i*aRow+l*aCol] * b[l*bRow+j]
				}
				MatMul(got, cRow, -0.5, a, aRow, aCol, b, bRow, m, n, k)
				allNear(t, fmt.Sprintf("%d × %d × %d", m, n, k), got, want, 1e-12)
			}
		}
	})
}

func TestRotate(t *testing.T) {
	eachSet(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(9, 10))
		for width := range 71 {
			for count := range 4 {
				stride := width + r.IntN(3)
				got, cosSin := random(r, (count+1)*stride+8), random(r, 2*count)
				want := slices.Clone(got)
				rotateGo(want, stride, width, cosSin)
				Rotate(got, stride, width, cosSin)
				allNear(t, fmt.Sprintf("%d rotations of width %d", count, width), got, want, 1e-12)
			}
		}
	})
}

func BenchmarkMatVec(b *testing.B) {
	eachSet(b, func(b *testing.B) {
		r := rand.New(rand.NewPCG(1, 2))
		for _, size := range [][2]int{{10, 10}, {25, 25}, {3000, 2}, {100, 6000}, {100000, 10}} {
			a, y, x := random(r, size[0]*size[1]), random(r, size[0]), random(r, size[1])
			rows, columns := make([]float64, len(y)), make([]float64, len(x))
			b.Run(fmt.Sprintf("%dx%d", len(y), len(x)), func(b *testing.B) {
				for b.Loop() {
					MatVec(rows, a, x)
				}
			})
			b.Run(fmt.Sprintf("%dx%dT", len(y), len(x)), func(b *testing.B) {
				for b.Loop() {
					MatTVec(columns, a, y)
				}
			})
		}
	})
}
