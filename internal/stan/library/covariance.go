package library

import (
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineCovariances) }

// A correlation gives the function of the squared distance between two points,
// for a length scale and any further arguments.
type correlation func(c *Call, scale graph.Val, rest []value.Value) func(squared graph.Val) graph.Val

// distance is the root of a squared distance, with no gradient where that is 0.
func (c *Call) distance(squared graph.Val) graph.Val {
	return c.Select(squared, c.Sqrt(squared), graph.Val{})
}

// matern returns the correlation p(r) e⁻ʳ, where r = √(2ν) × distance / scale
// and p(r) = 1 + linear × r + quadratic × r².
func matern(twiceNu, linear, quadratic float64) correlation {
	return func(c *Call, scale graph.Val, _ []value.Value) func(graph.Val) graph.Val {
		rate := c.Div(graph.Const(math.Sqrt(twiceNu)), scale)
		return func(squared graph.Val) graph.Val {
			r := c.Mul(c.distance(squared), rate)
			return c.Mul(c.Shift(1, c.Mul(r, c.Shift(linear, c.Scale(quadratic, r)))), c.Exp(c.Neg(r)))
		}
	}
}

func expQuad(c *Call, scale graph.Val, _ []value.Value) func(graph.Val) graph.Val {
	rate := c.Div(graph.Const(-0.5), c.Square(scale))
	return func(squared graph.Val) graph.Val { return c.Exp(c.Mul(squared, rate)) }
}

var periodicSine = graph.NewUnary("sin", math.Sin, func(x, _ float64) float64 { return math.Cos(x) })

func periodic(c *Call, scale graph.Val, rest []value.Value) func(graph.Val) graph.Val {
	c.Check("the period", rest[0].X, graph.Positive)
	rate, frequency := c.Div(graph.Const(-2), c.Square(scale)), c.Div(graph.Const(math.Pi), rest[0].X)
	return func(squared graph.Val) graph.Val {
		return c.Exp(c.Mul(rate, c.Square(c.Apply(periodicSine, c.Mul(c.distance(squared), frequency)))))
	}
}

// points views an array of reals or of vectors as the columns of a matrix.
func (c *Call) points(v value.Value) mat {
	c.CheckAll("the points", v, graph.NotNaN)
	return mat{value.Count(v.Shape[1:]), v.Shape[0], v.Data}
}

// pairwise returns f of each pair of columns, from one set of points or from two.
func (c *Call) pairwise(sets []mat, f func(x, y []graph.Val) graph.Val) value.Value {
	x, y := sets[0], sets[len(sets)-1]
	at := func(i, j int) graph.Val { return f(x.col(i), y.col(j)) }
	if len(sets) == 1 {
		return c.symmetric(x.cols, at).value()
	}
	if x.cols > 0 && y.cols > 0 {
		c.checkEqual("the dimension of the first points", x.rows, "of the second", y.rows)
	}
	return c.tabulate(x.cols, y.cols, at).value()
}

// stationary evaluates a covariance whose arguments are so many sets of points,
// the magnitude, one length scale or one for each dimension, and the rest.
func stationary(count int, corr correlation) Eval {
	return func(c *Call, a []value.Value) value.Value {
		magnitude, scales := a[count].X, a[count+1]
		c.Check("the magnitude", magnitude, graph.Positive)
		c.CheckAll("the length scale", scales, graph.Positive)
		sets := make([]mat, count)
		for i := range sets {
			sets[i] = c.points(a[i])
			if !scales.IsScalar() && sets[i].cols > 0 {
				c.checkEqual("the dimension of the points", sets[i].rows, "the number of length scales", scales.Len())
			}
		}
		// Data then enter only as constant weights, whether there is one scale or many.
		scale, weights := scales.X, []graph.Val(nil)
		if !scales.IsScalar() {
			scale, weights = graph.One, mapVals(scales.Data, func(l graph.Val) graph.Val { return c.Inv(c.Square(l)) })
		}
		f, variance := corr(c, scale, a[count+2:]), c.Square(magnitude)
		var squares []graph.Val
		return c.pairwise(sets, func(x, y []graph.Val) graph.Val {
			squares = squares[:0]
			for d := range x {
				squares = append(squares, graph.Val{})
				if x[d] != y[d] {
					squares[d] = c.Square(c.Sub(x[d], y[d]))
				}
			}
			if weights == nil {
				return c.Mul(variance, f(c.Sum(squares...)))
			}
			return c.Mul(variance, f(c.inner(squares, weights)))
		})
	}
}

func dotProductCovariance(c *Call, a []value.Value) value.Value {
	sigma := a[len(a)-1].X
	c.Check("sigma", sigma, graph.NonNegativeFinite)
	var sets []mat
	for _, v := range a[:len(a)-1] {
		sets = append(sets, c.points(v))
	}
	variance := c.Square(sigma)
	return c.pairwise(sets, func(x, y []graph.Val) graph.Val { return c.Add(variance, c.inner(x, y)) })
}

func defineCovariances() {
	for _, t := range params(tReals, value.Vector.Array(1)) {
		for _, sets := range [][]value.Type{{t}, {t, t}} {
			with := func(rest ...value.Type) []value.Type { return append(sets[:len(sets):len(sets)], rest...) }
			for name, corr := range map[string]correlation{
				"gp_exp_quad_cov":    expQuad,
				"gp_exponential_cov": matern(1, 0, 0),
				"gp_matern32_cov":    matern(3, 1, 0),
				"gp_matern52_cov":    matern(5, 1, 1.0/3),
			} {
				define(name, tMatrix, with(tReal, tReal), stationary(len(sets), corr))
				if t.Kind == value.Vector {
					define(name, tMatrix, with(tReal, tReals), stationary(len(sets), corr))
				}
			}
			define("gp_periodic_cov", tMatrix, with(tReal, tReal, tReal), stationary(len(sets), periodic))
			define("gp_dot_prod_cov", tMatrix, with(tReal), dotProductCovariance)
		}
	}
	// The removed cov_exp_quad also took row vectors.
	rows := value.RowVector.Array(1)
	define("gp_exp_quad_cov", tMatrix, params(rows, tReal, tReal), stationary(1, expQuad))
	define("gp_exp_quad_cov", tMatrix, params(rows, rows, tReal, tReal), stationary(2, expQuad))
}
