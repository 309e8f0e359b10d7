package simd

// first returns x[:n], and panics if x is shorter, whatever its capacity.
func first[T any](x []T, n int) []T { return x[:n:len(x)] }

func fillGo(dst []float64, c float64) {
	for i := range dst {
		dst[i] = c
	}
}

func affineGo(dst []float64, a float64, x []float64, c float64) {
	for i, v := range first(x, len(dst)) {
		dst[i] = a*v + c
	}
}

func axpyGo(dst []float64, a float64, x []float64) {
	for i, v := range first(x, len(dst)) {
		dst[i] += a * v
	}
}

func addScaledGo(dst, y []float64, a float64, x []float64) {
	y = first(y, len(dst))
	for i, v := range first(x, len(dst)) {
		dst[i] = y[i] + a*v
	}
}

func mulGo(dst, x, y []float64) {
	y = first(y, len(dst))
	for i, v := range first(x, len(dst)) {
		dst[i] = v * y[i]
	}
}

func mulAddGo(dst, x, y, z []float64) {
	y, z = first(y, len(dst)), first(z, len(dst))
	for i, v := range first(x, len(dst)) {
		dst[i] = v*y[i] + z[i]
	}
}

func divGo(dst, x, y []float64) {
	y = first(y, len(dst))
	for i, v := range first(x, len(dst)) {
		dst[i] = v / y[i]
	}
}

func sumGo(x []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4; x = x[4:] {
		s0, s1, s2, s3 = s0+x[0], s1+x[1], s2+x[2], s3+x[3]
	}
	for _, v := range x {
		s0 += v
	}
	return (s0 + s1) + (s2 + s3)
}

func dotGo(x, y []float64) float64 {
	y = first(y, len(x))
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func inRangeGo(x []float64, lo, hi float64) bool {
	for _, v := range x {
		if !(lo <= v && v <= hi) {
			return false
		}
	}
	return true
}

func gatherGo(dst, src []float64, index []int32) {
	for i, j := range first(index, len(dst)) {
		dst[i] = src[j]
	}
}

func scatterAddGo(dst []float64, index []int32, x []float64) {
	for i, j := range first(index, len(x)) {
		dst[j] += x[i]
	}
}

func matVecGo(dst, a, x []float64) {
	n := len(dst)
	a = first(a, n*len(x))
	for ; len(x) >= 4; x, a = x[4:], a[4*n:] {
		a0, a1, a2, a3 := a[:n], a[n:][:n], a[2*n:][:n], a[3*n:][:n]
		x0, x1, x2, x3 := x[0], x[1], x[2], x[3]
		for i := range dst {
			dst[i] += (a0[i]*x0 + a1[i]*x1) + (a2[i]*x2 + a3[i]*x3)
		}
	}
	for j, v := range x {
		axpyGo(dst, v, a[j*n:])
	}
}

func matTVecGo(dst, a, y []float64) {
	n := len(y)
	a = first(a, n*len(dst))
	for j := range dst {
		dst[j] += dotGo(y, a[j*n:])
	}
}
