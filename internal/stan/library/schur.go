package library

import (
	"cmp"
	"errors"
	"math"
	"math/cmplx"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Every complex decomposition is built on Schur's. Stan leaves the order of a
// general matrix's eigenvalues open: here it is by rising modulus.

func init() { later(defineComplexDecompositions) }

func defineComplexDecompositions() {
	const matrix, vector = value.ComplexMatrix, value.ComplexVector
	square := params(tComplexMatrix)
	defineFields("complex_schur_decompose", tupleOf(tComplexMatrix, tComplexMatrix), square, func(c *Call, a []value.Value) value.Value {
		u, t := c.schur(cmatOf(a[0]), false)
		return value.OfTuple(u.as(matrix), t.as(matrix))
	}, "complex_schur_decompose_u", "complex_schur_decompose_t")
	defineFields("eigendecompose", tupleOf(tComplexMatrix, tComplexVector), square, func(c *Call, a []value.Value) value.Value {
		u, t := c.schur(cmatOf(a[0]), false)
		return value.OfTuple(c.standardise(c.cproduct(u, c.triangularEigenvectors(t))).as(matrix), t.diagonal().as(vector))
	}, "eigenvectors", "eigenvalues")
	defineFields("eigendecompose_sym", tupleOf(tComplexMatrix, tComplexVector), square, func(c *Call, a []value.Value) value.Value {
		m := cmatOf(a[0])
		c.checkSymmetric("the real part", m.re)
		// As in Stan, the lower triangle is read as that of a Hermitian matrix.
		u, t := c.schur(c.ctabulate(m.re.rows, m.re.rows, func(i, j int) cval {
			return cval{m.re.at(max(i, j), min(i, j)), c.Scale(float64(cmp.Compare(i, j)), m.im.at(max(i, j), min(i, j)))}
		}), true)
		values := t.diagonal()
		clear(values.im.v)
		return value.OfTuple(u.as(matrix), values.as(vector))
	}, "eigenvectors_sym", "eigenvalues_sym")
	defineFields("svd", tupleOf(tComplexMatrix, tVector, tComplexMatrix), square, func(c *Call, a []value.Value) value.Value {
		u, s, v := c.complexSVD(cmatOf(a[0]))
		return value.OfTuple(u.as(matrix), columnOf(s).as(value.Vector), v.as(matrix))
	}, "svd_U", "singular_values", "svd_V")
}

func (m cmat) diagonal() cmat { return cmat{columnOf(m.re.diagonal()), columnOf(m.im.diagonal())} }

func (m cmat) set(i, j int, z cval) {
	m.re.set(i, j, z.re)
	m.im.set(i, j, z.im)
}

func (c *Call) newCmat(rows, cols int) cmat { return cmat{c.newMat(rows, cols), c.newMat(rows, cols)} }

func (c *Call) ctabulate(rows, cols int, f func(i, j int) cval) cmat {
	m := c.newCmat(rows, cols)
	for j := range cols {
		for i := range rows {
			m.set(i, j, f(i, j))
		}
	}
	return m
}

// adjoint returns the conjugate transpose.
func (c *Call) adjoint(m cmat) cmat {
	m.im.v = mapVals(m.im.v, c.Neg)
	return m.t()
}

func (c *Call) columnLength(m cmat, j int) graph.Val {
	return c.Sqrt(c.Add(c.sumOfSquares(m.re.col(j)), c.sumOfSquares(m.im.col(j))))
}

// phase returns the factor of modulus 1 that makes z real and not negative.
func (c *Call) phase(z cval) cval {
	r := c.Apply(modulusFunc, z.re, z.im)
	return cval{c.Select(r, c.Div(z.re, r), graph.One), c.Select(r, c.Div(c.Neg(z.im), r), graph.Val{})}
}

// standardise gives each column unit length and a first element of phase 0.
func (c *Call) standardise(m cmat) cmat {
	var factor cval
	return c.ctabulate(m.re.rows, m.re.cols, func(i, j int) cval {
		if i == 0 {
			factor = c.cdiv(c.phase(m.at(0, j)), cval{re: c.columnLength(m, j)})
		}
		return c.cmul(m.at(i, j), factor)
	})
}

// overGap returns z over the difference of two eigenvalues, or where those tie,
// over the least difference that rounding could hide.
func (c *Call) overGap(z, x, y cval) cval {
	gap := c.csub(x, y)
	least := c.Shift(1e-100, c.Scale(0x1p-52, c.Sqrt(c.cnorm(x))))
	gap.re = c.Select(c.Or(gap.re, gap.im), gap.re, least)
	return c.cdiv(z, gap)
}

// schur returns a unitary u and an upper triangular t with a = u t uᴴ. The block
// gives u's value. Its gradient comes from one Newton step, u (I + Ω), that is
// zero in value: Ω is skew-Hermitian, and keeps t triangular to first order.
func (c *Call) schur(a cmat, hermitian bool) (u, t cmat) {
	c.checkSquare("the matrix", a.re)
	n := a.re.rows
	similar := func() cmat { return c.cproduct(c.adjoint(u), c.cproduct(a, u)) }
	in := a.as(value.ComplexMatrix).Data
	u = splitComplex(c.Run(schurBlock{n, hermitian}, 2*n*n, in), n, n)
	if !graph.AllConst(in) {
		t = similar()
		step := cmat{c.identity(n), c.newMat(n, n)}
		for j := range n {
			for i := n - 1; i > j; i-- {
				z := t.at(i, j)
				z = c.csub(z, cval{c.frozen(z.re), c.frozen(z.im)})
				for k := i + 1; k < n; k++ {
					z = c.cadd(z, c.cmul(t.at(i, k), step.at(k, j)))
				}
				for k := range j {
					z = c.csub(z, c.cmul(step.at(i, k), t.at(k, j)))
				}
				z = c.overGap(z, t.at(j, j), t.at(i, i))
				step.set(i, j, z)
				step.set(j, i, cval{c.Neg(z.re), z.im})
			}
		}
		u = c.cproduct(u, step)
	}
	u = c.standardise(u)
	t = similar().t()
	return u, cmat{t.re.lower(), t.im.lower()}.t()
}

func (c *Call) triangularEigenvectors(t cmat) cmat {
	n := t.re.rows
	x := cmat{c.identity(n), c.newMat(n, n)}
	for j := range n {
		for i := j - 1; i >= 0; i-- {
			var z cval
			for k := i + 1; k <= j; k++ {
				z = c.cadd(z, c.cmul(t.at(i, k), x.at(k, j)))
			}
			x.set(i, j, c.overGap(z, t.at(j, j), t.at(i, i)))
		}
	}
	return x
}

// complexSVD takes v from the eigenvectors of aᴴa, and u and s from the columns
// of a v, orthogonalised so that small singular values stay accurate.
func (c *Call) complexSVD(a cmat) (u cmat, s []graph.Val, v cmat) {
	m, n := a.re.rows, a.re.cols
	if m < n {
		v, s, u = c.complexSVD(c.adjoint(a))
		turn := func(w cmat) cmat {
			return c.ctabulate(w.re.rows, m, func(i, j int) cval { return c.cmul(w.at(i, j), c.phase(v.at(0, j))) })
		}
		return turn(u), s, turn(v)
	}
	rising, _ := c.schur(c.cproduct(c.adjoint(a), a), true)
	v = c.ctabulate(n, n, func(i, j int) cval { return rising.at(i, n-1-j) })
	u = c.cproduct(a, v)
	column := func(j int) cmat { return cmat{columnOf(u.re.col(j)), columnOf(u.im.col(j))} }
	for j := range n {
		for k := range j {
			along := c.cproduct(c.adjoint(column(k)), column(j)).at(0, 0)
			for i := range m {
				u.set(i, j, c.csub(u.at(i, j), c.cmul(along, u.at(i, k))))
			}
		}
		s = append(s, c.columnLength(u, j))
		for i := range m {
			u.set(i, j, c.cdiv(u.at(i, j), cval{re: c.Select(s[j], s[j], graph.One)}))
		}
	}
	return u, s, v
}

// A schurBlock gives the Schur vectors of a complex matrix, with no gradient.
type schurBlock struct {
	n         int
	hermitian bool // order the eigenvalues by their real parts
}

func (b schurBlock) Cost() float64 { return 50 * float64(b.n*b.n*b.n) }

func (b schurBlock) NewKernel() graph.Kernel {
	return &schurKernel{b, make([]complex128, b.n*b.n), make([]complex128, b.n*b.n)}
}

type schurKernel struct {
	schurBlock
	t, u []complex128
}

var errNoConvergence = errors.New("the decomposition did not converge")

func (k *schurKernel) Backward(_, _, _, _ []float64) {}

func (k *schurKernel) at(i, j int) complex128 { return k.t[j*k.n+i] }

// rotate applies, in coordinates i and i+1, the similarity that turns (x, y) into (r, 0).
func (k *schurKernel) rotate(i int, x, y complex128) {
	if y == 0 {
		return
	}
	r := complex(math.Hypot(cmplx.Abs(x), cmplx.Abs(y)), 0)
	x, y = x/r, y/r
	n, xc, yc := k.n, cmplx.Conj(x), cmplx.Conj(y)
	for j := range n {
		p, q := &k.t[j*n+i], &k.t[j*n+i+1]
		*p, *q = xc**p+yc**q, x**q-y**p
	}
	for _, m := range [2][]complex128{k.t, k.u} {
		for j := range n {
			p, q := &m[i*n+j], &m[(i+1)*n+j]
			*p, *q = x**p+y**q, xc**q-yc**p
		}
	}
}

// Forward reduces to Hessenberg form and runs the shifted QR algorithm; see Golub
// and Van Loan, "Matrix Computations", 7.4 and 7.5.
func (k *schurKernel) Forward(out, in []float64) error {
	if !finite.All(in) {
		return errNotFinite
	}
	n, scale := k.n, 0.0
	for i := range k.t {
		k.t[i], k.u[i] = complex(in[2*i], in[2*i+1]), complex(graph.Bool(i%(n+1) == 0).Float(), 0)
		scale = max(scale, cmplx.Abs(k.t[i]))
	}
	for j := range n {
		for i := n - 2; i > j; i-- {
			k.rotate(i, k.at(i, j), k.at(i+1, j))
		}
	}
	for last, tries := n-1, 0; last > 0; tries++ {
		first := last
		for first > 0 && cmplx.Abs(k.at(first, first-1)) > 0x1p-52*scale {
			first--
		}
		if first == last {
			last, tries = last-1, 0
			continue
		}
		if tries > 100 {
			return errNoConvergence
		}
		k.rotate(first, k.at(first, first)-k.shift(last, tries), k.at(first+1, first))
		for i := first + 1; i < last; i++ {
			k.rotate(i, k.at(i, i-1), k.at(i+1, i-1))
		}
	}
	for end := n - 1; end > 0; end-- {
		for i := range end {
			if x, y := k.at(i, i), k.at(i+1, i+1); k.precedes(y, x) {
				k.rotate(i, k.at(i, i+1), y-x)
			}
		}
	}
	for i, z := range k.u {
		out[2*i], out[2*i+1] = real(z), imag(z)
	}
	return nil
}

// shift is Wilkinson's, and now and then an odd one that breaks a cycle.
func (k *schurKernel) shift(last, tries int) complex128 {
	d, below := k.at(last, last), k.at(last, last-1)
	half, product := (k.at(last-1, last-1)-d)/2, k.at(last-1, last)*below
	switch {
	case tries%10 == 9:
		return d + complex(0.75, 0.4)*below
	case product == 0:
		return d
	}
	root := cmplx.Sqrt(half*half + product)
	if cmplx.Abs(half-root) > cmplx.Abs(half+root) {
		root = -root
	}
	return d - product/(half+root)
}

// precedes orders eigenvalues, with a margin so that rounding cannot swap a conjugate pair.
func (k *schurKernel) precedes(x, y complex128) bool {
	a, b := cmplx.Abs(x), cmplx.Abs(y)
	switch margin := 1e-9 * max(a, b); {
	case k.hermitian:
		return real(x) < real(y)
	case math.Abs(a-b) > margin:
		return a < b
	case math.Abs(imag(x)-imag(y)) > margin:
		return imag(x) > imag(y)
	default:
		return real(x) < real(y)-margin
	}
}
