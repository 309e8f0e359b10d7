package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() {
	later(defineDiagonals)
	later(defineQuadraticForms)
	later(defineSolves)
}

// defineOnMatrix registers a function of one real matrix.
func defineOnMatrix(name string, result value.Type, f func(c *Call, a mat) mat) {
	define(name, result, params(tMatrix), func(c *Call, a []value.Value) value.Value { return f(c, matOf(a[0])).as(result.Kind) })
}

// defineOnPair registers a function of two real vectors or matrices.
func defineOnPair(name string, result, first, second value.Type, f func(c *Call, a, b mat) mat) {
	define(name, result, params(first, second), func(c *Call, a []value.Value) value.Value {
		return f(c, matOf(a[0]), matOf(a[1])).as(result.Kind)
	})
}

// defineLinear registers a linear function of matrices, which acts on the parts
// of complex ones separately.
func defineLinear(name string, result value.Type, types []value.Type, f func(c *Call, a []mat) mat) {
	defineBoth(name, result, types, func(c *Call, a []value.Value) value.Value {
		re, im := make([]mat, len(a)), make([]mat, len(a))
		for i, v := range a {
			rows, cols := sides(v)
			re[i] = mat{rows, cols, v.Vals()}
			if v.Kind.IsComplex() {
				z := splitComplex(v.Data, rows, cols)
				re[i], im[i] = z.re, z.im
			}
		}
		if a[0].Kind.IsComplex() {
			return cmat{f(c, re), f(c, im)}.as(complexKind(result.Kind))
		}
		return f(c, re).as(result.Kind)
	})
}

func oneByOne(x graph.Val) mat { return columnOf([]graph.Val{x}) }

func (c *Call) addDiagonal(a mat, d func(i int) graph.Val) mat {
	a.v = slices.Clone(a.v)
	for i := range min(a.rows, a.cols) {
		a.set(i, i, c.Add(a.at(i, i), d(i)))
	}
	return a
}

// scaleSlices multiplies each row of m, or each column, by an element of d.
func (c *Call) scaleSlices(m, d value.Value, byRow bool) value.Value {
	rows, n, what := m.Rows(), m.Cols(), "the columns of the matrix"
	if byRow {
		n, what = rows, "the rows of the matrix"
	}
	c.checkEqual("the size of the vector", d.Shape[0], what, n)
	out := value.Zeros(m.Kind, m.Shape...)
	for e := range value.Count(m.Shape) {
		i := e / rows
		if byRow {
			i = e % rows
		}
		if m.Kind.IsComplex() {
			c.cmul(complexAt(d, i), complexAt(m, e)).store(out.Data, e)
		} else {
			out.Data[e] = c.Mul(d.Data[i], m.Data[e])
		}
	}
	return out
}

func defineDiagonals() {
	defineLinear("diagonal", tVector, params(tMatrix), func(_ *Call, a []mat) mat { return columnOf(a[0].diagonal()) })
	defineLinear("trace", tReal, params(tMatrix), func(c *Call, a []mat) mat { return oneByOne(c.Sum(a[0].diagonal()...)) })
	defineLinear("diag_matrix", tMatrix, params(tVector), func(c *Call, a []mat) mat {
		return c.addDiagonal(c.newMat(a[0].rows, a[0].rows), func(i int) graph.Val { return a[0].v[i] })
	})
	defineLinear("symmetrize_from_lower_tri", tMatrix, params(tMatrix), func(c *Call, a []mat) mat {
		c.checkSquare("the matrix", a[0])
		return c.symmetric(a[0].rows, a[0].at)
	})
	defineLinear("add_diag", tMatrix, params(tMatrix, tReal), func(c *Call, a []mat) mat {
		return c.addDiagonal(a[0], func(int) graph.Val { return a[1].v[0] })
	})
	for _, t := range params(tVector, tRowVector) {
		defineLinear("add_diag", tMatrix, params(tMatrix, t), func(c *Call, a []mat) mat {
			c.checkEqual("the size of the vector", len(a[1].v), "of the diagonal", min(a[0].rows, a[0].cols))
			return c.addDiagonal(a[0], func(i int) graph.Val { return a[1].v[i] })
		})
		defineBoth("diag_pre_multiply", tMatrix, params(t, tMatrix), func(c *Call, a []value.Value) value.Value { return c.scaleSlices(a[1], a[0], true) })
		defineBoth("diag_post_multiply", tMatrix, params(tMatrix, t), func(c *Call, a []value.Value) value.Value { return c.scaleSlices(a[0], a[1], false) })
		defineOnPair("quad_form_diag", tMatrix, tMatrix, t, func(c *Call, a, d mat) mat {
			c.checkSquare("the matrix", a)
			c.checkEqual("the size of the vector", len(d.v), "the order of the matrix", a.rows)
			scaled := func(i, j int) graph.Val { return c.Mul(c.Mul(d.v[i], d.v[j]), a.at(i, j)) }
			if slices.Equal(a.v, a.t().v) {
				return c.symmetric(a.rows, scaled)
			}
			return c.tabulate(a.rows, a.cols, scaled)
		})
	}
}

// quadraticForm returns bᵀ a b.
func (c *Call) quadraticForm(a, b mat) mat {
	c.checkSquare("the first argument", a)
	return c.product(b.t(), c.product(a, b))
}

// traceOfProduct returns the trace of a × b.
func (c *Call) traceOfProduct(a, b mat) mat {
	if a.cols != b.rows || a.rows != b.cols {
		c.Fail("%v times %v is not a square matrix", a, b)
	}
	return oneByOne(c.Dot(a.t().v, b.v))
}

