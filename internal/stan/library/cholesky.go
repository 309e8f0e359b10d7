package library

import (
	"errors"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/graph"
	"github.com/occam-bayes/occam/internal/simd"
)

// smallFactor is the largest order that is factorised in scalar nodes, which the
// compiler batches across the matrices of an array.
const smallFactor = 3

// cholesky returns the lower triangular L with L Lᵀ = a, and requires a, the
// argument called what, to be symmetric and positive definite.
func (c *Call) cholesky(what string, a mat) mat {
	c.checkSymmetric(what, a)
	n := a.rows
	l := c.newMat(n, n)
	notPositive := func() string { return what + " is not positive definite" }
	if n > smallFactor {
		packed, err := c.Call(choleskyBlock{n}, n*(n+1)/2, packLower(a))
		if err != nil {
			c.Reject("%s", notPositive())
		}
		for j := range n {
			packed = packed[copy(l.col(j)[j:], packed):]
		}
		return l
	}
	for j := range n {
		for i := j; i < n; i++ {
			rest := c.Sub(a.at(i, j), c.inner(l.row(i)[:j], l.row(j)[:j]))
			if i == j {
				c.checkWithin(rest, graph.Positive, notPositive)
				l.set(i, j, c.Sqrt(rest))
			} else {
				l.set(i, j, c.Div(rest, l.at(j, j)))
			}
		}
	}
	return l
}

// packLower lists a square matrix's lower triangle, column by column.
func packLower(a mat) []graph.Val {
	packed := make([]graph.Val, 0, a.rows*(a.rows+1)/2)
	for j := range a.cols {
		packed = append(packed, a.col(j)[j:]...)
	}
	return packed
}

func unpackLower(dst, packed []float64, n int) {
	for j := range n {
		packed = packed[copy(dst[j*n+j:(j+1)*n], packed):]
	}
}

// A choleskyBlock maps one packed lower triangle to another.
type choleskyBlock struct{ n int }

func (b choleskyBlock) Cost() float64 {
	n := float64(b.n)
	return 5*n*n + 0.1*n*n*n
}

func (b choleskyBlock) NewKernel() graph.Kernel {
	return &choleskyKernel{n: b.n, l: make([]float64, b.n*b.n), row: make([]float64, b.n)}
}

type choleskyKernel struct {
	n           int
	l, adj, row []float64
}

var errNotPositive = errors.New("the matrix is not positive definite")

func (k *choleskyKernel) Forward(out, in []float64) error {
	n, l := k.n, k.l
	unpackLower(l, in, n)
	for j := range n {
		col, row := l[j*n+j:(j+1)*n], k.row[:j]
		for p := range row {
			row[p] = -l[p*n+j]
		}
		simd.MatVecStride(col, l[j:], n, row)
		if !(col[0] > 0) {
			return errNotPositive
		}
		d := math.Sqrt(col[0])
		simd.Affine(col, 1/d, col, 0)
		col[0] = d
		out = out[copy(out, col):]
	}
	return nil
}

// Backward undoes Forward's columns from the last, as in Murray (2016),
// "Differentiation of the Cholesky decomposition", arXiv:1602.07527.
func (k *choleskyKernel) Backward(inAdj, outAdj, _, _ []float64) {
	n, l := k.n, k.l
	adj := sized(&k.adj, n*n)
	unpackLower(adj, outAdj, n)
	for j := n - 1; j >= 0; j-- {
		col, g, row := l[j*n+j:(j+1)*n], adj[j*n+j:(j+1)*n], k.row[:j]
		inverse := 1 / col[0]
		simd.Affine(g, inverse, g, 0)
		g[0] = (g[0] - simd.Dot(g[1:], col[1:])*inverse) / 2
		clear(row)
		simd.MatTVecStride(row, l[j:], n, g)
		for p, x := range row {
			adj[p*n+j] -= x
		}
		addProductStride(adj[j:], n, -1, g, l[j:], n, j)
		rest := inAdj[len(inAdj)-len(g):]
		simd.Axpy(rest, 1, g)
		inAdj = inAdj[:len(inAdj)-len(g)]
	}
}

// addProductStride adds alpha × x × yᵀ to n columns of dst, which lie dstStride
// apart, as the elements of y lie yStride apart.
func addProductStride(dst []float64, dstStride int, alpha float64, x, y []float64, yStride, n int) {
	simd.MatMul(dst, dstStride, alpha, y, yStride, 1, x, len(x), n, len(x), 1)
}

