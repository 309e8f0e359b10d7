package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Distributions over correlation and covariance matrices, and their Cholesky factors.

func init() { later(defineLKJ); later(defineWisharts) }

// lkjShape is the shape of the symmetric beta distribution of the partial
// correlations in column j, from 0, of a matrix of order k.
func lkjShape(c *Call, eta graph.Val, k, j int) graph.Val { return c.Shift(float64(k-2-j)/2, eta) }

// lkjDensity is the log density of the correlation matrix l lᵀ, or if ofFactor of l
// itself (Lewandowski, Kurowicka and Joe, 2009).
func lkjDensity(c *Call, l mat, eta graph.Val, ofFactor bool) graph.Val {
	c.Check("eta", eta, graph.PositiveFinite)
	var terms []graph.Val
	for i := 1; i < l.rows; i++ {
		later := float64(l.rows - 1 - i)
		power := c.Shift(-2, c.Scale(2, eta))
		if ofFactor {
			power = c.Shift(later, power)
		}
		volume := c.Apply(lbetaFunc, lkjShape(c, eta, l.rows, i-1), graph.Const(0.5))
		logDiagonal := c.Shortcut(eta, c.Log(l.at(i, i)), func() graph.Val {
			var rest graph.Val
			for j := range i {
				rest = c.Add(rest, c.Square(l.at(i, j)))
			}
			return c.Apply(logDiagonalFunc, l.at(i, i), rest)
		})
		terms = append(terms, c.Mul(power, logDiagonal), c.Scale(-(later+1), volume))
	}
	return c.Sum(terms...)
}

// logDiagonalFunc is the log of the last entry of a row. If the row has unit length
// and that entry is near 1, the sum of the other squares gives it more precisely.
var logDiagonalFunc = newPairFunc("log_diagonal", func(last, rest float64) (y, dlast, drest float64) {
	if rest < 0.1 && math.Abs(last*last+rest-1) < 1e-13 {
		return math.Log1p(-rest) / 2, 0, -0.5 / (1 - rest)
	}
	return math.Log(last), 1 / last, 0
})

func drawLKJ(c *Call, args []value.Value) mat {
	k, eta := c.Int(args[0]), args[1].X
	c.Check("eta", eta, graph.PositiveFinite)
	l := c.newMat(k, k)
	for i := range k {
		left := graph.One // of the row's unit length
		for j := range i {
			shape := lkjShape(c, eta, k, j)
			p := drawFrom(c, "beta", 1, []graph.Val{shape, shape})[0]
			l.set(i, j, c.Mul(c.Shift(-1, c.Scale(2, p)), left))
			left = c.Mul(left, c.Scale(2, c.Sqrt(c.Mul(p, c.Sub(graph.One, p)))))
		}
		l.set(i, i, left)
	}
	return l
}

func defineLKJ() {
	define("lkj_corr_cholesky_lpdf", tReal, params(tMatrix, tReal), func(c *Call, args []value.Value) value.Value {
		return c.sumTerms([]graph.Val{lkjDensity(c, givenFactor(c, theVariate, matOf(args[0])), args[1].X, true)})
	})
	define("lkj_corr_lpdf", tReal, params(tMatrix, tReal), func(c *Call, args []value.Value) value.Value {
		c.checkType("corr_matrix", theVariate, args[0])
		return c.sumTerms([]graph.Val{lkjDensity(c, c.cholesky(theVariate, matOf(args[0])), args[1].X, false)})
	})
	// As in Stan, this is the density of the scales and correlations, with no Jacobian.
	define("lkj_cov_lpdf", tReal, params(tMatrix, tVector, tVector, tReal), func(c *Call, args []value.Value) value.Value {
		y := matOf(args[0])
		l, sd := c.cholesky(theVariate, y), mapVals(y.diagonal(), c.Sqrt)
		d := distributions["lognormal"]
		scales := d.sum(c, []value.Value{columnOf(sd).as(value.Vector), args[1], args[2]}, d.variate.inDensity, d.density)
		unit := c.tabulate(l.rows, l.cols, func(i, j int) graph.Val { return c.Div(l.at(i, j), sd[i]) })
		return c.sumTerms([]graph.Val{c.Add(scales.X, lkjDensity(c, unit, args[3].X, false))})
	})
	define("lkj_corr_cholesky_rng", tMatrix, params(tInt, tReal), func(c *Call, args []value.Value) value.Value {
		return drawLKJ(c, args).value()
	})
	define("lkj_corr_rng", tMatrix, params(tInt, tReal), func(c *Call, args []value.Value) value.Value {
		r := c.selfProduct(drawLKJ(c, args))
		for i := range r.rows {
			r.set(i, i, graph.One)
		}
		return r.value()
	})
}

