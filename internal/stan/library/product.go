package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A product of so many multiplications or fewer is recorded as inner products.
// The compiler sees through those with a constant factor, so they get more room.
const (
	smallProduct      = 200
	smallConstProduct = 20_000
)

// product returns a × b.
func (c *Call) product(a, b mat) mat {
	if a.cols != b.rows {
		c.Fail("cannot multiply %v by %v: the first must have as many columns as the second has rows", a, b)
	}
	out := c.newMat(a.rows, b.cols)
	constA, constB := graph.AllConst(a.v), graph.AllConst(b.v)
	work, thin := len(out.v)*a.cols, min(a.rows, b.cols) <= 4
	switch {
	case work <= smallProduct, len(out.v) == 1, a.cols == 1:
	case constA != constB && (thin || work <= smallConstProduct):
	case !constA && !constB && min(a.rows, b.cols) == 1 && (a.cols <= 8 || mostlyConst(a.v) || mostlyConst(b.v)):
	default:
		block := &productBlock{m: a.rows, k: a.cols, n: b.cols}
		var in []graph.Val
		if constA {
			block.a = floatsOf(a.v)
		} else {
			in = a.v
		}
		if constB {
			block.b = floatsOf(b.v)
		} else {
			in = slices.Concat(in, b.v)
		}
		out.v = c.Run(block, len(out.v), in)
		return out
	}
	row := make([]graph.Val, a.cols)
	for j := range b.cols {
		for i := range a.rows {
			out.set(i, j, c.inner(a.copyRow(row, i), b.col(j)))
		}
	}
	return out
}

// mostlyConst reports whether over three quarters of v are constants.
func mostlyConst(v []graph.Val) bool {
	nodes := 0
	for _, x := range v {
		if !x.IsConst() {
			nodes++
		}
	}
	return 4*nodes < len(v)
}

// inner is Dot, but a plain product for one pair.
func (c *Call) inner(x, y []graph.Val) graph.Val {
	if len(x) == 1 {
		return c.Mul(x[0], y[0])
	}
	return c.Dot(x, y)
}

// selfProduct returns a × aᵀ, exactly symmetric.
func (c *Call) selfProduct(a mat) mat {
	t := a.t()
	if a.rows*a.rows*a.cols > 4*smallProduct {
		return c.symmetric(a.rows, c.product(a, t).at)
	}
	return c.symmetric(a.rows, func(i, j int) graph.Val { return c.inner(t.col(i), t.col(j)) })
}

// A productBlock multiplies m × k by k × n. Its operands are the factors that it
// does not hold as constants.
type productBlock struct {
	m, k, n int
	a, b    []float64
}

func (p *productBlock) Cost() float64 {
	return 20 + 0.2*float64(p.m*p.k*p.n) + float64(p.m*p.k+p.k*p.n)
}

func (p *productBlock) NewKernel() graph.Kernel { return p }

func (p *productBlock) factors(in []float64) (a, b []float64) {
	a, b = p.a, p.b
	if a == nil {
		a, in = in[:p.m*p.k], in[p.m*p.k:]
	}
	if b == nil {
		b = in
	}
	return a, b
}

func (p *productBlock) Forward(out, in []float64) error {
	a, b := p.factors(in)
	clear(out)
	addProduct(out, 1, a, b, p.m, p.k, p.n)
	return nil
}

func (p *productBlock) Backward(inAdj, outAdj, in, _ []float64) {
	a, b := p.factors(in)
	aAdj, bAdj := p.factors(inAdj)
	if p.a == nil {
		addProductT(aAdj, 1, outAdj, b, p.m, p.n, p.k)
	}
	if p.b == nil {
		addTProduct(bAdj, 1, a, outAdj, p.k, p.m, p.n)
	}
}

// byRows views a matrix of floats, all of which here run column by column, as its transpose.
func byRows(a []float64, rows, cols int) linalg.Matrix { return linalg.Wrap(cols, rows, a) }

// addProduct adds alpha × a × b to dst, where a is m × k and b is k × n.
func addProduct(dst []float64, alpha float64, a, b []float64, m, k, n int) {
	if n == 1 && alpha == 1 {
		simd.MatVec(dst[:m], a, b[:k])
		return
	}
	linalg.AddAB(byRows(dst, m, n), alpha, byRows(b, k, n), byRows(a, m, k))
}

// addProductT adds alpha × a × bᵀ to dst, where a is m × k and b is n × k.
func addProductT(dst []float64, alpha float64, a, b []float64, m, k, n int) {
	linalg.AddAtB(byRows(dst, m, n), alpha, byRows(b, n, k), byRows(a, m, k))
}

// addTProduct adds alpha × aᵀ × b to dst, where a is k × m and b is k × n.
func addTProduct(dst []float64, alpha float64, a, b []float64, m, k, n int) {
	if n == 1 && alpha == 1 {
		simd.MatTVec(dst[:m], a, b[:k])
		return
	}
	linalg.AddABt(byRows(dst, m, n), alpha, byRows(b, k, n), byRows(a, k, m))
}

// sized returns n floats of a buffer, which it grows if need be.
func sized(buffer *[]float64, n int) []float64 {
	if cap(*buffer) < n {
		*buffer = make([]float64, n)
	}
	return (*buffer)[:n]
}
