package simd

import "math"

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

func clampedSqrtGo(dst, x []float64, lo, hi float64) {
	for i, v := range first(x, len(dst)) {
		dst[i] = math.Sqrt(min(hi, max(lo, v)))
	}
}

func addInvGo(sums, inverses, x []float64) {
	inverses = first(inverses, len(sums))
	for i, v := range first(x, len(sums)) {
		sums[i] += 1 / v
		inverses[i] = 1 / v
	}
}

func keepLeastGo(least, labels, x []float64, label float64) {
	labels = first(labels, len(least))
	for i, v := range first(x, len(least)) {
		if v < least[i] {
			least[i], labels[i] = v, label
		}
	}
}

// gather and scatterAdd have no assembly: the processors' own instructions are
// no faster than checked scalar loads.
func gather(dst, src []float64, index []int32) {
	index = first(index, len(dst))
	i := 0
	for ; i+4 <= len(dst); i += 4 {
		d, j := dst[i:i+4:i+4], index[i:i+4:i+4]
		d[0], d[1], d[2], d[3] = src[j[0]], src[j[1]], src[j[2]], src[j[3]]
	}
	for ; i < len(dst); i++ {
		dst[i] = src[index[i]]
	}
}

func scatterAdd(dst []float64, index []int32, x []float64) {
	index = first(index, len(x))
	i := 0
	for ; i+4 <= len(x); i += 4 {
		v, j := x[i:i+4:i+4], index[i:i+4:i+4]
		// Sorted indexes come in runs, whose additions would wait on each other.
		if (j[0]^j[1])|(j[0]^j[2])|(j[0]^j[3]) == 0 {
			dst[j[0]] += (v[0] + v[1]) + (v[2] + v[3])
			continue
		}
		dst[j[0]] += v[0]
		dst[j[1]] += v[1]
		dst[j[2]] += v[2]
		dst[j[3]] += v[3]
	}
	for ; i < len(x); i++ {
		dst[index[i]] += x[i]
	}
}

func matVecGo(dst, a []float64, stride int, x []float64) {
	n, j := len(dst), 0
	if n == 0 {
		return
	}
	column := func(j int) []float64 { return first(a[j*stride:], n) }
	for ; j+4 <= len(x); j += 4 {
		a0, a1, a2, a3 := column(j), column(j+1), column(j+2), column(j+3)
		x0, x1, x2, x3 := x[j], x[j+1], x[j+2], x[j+3]
		for i := range dst {
			dst[i] += (a0[i]*x0 + a1[i]*x1) + (a2[i]*x2 + a3[i]*x3)
		}
	}
	for ; j < len(x); j++ {
		axpyGo(dst, x[j], column(j))
	}
}

func addDistancesGo(dst, a []float64, stride int, x []float64) {
	if len(dst) == 0 {
		return
	}
	for j, at := range x {
		for i, v := range first(a[j*stride:], len(dst)) {
			dst[i] += (v - at) * (v - at)
		}
	}
}

func matTVecGo(dst, a []float64, stride int, y []float64) {
	if len(y) == 0 {
		return
	}
	for j := range dst {
		dst[j] += dot(y, a[j*stride:])
	}
}

// panelGo keeps two rows by four columns of C in registers, which is all that
// sixteen can hold beside the factors.
func panelGo(c []float64, cRow int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow, m, n, k int) {
	for i := 0; i < m; i += 2 {
		next, j := min(i+1, m-1), 0 // a last odd row is computed twice, and added once
		for ; j+4 <= n; j += 4 {
			var sums [8]float64
			tile(&sums, a[i*aRow:], (next-i)*aRow, aCol, b[j:], bRow, k)
			axpyGo(c[i*cRow+j:][:4], alpha, sums[:4])
			if next > i {
				axpyGo(c[next*cRow+j:][:4], alpha, sums[4:])
			}
		}
		for ; j < n; j++ {
			var s, t float64
			for l := range k {
				v := b[l*bRow+j]
				s, t = s+a[i*aRow+l*aCol]*v, t+a[next*aRow+l*aCol]*v
			}
			if c[i*cRow+j] += alpha * s; next > i {
				c[next*cRow+j] += alpha * t
			}
		}
	}
}

// tile multiplies two rows of a, which start gap apart, by four columns of b.
func tile(sums *[8]float64, a []float64, gap, aCol int, b []float64, bRow, k int) {
	var s0, s1, s2, s3, t0, t1, t2, t3 float64
	for i, j := 0, 0; k > 0; i, j, k = i+aCol, j+bRow, k-1 {
		u, w := a[i], a[i+gap]
		v := b[j]
		s0, t0 = s0+u*v, t0+w*v
		v = b[j+1]
		s1, t1 = s1+u*v, t1+w*v
		v = b[j+2]
		s2, t2 = s2+u*v, t2+w*v
		v = b[j+3]
		s3, t3 = s3+u*v, t3+w*v
	}
	*sums = [8]float64{s0, s1, s2, s3, t0, t1, t2, t3}
}

func rotateGo(z []float64, stride, width int, cosSin []float64) {
	for i := range len(cosSin) / 2 {
		c, s := cosSin[2*i], cosSin[2*i+1]
		upper, lower := z[i*stride:][:width], z[(i+1)*stride:][:width]
		for j, u := range upper {
			upper[j], lower[j] = c*u+s*lower[j], c*lower[j]-s*u
		}
	}
}
