package covar

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// ErrIndefinite is wrapped by the error for a function that is not a kernel.
var ErrIndefinite = errors.New("not positive semidefinite")

const (
	maxLeaves = 200
	maxDepth  = 20
	maxDegree = 20
)

var aliases = map[string]Family{
	"gaussian": RBF, "exponential": Matern12, "poly": Polynomial, "rational_quadratic": RationalQuadratic,
}

// Parse reads a kernel expression.
func Parse(text string) (e *Expr, err error) {
	nodes, err := expr.Parse(strings.ReplaceAll(text, "−", "-"), expr.Kernel)
	if len(nodes) > 1 {
		err = errors.New("join kernels by + or *, not by a semicolon")
	} else if err == nil {
		e, err = new(reader).read(nodes[0], 0)
	}
	if err != nil {
		return nil, fmt.Errorf("invalid kernel %.80q: %w", text, err)
	}
	return e, nil
}

// A reader turns a parsed expression into a kernel.
type reader struct{ leaves int }

// read takes a node that lies within depth brackets.
func (r *reader) read(n *expr.Node, depth int) (*Expr, error) {
	switch {
	case n.Kind == expr.Paren && depth == maxDepth:
		return nil, fmt.Errorf("its brackets nest more than %d deep", maxDepth)
	case n.Kind == expr.Paren:
		return r.read(n.Args[0], depth+1)
	case n.Is(expr.Binary, "+"):
		return r.chain(Sum, n, depth)
	case n.Is(expr.Binary, "*"):
		return r.chain(Product, n, depth)
	case n.Is(expr.Binary, "-"), n.Is(expr.Unary, "-"):
		return nil, fmt.Errorf("a difference of kernels is in general %w (x·x′ − 1 gives x = 0 the variance −1); only add and multiply kernels and positive numbers", ErrIndefinite)
	case n.Kind == expr.Binary:
		return nil, fmt.Errorf("%q should be + or *", n.Text)
	}
	if r.leaves++; r.leaves > maxLeaves {
		return nil, fmt.Errorf("it combines more than %d kernels and numbers", maxLeaves)
	}
	switch e := leaf(Constant); {
	case n.Kind == expr.Number:
		return e, e.Others[0].set(n, Fixed)
	case n.Is(expr.Unary, "~"):
		return e, e.Others[0].set(n.Args[0], Started)
	case n.Kind == expr.Name, n.Kind == expr.Call:
		return named(n)
	}
	return nil, fmt.Errorf("%.20q should be a kernel, such as rbf, or a number", n)
}

// chain joins all the operands of a run of one operator.
func (r *reader) chain(f Family, n *expr.Node, depth int) (_ *Expr, err error) {
	var operands []*expr.Node
	for op := n.Text; n.Is(expr.Binary, op); n = n.Args[0] {
		operands = append(operands, n.Args[1])
	}
	operands = append(operands, n)
	slices.Reverse(operands)
	terms := make([]*Expr, len(operands))
	for i, operand := range operands {
		if terms[i], err = r.read(operand, depth); err != nil {
			return nil, err
		}
	}
	return join(f, terms), nil
}

func named(n *expr.Node) (*Expr, error) {
	f, err := family(n.Text)
	if err != nil {
		return nil, err
	}
	e, seen := leaf(f), map[string]bool{}
	for _, arg := range n.Args {
		if err := e.argument(arg, seen); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func family(name string) (Family, error) {
	lower := strings.ToLower(name)
	if f, ok := aliases[lower]; ok {
		return f, nil
	}
	if i := slices.Index(familyNames, lower); i >= 0 {
		return Family(i), nil
	}
	known := familyNames[Constant:]
	if near := spell.Nearest(name, known); near != "" {
		return 0, fmt.Errorf("there is no kernel %q; did you mean %q? The kernels are %s", name, near, strings.Join(known, ", "))
	}
	return 0, fmt.Errorf("there is no kernel %.40q; the kernels are %s", name, strings.Join(known, ", "))
}

// arguments lists the names that a leaf takes.
func (e *Expr) arguments() []string {
	var names []string
	for _, p := range e.Others {
		names = append(names, p.Name())
	}
	if e.Family == RBF {
		names = append(names, "gamma")
	}
	if e.Lengths != nil {
		names = append(names, "length", "ard")
	}
	return names
}

// split takes apart name=value, name~start, or a name alone, whose value is nil.
func split(arg *expr.Node) (name string, value *expr.Node, state State) {
	switch {
	case arg.Key != "":
		return arg.Key, arg, Fixed
	case arg.Kind == expr.Name:
		return arg.Text, nil, Fixed
	case arg.Is(expr.Binary, "~") && arg.Args[0].Kind == expr.Name:
		return arg.Args[0].Text, arg.Args[1], Started
	}
	return "", nil, Fixed
}

func (e *Expr) argument(arg *expr.Node, seen map[string]bool) error {
	name, value, state := split(arg)
	names := e.arguments()
	if name == "length_scale" {
		name = "length"
	}
	switch {
	case names == nil:
		return fmt.Errorf("%s takes no arguments; scale it as in 2 * %[1]s", e.Family)
	case name == "":
		return fmt.Errorf("%.20q should be a name: %s takes %s", arg, e.Family, strings.Join(names, ", "))
	case !slices.Contains(names, name):
		return fmt.Errorf("%s has no %.40q; it takes %s", e.Family, name, strings.Join(names, ", "))
	case name == "ard" && value != nil:
		return fmt.Errorf("ard takes no value; write %s(ard)", e.Family)
	case name != "ard" && value == nil:
		return fmt.Errorf("%s needs a number: %[1]s=2 fixes it, and %[1]s~2 starts the search there", name)
	}
	byGamma := e.Family == RBF && name == "gamma"
	if byGamma {
		name = "length"
	}
	if seen[name] {
		return fmt.Errorf("the %s of %s is given twice", name, e.Family)
	}
	switch seen[name] = true; name {
	case "ard":
		e.PerColumn = true
		return nil
	case "length":
		return e.setLengths(value, state, byGamma)
	}
	return e.Others[slices.Index(names, name)].set(value, state)
}

func (e *Expr) setLengths(value *expr.Node, state State, byGamma bool) error {
	role, values := e.Lengths[0].Role, []*expr.Node{value}
	if value.Kind == expr.List {
		values, e.PerColumn = value.Args, true
	}
	e.Lengths = nil
	for _, v := range values {
		length := &Param{Role: role}
		if byGamma {
			length.Role = Gamma
		}
		if err := length.set(v, state); err != nil {
			return err
		}
		if byGamma {
			length.Role, length.Value = role, 1/math.Sqrt(2*length.Value)
		}
		e.Lengths = append(e.Lengths, length)
	}
	return nil
}

func (p *Param) set(n *expr.Node, state State) error {
	v, ok := n.Constant()
	switch {
	case !ok:
		return fmt.Errorf("%.20q should be a number", n)
	case math.Signbit(v) && (p.Role == Offset || p.Role == Variance):
		return fmt.Errorf("with a negative %s it is %w; make the %[1]s positive", p.Name(), ErrIndefinite)
	case p.Role == Degree && (state != Fixed || v != math.Floor(v) || v < 1 || v > maxDegree):
		return fmt.Errorf("the degree must be fixed at a whole number from 1 to %d, as in degree=2", maxDegree)
	case p.Role == Offset && state == Fixed && v == 0:
	case v < 1e-150 || v > 1e150:
		return fmt.Errorf("the %s must be positive, between 1e-150 and 1e150", p.Name())
	}
	p.State, p.Value = state, v
	return nil
}
