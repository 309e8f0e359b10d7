package library

import (
	"errors"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// smallFactor is the largest order that is factorised in scalar nodes, which the
// compiler batches across the matrices of an array, or turns into machine code.
// smallSolve is the same for a triangular system.
const smallFactor, smallSolve = 12, 6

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
	return &choleskyKernel{u: linalg.New(b.n, b.n), column: make([]float64, b.n)}
}

// Read by rows, as linalg does, L is U = Lᵀ.
type choleskyKernel struct {
	u           linalg.Matrix
	adj, column []float64
}

var errNotPositive = errors.New("the matrix is not positive definite")

func (k *choleskyKernel) Forward(out, in []float64) error {
	unpackLower(k.u.Data, in, k.u.Rows)
	if !linalg.Cholesky(k.u) {
		return errNotPositive
	}
	for j := range k.u.Rows {
		out = out[copy(out, k.u.Row(j)[j:]):]
	}
	return nil
}

func (k *choleskyKernel) Backward(inAdj, outAdj, _, _ []float64) {
	n := k.u.Rows
	adj := sized(&k.adj, n*n)
	unpackLower(adj, outAdj, n)
	k.undo(linalg.Wrap(n, n, adj), k.u)
	addLower(inAdj, adj, n)
}

// undo turns the adjoint of U's upper triangle into that of A's, by reversing
// the factorisation's steps, as in Murray (2016), arXiv:1602.07527.
func (k *choleskyKernel) undo(g, u linalg.Matrix) {
	n := u.Rows
	if n <= 32 {
		for i := n - 1; i >= 0; i-- {
			row, adj, above := u.Row(i)[i:], g.Row(i)[i:], k.column[:i]
			inverse := 1 / row[0]
			simd.Affine(adj, inverse, adj, 0)
			adj[0] = (adj[0] - simd.Dot(adj[1:], row[1:])*inverse) / 2
			clear(above)
			simd.MatTVecStride(above, u.Data[i:], u.Stride, adj)
			simd.MatMul(g.Data[i:], g.Stride, -1, u.Data[i:], u.Stride, 1, adj, 0, i, n-i, 1)
			for p, x := range above {
				g.Data[p*g.Stride+i] -= x
			}
		}
		return
	}
	h := n / 2
	u11, u12 := u.Slice(0, h, 0, h), u.Slice(0, h, h, n)
	g11, g12, g22 := g.Slice(0, h, 0, h), g.Slice(0, h, h, n), g.Slice(h, n, h, n)
	k.undo(g22, u.Slice(h, n, h, n))
	linalg.Mirror(g22)
	scaleDiagonal(g22, 2)
	linalg.AddAB(g12, -1, u12, g22)
	scaleDiagonal(g22, 0.5)
	linalg.SolveU(u11, g12)
	linalg.AddABtUpper(g11, -1, u12, g12)
	k.undo(g11, u11)
}

func scaleDiagonal(m linalg.Matrix, factor float64) {
	for i := range m.Rows {
		m.Data[i*m.Stride+i] *= factor
	}
}

// addLower adds a square matrix's lower triangle to a packed one.
func addLower(packed, a []float64, n int) {
	for j := range n {
		simd.Axpy(packed[:n-j], 1, a[j*n+j:])
		packed = packed[n-j:]
	}
}

// solveLower returns l⁻¹ b, reading only the lower triangle of l.
func (c *Call) solveLower(l, b mat) mat {
	c.checkSquare("the triangular matrix", l)
	c.checkEqual("the order of the triangular matrix", l.rows, "the rows of the right-hand side", b.rows)
	n := l.rows
	if n > smallSolve && len(b.v) > 0 {
		block := &triangularBlock{n: n, m: b.cols}
		in := b.t().v
		if packed := packLower(l); graph.AllConst(packed) {
			block.l = floatsOf(l.v)
		} else {
			in = slices.Concat(in, packed)
		}
		return mat{b.cols, n, c.Run(block, len(b.v), in)}.t()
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
// those, row by row as its results are, and then, unless it holds the matrix, the packed triangle.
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
	full, adj, outer []float64
}

func (k *triangularKernel) Forward(out, in []float64) error {
	n, m := k.n, k.m
	if k.l == nil {
		unpackLower(sized(&k.full, n*n), in[n*m:], n)
	}
	copy(out, in)
	linalg.SolveUt(linalg.Wrap(n, n, k.full), linalg.Wrap(n, m, out))
	return nil
}

// Backward uses B̄ = L⁻ᵀ X̄ and L̄ = −B̄ Xᵀ.
func (k *triangularKernel) Backward(inAdj, outAdj, _, out []float64) {
	n, m := k.n, k.m
	adj := linalg.Wrap(n, m, sized(&k.adj, n*m))
	copy(adj.Data, outAdj)
	linalg.SolveU(linalg.Wrap(n, n, k.full), adj)
	simd.Axpy(inAdj[:n*m], 1, adj.Data)
	switch packed := inAdj[n*m:]; {
	case k.l != nil:
	case m == 1:
		for j := range n {
			simd.Axpy(packed[:n-j], -out[j], adj.Data[j:])
			packed = packed[n-j:]
		}
	default:
		outer := linalg.Wrap(n, n, sized(&k.outer, n*n))
		outer.Zero()
		linalg.AddABtUpper(outer, -1, linalg.Wrap(n, m, out), adj)
		addLower(packed, outer.Data, n)
	}
}
