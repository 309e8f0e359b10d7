// Package check resolves the names, types and overloads of a parsed Stan
// program, and enforces the rules of its blocks.
package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Check checks a program. The error is a [syntax.Errors].
func Check(tree *syntax.Program) (p *Program, err error) {
	c := &checker{old: tree.Old, functions: map[string][]*Function{}, visible: map[string]*variable{}}
	defer func() {
		if r := recover(); r != nil && r != abortAll {
			panic(r)
		}
		if len(c.errors) > 0 {
			p, err = nil, c.errors
		}
	}()
	c.defineFunctions(tree.Functions)
	p = &Program{Source: tree.Source}
	p.Sizing = map[int]bool{}
	c.function, c.slots, c.reads = nil, 0, p.Sizing
	for c.block = syntax.DataBlock; c.block < syntax.BlockCount; c.block++ {
		p.Blocks[c.block] = c.topLevel(tree.Blocks[c.block])
		c.reads = nil
	}
	p.Slots, p.Note = c.slots, c.old.Note()
	return p, nil
}

type checker struct {
	errors    syntax.Errors
	old       syntax.OldForms
	functions map[string][]*Function

	block    syntax.BlockKind
	function *Function // being checked, or nil
	loops    []*Loop
	visible  map[string]*variable
	names    []string // of the visible variables, in order
	slots    int
	depth    int          // of the tree at this point
	topSize  bool         // within the size of a block's variable
	reads    map[int]bool // the slots read, when it is not nil
}

type variable struct {
	at     syntax.Span
	typ    value.Type
	slot   int
	block  syntax.BlockKind
	fixed  string // why it cannot be assigned to, or ""
	varies bool
}

// An unwinding is the panic with which the checker leaves a faulty statement.
type unwinding uint8

const (
	abortStatement unwinding = iota
	abortAll
)

// report records an error and goes on.
func (c *checker) report(at syntax.Node, format string, args ...any) {
	c.errors = append(c.errors, syntax.Errorf(at, format, args...))
	if len(c.errors) >= syntax.MaxErrors {
		panic(abortAll)
	}
}

// fail records an error and gives up, as far as the nearest try.
func (c *checker) fail(at syntax.Node, format string, args ...any) {
	c.report(at, format, args...)
	panic(abortStatement)
}

func (c *checker) try(f func()) {
	depth := c.depth
	defer func() {
		c.depth, c.topSize = depth, false
		if r := recover(); r != nil && r != abortStatement {
			panic(r)
		}
	}()
	f()
}

func (c *checker) descend() {
	if c.depth++; c.function != nil {
		c.function.Height = max(c.function.Height, c.depth)
	}
}

func (c *checker) topLevel(stmts []syntax.Stmt) (b Block) {
	if c.block == syntax.ModelBlock {
		return Block{Stmts: c.sequence(stmts)}
	}
	for _, s := range stmts {
		if d, ok := s.(*syntax.Decl); ok {
			for _, v := range d.Vars {
				declared := c.declaration(v, true)
				b.Stmts, b.Vars = append(b.Stmts, declared), append(b.Vars, declared)
			}
		} else if c.onlyDeclares() {
			c.report(s, "the %s block holds only declarations; move this to transformed %[1]s", c.block)
		} else {
			b.Stmts = append(b.Stmts, c.stmt(s))
		}
	}
	return b
}

func (c *checker) onlyDeclares() bool {
	return c.block == syntax.DataBlock || c.block == syntax.ParametersBlock
}

// differentiates reports whether the code being checked may run with gradients.
func (c *checker) differentiates() bool {
	return c.block == syntax.FunctionsBlock || c.block >= syntax.ParametersBlock && c.block <= syntax.ModelBlock
}

// declare makes a variable visible until its scope is closed.
func (c *checker) declare(name *syntax.Ident, t value.Type, fixed string) *variable {
	if earlier := c.visible[name.Name]; earlier != nil {
		c.report(name, "%q is already declared, on line %d; choose another name", name.Name, earlier.at.Line())
	} else {
		c.names = append(c.names, name.Name)
	}
	v := &variable{name.Span, t, c.slots, c.block, fixed, c.differentiates()}
	c.visible[name.Name] = v
	c.slots++
	return v
}

