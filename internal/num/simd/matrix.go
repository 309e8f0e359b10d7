package simd

// MatVec adds A·x to dst, for A column-major, len(dst) × len(x). dst must not
// overlap a or x.
func MatVec(dst, a, x []float64) { matVec(dst, a, len(dst), x) }

// MatTVec adds Aᵀ·y to dst, for A column-major, len(y) × len(dst). dst must not
// overlap a or y.
func MatTVec(dst, a, y []float64) { matTVec(dst, a, len(y), y) }

// MatVecStride is MatVec for columns that start stride elements apart.
func MatVecStride(dst, a []float64, stride int, x []float64) { matVec(dst, a, stride, x) }

// MatTVecStride is MatTVec for columns that start stride elements apart.
func MatTVecStride(dst, a []float64, stride int, y []float64) { matTVec(dst, a, stride, y) }

// AddDistances is MatVecStride for the squared distance of each row of A from x.
func AddDistances(dst, a []float64, stride int, x []float64) { addDistances(dst, a, stride, x) }

// PanelWidth returns the number of columns that MatMul holds in registers. It
// runs fastest on a B of that width that is contiguous and fits the first cache.
func PanelWidth() int {
	if level == avx512 {
		return 32
	}
	return 8
}

// MatMul adds alpha·A·B to C, where C is m × n, A is m × k and B is k × n. Their
// elements are c[i·cRow+j], a[i·aRow+l·aCol] and b[l·bRow+j]. It neither packs
// nor blocks for the caches: package linalg does.
func MatMul(c []float64, cRow int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow, m, n, k int) {
	if m <= 0 || n <= 0 || k <= 0 {
		return
	}
	if cRow|aRow|aCol|bRow < 0 {
		panic("simd: negative stride")
	}
	_, _, _ = c[(m-1)*cRow+n-1], a[(m-1)*aRow+(k-1)*aCol], b[(k-1)*bRow+n-1]
	for j, width := 0, PanelWidth(); j < n; j += width {
		panel(c[j:], cRow, alpha, a, aRow, aCol, b[j:], bRow, m, min(width, n-j), k)
	}
}

// RotateWidth is the number of columns that Rotate holds in registers.
const RotateWidth = 32

// Rotate applies a chain of plane rotations to the rows of z, which start stride
// elements apart and have width elements. For each pair (c, s) of cosSin in turn,
// the i-th replaces rows u and v, numbers i and i+1, with c·u + s·v and c·v - s·u.
func Rotate(z []float64, stride, width int, cosSin []float64) {
	if width <= 0 {
		return
	}
	if stride < width {
		panic("simd: rows overlap")
	}
	_ = z[len(cosSin)/2*stride+width-1]
	for j := 0; j < width; j += RotateWidth {
		rotate(z[j:], stride, min(RotateWidth, width-j), cosSin)
	}
}
