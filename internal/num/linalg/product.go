package linalg

import (
	"sync"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// AddAB adds alpha·A·B to C.
func AddAB(c Matrix, alpha float64, a, b Matrix) { product{c: c, alpha: alpha, a: a, b: b}.add() }

// AddAtB adds alpha·Aᵀ·B to C.
func AddAtB(c Matrix, alpha float64, a, b Matrix) {
	product{c: c, alpha: alpha, a: a, b: b, aT: true}.add()
}

// AddABt adds alpha·A·Bᵀ to C.
func AddABt(c Matrix, alpha float64, a, b Matrix) {
	product{c: c, alpha: alpha, a: a, b: b, bT: true}.add()
}

// AddABtUpper is AddABt for the upper triangle of a square C. It may spoil the lower.
func AddABtUpper(c Matrix, alpha float64, a, b Matrix) {
	product{c: c, alpha: alpha, a: a, b: b, bT: true, upper: true}.add()
}

// AddAtA adds alpha·Aᵀ·A to the symmetric C, of which it reads the upper
// triangle and writes both. It does half the work of AddAtB.
func AddAtA(c Matrix, alpha float64, a Matrix) {
	AddAtAUpper(c, alpha, a)
	Mirror(c)
}

// GramRows is how many rows at a time AddAtAUpper takes fastest: more leave the cache.
const GramRows = 64

// AddAtAUpper is AddAtA for the upper triangle alone. It may spoil the lower.
func AddAtAUpper(c Matrix, alpha float64, a Matrix) {
	product{c: c, alpha: alpha, a: a, b: a, aT: true, upper: true}.add()
}

// AddAAt is AddAtA for A·Aᵀ.
func AddAAt(c Matrix, alpha float64, a Matrix) {
	AddABtUpper(c, alpha, a, a)
	Mirror(c)
}

// AddAx adds A·x to dst.
func AddAx(dst []float64, a Matrix, x []float64) {
	agree(len(dst), a.Rows)
	agree(len(x), a.Cols)
	simd.MatTVecStride(dst, a.Data, a.Stride, x)
}

// AddAtx adds Aᵀ·x to dst.
func AddAtx(dst []float64, a Matrix, x []float64) {
	agree(len(dst), a.Cols)
	agree(len(x), a.Rows)
	simd.MatVecStride(dst, a.Data, a.Stride, x)
}

// A block of A, blockRows × blockDepth, stays in the second cache while packed
// panels of B pass it.
const (
	blockRows  = 192
	blockDepth = 256
	blockCols  = 1024
)

var packs = sync.Pool{New: func() any { return new([blockDepth * blockCols]float64) }}

// A product is C += alpha·A·B, where aT and bT transpose the factors.
type product struct {
	c, a, b Matrix
	alpha   float64
	aT, bT  bool
	upper   bool // only C's upper triangle is wanted; the lower may be spoilt
}

func (p product) add() {
	m, k, aRow, aCol := p.a.Rows, p.a.Cols, p.a.Stride, 1
	if p.aT {
		m, k, aRow, aCol = k, m, aCol, aRow
	}
	depth, n := p.b.Rows, p.b.Cols
	if p.bT {
		depth, n = n, depth
	}
	agree(p.c.Rows, m)
	agree(p.c.Cols, n)
	agree(k, depth)
	if m == 0 || n == 0 || k == 0 {
		return
	}
	if !p.bT && k <= blockDepth && (m <= 24 || m*n <= 64*64) { // too little reuse to repay packing
		simd.MatMul(p.c.Data, p.c.Stride, p.alpha, p.a.Data, aRow, aCol, p.b.Data, p.b.Stride, m, n, k)
		return
	}

	buffer := packs.Get().(*[blockDepth * blockCols]float64)
	defer packs.Put(buffer)
	width := simd.PanelWidth()
	blocks := (k + blockDepth - 1) / blockDepth
	for j0 := 0; j0 < n; j0 += blockCols {
		j1 := min(j0+blockCols, n)
		for block := range blocks {
			l0, l1 := block*k/blocks, (block+1)*k/blocks
			panel := func(j int) Matrix { return Wrap(l1-l0, min(width, j1-j), buffer[(j-j0)*(l1-l0):]) }
			for j := j0; j < j1; j += width {
				if to := panel(j); p.bT {
					Transpose(to, p.b.Slice(j, j+to.Cols, l0, l1))
				} else {
					to.Copy(p.b.Slice(l0, l1, j, j+to.Cols))
				}
			}
			for i := 0; i < m; i += blockRows {
				for j := j0; j < j1; j += width {
					b, rows := panel(j), min(blockRows, m-i)
					if p.upper {
						rows = min(rows, j+b.Cols-i)
					}
					simd.MatMul(p.c.Data[i*p.c.Stride+j:], p.c.Stride, p.alpha,
						p.a.Data[i*aRow+l0*aCol:], aRow, aCol, b.Data, b.Stride, rows, b.Cols, b.Rows)
				}
			}
		}
	}
}
