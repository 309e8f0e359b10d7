package svm

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// flat stands in for the curvature between two equal rows.
const flat = 1e-12

// climb improves a dual whose kernel matrix is given, for a bounded time.
func (d *dual) climb(k linalg.Matrix, tolerance float64) {
	diagonal, curvature := make([]float64, k.Rows), make([]float64, k.Rows)
	for i := range diagonal {
		diagonal[i] = k.At(i, i)
	}
	for range 5*k.Rows + 100 {
		if d.budget--; d.err != nil || !d.exchange(k, diagonal, curvature, tolerance) {
			return
		}
	}
	d.newton(k)
}

// exchange raises the most gainful coefficient and lowers the one that, with it,
// gains most (Fan, Chen and Lin 2005). It reports whether there was such a pair.
func (d *dual) exchange(k linalg.Matrix, diagonal, curvature []float64, tolerance float64) bool {
	residual := d.residual
	up, down := d.up[:len(residual)], d.down[:len(residual)]
	i, gain := 0, math.Inf(-1)
	for t, r := range residual {
		if v := r + up[t]; v > gain {
			i, gain = t, v
		}
	}
	curvature = curvature[:len(residual)]
	simd.AddScaled(curvature, diagonal, -2, k.Row(i))
	simd.Affine(curvature, 1, curvature, diagonal[i]*(1+flat)+math.SmallestNonzeroFloat64)
	j, best, widest := -1, 0.0, 0.0
	for t, r := range residual {
		rate := gain - r - down[t]
		if rate > widest {
			widest = rate
		}
		if signed := rate * math.Abs(rate); signed > best*curvature[t] && rate > 0 {
			j, best = t, signed/max(curvature[t], 1e-300)
		}
	}
	if widest <= tolerance || j < 0 {
		return false
	}
	top, bottom := d.ceiling(i), d.floor(j)
	step := min((gain-residual[j]-down[j])/max(curvature[j], 1e-100), top-d.beta[i], d.beta[j]-bottom)
	d.set(i, towards(d.beta[i], step, top))
	d.set(j, towards(d.beta[j], -step, bottom))
	simd.Axpy(residual, -step, k.Row(i))
	simd.Axpy(residual, step, k.Row(j))
	return true
}

// ceiling and floor return how far βᵢ can go before a bound or the corner at 0.
func (d *dual) ceiling(i int) float64 {
	if d.beta[i] < 0 {
		return 0
	}
	return d.high[i]
}

func (d *dual) floor(i int) float64 {
	if d.beta[i] > 0 {
		return 0
	}
	return d.low[i]
}

// towards returns from+step, and exactly the limit if the step reaches it.
func towards(from, step, limit float64) float64 {
	if math.Abs(step) >= math.Abs(limit-from)*(1-1e-14) {
		return limit
	}
	return from + step
}

// newton moves the free coefficients together towards their optimum, dropping
// each that meets a bound. It does in a few steps what takes millions of
// exchanges when the matrix is ill-conditioned, as for a linear kernel.
func (d *dual) newton(k linalg.Matrix) {
	// Spend about as long as the exchanges before did.
	for work := 300 * float64(k.Rows) * float64(k.Rows+20); work > 0; {
		var free []int
		for i := range d.beta {
			if d.free(i) {
				free = append(free, i)
			}
		}
		n := float64(len(free))
		if work -= n * (n*n/3 + 40*n + 8*float64(k.Rows)); n < 2 || !d.newtonStep(k, free) {
			return
		}
	}
}

// newtonStep reports whether a bound cut the step short.
func (d *dual) newtonStep(k linalg.Matrix, free []int) bool {
	n := len(free)
	u, rate, step, even := linalg.New(n, n), make([]float64, n), make([]float64, n), make([]float64, n)
	var trace float64
	for a, i := range free {
		for b, j := range free[a:] {
			u.Set(a, a+b, k.At(i, j))
		}
		rate[a], even[a], trace = d.residual[i]+d.up[i], 1, trace+k.At(i, i)
	}
	if u.AddDiagonal(1e-14 * trace); !linalg.Cholesky(u) {
		return false
	}
	simd.Affine(rate, 1, rate, -simd.Sum(rate)/float64(n))
	copy(step, rate)
	linalg.CholeskySolveVec(u, step)
	linalg.CholeskySolveVec(u, even)
	simd.Axpy(step, -simd.Sum(step)/simd.Sum(even), even)
	simd.Affine(step, 1, step, -simd.Sum(step)/float64(n))

	change, limits := make([]float64, k.Rows), make([]float64, n)
	for a, i := range free {
		simd.Axpy(change, step[a], k.Row(i))
	}
	curvature, room := 0.0, math.Inf(1)
	for a, i := range free {
		curvature += step[a] * change[i]
		if limits[a] = d.floor(i); step[a] > 0 {
			limits[a] = d.ceiling(i)
		}
		room = min(room, math.Abs((limits[a]-d.beta[i])/step[a]))
	}
	gain := simd.Dot(rate, step)
	t := min(room, gain/max(curvature, gain/2))
	if !(gain > 0 && t > 0) {
		return false
	}
	for a, i := range free {
		d.set(i, towards(d.beta[i], t*step[a], limits[a]))
	}
	simd.Axpy(d.residual, -t, change)
	return t == room
}
