package rank

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Triangle is the factor R of a QR decomposition, built from rows that arrive
// one at a time, so that the matrix itself is never held. Rows are gathered in
// a block that fits the cache, and folded in by Householder reflections.
type Triangle struct {
	ctx    context.Context // once it ends, the factor means nothing
	r      *mat.Dense
	block  []float64 // by columns, each of length height
	height int
	filled int
	dots   []float64
}

// NewTriangle starts a factor of p columns for about n rows.
func NewTriangle(ctx context.Context, n, p int) *Triangle {
	// An odd number of cache lines a column keeps a row's cells in distinct sets.
	height := min(max(n, 1), 248)
	return &Triangle{ctx: ctx, r: mat.NewDense(p, p, nil), block: make([]float64, height*p), height: height, dots: make([]float64, p)}
}

// Ridge starts the matrix, which must have no rows yet, with scale times the first k
// rows of the identity.
func (t *Triangle) Ridge(k int, scale float64) {
	for j := range k {
		t.r.Set(j, j, scale)
	}
}

// Add appends scale·row to the matrix.
func (t *Triangle) Add(scale float64, row []float64) {
	for j, v := range row {
		t.block[j*t.height+t.filled] = scale * v
	}
	if t.filled++; t.filled == t.height {
		t.fold()
	}
}

func (t *Triangle) fold() {
	for j := range t.dots {
		if j%32 == 0 && t.ctx.Err() != nil {
			break
		}
		v, r := t.block[j*t.height:][:t.filled], t.r.RawRowView(j)[j:]
		below := simd.Dot(v, v)
		if below == 0 {
			continue
		}
		norm := -math.Copysign(math.Sqrt(r[0]*r[0]+below), r[0])
		head := r[0] - norm
		r[0] = norm
		rest, dots := t.block[(j+1)*t.height:], t.dots[j+1:]
		if len(dots) == 0 {
			break
		}
		simd.Affine(dots, head, r[1:], 0)
		simd.MatTVecStride(dots, rest, t.height, v)
		for k, dot := range dots {
			s := dot / norm / head
			r[k+1] += s * head
			simd.Axpy(rest[k*t.height:][:t.filled], s, v)
		}
	}
	t.filled = 0
}

// Factor returns R for the rows added so far.
func (t *Triangle) Factor() *mat.Dense {
	t.fold()
	return t.r
}
