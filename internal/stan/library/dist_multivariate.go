package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// The multivariate normal and Student distributions, and the processes built on them.

func init() { later(defineEllipticals); later(defineGaussianProcesses) }

// vectors views a vector or an array of them as the columns of a matrix.
type vectors struct {
	mat
	many bool
}

func vectorsOf(v value.Value) vectors {
	if v.Dims() == 0 {
		return vectors{columnOf(v.Data), false}
	}
	return vectors{mat{v.Shape[1], v.Shape[0], v.Data}, true}
}

// vector returns vector i of an array, or the only one.
func (v vectors) vector(i int) []graph.Val {
	if v.many {
		return v.col(i)
	}
	return v.v
}

// commonCount checks that a variate and a parameter agree, and returns how many vectors they pair up.
func commonCount(c *Call, y, param vectors) int {
	if y.many && param.many {
		c.checkEqual("the number of variates", y.cols, "the number of parameter vectors", param.cols)
	}
	if y.cols == 0 || param.cols == 0 {
		return 0
	}
	c.checkEqual("the length of the variate", y.rows, "the length of the parameter vector", param.rows)
	return max(y.cols, param.cols)
}

// A factoring checks the matrix called what, and returns its Cholesky factor.
type factoring func(c *Call, what string, m mat) mat

func givenFactor(c *Call, what string, l mat) mat {
	c.checkSquare(what, l)
	c.checkType("cholesky_factor_cov", what, l.value())
	return l
}

// A spread is a way to state a covariance.
type spread struct {
	name      string
	factor    factoring
	precision bool // the matrix is the covariance's inverse
}

var (
	byCovariance = spread{"the covariance matrix", (*Call).cholesky, false}
	byFactor     = spread{"the Cholesky factor", givenFactor, false}
	byPrecision  = spread{"the precision matrix", (*Call).cholesky, true}
)

func sumLogDiagonal(c *Call, l mat) graph.Val { return c.Sum(mapVals(l.diagonal(), c.Log)...) }

func sumSquares(c *Call, x []graph.Val) graph.Val { return c.Sum(mapVals(x, c.Square)...) }

// whiten returns the squared Mahalanobis length of each column of residuals, and
// the log density of the normal at its mean.
func (s spread) whiten(c *Call, matrix value.Value, residuals mat) (lengths column, peak graph.Val) {
	c.checkEqual("the length of the variate", residuals.rows, "the number of rows of "+s.name, matrix.Rows())
	l := s.factor(c, s.name, matOf(matrix))
	var white mat
	if peak = sumLogDiagonal(c, l); s.precision {
		white = c.product(l.t(), residuals)
	} else {
		white, peak = c.solveLower(l, residuals), c.Neg(peak)
	}
	return squaredLengths(c, white), c.Shift(-float64(l.rows)*special.LogSqrt2Pi, peak)
}

func squaredLengths(c *Call, m mat) column {
	lengths := column{c: c, rows: make([]graph.Val, m.cols)}
	for j := range lengths.rows {
		lengths.rows[j] = sumSquares(c, m.col(j))
	}
	return lengths
}

// residuals returns each variate less its location, as columns.
func residuals(c *Call, variate, location value.Value) mat {
	y, mu := vectorsOf(variate), vectorsOf(location)
	n := commonCount(c, y, mu)
	c.CheckAll(theVariate, variate, graph.NotNaN)
	c.CheckAll("mu", location, graph.Finite)
	return c.tabulate(y.rows, n, func(i, j int) graph.Val { return c.Sub(y.vector(j)[i], mu.vector(j)[i]) })
}

func (s spread) normalDensity(c *Call, args []value.Value) value.Value {
	r := residuals(c, args[0], args[1])
	if r.cols == 0 {
		return c.sumTerms([]graph.Val{})
	}
	lengths, peak := s.whiten(c, args[2], r)
	return lengths.scale(-0.5).add(column{c: c, x: peak}).total()
}

func (s spread) studentDensity(c *Call, args []value.Value) value.Value {
	c.Check("nu", args[1].X, graph.PositiveFinite)
	r := residuals(c, args[0], args[2])
	if r.cols == 0 {
		return c.sumTerms([]graph.Val{})
	}
	lengths, peak := s.whiten(c, args[3], r)
	nu := c.column(args[1])
	half, k := nu.scale(0.5), nu.constant(float64(r.rows)/2)
	return half.logRisingRatio(k, k).add(column{c: c, x: peak}).sub(lengths.div(nu).log1p().mul(half.add(k))).total()
}

// draw returns a vector about each location: normal, or given nu, Student.
func (s spread) draw(c *Call, location, matrix value.Value, nu ...graph.Val) value.Value {
	mu := vectorsOf(location)
	l := s.factor(c, s.name, matOf(matrix))
	if mu.cols == 0 {
		return c.New(value.Vector, 0, l.rows)
	}
	c.checkEqual("the length of mu", mu.rows, "the number of rows of "+s.name, l.rows)
	c.CheckAll("mu", location, graph.Finite)
	noise := c.product(l, mat{mu.rows, mu.cols, drawFrom(c, "std_normal", len(mu.v), nil)})
	if len(nu) > 0 {
		c.Check("nu", nu[0], graph.PositiveFinite)
		for j, chi := range drawFrom(c, "chi_square", mu.cols, slices.Repeat(nu, mu.cols)) {
			stretch := c.Sqrt(c.Div(nu[0], chi))
			copy(noise.col(j), mapVals(noise.col(j), func(x graph.Val) graph.Val { return c.Mul(stretch, x) }))
		}
	}
	return value.Of(value.Vector, zipVals(mu.v, noise.v, c.Add), location.Shape...)
}

