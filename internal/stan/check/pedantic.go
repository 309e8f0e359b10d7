package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// A pedant follows the parameters through the text of a program. It takes a
// function's result to depend on all its arguments, and does not look inside.
type pedant struct {
	from        map[int]map[int]bool // for each slot, the parameters that flow into it
	used, prior map[int]bool
	tildes      map[int]bool // the variables that are always a whole variate
	grew        bool
	doubts      syntax.Errors
}

// Doubts returns what is legal in a program, but often a mistake. The clients know the first two by their words.
func (p *Program) Doubts() syntax.Errors {
	d := &pedant{from: map[int]map[int]bool{}, used: map[int]bool{}, prior: map[int]bool{}, grew: true}
	parameters := p.Blocks[syntax.ParametersBlock].Vars
	for _, v := range parameters {
		d.from[v.Slot] = map[int]bool{v.Slot: true}
	}
	for d.grew {
		d.grew, d.tildes, d.doubts = false, map[int]bool{}, nil
		for _, s := range slices.Concat(p.Blocks[syntax.TransformedParametersBlock].Stmts, p.Blocks[syntax.ModelBlock].Stmts) {
			d.statement(s, false)
		}
	}
	for _, v := range parameters {
		maps.Copy(d.used, d.read(v.Type.Lower, v.Type.Upper, v.Type.Offset, v.Type.Multiplier))
	}
	for _, v := range parameters {
		if !d.used[v.Slot] {
			d.doubt(v, "The parameter %s was declared but was not used in the density", v.Name)
		} else if !d.prior[v.Slot] {
			d.doubt(v, "The parameter %s has no priors, so it is uniform over its range", v.Name)
		}
	}
	return d.doubts
}

func (d *pedant) doubt(at syntax.Node, format string, args ...any) {
	d.doubts = append(d.doubts, syntax.Errorf(at, format, args...))
}

// read returns the parameters that flow into some expressions, which may be nil.
func (d *pedant) read(exprs ...Expr) map[int]bool {
	found := map[int]bool{}
	for _, e := range exprs {
		var parts map[int]bool
		switch e := e.(type) {
		case *Var:
			parts = d.from[e.Slot]
		case *Promote:
			parts = d.read(e.X)
		case *Projection:
			parts = d.read(e.X)
		case *Indexed:
			parts = d.read(e.X)
		case *Logical:
			parts = d.read(e.X, e.Y)
		case *List:
			parts = d.read(e.Items...)
		case *Conditional:
			d.decide(e.Cond)
			parts = d.read(e.Then, e.Else)
		case *Call:
			parts = d.call(e)
		}
		maps.Copy(found, parts)
	}
	return found
}

func (d *pedant) call(c *Call) map[int]bool {
	if slices.Contains([]string{"size", "rows", "cols", "num_elements", "dims"}, c.Name) {
		return nil
	}
	all := d.read(c.Args...)
	if c.User != nil && (c.User.jacobian || strings.HasSuffix(c.Name, "_lp")) {
		maps.Copy(d.used, all)
		maps.Copy(d.prior, all)
	} else if c.Form == LogDensity && len(c.Args) > 0 {
		maps.Copy(d.prior, d.read(c.Args[0]))
	}
	return all
}

func (d *pedant) decide(condition Expr) {
	read := d.read(condition)
	if maps.Copy(d.used, read); len(read) > 0 && !slices.ContainsFunc(d.doubts, func(e *syntax.Error) bool { return e.At == condition.Where() }) {
		d.doubt(condition, "This choice depends on a parameter, so the density may jump here, which gradients cannot see")
	}
}

func (d *pedant) assign(target Expr, from map[int]bool) {
	switch t := target.(type) {
	case *Indexed:
		d.assign(t.X, from)
	case *Projection:
		d.assign(t.X, from)
	case *List:
		for _, item := range t.Items {
			d.assign(item, from)
		}
	case *Var:
		all := maps.Clone(from)
		maps.Copy(all, d.from[t.Slot])
		d.from[t.Slot], d.grew = all, d.grew || len(all) > len(d.from[t.Slot])
	}
}

func (d *pedant) statement(s Stmt, inBranch bool) {
	switch s := s.(type) {
	case *Sequence:
		for _, inner := range s.Stmts {
			d.statement(inner, inBranch)
		}
	case *Declare:
		d.assign(&Var{Slot: s.Slot}, d.read(s.Value))
	case *Assign:
		d.assign(s.Target, d.read(s.Value))
	case *Call:
		d.read(s)
	case *If:
		d.decide(s.Cond)
		d.statement(s.Then, true)
		d.statement(s.Else, true)
	case *Loop:
		if d.decide(s.Cond); s.Cond == nil && s.To == nil {
			d.assign(&Var{Slot: s.Slot}, d.read(s.From))
		}
		d.statement(s.Body, inBranch)
	case *Increment:
		read := d.read(s.Value)
		// A density that is written out may be a prior for anything in it.
		if maps.Copy(d.used, read); !hasDensity(s.Value) {
			maps.Copy(d.prior, read)
		}
	case *Tilde:
		maps.Copy(d.used, d.read(s.Density))
		d.variate(s.Density.Args[0], inBranch)
	}
}

// hasDensity reports whether a call is, or is made of, one to a distribution's function.
func hasDensity(e Expr) bool {
	c, ok := e.(*Call)
	return ok && (c.Form != Plain || slices.ContainsFunc(c.Args, hasDensity))
}

func (d *pedant) variate(e Expr, inBranch bool) {
	switch e := e.(type) {
	case *Var:
		if d.from[e.Slot][e.Slot] && !inBranch {
			if d.tildes[e.Slot] {
				d.doubt(e, "The parameter %s is on the left of more than one ~, so its priors are multiplied", e.Name)
			}
			d.tildes[e.Slot] = true
		}
	case *Call:
		if slices.Contains(bending, e.Name) && len(d.read(e)) > 0 {
			d.doubt(e, "This is not linear in the parameters, so its distribution needs the log of a Jacobian added to the target")
		}
	}
}

var bending = strings.Fields("log log1p log2 log10 exp expm1 sqrt square inv inv_sqrt inv_square logit inv_logit Phi inv_Phi pow ^ .^")
