package check

import (
	"strings"

	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// sequence checks statements in a scope of their own.
func (c *checker) sequence(stmts []syntax.Stmt) (checked []Stmt) {
	outer := len(c.names)
	for _, s := range stmts {
		if d, ok := s.(*syntax.Decl); ok {
			for _, v := range d.Vars {
				checked = append(checked, c.declaration(v, false))
			}
		} else {
			checked = append(checked, c.stmt(s))
		}
	}
	c.closeScope(outer)
	return checked
}

// scoped checks the body of a branch, loop or function.
func (c *checker) scoped(s syntax.Stmt) Stmt {
	if _, ok := s.(*syntax.Decl); ok {
		return &Sequence{Span: s.Where(), Stmts: c.sequence([]syntax.Stmt{s})}
	}
	return c.stmt(s)
}

// stmt returns nil or a partial statement after an error.
func (c *checker) stmt(s syntax.Stmt) (checked Stmt) {
	c.try(func() {
		c.descend()
		checked = c.stmtOrFail(s)
	})
	return checked
}

func (c *checker) stmtOrFail(s syntax.Stmt) Stmt {
	switch s := s.(type) {
	case *syntax.Block:
		return &Sequence{s.Span, c.sequence(s.Stmts), s.Profile}
	case *syntax.Assign:
		return c.assign(s)
	case *syntax.Tilde:
		return c.tilde(s)
	case *syntax.Increment:
		return c.increment(s)
	case *syntax.CallStmt:
		call := c.call(s.Call)
		if t := call.Info().Type; t.Kind != value.Void {
			c.fail(s, "%s returns %s, which is not used; assign it, or add it with \"target +=\"", s.Call.Name.Name, t)
		}
		return call
	case *syntax.Jump:
		if len(c.loops) == 0 {
			c.fail(s, "%s must be within a loop", s.Text())
		}
		loop := c.loops[len(c.loops)-1]
		loop.Exits = loop.Exits || s.Break
		return s
	case *syntax.Return:
		return c.leave(s)
	case *syntax.Message:
		m := &Message{Span: s.Span, Kind: s.Kind}
		for _, item := range s.Items {
			if text, ok := item.(*syntax.StringLit); ok {
				m.Items = append(m.Items, Item{Text: text.Value})
			} else {
				m.Items = append(m.Items, Item{X: c.expr(item)})
			}
		}
		return m
	case *syntax.If:
		branch := &If{Span: s.Span}
		c.try(func() { branch.Cond = c.condition(s.Cond) })
		if branch.Then = c.scoped(s.Then); s.Else != nil {
			branch.Else = c.scoped(s.Else)
		}
		return branch
	case *syntax.While:
		loop := &Loop{Span: s.Span}
		c.try(func() { loop.Cond = c.condition(s.Cond) })
		return c.loopBody(loop, s.Body)
	case *syntax.For:
		return c.forLoop(s)
	}
	panic("check: unknown statement")
}

func (c *checker) loopBody(loop *Loop, body syntax.Stmt) Stmt {
	c.loops = append(c.loops, loop)
	loop.Body = c.scoped(body)
	c.loops = c.loops[:len(c.loops)-1]
	return loop
}

func (c *checker) forLoop(s *syntax.For) Stmt {
	loop, t := &Loop{Span: s.Span}, value.Int.Type()
	if s.To != nil {
		c.try(func() { loop.From, loop.To = c.integer(s.From, "a loop's start"), c.integer(s.To, "a loop's end") })
	} else {
		loop.From = c.expr(s.From)
		switch t = loop.From.Info().Type; {
		case t.Dims > 0:
			t.Dims--
		case t.Kind.Rank() > 0:
			t = scalarOf(t.Kind).Type()
		default:
			c.fail(s.From, "a loop runs over a range, as in 1:N, or over a container, but this is %s", t)
		}
	}
	defer c.closeScope(len(c.names))
	v := c.declare(s.Var, t, "is the loop's variable")
	loop.Slot, v.varies = v.slot, loop.From != nil && loop.From.Info().varies
	return c.loopBody(loop, s.Body)
}

func (c *checker) leave(s *syntax.Return) Stmt {
	f := c.function
	for _, loop := range c.loops {
		loop.Exits = true
	}
	switch {
	case f == nil:
		c.fail(s, "return must be within a function")
	case s.Value == nil && f.Result.Kind != value.Void:
		c.fail(s, "%s must return %s", f.Name.Name, f.Result)
	case s.Value == nil:
		return &Return{Span: s.Span}
	case f.Result.Kind == value.Void:
		c.fail(s.Value, "%s is void, and cannot return a value", f.Name.Name)
	}
	return &Return{s.Span, c.assignable(c.expr(s.Value), f.Result, "the result of "+f.Name.Name)}
}

// within reports whether the code is in a function whose name has one of the suffixes.
func (c *checker) within(suffixes ...string) bool {
	for _, suffix := range suffixes {
		if c.function != nil && strings.HasSuffix(c.function.Name.Name, suffix) {
			return true
		}
	}
	return false
}

func (c *checker) needTarget(at syntax.Node, what string) {
	if c.block != syntax.ModelBlock && !c.within("_lp") {
		c.fail(at, "%s belongs in the model block, or in a function whose name ends in _lp", what)
	}
}

func (c *checker) needJacobian(at syntax.Node, what string) {
	if c.block != syntax.TransformedParametersBlock && !c.within("_jacobian") {
		c.fail(at, "%s belongs in transformed parameters, or in a function whose name ends in _jacobian", what)
	}
	if c.function != nil {
		c.function.jacobian = true
	}
}

func (c *checker) increment(s *syntax.Increment) Stmt {
	if s.Jacobian && c.visible["jacobian"] != nil {
		name := &syntax.Ident{Span: s.Span, Name: "jacobian"}
		c.old.Add(s, "a variable called jacobian (now a reserved word)")
		return c.assign(&syntax.Assign{Span: s.Span, Op: syntax.Plus, Target: name, Value: s.Value})
	}
	if s.Jacobian {
		c.needJacobian(s, `"jacobian +="`)
	} else {
		c.needTarget(s, `"target +="`)
	}
	x := c.expr(s.Value)
	if t := x.Info().Type; t.Kind == value.Tuple || t.Kind.IsComplex() {
		c.fail(s.Value, "only reals and containers of them can be added to the log density, but this is %s", t)
	}
	return &Increment{s.Span, s.Jacobian, x}
}