// A wishart is the Wishart distribution or its inverse, of matrices or of their Cholesky factors.
type wishart struct{ inverse, ofFactor bool }

func (w wishart) factor(c *Call, what string, m value.Value) mat {
	if w.ofFactor {
		return givenFactor(c, what, matOf(m))
	}
	return c.cholesky(what, matOf(m))
}

// scale checks the parameters and returns the factor of the scale matrix.
func (w wishart) scale(c *Call, nu graph.Val, scale value.Value) mat {
	s := w.factor(c, "the scale matrix", scale)
	c.Check("nu less the matrix's order, plus 1,", c.Shift(float64(1-s.rows), nu), graph.PositiveFinite)
	return s
}

func (w wishart) density(c *Call, args []value.Value) value.Value {
	nu := args[1].X
	y, s := w.factor(c, theVariate, args[0]), w.scale(c, nu, args[2])
	c.checkEqual("the order of the variate", y.rows, "the order of the scale matrix", s.rows)
	top, bottom, k := y, s, float64(y.rows)
	if w.inverse {
		top, bottom = s, y
	}
	// By Bartlett's decomposition, the ratio of the factors is normal below its
	// diagonal, whose squares are chi-square.
	ratio := c.solveLower(bottom, top)
	terms := []graph.Val{graph.Const(-k * (k - 1) / 4 * math.Log(2*math.Pi))}
	for j := range y.rows {
		square, freedom := column{c: c, x: c.Square(ratio.at(j, j))}, column{c: c, x: c.Shift(-float64(j), nu)}
		terms = append(terms, gammaDensity(square, freedom.scale(0.5), square.constant(0.5), column{}).x,
			c.Scale(float64(j+2), c.Log(ratio.at(j, j))), c.Scale(-0.5, sumSquares(c, ratio.col(j)[j+1:])))
	}
	for i, d := range y.diagonal() {
		if w.ofFactor { // with the Jacobian, 2 dᵏ⁻ⁱ
			terms = append(terms, c.Shift(math.Ln2, c.Scale(-float64(i+1), c.Log(d))))
		} else {
			terms = append(terms, c.Scale(-(k+1), c.Log(d)))
		}
	}
	return c.sumTerms([]graph.Val{c.Sum(terms...)})
}

// draw uses Bartlett's decomposition. For the inverse its diagonal runs the other
// way, so that the inverse of the triangle is again a lower Cholesky factor.
func (w wishart) draw(c *Call, args []value.Value) value.Value {
	nu := args[0].X
	s := w.scale(c, nu, args[1])
	k := s.rows
	a := c.newMat(k, k)
	for j := range k {
		lost := j
		if w.inverse {
			lost = k - 1 - j
		}
		a.set(j, j, c.Sqrt(drawFrom(c, "chi_square", 1, []graph.Val{c.Shift(-float64(lost), nu)})[0]))
		copy(a.col(j)[j+1:], drawFrom(c, "std_normal", k-1-j, nil))
	}
	if w.inverse {
		a = c.solveLower(a, c.identity(k))
	}
	l := c.product(s, a).lower()
	if w.ofFactor {
		return l.value()
	}
	return c.selfProduct(l).value()
}

func defineWisharts() {
	for name, w := range map[string]wishart{
		"wishart": {}, "wishart_cholesky": {ofFactor: true},
		"inv_wishart": {inverse: true}, "inv_wishart_cholesky": {inverse: true, ofFactor: true},
	} {
		define(name+"_lpdf", tReal, params(tMatrix, tReal, tMatrix), w.density)
		define(name+"_rng", tMatrix, params(tReal, tMatrix), w.draw)
	}
}
