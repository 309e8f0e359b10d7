package optimize

import "math"

// Maximise returns the highest point of f on [lo, hi]: the best of a grid of
// steps+1 points, refined to within tol by Brent's parabolas and golden
// sections. NaN counts as the lowest value.
func Maximise(f func(float64) float64, lo, hi float64, steps int, tol float64) (x, fx float64) {
	step := (hi - lo) / float64(steps)
	x, fx = lo, math.Inf(-1)
	for i := range steps + 1 {
		at := lo + step*float64(i)
		if v := f(at); v > fx {
			x, fx = at, v
		}
	}
	return Refine(f, max(lo, x-step), min(hi, x+step), x, fx, tol)
}

// Refine is the second half of Maximise, from a point x of [lo, hi] at which f
// is fx.
func Refine(f func(float64) float64, lo, hi, x, fx, tol float64) (best, value float64) {
	const golden = 0.3819660112501051
	second, third, fSecond, fThird := x, x, fx, fx
	var step, earlier float64
	for max(x-lo, hi-x) > 2*tol {
		far := hi - x
		if x-lo > far {
			far = lo - x
		}
		a, b := (x-second)*(fx-fThird), (x-third)*(fx-fSecond)
		vertex := ((x-second)*a - (x-third)*b) / (2 * (b - a))
		if math.Abs(vertex) < math.Abs(earlier)/2 && x+vertex > lo+tol && x+vertex < hi-tol {
			earlier, step = step, vertex
		} else {
			earlier, step = far, golden*far
		}
		if math.Abs(step) < tol {
			step = math.Copysign(tol, far)
		}
		u := x + step
		fu := f(u)
		if fu > fx {
			x, u, fx, fu = u, x, fu, fx
		}
		if u < x {
			lo = u
		} else {
			hi = u
		}
		switch {
		case fu >= fSecond || second == x:
			second, third, fSecond, fThird = u, second, fu, fSecond
		case fu >= fThird || third == x || third == second:
			third, fThird = u, fu
		}
	}
	return x, fx
}
