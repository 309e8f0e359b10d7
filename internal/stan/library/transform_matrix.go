package library

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// triangularFactor fills a lower trapezoid row by row, with the exponentials of
// the free values on the diagonal. Each of those has weight(i) in the log Jacobian.
func triangularFactor(s *transformer, free []graph.Val, rows, cols int, weight func(i int) float64) mat {
	l := s.newMat(rows, cols)
	for i := range rows {
		for j := range min(i+1, cols) {
			u := free[0]
			free = free[1:]
			if i == j {
				s.add(s.Scale(weight(i), u))
				u = s.Exp(u)
			}
			l.set(i, j, u)
		}
	}
	return l
}

func constrainFactor(s *transformer, free []graph.Val, rows, cols int) []graph.Val {
	return triangularFactor(s, free, rows, cols, func(int) float64 { return 1 }).v
}

func freeFactor(c *Call, l mat) (free []graph.Val) {
	for i := range l.rows {
		free = append(free, l.row(i)[:min(i, l.cols)]...)
		if i < l.cols {
			free = append(free, c.Log(l.at(i, i)))
		}
	}
	return free
}

func checkFactorType(c *Call, name string, l mat) {
	if l.rows < l.cols {
		c.Fail("%s is %v, but a Cholesky factor must have at least as many rows as columns", name, l)
	}
	for j := range l.cols {
		for i, x := range l.col(j)[:j+1] {
			r, want := graph.Range{}, "0"
			if i == j {
				r, want = graph.Positive, "positive"
			}
			c.checkWithin(x, r, func() string {
				return fmt.Sprintf("%s is not a Cholesky factor: [%d,%d] is %g, but must be %s", name, i+1, j+1, c.Force(x), want)
			})
		}
	}
}

func constrainCov(s *transformer, free []graph.Val, n, _ int) []graph.Val {
	s.add(graph.Const(float64(n) * math.Ln2))
	return s.selfProduct(triangularFactor(s, free, n, n, func(i int) float64 { return float64(n - i + 1) })).v
}

func freeCov(c *Call, x mat) []graph.Val { return freeFactor(c, c.cholesky("the matrix", x)) }

func checkCovType(c *Call, name string, x mat) { c.cholesky(name, x) }

// correlationFactor returns the Cholesky factor whose canonical partial
// correlations are tanh(free(i, j)). Each log(1 − tanh²) has weight(i, j) in the
// log Jacobian. Working with those logs keeps correlations near ±1 accurate.
func correlationFactor(s *transformer, n int, free func(i, j int) graph.Val, weight func(i, j int) float64) mat {
	l := s.newMat(n, n)
	for i := range n {
		var logLeft graph.Val // of the squared length that the row has still to fill
		for j := range i {
			u := free(i, j)
			l.set(i, j, s.Mul(s.Tanh(u), s.Exp(s.Scale(0.5, logLeft))))
			logSlope := s.Scale(2, s.Sub(s.Shift(math.Ln2, u), s.Log1pExp(s.Scale(2, u))))
			s.add(s.Scale(weight(i, j), logSlope))
			logLeft = s.Add(logLeft, logSlope)
		}
		l.set(i, i, s.Exp(s.Scale(0.5, logLeft)))
	}
	return l
}

// partialCorrelations is the inverse of correlationFactor, below the diagonal.
func partialCorrelations(c *Call, l mat) mat {
	free := c.newMat(l.rows, l.rows)
	for i := range l.rows {
		left := graph.One
		for j := range i {
			z := c.Div(l.at(i, j), c.Sqrt(left))
			free.set(i, j, c.Scale(0.5, c.Sub(c.Log1p(z), c.Log1p(c.Neg(z)))))
			left = c.Sub(left, c.Square(l.at(i, j)))
		}
	}
	return free
}

// constrainCorrFactor takes its free values row by row.
func constrainCorrFactor(s *transformer, free []graph.Val, n, _ int) []graph.Val {
	return correlationFactor(s, n,
		func(i, j int) graph.Val { return free[i*(i-1)/2+j] },
		func(i, j int) float64 { return 0.5 * float64(i-j+1) }).v
}

func freeCorrFactor(c *Call, l mat) (free []graph.Val) {
	all := partialCorrelations(c, l)
	for i := range l.rows {
		free = append(free, all.row(i)[:i]...)
	}
	return free
}

func checkCorrFactorType(c *Call, name string, l mat) {
	c.checkSquare(name, l)
	checkFactorType(c, name, l)
	checkSlices(c, "row", name, l.t(), checkUnitType)
}

// constrainCorr takes its free values column by column.
func constrainCorr(s *transformer, free []graph.Val, n, _ int) []graph.Val {
	x := s.selfProduct(correlationFactor(s, n,
		func(i, j int) graph.Val { return free[j*n-j*(j+1)/2+i-j-1] },
		func(_, j int) float64 { return 0.5 * float64(n-j) }))
	for i := range n {
		x.set(i, i, graph.One)
	}
	return x.v
}

func freeCorr(c *Call, x mat) (free []graph.Val) {
	all := partialCorrelations(c, c.cholesky("the matrix", x))
	for j := range x.cols {
		free = append(free, all.col(j)[j+1:]...)
	}
	return free
}

func checkCorrType(c *Call, name string, x mat) {
	c.checkSquare(name, x)
	for i, d := range x.diagonal() {
		c.checkNearZero(c.Shift(-1, d), func() string {
			return fmt.Sprintf("%s is not a correlation matrix: [%d,%d] is %.10g, but must be 1", name, i+1, i+1, c.Force(d))
		})
	}
	c.cholesky(name, x)
}