// closeScope hides all but the first n variables.
func (c *checker) closeScope(n int) {
	for _, name := range c.names[n:] {
		delete(c.visible, name)
	}
	c.names = c.names[:n]
}

func (c *checker) lookUp(name *syntax.Ident) *variable {
	v := c.visible[name.Name]
	switch {
	case v != nil:
	case name.Name == "lp__":
		c.fail(name, `lp__ is no longer a variable; add to the log density with "target +=", and read it with target()`)
	case c.functions[name.Name] != nil:
		c.fail(name, "%q is a function; call it, as in %[1]s(…)", name.Name)
	default:
		c.fail(name, "unknown name %q%s", name.Name, suggestion(name.Name, c.names))
	}
	return v
}

func suggestion(name string, candidates []string) string {
	if near := spell.Nearest(name, candidates); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// defineFunctions declares all the functions before it checks any, so that
// they may call one another in any order.
func (c *checker) defineFunctions(all []*syntax.Function) {
	defined := map[*Function]*syntax.Function{}
	var order []*Function
	for _, s := range all {
		f := c.signature(s)
		i := slices.IndexFunc(c.functions[s.Name.Name], func(g *Function) bool {
			return slices.EqualFunc(f.Params, g.Params, value.Type.Equal)
		})
		if i < 0 {
			c.functions[s.Name.Name], order = append(c.functions[s.Name.Name], f), append(order, f)
		} else if earlier := c.functions[s.Name.Name][i]; defined[earlier] != nil && s.Body != nil || !earlier.Result.Equal(f.Result) {
			c.report(s.Name, "%s(%s) is already declared, on line %d", s.Name.Name, value.List(f.Params), earlier.Name.Line())
			continue
		} else {
			f = earlier
		}
		if s.Body != nil {
			defined[f] = s
		}
	}
	for _, f := range order {
		if s := defined[f]; s != nil {
			c.body(f, s)
		} else {
			c.report(f.Name, "%s is declared but never defined; occam cannot call C++, so write its body in Stan", f.Name.Name)
		}
	}
}

func (c *checker) signature(s *syntax.Function) *Function {
	f := &Function{Name: s.Name}
	if s.Result != nil {
		f.Result = typeOf(s.Result)
	}
	for _, p := range s.Params {
		f.Params, f.dataOnly = append(f.Params, typeOf(p.Type)), append(f.dataOnly, p.DataOnly)
	}
	name := s.Name.Name
	continuous, discrete := strings.HasSuffix(name, "_lpdf"), strings.HasSuffix(name, "_lpmf")
	switch {
	case normalised(name) != name:
		c.report(s.Name, "define %s; %s then follows from it", normalised(name), name)
	case !continuous && !discrete:
	case !f.Result.Is(value.Real) || len(f.Params) == 0:
		c.report(s.Name, "%s must take a variate and return a real", name)
	case continuous && f.Params[0].Kind == value.Int:
		c.report(s.Name, "the variate of %s is an int, so its name must end in _lpmf", name)
	case discrete && !allInts(f.Params[0]):
		c.report(s.Name, "the variate of %s is not an int, so its name must end in _lpdf", name)
	}
	return f
}

func (c *checker) body(f *Function, s *syntax.Function) {
	c.function, c.slots = f, 0
	for i, p := range s.Params {
		c.declare(p.Name, f.Params[i], "is an argument of the function; copy it to a local variable").varies = !p.DataOnly
	}
	errors := len(c.errors)
	f.Body, f.Slots = c.scoped(s.Body), c.slots
	if f.Result.Kind != value.Void && len(c.errors) == errors && !returns(f.Body) {
		c.report(s.Name, "%s can reach its end without returning a value", s.Name.Name)
	}
	c.closeScope(0)
}

// returns reports whether s ends its function. A loop may; the tracer catches
// one that then does not.
func returns(s Stmt) bool {
	switch s := s.(type) {
	case *Return:
		return true
	case *Message:
		return s.Kind != syntax.Print
	case *If:
		return returns(s.Then) && returns(s.Else)
	case *Loop:
		return returns(s.Body) || s.Cond != nil && s.Exits
	case *Sequence:
		return slices.ContainsFunc(s.Stmts, returns)
	}
	return false
}

func (c *checker) functionNames() []string { return slices.Sorted(maps.Keys(c.functions)) }
