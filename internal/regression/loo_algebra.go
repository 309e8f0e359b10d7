package regression

import "github.com/occam-bayes/occam/internal/num/simd"

// draws is one number under each draw. The vectors and matrices here are small,
// so their algebra is done for all draws at once.
type draws = []float64

func zeros(rows, columns, n int) [][]draws {
	m := make([][]draws, rows)
	for i := range m {
		for range columns {
			m[i] = append(m[i], make(draws, n))
		}
	}
	return m
}

func dot(x, y []draws) draws {
	sum := make(draws, len(x[0]))
	for k := range x {
		simd.MulAdd(sum, x[k], y[k], sum)
	}
	return sum
}

func combine(weights []float64, x []draws) draws {
	sum := make(draws, len(x[0]))
	for k, w := range weights {
		simd.Axpy(sum, w, x[k])
	}
	return sum
}

// solve replaces b with A⁻¹b for a positive definite A, which it spoils.
func solve(a [][]draws, b []draws) {
	factor := make(draws, len(b[0]))
	for k := range a {
		for i := range a {
			if i == k {
				continue
			}
			simd.Div(factor, a[i][k], a[k][k])
			simd.Affine(factor, -1, factor, 0)
			for j := k + 1; j < len(a); j++ {
				simd.MulAdd(a[i][j], factor, a[k][j], a[i][j])
			}
			simd.MulAdd(b[i], factor, b[k], b[i])
		}
	}
	for k := range b {
		simd.Div(b[k], b[k], a[k][k])
	}
}
