package formula

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	series     *expr.Node // a call such as ar() that is added to it, or nil
}

// NonLinear returns a formula's text with brms's nl = TRUE. Its first right-hand
// side is then arithmetic, on columns and on parameters that have formulas.
func NonLinear(text string) string { return strings.TrimRight(text, "; \t\r\n") + "; nl = TRUE" }

// maxCurve is the most nodes in a non-linear expression, with its nlf() written out.
const maxCurve = 5000

// parseCurves reads as arithmetic the main side, if it is non-linear, and each of the
// expressions of nlf() that is no part of another: those are for the family's parameters.
func (f *Formula) parseCurves(nonLinear bool, defined map[string]*expr.Node) error {
	linear, inner := slices.Clone(f.sides[1:]), map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		nonLinear = nonLinear || mentions(f.sides[0].node, name)
		switch {
		case slices.ContainsFunc(linear, func(s side) bool { return s.parameter == name }):
			return fmt.Errorf("%s has two formulas", name)
		case !mentions(f.sides[0].node, name) && !slices.ContainsFunc(slices.Collect(maps.Values(defined)), func(n *expr.Node) bool { return mentions(n, name) }):
			f.sides = append(f.sides, side{parameter: name, node: defined[name]})
			inner[name] = true
		}
	}
	for i := range f.sides {
		if i == 0 && !nonLinear || 0 < i && i <= len(linear) {
			continue
		}
		s, c := &f.sides[i], &curve{}
		var err error
		if s.node, err = f.writeOut(s.node, defined, inner); err != nil {
			return err
		}
		mean := s.node
		if mean.Is(expr.Binary, "+") && isSeries(mean.Args[1]) {
			mean, c.series = mean.Args[0], mean.Args[1]
		}
		for _, other := range linear {
			if mentions(mean, other.parameter) {
				c.parameters = append(c.parameters, other.parameter)
			}
		}
		if c.parameters == nil {
			return errors.New("a non-linear formula needs a formula for each of its parameters, as in 'y ~ top * x / (half + x); top ~ 1; half ~ 1'")
		}
		c.expression, s.curve = c.abstract(mean).String(), c
	}
	for name := range inner {
		delete(f.fixed, name)
		delete(defined, name)
	}
	if len(defined) > 0 {
		return errors.New("an nlf() is defined by itself")
	}
	return nil
}

// selfStarting has R's named curves, with their parameters in order.
var selfStarting = map[string]struct{ parameters, expression string }{
	"SSlogis":     {"input Asym xmid scal", "Asym * plogis((input - xmid) / scal)"},
	"SSfpl":       {"input A B xmid scal", "A + (B - A) * plogis((input - xmid) / scal)"},
	"SSasymp":     {"input Asym R0 lrc", "Asym + (R0 - Asym) * exp(-exp(lrc) * input)"},
	"SSasympOff":  {"input Asym lrc c0", "Asym * (1 - exp(-exp(lrc) * (input - c0)))"},
	"SSasympOrig": {"input Asym lrc", "Asym * (1 - exp(-exp(lrc) * input))"},
	"SSbiexp":     {"input A1 lrc1 A2 lrc2", "A1 * exp(-exp(lrc1) * input) + A2 * exp(-exp(lrc2) * input)"},
	"SSfol":       {"Dose input lKe lKa lCl", "Dose * exp(lKe + lKa - lCl) * (exp(-exp(lKe) * input) - exp(-exp(lKa) * input)) / (exp(lKa) - exp(lKe))"},
	"SSgompertz":  {"x Asym b2 b3", "Asym * exp(-b2 * b3^x)"},
	"SSmicmen":    {"input Vm K", "Vm * input / (K + input)"},
	"SSweibull":   {"x Asym Drop lrc pwr", "Asym - Drop * exp(-exp(lrc) * x^pwr)"},
}

// writeOut replaces named curves, the names of nlf() and fixed values. It marks those names as used.
func (f *Formula) writeOut(root *expr.Node, defined map[string]*expr.Node, used map[string]bool) (_ *expr.Node, err error) {
	size := 0
	within := func(n, inner *expr.Node) *expr.Node {
		return &expr.Node{Kind: expr.Paren, Args: []*expr.Node{inner}, Key: n.Key}
	}
	var write func(n *expr.Node) *expr.Node
	write = func(n *expr.Node) *expr.Node {
		x, fixed := f.fixed[n.Text]
		named, isNamed := selfStarting[n.Text]
		switch size++; {
		case size > maxCurve:
			err = fmt.Errorf("it has over %d parts, which is the limit, or an nlf() is defined by itself", maxCurve)
			return n
		case n.Kind == expr.Name && defined[n.Text] != nil:
			used[n.Text] = true
			return within(n, write(defined[n.Text]))
		case n.Kind == expr.Name && fixed:
			used[n.Text] = true
			return within(n, &expr.Node{Kind: expr.Number, Value: x})
		case n.Kind == expr.Call && isNamed:
			args, misuse := arguments(n, named.parameters)
			if err = cmp.Or(err, misuse); err != nil {
				return n
			}
			var fill func(n *expr.Node) *expr.Node
			fill = func(n *expr.Node) *expr.Node {
				if k := slices.Index(parameterNames(named.parameters), n.Text); k >= 0 {
					arg := *args[k]
					arg.Key = ""
					return within(n, &arg)
				}
				return mapArgs(n, fill)
			}
			body, _ := expr.Parse(named.expression, expr.Plain)
			return within(n, write(fill(body[0])))
		}
		return mapArgs(n, write)
	}
	root = write(root)
	return root, err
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
	if s.curve == nil {
		return expand(s.node, dot)
	}
	m := &model{curve: s.curve, index: map[string]int{}}
	if s.curve.series != nil {
		m.terms = []term{m.variable(s.curve.series)}
	}
	return m, nil
}

// checkCurve names what is neither a column nor a parameter.
func (c *Coding) checkCurve(has func(column string) bool) error {
	sides := c.formula.sides
	for _, s := range sides[1:] {
		if sides[0].curve == nil && mentions(sides[0].node, s.parameter) && !has(s.parameter) {
			return fmt.Errorf("%s is no column, and has a formula of its own; if it is a parameter of a non-linear formula, give --nonlinear", s.parameter)
		}
	}
	var covariates []*expr.Node
	for _, s := range sides {
		if s.curve != nil {
			covariates = append(covariates, s.curve.covariates...)
		}
	}
	for _, name := range c.columnsOf(covariates) {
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
