package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineExponential) }

func defineExponential() {
	defineOnMatrix("matrix_exp", tMatrix, (*Call).exponential)
	defineOnPair("matrix_exp_multiply", tMatrix, tMatrix, tMatrix, func(c *Call, a, b mat) mat { return c.product(c.exponential(a), b) })
	define("scale_matrix_exp_multiply", tMatrix, params(tReal, tMatrix, tMatrix), func(c *Call, a []value.Value) value.Value {
		return c.product(c.exponential(matOf(multiplication.elementwise(c, a[:2]))), matOf(a[2])).value()
	})
}

func (c *Call) exponential(a mat) mat {
	c.checkSquare("the matrix", a)
	return mat{a.rows, a.cols, c.Run(exponentialBlock{a.rows}, len(a.v), a.v)}
}

// taylorDegree leaves a remainder below rounding for a matrix of norm under ½.
const taylorDegree = 15

// An exponentialBlock scales, sums Taylor's series by Horner's rule, and squares.
type exponentialBlock struct{ n int }

func (b exponentialBlock) Cost() float64 { return 60 * (20 + 0.05*float64(b.n*b.n*b.n)) }

func (b exponentialBlock) NewKernel() graph.Kernel { return &exponentialKernel{n: b.n} }

type exponentialKernel struct {
	n, squarings      int
	stages, adj, next []float64
}

func (k *exponentialKernel) stage(i int) []float64 { return k.stages[i*k.n*k.n:][:k.n*k.n] }

// weight multiplies A × stage i in stage i+1.
func (k *exponentialKernel) weight(i int) float64 {
	return math.Ldexp(1/float64(taylorDegree-i), -k.squarings)
}

func (k *exponentialKernel) Forward(out, in []float64) error {
	n, norm := k.n, 0.0
	for j := range n {
		sum := 0.0
		for _, x := range in[j*n:][:n] {
			sum += math.Abs(x)
		}
		norm = max(norm, sum)
	}
	if finite.Not(norm) {
		return errNotFinite
	}
	_, exponent := math.Frexp(norm)
	k.squarings = max(0, exponent+1)
	last := taylorDegree + k.squarings
	k.stages = sized(&k.stages, (last+1)*n*n)
	setIdentity(k.stage(0), n)
	for i := range last {
		if next := k.stage(i + 1); i < taylorDegree {
			setIdentity(next, n)
			addProduct(next, k.weight(i), in, k.stage(i), n, n, n)
		} else {
			clear(next)
			addProduct(next, 1, k.stage(i), k.stage(i), n, n, n)
		}
	}
	copy(out, k.stage(last))
	return nil
}

func (k *exponentialKernel) Backward(inAdj, outAdj, in, _ []float64) {
	n := k.n
	adj, next := sized(&k.adj, n*n), sized(&k.next, n*n)
	copy(adj, outAdj)
	for i := taylorDegree + k.squarings - 1; i >= 0; i-- {
		clear(next)
		if i < taylorDegree {
			addProductT(inAdj, k.weight(i), adj, k.stage(i), n, n, n)
			addTProduct(next, k.weight(i), in, adj, n, n, n)
		} else {
			addProductT(next, 1, adj, k.stage(i), n, n, n)
			addTProduct(next, 1, k.stage(i), adj, n, n, n)
		}
		adj, next = next, adj
	}
}
