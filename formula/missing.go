package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// A gap is the rows that lack a column or an expression.
type gap struct {
	what         string
	count, first int
}

// complete returns the rows of t in which the expressions have all that they
// need, and the gaps in the others. As in R, is.na() needs nothing of its
// column, and an expression built on it needs only what it comes to use.
func (c *Coding) complete(t *table.Table, nodes []*expr.Node, learning bool) (rows []int, gaps []gap, err error) {
	incomplete := make([]bool, t.Len())
	find := func(what string, missing func(row int) bool) {
		g := gap{what: what}
		for i := range incomplete {
			if missing(i) {
				incomplete[i] = true
				if g.count++; g.count == 1 {
					g.first = i
				}
			}
		}
		if g.count > 0 {
			gaps = append(gaps, g)
		}
	}
	plain, guarded := splitGuarded(nodes)
	for _, name := range c.columnsOf(plain) {
		column, err := t.Column(name)
		if err != nil {
			return nil, nil, err
		}
		if !column.Complete() {
			find(fmt.Sprintf("%q", name), column.Missing)
		}
	}
	for _, n := range guarded {
		// What this learns is from rows that may yet be dropped, so it is not kept.
		trial := *c
		trial.saved.Learnt, trial.saved.Read = maps.Clone(c.saved.Learnt), maps.Clone(c.saved.Read)
		v, err := (&coder{coding: &trial, table: t, learning: learning, notes: new([]string)}).eval(n)
		if err != nil {
			return nil, nil, err
		}
		inputs, _ := t.Select(c.columnsOf([]*expr.Node{n})...) // eval has found them
		columns := inputs.Columns()
		find(n.String(), func(i int) bool {
			return v.column.Missing(i) && slices.ContainsFunc(columns, func(c *table.Column) bool { return c.Missing(i) })
		})
	}
	rows = make([]int, 0, t.Len())
	for i, skip := range incomplete {
		if !skip {
			rows = append(rows, i)
		}
	}
	return rows, gaps, nil
}

// splitGuarded takes expressions apart into those that is.na() decides, and the rest.
func splitGuarded(nodes []*expr.Node) (plain, guarded []*expr.Node) {
	for _, n := range nodes {
		asks := false
		n.Walk(func(n *expr.Node) { asks = asks || n.Is(expr.Call, "is.na") })
		switch {
		case !asks:
			plain = append(plain, n)
		case n.Is(expr.Call, "is.na") || n.Is(expr.Call, "ifelse") || isConnective(n):
			guarded = append(guarded, n)
		default:
			p, g := splitGuarded(operands(n))
			plain, guarded = append(plain, p...), append(guarded, g...)
		}
	}
	return plain, guarded
}

// operands returns the arguments of n that are evaluated.
func operands(n *expr.Node) []*expr.Node {
	if _, ok := specialOf(n); ok {
		return reads(n)
	}
	return n.Args
}

func isConnective(n *expr.Node) bool {
	return n.Kind == expr.Binary && strings.Trim(n.Text, "&|") == ""
}

// decided makes & and | give an answer when one side is missing and the other settles it.
func decided(n *expr.Node, op expr.Operator) expr.Operator {
	settles, apply := expr.Truth(n.Text[0] == '|'), op.Apply
	op.Apply = func(x, y float64) float64 {
		if apply(x, x) == settles || apply(y, y) == settles {
			return settles
		}
		return apply(x, y)
	}
	return op
}

func explain(gaps []gap, t *table.Table) string {
	const mostNamed = 6
	var reasons []string
	for _, g := range gaps[:min(len(gaps), mostNamed)] {
		at := "at"
		if g.count > 1 {
			at = "the first at"
		}
		reasons = append(reasons, fmt.Sprintf("%d in %s, %s %s", g.count, g.what, at, t.Where(g.first)))
	}
	if len(gaps) > mostNamed {
		reasons = append(reasons, fmt.Sprintf("some in %d more columns", len(gaps)-mostNamed))
	}
	return strings.Join(reasons, "; ")
}

// checkDropped refuses to learn from no rows or, unless the table allows it, from
// under three quarters: what is left may well be unlike the rest.
func checkDropped(t *table.Table, kept, excused int, gaps []gap) error {
	dropped := t.Len() - kept
	gaps = slices.SortedStableFunc(slices.Values(gaps), func(a, b gap) int { return b.count - a.count })
	switch {
	case t.Len() == 0:
		return errNoRows
	case kept == 0:
		return fmt.Errorf("no row has a value in every column that the formula uses; missing are %s", explain(gaps, t))
	case 4*(dropped-excused) > t.Len()-excused && !t.MayDrop():
		return fmt.Errorf("%d of %d rows would be dropped for missing values, which is over a quarter: %s; leave %s out of the formula, or give --missing drop to fit the other %d rows",
			dropped, t.Len(), explain(gaps, t), gaps[0].what, kept)
	}
	return nil
}

func (e *coder) isNA(n *expr.Node, args []*expr.Node) (value, error) {
	v, err := e.eval(args[0])
	if err == nil && v.wide != nil {
		err = errWide(args[0])
	}
	if err != nil {
		return value{}, err
	}
	x := make([]float64, e.table.Len())
	for i := range x {
		x[i] = expr.Truth(v.column.Missing(i))
	}
	return numeric(n, x, true), nil
}

// conditional is ifelse(), which gives labels if either branch does, and is missing where its test is.
func (e *coder) conditional(n *expr.Node, args []*expr.Node) (value, error) {
	test, err := e.numbers(args[0])
	if err != nil {
		return value{}, err
	}
	var branches [2]value
	for k, arg := range args[1:] {
		if branches[k], err = e.eval(arg); err == nil && branches[k].wide != nil {
			err = errWide(arg)
		}
		if err != nil {
			return value{}, err
		}
	}
	yes, no := branches[0], branches[1]
	if args[1].Kind == expr.String || args[2].Kind == expr.String || yes.column.Kind() == table.Text && no.column.Kind() == table.Text {
		return value{column: table.Strings(n.String(), pick(test, yes.column.Label, no.column.Label, ""))}, nil
	}
	x, err := e.asNumbers(args[1], yes)
	if err != nil {
		return value{}, err
	}
	y, err := e.asNumbers(args[2], no)
	if err != nil {
		return value{}, err
	}
	return numeric(n, pick(test, func(i int) float64 { return x[i] }, func(i int) float64 { return y[i] }, math.NaN()), false), nil
}

func pick[T any](test []float64, yes, no func(row int) T, missing T) []T {
	chosen := make([]T, len(test))
	for i, t := range test {
		switch {
		case math.IsNaN(t):
			chosen[i] = missing
		case t != 0:
			chosen[i] = yes(i)
		default:
			chosen[i] = no(i)
		}
	}
	return chosen
}
