package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// A term is a product of variables, given as their ascending indices.
type term []int

func (t term) key() string { return fmt.Sprint([]int(t)) }

func (t term) times(u term) term {
	product := slices.Concat(t, u)
	slices.Sort(product)
	return slices.Compact(product)
}

func (t term) within(u term) bool {
	return !slices.ContainsFunc(t, func(v int) bool { return !slices.Contains(u, v) })
}

// A model is a right-hand side multiplied out.
type model struct {
	variables []*expr.Node // in order of appearance
	terms     []term       // main effects first
	intercept bool
	offsets   []*expr.Node
	bars      []bar
	curve     *curve // in place of all those, but for a series

	dot   []string // the columns that "." stands for
	index map[string]int
}

// expand applies R's algebra of terms.
func expand(n *expr.Node, dot []string) (*model, error) {
	m := &model{intercept: true, dot: dot, index: map[string]int{}}
	terms, err := m.sum(n, true)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(len(a), len(b)) })
	for _, t := range terms {
		for _, v := range t {
			if s, ok := apart(m.variables[v]); ok && len(t) > 1 {
				cure := "add it with +"
				if s.curves != nil {
					cure = "for a curve in each level of g, write g + s(x, by = g)"
				}
				return nil, fmt.Errorf("%s cannot be part of an interaction; %s", m.variables[v], cure)
			}
		}
	}
	m.terms = terms
	return m, nil
}

func isBar(n *expr.Node) bool { return n.Is(expr.Binary, "|") || n.Is(expr.Binary, "||") }

func (m *model) features() Features {
	var f Features
	if len(m.offsets) > 0 {
		f |= Offsets
	}
	if len(m.bars) > 0 {
		f |= Groups
	}
	for _, t := range m.terms {
		for _, v := range t {
			if s, ok := specialOf(m.variables[v]); ok {
				f |= s.feature()
			}
		}
	}
	return f
}

// sum expands terms that are added and subtracted. Only here may the intercept,
// offsets and group terms stand.
func (m *model) sum(n *expr.Node, adding bool) ([]term, error) {
	// A long sum leans left, so take its parts in a loop.
	type part struct {
		node  *expr.Node
		minus bool
	}
	var parts []part
	for ; n != nil && (n.Text == "+" || n.Text == "-") && (n.Kind == expr.Binary || n.Kind == expr.Unary); n = leftOf(n) {
		parts = append(parts, part{n.Args[len(n.Args)-1], n.Text == "-"})
	}
	if n != nil {
		parts = append(parts, part{node: n})
	}
	var terms []term
	for _, p := range slices.Backward(parts) {
		more, err := m.summand(p.node, adding != p.minus)
		if err != nil {
			return nil, err
		}
		if p.minus {
			terms = without(terms, more)
		} else if terms = append(terms, more...); len(terms) > 2*maxColumns {
			if terms = distinct(terms); len(terms) > maxColumns {
				return nil, errManyTerms
			}
		}
	}
	return distinct(terms), nil
}

var errManyTerms = fmt.Errorf("it expands to more than %d terms, which is the limit; name fewer columns or interactions", maxColumns)

func leftOf(n *expr.Node) *expr.Node {
	if n.Kind == expr.Unary {
		return nil
	}
	return n.Args[0]
}

func (m *model) summand(n *expr.Node, adding bool) ([]term, error) {
	inner := n.Bare()
	switch {
	case n.Kind == expr.Number && (n.Value == 0 || n.Value == 1):
		m.intercept = (n.Value == 1) == adding
		return nil, nil
	case isBar(n):
		return nil, fmt.Errorf("a group term needs parentheses, as in y ~ x + (1 | g)")
	case (isBar(inner) || n.Is(expr.Call, "offset")) && !adding:
		return nil, fmt.Errorf("%s cannot be subtracted", n)
	case isBar(inner):
		return nil, m.addBars(inner)
	case n.Is(expr.Call, "offset"):
		if len(n.Args) != 1 {
			return nil, fmt.Errorf("%s: offset() takes one column", n)
		}
		if !slices.ContainsFunc(m.offsets, func(o *expr.Node) bool { return o.String() == n.Args[0].String() }) {
			m.offsets = append(m.offsets, n.Args[0])
		}
		return nil, nil
	case n.Kind == expr.Paren:
		return m.sum(inner, adding)
	case n.Kind == expr.Unary && (n.Text == "+" || n.Text == "-"):
		return m.sum(n, adding)
	}
	return m.product(n)
}

