//go:build !purego

package simd

// These kernels have no NEON of their own. They use the others, or portable Go.

func matVec(dst, a []float64, stride int, x []float64)        { matVecGo(dst, a, stride, x) }
func addDistances(dst, a []float64, stride int, x []float64)  { addDistancesGo(dst, a, stride, x) }
func matTVec(dst, a []float64, stride int, y []float64)       { matTVecGo(dst, a, stride, y) }
func rotate(z []float64, stride, width int, cosSin []float64) { rotateGo(z, stride, width, cosSin) }

func panel(c []float64, cRow int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow, m, n, k int) {
	i := 0
	for ; n == 8 && i+4 <= m; i += 4 {
		fullTile(c[i*cRow:], cRow, alpha, a[i*aRow:], aRow, aCol, b, bRow, k)
	}
	if i < m {
		panelGo(c[i*cRow:], cRow, alpha, a[i*aRow:], aRow, aCol, b, bRow, m-i, n, k)
	}
}

func fullTileGo(c []float64, cRow int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow, k int) {
	panelGo(c, cRow, alpha, a, aRow, aCol, b, bRow, 4, 8, k)
}