// solveLower returns l⁻¹ b, reading only the lower triangle of l.
func (c *Call) solveLower(l, b mat) mat {
	c.checkSquare("the triangular matrix", l)
	c.checkEqual("the order of the triangular matrix", l.rows, "the rows of the right-hand side", b.rows)
	n := l.rows
	if n > 2*smallFactor && len(b.v) > 0 {
		block := &triangularBlock{n: n, m: b.cols}
		in := b.v
		if packed := packLower(l); graph.AllConst(packed) {
			block.l = floatsOf(l.v)
		} else {
			in = slices.Concat(b.v, packed)
		}
		return mat{n, b.cols, c.Run(block, len(b.v), in)}
	}
	x, t := c.newMat(n, b.cols), l.t()
	inverse := mapVals(l.diagonal(), c.Inv)
	for j := range b.cols {
		for i := range n {
			x.set(i, j, c.Mul(c.Sub(b.at(i, j), c.inner(t.col(i)[:i], x.col(j)[:i])), inverse[i]))
		}
	}
	return x
}

// solveLowerT returns l⁻ᵀ b. Reversing rows and columns makes lᵀ lower triangular.
func (c *Call) solveLowerT(l, b mat) mat {
	flip := func(m mat) mat {
		m.v = slices.Clone(m.v)
		slices.Reverse(m.v)
		return m
	}
	return flip(c.solveLower(flip(l.t()), flip(b)))
}

// A triangularBlock solves for m right-hand sides of order n. Its operands are
// those and then, unless it holds the matrix, the packed triangle.
type triangularBlock struct {
	n, m int
	l    []float64
}

func (b *triangularBlock) Cost() float64 { return float64(b.n*b.m) * (10 + 0.2*float64(b.n)) }

func (b *triangularBlock) NewKernel() graph.Kernel {
	return &triangularKernel{triangularBlock: b, full: b.l}
}

type triangularKernel struct {
	*triangularBlock
	full, x, adj, outer, row []float64
}

// Forward works on the transposed right-hand sides when there are several, so
// that the kernels run along them.
func (k *triangularKernel) Forward(out, in []float64) error {
	n, m := k.n, k.m
	if k.l == nil {
		k.full = sized(&k.full, n*n)
		unpackLower(k.full, in[n*m:], n)
	}
	l := k.full
	if m == 1 {
		copy(out, in[:n])
		for j := range n {
			out[j] /= l[j*n+j]
			simd.Axpy(out[j+1:], -out[j], l[j*n+j+1:])
		}
		return nil
	}
	x := sized(&k.x, n*m)
	transposeInto(x, in, n, m)
	for i := range n {
		row, xi := sized(&k.row, n)[:i], x[i*m:(i+1)*m]
		for p := range row {
			row[p] = -l[p*n+i]
		}
		simd.MatVec(xi, x[:i*m], row)
		simd.Affine(xi, 1/l[i*n+i], xi, 0)
	}
	transposeInto(out, x, m, n)
	return nil
}

// Backward uses B̄ = L⁻ᵀ X̄ and L̄ = −B̄ Xᵀ.
func (k *triangularKernel) Backward(inAdj, outAdj, _, out []float64) {
	n, m, l := k.n, k.m, k.full
	adj := sized(&k.adj, n*m)
	if m == 1 {
		for i := n - 1; i >= 0; i-- {
			adj[i] = (outAdj[i] - simd.Dot(adj[i+1:], l[i*n+i+1:])) / l[i*n+i]
		}
	} else {
		x := k.x
		simd.Affine(adj, -1, outAdj, 0)
		transposeInto(x, adj, n, m)
		for i := n - 1; i >= 0; i-- {
			xi := x[i*m : (i+1)*m]
			simd.MatVec(xi, x[(i+1)*m:], l[i*n+i+1:(i+1)*n])
			simd.Affine(xi, -1/l[i*n+i], xi, 0)
		}
		transposeInto(adj, x, m, n)
	}
	simd.Axpy(inAdj[:n*m], 1, adj)
	if k.l != nil {
		return
	}
	packed := inAdj[n*m:]
	if m == 1 {
		for j := range n {
			simd.Axpy(packed[:n-j], -out[j], adj[j:])
			packed = packed[n-j:]
		}
		return
	}
	outer := sized(&k.outer, n*n)
	clear(outer)
	addProductT(outer, -1, adj, out, n, m, n)
	for j := range n {
		simd.Axpy(packed[:n-j], 1, outer[j*n+j:])
		packed = packed[n-j:]
	}
}
