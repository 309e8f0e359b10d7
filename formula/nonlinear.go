package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// A Curve is the right-hand side of a non-linear formula.
type Curve struct {
	// Expression has R's syntax. In it p1, p2, … are the Parameters, and c1, c2, … the Columns.
	Expression string
	Parameters []string // each has a formula among the design's Others
	Columns    [][]float64
	Names      []string // of the columns, which are the parts that hold no parameter
}

// A curve is a [Curve] whose columns are still expressions.
type curve struct {
	expression string
	parameters []string
	covariates []*expr.Node
}

// NonLinear returns a formula's text with brms's nl = TRUE. Its first right-hand
// side is then arithmetic, on columns and on parameters that have formulas.
func NonLinear(text string) string { return strings.TrimRight(text, "; \t\r\n") + "; nl = TRUE" }

// maxCurve is the most nodes in a non-linear expression, with its nlf() written out.
const maxCurve = 5000

// parseCurve reads the main side as arithmetic. defined has the expressions of nlf().
func (f *Formula) parseCurve(defined map[string]*expr.Node) error {
	size, used := 0, map[string]bool{}
	var writeOut func(n *expr.Node) *expr.Node
	writeOut = func(n *expr.Node) *expr.Node {
		x, fixed := f.fixed[n.Text]
		switch size++; {
		case size > maxCurve:
			return n
		case n.Kind == expr.Name && defined[n.Text] != nil:
			used[n.Text] = true
			return &expr.Node{Kind: expr.Paren, Args: []*expr.Node{writeOut(defined[n.Text])}, Key: n.Key}
		case n.Kind == expr.Name && fixed:
			used[n.Text] = true
			return &expr.Node{Kind: expr.Paren, Args: []*expr.Node{{Kind: expr.Number, Value: x}}, Key: n.Key}
		}
		return mapArgs(n, writeOut)
	}
	main := &f.sides[0]
	if main.node = writeOut(main.node); size > maxCurve {
		return fmt.Errorf("it has over %d parts, which is the limit, or an nlf() is defined by itself", maxCurve)
	}
	for name := range used {
		delete(f.fixed, name)
		delete(defined, name)
	}
	if len(defined) > 0 {
		return errors.New("nlf() names a part of the mean's expression, and one of these is not in it; the family's other parameters take linear formulas")
	}
	c := &curve{}
	for _, s := range f.sides[1:] {
		if mentions(main.node, s.parameter) {
			c.parameters = append(c.parameters, s.parameter)
		}
	}
	if c.parameters == nil {
		return errors.New("a non-linear formula needs a formula for each of its parameters, as in 'y ~ top * x / (half + x); top ~ 1; half ~ 1'")
	}
	c.expression, main.curve = c.abstract(main.node).String(), c
	return nil
}

func mapArgs(n *expr.Node, change func(*expr.Node) *expr.Node) *expr.Node {
	out := *n
	out.Args = nil
	for _, arg := range n.Args {
		out.Args = append(out.Args, change(arg))
	}
	return &out
}

func mentions(root *expr.Node, name string) (found bool) {
	root.Walk(func(n *expr.Node) { found = found || n.Is(expr.Name, name) })
	return found
}

// abstract numbers the parameters, and the largest parts that columns alone can give.
func (c *curve) abstract(n *expr.Node) *expr.Node {
	if k := slices.Index(c.parameters, n.Text); k >= 0 && n.Kind == expr.Name {
		return &expr.Node{Text: fmt.Sprint("p", k+1), Key: n.Key}
	}
	known, named := true, false
	n.Walk(func(n *expr.Node) {
		_, ok := functions[n.Text]
		known = known && (n.Kind != expr.Call || ok) && (n.Kind != expr.Name || !slices.Contains(c.parameters, n.Text))
		named = named || n.Kind == expr.Name
	})
	if !known || !named {
		return mapArgs(n, c.abstract)
	}
	k := slices.IndexFunc(c.covariates, func(o *expr.Node) bool { return o.String() == n.Bare().String() })
	if k < 0 {
		k, c.covariates = len(c.covariates), append(c.covariates, n.Bare())
	}
	return &expr.Node{Text: fmt.Sprint("c", k+1), Key: n.Key}
}

// expand multiplies the side out, unless it is a curve.
func (s side) expand(dot []string) (*model, error) {
	if s.curve != nil {
		return &model{curve: s.curve}, nil
	}
	return expand(s.node, dot)
}

// checkCurve names what is neither a column nor a parameter.
func (c *Coding) checkCurve(has func(column string) bool) error {
	sides := c.formula.sides
	for _, s := range sides[1:] {
		if sides[0].curve == nil && mentions(sides[0].node, s.parameter) && !has(s.parameter) {
			return fmt.Errorf("%s is no column, and has a formula of its own; if it is a parameter of a non-linear formula, give --nonlinear", s.parameter)
		}
	}
	if sides[0].curve == nil {
		return nil
	}
	for _, name := range c.columnsOf(sides[0].curve.covariates) {
		if !has(name) {
			return fmt.Errorf("%q is neither a column nor a parameter; correct it, or give it a formula, as in '; %s ~ 1'", name, expr.Backtick(name))
		}
	}
	return nil
}

func (e *coder) curve(c *curve) (*Curve, error) {
	if c == nil {
		return nil, nil
	}
	out := &Curve{Expression: c.expression, Parameters: c.parameters}
	for _, n := range c.covariates {
		x, err := e.finite(n)
		if err != nil {
			return nil, err
		}
		out.Columns, out.Names = append(out.Columns, x), append(out.Names, nameOf(n))
	}
	return out, nil
}

// curve returns the main side's, or nil. A coding of the left side alone has no sides.
func (c *Coding) curve() *curve {
	if len(c.models) == 0 {
		return nil
	}
	return c.models[0].curve
}
