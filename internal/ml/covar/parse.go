package covar

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/occam-bayes/occam/internal/base/spell"
)

// ErrIndefinite is wrapped by the error for a function that is not a kernel.
var ErrIndefinite = errors.New("not positive semidefinite")

const (
	maxText   = 1 << 20
	maxLeaves = 200
	maxDepth  = 20
	maxDegree = 20
)

var aliases = map[string]Family{
	"gaussian": RBF, "exponential": Matern12, "poly": Polynomial, "rational_quadratic": RationalQuadratic,
}

type parser struct {
	scanner.Scanner
	token         rune
	depth, leaves int
}

// A fault carries an error up to Parse.
type fault struct{ error }

// Parse reads a kernel expression.
func Parse(text string) (e *Expr, err error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("invalid kernel: it has %d characters, and the limit is %d", len(text), maxText)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case fault:
			e, err = nil, fmt.Errorf("invalid kernel %.80q: %w", text, r.error)
		default:
			panic(r)
		}
	}()
	var p parser
	p.Init(strings.NewReader(strings.ReplaceAll(text, "−", "-")))
	p.Mode = scanner.ScanIdents | scanner.ScanFloats
	p.Error = func(*scanner.Scanner, string) {} // the token is refused in its turn
	p.token = p.Scan()
	e = p.sum()
	if p.token != scanner.EOF {
		p.expected("+ or *")
	}
	return e, nil
}

func fail(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

func (p *parser) expected(what string) {
	if p.token == scanner.EOF {
		fail("it ends where %s should follow", what)
	}
	fail("%.20q at character %d should be %s", p.TokenText(), p.Column, what)
}

func (p *parser) accept(token rune) bool {
	if p.token != token {
		return false
	}
	p.token = p.Scan()
	return true
}

func (p *parser) expect(token rune) {
	if !p.accept(token) {
		p.expected(strconv.Quote(string(token)))
	}
}

func (p *parser) sum() *Expr {
	terms := []*Expr{p.product()}
	for p.accept('+') {
		terms = append(terms, p.product())
	}
	p.refuseMinus()
	return join(Sum, terms)
}

func (p *parser) refuseMinus() {
	if p.token == '-' {
		fail("a difference of kernels is in general %w (x·x′ − 1 gives x = 0 the variance −1); only add and multiply kernels and positive numbers", ErrIndefinite)
	}
}

func (p *parser) product() *Expr {
	terms := []*Expr{p.factor()}
	for p.accept('*') {
		terms = append(terms, p.factor())
	}
	return join(Product, terms)
}

func (p *parser) factor() *Expr {
	p.refuseMinus()
	if p.accept('(') {
		if p.depth++; p.depth > maxDepth {
			fail("its brackets nest more than %d deep", maxDepth)
		}
		e := p.sum()
		p.expect(')')
		p.depth--
		return e
	}
	if p.leaves++; p.leaves > maxLeaves {
		fail("it combines more than %d kernels and numbers", maxLeaves)
	}
	if p.token != scanner.Ident {
		e, state := leaf(Constant), Fixed
		if p.accept('~') {
			state = Started
		} else if p.token != scanner.Int && p.token != scanner.Float {
			p.expected("a kernel, such as rbf, or a number")
		}
		p.value(e.Others[0], state)
		return e
	}
	e := leaf(family(p.TokenText()))
	p.accept(scanner.Ident)
	if p.accept('(') && !p.accept(')') {
		seen := map[string]bool{}
		for more := true; more; more = p.accept(',') {
			p.argument(e, seen)
		}
		p.expect(')')
	}
	return e
}

func family(name string) Family {
	lower := strings.ToLower(name)
	if f, ok := aliases[lower]; ok {
		return f
	}
	if i := slices.Index(familyNames, lower); i >= 0 {
		return Family(i)
	}
	known := familyNames[Constant:]
	if near := spell.Nearest(name, known); near != "" {
		fail("there is no kernel %q; did you mean %q? The kernels are %s", name, near, strings.Join(known, ", "))
	}
	fail("there is no kernel %.40q; the kernels are %s", name, strings.Join(known, ", "))
	return 0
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

func (p *parser) argument(e *Expr, seen map[string]bool) {
	name, names := p.TokenText(), e.arguments()
	if name == "length_scale" {
		name = "length"
	}
	switch {
	case names == nil:
		fail("%s takes no arguments; scale it as in 2 * %[1]s", e.Family)
	case p.token != scanner.Ident:
		p.expected("a name: " + e.Family.String() + " takes " + strings.Join(names, ", "))
	case !slices.Contains(names, name):
		fail("%s has no %.40q; it takes %s", e.Family, name, strings.Join(names, ", "))
	}
	byGamma := e.Family == RBF && name == "gamma"
	if byGamma {
		name = "length"
	}
	if seen[name] {
		fail("the %s of %s is given twice", name, e.Family)
	}
	seen[name] = true
	p.accept(scanner.Ident)
	if name == "ard" {
		e.PerColumn = true
		return
	}
	state := Started
	if !p.accept('~') {
		p.expect('=')
		state = Fixed
	}
	if name != "length" {
		p.value(e.Others[slices.Index(names, name)], state)
		return
	}
	role, list := e.Lengths[0].Role, p.accept('[')
	e.Lengths, e.PerColumn = nil, e.PerColumn || list
	for more := true; more; more = list && p.accept(',') {
		length := &Param{Role: role}
		if byGamma {
			length.Role = Gamma
		}
		if p.value(length, state); byGamma {
			length.Role, length.Value = role, 1/math.Sqrt(2*length.Value)
		}
		e.Lengths = append(e.Lengths, length)
	}
	if list {
		p.expect(']')
	}
}

func (p *parser) value(param *Param, state State) {
	negative := p.accept('-')
	v, err := strconv.ParseFloat(p.TokenText(), 64)
	if p.token == scanner.Ident || err != nil {
		p.expected("a number")
	}
	p.accept(p.token)
	switch {
	case negative && (param.Role == Offset || param.Role == Variance):
		fail("with a negative %s it is %w; make the %[1]s positive", param.Name(), ErrIndefinite)
	case param.Role == Degree && (negative || state != Fixed || v != math.Floor(v) || v < 1 || v > maxDegree):
		fail("the degree must be fixed at a whole number from 1 to %d, as in degree=2", maxDegree)
	case param.Role == Offset && state == Fixed && v == 0:
	case negative || v < 1e-150 || v > 1e150:
		fail("the %s must be positive, between 1e-150 and 1e150", param.Name())
	}
	param.State, param.Value = state, v
}