func (m *model) product(n *expr.Node) ([]term, error) {
	switch {
	case n.Is(expr.Name, ".") && !n.Quoted:
		terms := make([]term, len(m.dot))
		for i, name := range m.dot {
			terms[i] = m.variable(&expr.Node{Kind: expr.Name, Text: name, Quoted: true})
		}
		return terms, nil
	case isBar(n.Bare()) || n.Is(expr.Call, "offset"):
		return nil, fmt.Errorf("%s cannot be part of an interaction; add it with +", n)
	case n.Kind == expr.Name || n.Kind == expr.Call:
		return []term{m.variable(n)}, checkLacking(n)
	case n.Kind == expr.Paren:
		offsets, bars := len(m.offsets), len(m.bars)
		terms, err := m.sum(n.Bare(), true)
		if len(m.offsets) > offsets || len(m.bars) > bars {
			return nil, fmt.Errorf("the offset or group term in %s cannot be part of an interaction; add it with +", n)
		}
		return terms, err
	case n.Kind == expr.String:
		return nil, fmt.Errorf("%s is a string; a column's name goes in backticks: %s", n, expr.Backtick(n.Text))
	case n.Kind == expr.Number:
		return nil, fmt.Errorf("the number %s is not a term; put arithmetic inside I(), as in I(2 * x), and a column's name in backticks", n)
	case n.Kind != expr.Binary || !slices.Contains([]string{":", "*", "/", "%in%", "^"}, n.Text):
		return nil, fmt.Errorf("%s has no meaning among terms; to compute it, write I(%s)", n.Text, n)
	}
	left, err := m.product(n.Args[0])
	if err != nil {
		return nil, err
	}
	if n.Text == "^" {
		return power(left, n)
	}
	right, err := m.product(n.Args[1])
	if err != nil {
		return nil, err
	}
	switch n.Text {
	case ":":
		return cross(nil, left, right)
	case "*":
		return cross(slices.Concat(left, right), left, right)
	case "/":
		return cross(left, []term{slices.Concat(left...).times(nil)}, right)
	}
	return cross(nil, left, []term{slices.Concat(right...).times(nil)})
}

func power(base []term, n *expr.Node) ([]term, error) {
	order, ok := n.Args[1].Constant()
	if !ok || order < 1 || order != math.Floor(order) {
		return nil, fmt.Errorf("among terms, ^ takes a whole number, the order of interactions; for a power, write I(%s)", n)
	}
	terms := base
	for range int(min(order, float64(len(base)))) - 1 {
		var err error
		if terms, err = cross(nil, base, terms); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// cross appends every product of a left and a right term to terms.
func cross(terms, left, right []term) ([]term, error) {
	if len(left)*len(right) > 20*maxColumns {
		return nil, errManyTerms
	}
	for _, l := range left {
		for _, r := range right {
			if t := l.times(r); len(t) > 0 {
				terms = append(terms, t)
			}
		}
	}
	if terms = distinct(terms); len(terms) > maxColumns {
		return nil, errManyTerms
	}
	return terms, nil
}

func distinct(terms []term) []term {
	seen := map[string]bool{}
	return slices.DeleteFunc(terms, func(t term) bool {
		key := t.key()
		again := seen[key]
		seen[key] = true
		return again
	})
}

func without(terms, removed []term) []term {
	return slices.DeleteFunc(terms, func(t term) bool {
		return slices.ContainsFunc(removed, func(r term) bool { return slices.Equal(r, t) })
	})
}

func (m *model) variable(n *expr.Node) term {
	key := n.String()
	v, ok := m.index[key]
	if !ok {
		v = len(m.variables)
		m.index[key] = v
		m.variables = append(m.variables, n)
	}
	return term{v}
}

// inputs returns the expressions that the model evaluates. A variable that
// was only subtracted is not among them.
func (m *model) inputs(groups bool) []*expr.Node {
	nodes := slices.Clone(m.offsets)
	if m.curve != nil {
		nodes = slices.Clone(m.curve.covariates)
	}
	for _, t := range m.terms {
		for _, v := range t {
			nodes = append(nodes, m.variables[v])
		}
	}
	if groups {
		for _, b := range m.bars {
			nodes = append(append(nodes, b.effects.inputs(false)...), b.labels()...)
		}
	}
	return nodes
}

// contrasted reports whether factor v of term i leaves out its first level. As
// in R, it does when an earlier term spans what the rest of the term does.
func (m *model) contrasted(i, v int) bool {
	rest := slices.DeleteFunc(slices.Clone(m.terms[i]), func(u int) bool { return u == v })
	return len(rest) == 0 || slices.ContainsFunc(m.terms[:i], rest.within)
}
