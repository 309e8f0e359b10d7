package library

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A column is a quantity with a value for each row of a vectorised call. One
// that is the same in every row is held once, and so is whatever is computed
// from such columns alone: log σ costs one node, however many rows share σ.
type column struct {
	c    *Call
	x    graph.Val // when rows is nil
	rows []graph.Val
}

// column views a scalar, or a container that is not empty.
func (c *Call) column(v value.Value) column {
	if v.IsScalar() {
		return column{c: c, x: v.X}
	}
	return column{c: c, rows: v.Data}
}

func (x column) at(i int) graph.Val {
	if x.rows == nil {
		return x.x
	}
	return x.rows[i]
}

// row returns row i in every row.
func (x column) row(i int) column { return column{c: x.c, x: x.at(i)} }

// constant returns k in every row.
func (x column) constant(k float64) column { return column{c: x.c, x: graph.Const(k)} }

func (x column) each(f func(*graph.Builder, graph.Val) graph.Val) column {
	if x.rows == nil {
		return column{c: x.c, x: f(x.c.Builder, x.x)}
	}
	rows := make([]graph.Val, len(x.rows))
	for i, v := range x.rows {
		rows[i] = f(x.c.Builder, v)
	}
	return column{c: x.c, rows: rows}
}

func (x column) zip(y column, f func(*graph.Builder, graph.Val, graph.Val) graph.Val) column {
	if x.rows == nil && y.rows == nil {
		return column{c: x.c, x: f(x.c.Builder, x.x, y.x)}
	}
	rows := make([]graph.Val, max(len(x.rows), len(y.rows)))
	for i := range rows {
		rows[i] = f(x.c.Builder, x.at(i), y.at(i))
	}
	return column{c: x.c, rows: rows}
}

// byRow returns the column of f(i), which reads row i of x and of the others.
func (x column) byRow(f func(i int) graph.Val, others ...column) column {
	n := len(x.rows)
	for _, y := range others {
		n = max(n, len(y.rows))
	}
	if n == 0 {
		return column{c: x.c, x: f(0)}
	}
	rows := make([]graph.Val, n)
	for i := range rows {
		rows[i] = f(i)
	}
	return column{c: x.c, rows: rows}
}

// apply returns f(x, rest...).
func (x column) apply(f *graph.Func, rest ...column) column {
	in := make([]graph.Val, 1+len(rest))
	return x.byRow(func(i int) graph.Val {
		in[0] = x.at(i)
		for j, y := range rest {
			in[1+j] = y.at(i)
		}
		return x.c.Apply(f, in...)
	}, rest...)
}

// choose returns yes where x is not 0, and otherwise no.
func (x column) choose(yes, no column) column {
	return x.byRow(func(i int) graph.Val { return x.c.Select(x.at(i), yes.at(i), no.at(i)) }, yes, no)
}

func (x column) add(y column) column    { return x.zip(y, (*graph.Builder).Add) }
func (x column) sub(y column) column    { return x.zip(y, (*graph.Builder).Sub) }
func (x column) mul(y column) column    { return x.zip(y, (*graph.Builder).Mul) }
func (x column) div(y column) column    { return x.zip(y, (*graph.Builder).Div) }
func (x column) less(y column) column   { return x.zip(y, (*graph.Builder).Less) }
func (x column) atMost(y column) column { return x.zip(y, (*graph.Builder).LessEqual) }
func (x column) or(y column) column     { return x.zip(y, (*graph.Builder).Or) }
func (x column) scale(k float64) column { return x.mul(x.constant(k)) }
func (x column) shift(k float64) column { return x.add(x.constant(k)) }
func (x column) neg() column            { return x.scale(-1) }
func (x column) oneMinus() column       { return x.constant(1).sub(x) }
func (x column) square() column         { return x.mul(x) }
func (x column) abs() column            { return x.each((*graph.Builder).Abs) }
func (x column) inv() column            { return x.each((*graph.Builder).Inv) }
func (x column) exp() column            { return x.each((*graph.Builder).Exp) }
func (x column) log() column            { return x.each((*graph.Builder).Log) }
func (x column) log1p() column          { return x.each((*graph.Builder).Log1p) }
func (x column) log1m() column          { return x.neg().log1p() }
func (x column) log1pExp() column       { return x.each((*graph.Builder).Log1pExp) }
func (x column) log1mExp() column       { return x.apply(log1mExpFunc) }
func (x column) logPhi() column         { return x.apply(logPhiFunc) }
func (x column) lgamma() column         { return x.each(scalarLgamma) }
func (x column) logFactorial() column   { return x.each(scalarLogFactorial) }