func defineQuadraticForms() {
	defineOnMatrix("crossprod", tMatrix, func(c *Call, a mat) mat { return c.selfProduct(a.t()) })
	defineOnMatrix("tcrossprod", tMatrix, (*Call).selfProduct)
	defineOnMatrix("multiply_lower_tri_self_transpose", tMatrix, func(c *Call, a mat) mat { return c.selfProduct(a.lower()) })
	for _, s := range [][2]value.Type{{tReal, tVector}, {tMatrix, tMatrix}} {
		defineOnPair("quad_form", s[0], tMatrix, s[1], (*Call).quadraticForm)
		defineOnPair("quad_form_sym", s[0], tMatrix, s[1], func(c *Call, a, b mat) mat {
			c.checkSymmetric("the first argument", a)
			return c.symmetric(b.cols, c.quadraticForm(a, b).at)
		})
		defineOnPair("trace_quad_form", tReal, tMatrix, s[1], func(c *Call, a, b mat) mat { return c.traceOfProduct(b.t(), c.product(a, b)) })
	}
	defineOnPair("trace_dot", tReal, tMatrix, tMatrix, (*Call).traceOfProduct)
	define("trace_gen_quad_form", tReal, params(tMatrix, tMatrix, tMatrix), func(c *Call, a []value.Value) value.Value {
		return c.traceOfProduct(matOf(a[0]), c.quadraticForm(matOf(a[1]), matOf(a[2]))).as(value.Real)
	})
	define("matrix_power", tMatrix, params(tMatrix, tInt), func(c *Call, a []value.Value) value.Value {
		base := matOf(a[0])
		c.checkSquare("the matrix", base)
		c.CheckAll("the matrix", a[0], graph.Finite)
		c.Check("the power", a[1].X, graph.NonNegative)
		return c.power(base, c.Int(a[1])).value()
	})
}

func (c *Call) power(a mat, n int) mat {
	switch {
	case n == 0:
		return c.identity(a.rows)
	case n == 1:
		return a
	case n%2 == 1:
		return c.product(a, c.power(a, n-1))
	}
	return c.power(c.product(a, a), n/2)
}

// solveSPD returns a⁻¹ b for a symmetric positive definite a.
func (c *Call) solveSPD(a, b mat) mat {
	l := c.cholesky("the matrix", a)
	return c.solveLowerT(l, c.solveLower(l, b))
}

// inverseFromFactor returns (l lᵀ)⁻¹.
func (c *Call) inverseFromFactor(l mat) mat {
	return c.selfProduct(c.solveLower(l, c.identity(l.rows)).lower().t())
}

// csolve returns a⁻¹ b through the real system of twice the order.
func (c *Call) csolve(a, b cmat) cmat {
	c.checkSquare("the divisor", a.re)
	c.checkEqual("the order of the divisor", a.re.rows, "the matching size of the dividend", b.re.rows)
	n, cols := a.re.rows, b.re.cols
	x := c.solve(c.tabulate(2*n, 2*n, func(i, j int) graph.Val {
		switch z := a.at(i/2, j/2); i%2 - j%2 {
		case 0:
			return z.re
		case 1:
			return z.im
		default:
			return c.Neg(z.im)
		}
	}), mat{2 * n, cols, b.as(value.ComplexMatrix).Data})
	return splitComplex(x.v, n, cols)
}

func defineSolves() {
	for _, t := range params(tVector, tMatrix) {
		defineOnPair("mdivide_left", t, tMatrix, t, (*Call).solve)
		defineOnPair("mdivide_left_spd", t, tMatrix, t, (*Call).solveSPD)
		defineOnPair("mdivide_left_tri_low", t, tMatrix, t, (*Call).solveLower)
	}
	for _, t := range params(tRowVector, tMatrix) {
		for _, name := range []string{"mdivide_right", "divide"} {
			defineBoth(name, t, params(t, tMatrix), func(c *Call, a []value.Value) value.Value {
				if a[0].Kind.IsComplex() {
					return c.csolve(cmatOf(a[1]).t(), cmatOf(a[0]).t()).t().as(a[0].Kind)
				}
				return c.solve(matOf(a[1]).t(), matOf(a[0]).t()).t().as(a[0].Kind)
			})
		}
		defineOnPair("mdivide_right_spd", t, t, tMatrix, func(c *Call, b, a mat) mat { return c.solveSPD(a, b.t()).t() })
		defineOnPair("mdivide_right_tri_low", t, t, tMatrix, func(c *Call, b, l mat) mat { return c.solveLowerT(l, b.t()).t() })
	}
	defineOnMatrix("cholesky_decompose", tMatrix, func(c *Call, a mat) mat { return c.cholesky("the matrix", a) })
	defineOnMatrix("inverse", tMatrix, func(c *Call, a mat) mat { return c.solve(a, c.identity(a.rows)) })
	defineOnMatrix("inverse_spd", tMatrix, func(c *Call, a mat) mat { return c.inverseFromFactor(c.cholesky("the matrix", a)) })
	defineOnMatrix("chol2inv", tMatrix, func(c *Call, l mat) mat {
		c.checkSquare("the factor", l)
		for j := range l.cols {
			for _, x := range l.col(j)[:j] {
				c.checkWithin(x, graph.Range{}, func() string { return "the factor is not lower triangular" })
			}
		}
		return c.inverseFromFactor(l)
	})
	defineOnMatrix("determinant", tReal, func(c *Call, a mat) mat { return c.determinant(a, false) })
	defineOnMatrix("log_determinant", tReal, func(c *Call, a mat) mat { return c.determinant(a, true) })
	defineOnMatrix("log_determinant_spd", tReal, func(c *Call, a mat) mat {
		return oneByOne(c.Scale(2, c.Sum(mapVals(c.cholesky("the matrix", a).diagonal(), c.Log)...)))
	})
}
