package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A triangle is the factor R of a QR decomposition, built from rows that arrive
// one at a time, so that the matrix itself is never held. Rows are gathered in
// a block that fits the cache, and folded in by Householder reflections.
type triangle struct {
	ctx    context.Context // once it ends, the factor means nothing
	r      *mat.Dense
	block  []float64 // by columns, each of length height
	height int
	filled int
	dots   []float64
}

// newTriangle starts a factor of p columns for about n rows.
func newTriangle(ctx context.Context, n, p int) *triangle {
	// An odd number of cache lines a column keeps a row's cells in distinct sets.
	height := min(max(n, 1), 248)
	return &triangle{ctx: ctx, r: mat.NewDense(p, p, nil), block: make([]float64, height*p), height: height, dots: make([]float64, p)}
}

// add appends scale·row to the matrix.
func (t *triangle) add(scale float64, row []float64) {
	for j, v := range row {
		t.block[j*t.height+t.filled] = scale * v
	}
	if t.filled++; t.filled == t.height {
		t.fold()
	}
}

func (t *triangle) fold() {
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

// factor returns R for the rows added so far.
func (t *triangle) factor() *mat.Dense {
	t.fold()
	return t.r
}

// regress returns the least-squares coefficients of column j on the first k.
func regress(r *mat.Dense, k, j int) []float64 {
	w := mat.Col(nil, j, r)[:k]
	linalg.SolveUVec(linalg.Of(r).Slice(0, k, 0, k), w)
	return w
}

// squares returns the sum of squares of rows from ≤ i < to of column j.
func squares(r *mat.Dense, j, from, to int) float64 {
	var sum float64
	for i := from; i < to; i++ {
		sum += r.At(i, j) * r.At(i, j)
	}
	return sum
}

// invert returns the inverse of the leading k × k triangle of r.
func invert(r *mat.Dense, k int) *mat.Dense {
	inverse := linalg.New(k, k)
	linalg.InvertU(inverse, linalg.Of(r).Slice(0, k, 0, k))
	return inverse.Dense()
}

// spectralNorm returns a square matrix's largest singular value, by the power
// method.
func spectralNorm(a *mat.Dense) float64 {
	raw := a.RawMatrix()
	v, u := make([]float64, raw.Cols), make([]float64, raw.Rows)
	for j := range v {
		v[j] = math.Sin(float64(j + 1)) // in no symmetry of the matrix
	}
	var norm float64
	for range 1000 {
		simd.Affine(v, 1/math.Sqrt(simd.Dot(v, v)), v, 0)
		clear(u)
		simd.MatTVecStride(u, raw.Data, raw.Stride, v)
		previous := norm
		if norm = math.Sqrt(simd.Dot(u, u)); !(norm-previous > 1e-13*norm) {
			break
		}
		simd.Affine(u, 1/norm, u, 0)
		clear(v)
		simd.MatVecStride(v, raw.Data, raw.Stride, u)
	}
	return norm
}