func (x column) logSumExp(y column) column { return x.zip(y, scalarLogSumExp) }

// standardise returns (x − location) / scale.
func (x column) standardise(location, scale column) column { return x.sub(location).div(scale) }

func (x column) negIf(negate bool) column {
	if negate {
		return x.neg()
	}
	return x
}

// flipIf turns the log of a probability into the log of its complement, if asked to.
func (x column) flipIf(flip bool) column {
	if flip {
		return x.log1mExp()
	}
	return x
}

// timesLog multiplies an exponent by a logarithm, taking 0 × log 0 to be 0.
func (x column) timesLog(logarithm column) column { return x.zip(logarithm, scalarTimesLog) }

// countTimes is timesLog for a count, which is often exactly 0 even when it is a node.
func (x column) countTimes(logarithm column) column {
	return x.zip(logarithm, func(b *graph.Builder, n, l graph.Val) graph.Val {
		return b.Select(n, b.Mul(n, l), graph.Val{})
	})
}

// impossibleIf returns −Inf where cond holds, and x elsewhere.
func (x column) impossibleIf(cond column) column { return cond.choose(x.constant(math.Inf(-1)), x) }

// cutTail completes the log tail x of a variate y: no mass lies at or under
// below, and all of it lies at or under top.
func (x column) cutTail(upper bool, y, below, top column) column {
	none, all := graph.Const(math.Inf(-1)), graph.Val{}
	if upper {
		none, all = all, none
	}
	c := x.c
	reached := func(from, to graph.Val, end graph.Val, limit, inside graph.Val) graph.Val {
		if math.IsInf(end.Float(), 0) && (!from.IsConst() || !to.IsConst()) {
			return inside // a node is hardly ever infinite, and the formulas have the right limits
		}
		return c.Select(c.LessEqual(from, to), limit, inside)
	}
	return x.byRow(func(i int) graph.Val {
		inside := reached(top.at(i), y.at(i), top.at(i), all, x.at(i))
		return reached(y.at(i), below.at(i), below.at(i), none, inside)
	}, y, below, top)
}

// ensure requires holds(x, y) in every row. The complaint formats the two values.
func (x column) ensure(holds func(*graph.Builder, graph.Val, graph.Val) graph.Val, y column, complaint string) {
	c := x.c
	for i := range max(1, len(x.rows), len(y.rows)) {
		c.Ensure(holds(c.Builder, x.at(i), y.at(i)), func() string {
			why := fmt.Sprintf(complaint, c.Force(x.at(i)), c.Force(y.at(i)))
			if x.rows != nil || y.rows != nil {
				why += fmt.Sprintf(" (element %d)", i+1)
			}
			return why
		})
	}
}

// total returns the sum of the rows, and records them as the call's terms.
func (x column) total() value.Value {
	if x.rows == nil {
		return x.c.sumTerms([]graph.Val{x.x})
	}
	return x.c.sumTerms(x.rows)
}

// sumTerms returns the sum of a log density's terms, and records them.
func (c *Call) sumTerms(terms []graph.Val) value.Value {
	c.Terms = terms
	return value.OfReal(c.Sum(terms...))
}