func defineEllipticals() {
	// defineDraw takes the location as the last argument but one.
	defineDraw := func(name string, slots []slot, eval Eval) {
		defineGeneric(name, func(args []value.Type) (value.Type, bool) {
			if !fills(args, slots) {
				return value.Type{}, false
			}
			return value.Vector.Array(args[len(args)-2].Dims), true
		}, eval)
	}
	normal := []slot{vectorsSlot, vectorsSlot, matrixSlot}
	student := []slot{vectorsSlot, scalarSlot, vectorsSlot, matrixSlot}
	defineSlots("multi_normal_prec_lpdf", tReal, normal, byPrecision.normalDensity)
	for suffix, s := range map[string]spread{"": byCovariance, "_cholesky": byFactor} {
		defineSlots("multi_normal"+suffix+"_lpdf", tReal, normal, s.normalDensity)
		defineSlots("multi_student_t"+suffix+"_lpdf", tReal, student, s.studentDensity)
		defineDraw("multi_normal"+suffix+"_rng", normal[1:], func(c *Call, args []value.Value) value.Value {
			return s.draw(c, args[0], args[1])
		})
		defineDraw("multi_student_t"+suffix+"_rng", student[1:], func(c *Call, args []value.Value) value.Value {
			return s.draw(c, args[1], args[2], args[0].X)
		})
	}
}

// processDensity is that of independent rows of y, whose covariances are the kernel over w.
func (s spread) processDensity(c *Call, args []value.Value) value.Value {
	y := matOf(args[0])
	c.checkEqual("the number of rows of the variate", y.rows, "the number of scales", args[2].Len())
	if y.rows == 0 {
		return c.sumTerms([]graph.Val{})
	}
	c.CheckAll(theVariate, args[0], graph.Finite)
	c.CheckAll("w", args[2], graph.PositiveFinite)
	lengths, peak := s.whiten(c, args[1], y.t())
	w := c.column(args[2])
	rows := lengths.mul(w).scale(-0.5).add(w.log().scale(float64(y.cols) / 2)).add(column{c: c, x: peak})
	return c.sumTerms([]graph.Val{c.Sum(rows.rows...)})
}

// checkSemidefinite requires an n × n matrix that is positive definite but for rounding.
func checkSemidefinite(c *Call, what string, m mat, n int) {
	c.checkSymmetric(what, m)
	c.checkEqual("the order of "+what, m.rows, "the order that F implies", n)
	jitter := c.Shift(1e-300, c.Scale(1e-12, c.Sum(m.diagonal()...)))
	c.cholesky(what, c.symmetric(n, func(i, j int) graph.Val { return c.Add(m.at(i, j), c.Mul(graph.Bool(i == j), jitter)) }))
}

// dynamicLinearDensity runs the Kalman filter of yₜ ~ N(Fᵀθₜ, V), θₜ ~ N(Gθₜ₋₁, W), θ₀ ~ N(m0, C0).
func dynamicLinearDensity(c *Call, args []value.Value) value.Value {
	for i, name := range []string{theVariate, "F", "G", "V", "W", "m0", "C0"} {
		c.CheckAll(name, args[i], graph.Finite)
	}
	y, f, g, v, w := matOf(args[0]), matOf(args[1]).t(), matOf(args[2]), matOf(args[3]), matOf(args[4])
	mean, cov := matOf(args[5]), matOf(args[6])
	if args[3].Kind == value.Vector {
		v = c.symmetric(v.rows, func(i, j int) graph.Val { return c.Mul(graph.Bool(i == j), args[3].Data[i]) })
	}
	c.checkEqual("the number of rows of the variate", y.rows, "the number of columns of F", f.rows)
	c.checkSquare("G", g)
	c.checkEqual("the order of G", g.rows, "the number of rows of F", f.cols)
	c.checkEqual("the length of m0", mean.rows, "the number of rows of F", f.cols)
	checkSemidefinite(c, "V", v, f.rows)
	checkSemidefinite(c, "W", w, f.cols)
	checkSemidefinite(c, "C0", cov, f.cols)

	combine := func(op func(x, y graph.Val) graph.Val, a, b mat) mat {
		return c.symmetric(a.rows, func(i, j int) graph.Val { return op(a.at(i, j), b.at(i, j)) })
	}
	steps := []graph.Val{graph.Const(-float64(len(y.v)) * special.LogSqrt2Pi)}
	for t := range y.cols {
		mean, cov = c.product(g, mean), combine(c.Add, c.product(c.product(g, cov), g.t()), w)
		shared := c.product(f, cov)
		l := c.cholesky("the covariance of a forecast", combine(c.Add, c.product(shared, f.t()), v))
		surprise := c.solveLower(l, columnOf(zipVals(y.col(t), c.product(f, mean).v, c.Sub)))
		gain := c.solveLower(l, shared).t()
		mean, cov = columnOf(zipVals(mean.v, c.product(gain, surprise).v, c.Add)), combine(c.Sub, cov, c.selfProduct(gain))
		steps = append(steps, c.Sub(c.Scale(-0.5, sumSquares(c, surprise.v)), sumLogDiagonal(c, l)))
	}
	return c.sumTerms([]graph.Val{c.Sum(steps...)})
}

func defineGaussianProcesses() {
	define("multi_gp_lpdf", tReal, params(tMatrix, tMatrix, tVector), byCovariance.processDensity)
	define("multi_gp_cholesky_lpdf", tReal, params(tMatrix, tMatrix, tVector), byFactor.processDensity)
	for _, noise := range params(tMatrix, tVector) {
		define("gaussian_dlm_obs_lpdf", tReal, params(tMatrix, tMatrix, tMatrix, noise, tMatrix, tVector, tMatrix), dynamicLinearDensity)
	}
}
