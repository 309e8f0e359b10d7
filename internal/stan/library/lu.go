package library

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// An lu is the factorisation P A = L U, with partial pivoting. A singular matrix
// gives solutions that are infinite or NaN, as it does in Stan.
type lu struct {
	n       int
	a       []float64 // A, and after factorize both factors
	inverse []float64 // of U's diagonal
	pivots  []int
}

func newLU(n int) *lu { return &lu{n, make([]float64, n*n), make([]float64, n), make([]int, n)} }

// subtractScaled subtracts a × x from dst, inline when that beats a kernel's call.
func subtractScaled(dst []float64, a float64, x []float64) {
	if len(dst) >= 8 {
		simd.Axpy(dst, -a, x)
		return
	}
	for i := range dst {
		dst[i] -= a * x[i]
	}
}

func (f *lu) factorize() {
	n, a := f.n, f.a
	for j := range n {
		col, p := a[j*n:(j+1)*n], j
		for i := j + 1; i < n; i++ {
			if math.Abs(col[i]) > math.Abs(col[p]) {
				p = i
			}
		}
		f.pivots[j] = p
		for k := 0; p != j && k < n; k++ {
			a[k*n+j], a[k*n+p] = a[k*n+p], a[k*n+j]
		}
		f.inverse[j] = 1 / col[j]
		if col[j] == 0 {
			continue
		}
		for i := j + 1; i < n; i++ {
			col[i] /= col[j]
		}
		for k := j + 1; k < n; k++ {
			subtractScaled(a[k*n+j+1:(k+1)*n], a[k*n+j], col[j+1:])
		}
	}
}

// solve replaces each column of b with A⁻¹ times it.
func (f *lu) solve(b []float64) {
	n, a := f.n, f.a
	for ; len(b) > 0; b = b[n:] {
		x := b[:n]
		for j, p := range f.pivots {
			x[j], x[p] = x[p], x[j]
		}
		for j := range n - 1 {
			subtractScaled(x[j+1:], x[j], a[j*n+j+1:])
		}
		for j := n - 1; j >= 0; j-- {
			x[j] *= f.inverse[j]
			subtractScaled(x[:j], x[j], a[j*n:])
		}
	}
}

// solveT replaces each column of b with A⁻ᵀ times it.
func (f *lu) solveT(b []float64) {
	n, a := f.n, f.a
	for ; len(b) > 0; b = b[n:] {
		x := b[:n]
		for j := range n {
			x[j] = (x[j] - simd.Dot(x[:j], a[j*n:])) * f.inverse[j]
		}
		for j := n - 2; j >= 0; j-- {
			x[j] -= simd.Dot(x[j+1:], a[j*n+j+1:])
		}
		for j, p := range slices.Backward(f.pivots) {
			x[j], x[p] = x[p], x[j]
		}
	}
}

// solve returns a⁻¹ b.
func (c *Call) solve(a, b mat) mat {
	c.checkSquare("the divisor", a)
	c.checkEqual("the order of the divisor", a.rows, "the matching size of the dividend", b.rows)
	if len(b.v) == 0 {
		return b
	}
	if graph.AllConst(a.v) && !graph.AllConst(b.v) { // factorise once, not at every point
		return c.product(c.solve(a, c.identity(a.rows)), b)
	}
	return mat{b.rows, b.cols, c.Run(solveBlock{a.rows, b.cols}, len(b.v), slices.Concat(a.v, b.v))}
}

// A solveBlock takes a matrix of order n and then m right-hand sides.
type solveBlock struct{ n, m int }

func (b solveBlock) Cost() float64 { return float64(b.n*(b.n+2*b.m)) * (3 + 0.1*float64(b.n)) }

func (b solveBlock) NewKernel() graph.Kernel { return &solveKernel{lu: newLU(b.n)} }

type solveKernel struct {
	*lu
	adj []float64
}

func (k *solveKernel) Forward(out, in []float64) error {
	copy(out, in[copy(k.a, in):])
	k.factorize()
	k.solve(out)
	return nil
}

// Backward uses B̄ = A⁻ᵀ X̄ and Ā = −B̄ Xᵀ.
func (k *solveKernel) Backward(inAdj, outAdj, _, out []float64) {
	n, adj := k.n, sized(&k.adj, len(out))
	copy(adj, outAdj)
	k.solveT(adj)
	simd.Axpy(inAdj[n*n:], 1, adj)
	addProductT(inAdj[:n*n], -1, adj, out, n, len(out)/n, n)
}

// determinant returns the determinant, or the log of its absolute value.
func (c *Call) determinant(a mat, log bool) mat {
	c.checkSquare("the matrix", a)
	return columnOf(c.Run(determinantBlock{a.rows, log}, 1, a.v))
}

type determinantBlock struct {
	n   int
	log bool
}

func (b determinantBlock) Cost() float64 { return solveBlock{b.n, b.n}.Cost() }

func (b determinantBlock) NewKernel() graph.Kernel {
	return &determinantKernel{lu: newLU(b.n), log: b.log}
}

type determinantKernel struct {
	*lu
	log bool
	adj []float64
}

func (k *determinantKernel) Forward(out, in []float64) error {
	copy(k.a, in)
	k.factorize()
	out[0] = graph.Bool(!k.log).Float()
	for j, p := range k.pivots {
		switch d := k.a[j*k.n+j]; {
		case k.log:
			out[0] += simd.ScalarLog(math.Abs(d))
		case p != j:
			out[0] *= -d
		default:
			out[0] *= d
		}
	}
	return nil
}

// Backward uses ∂ log |det A| = A⁻ᵀ.
func (k *determinantKernel) Backward(inAdj, outAdj, _, out []float64) {
	adj := sized(&k.adj, len(inAdj))
	setIdentity(adj, k.n)
	k.solveT(adj)
	weight := outAdj[0]
	if !k.log {
		weight *= out[0]
	}
	simd.Axpy(inAdj, weight, adj)
}

func setIdentity(a []float64, n int) {
	clear(a)
	for i := range n {
		a[i*n+i] = 1
	}
}
