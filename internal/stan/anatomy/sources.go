package anatomy

import (
	"maps"

	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// Data fold to constants, so the recording cannot say which datum a number came
// from. sources works that out from the program's text: for each variable, the
// variables of the data block whose values may have flowed into it.
type sources struct {
	of      map[int]set
	changed bool
	calls   map[*check.Call]bool // outside any function
}

// A set holds slots.
type set map[int]bool

func newSources(p *check.Program) *sources {
	s := &sources{of: map[int]set{}, changed: true, calls: map[*check.Call]bool{}}
	for _, d := range p.Blocks[syntax.DataBlock].Vars {
		s.of[d.Slot] = set{d.Slot: true}
	}
	for s.changed {
		s.changed = false
		for kind := syntax.TransformedDataBlock; kind <= syntax.ModelBlock; kind++ {
			for _, stmt := range p.Blocks[kind].Stmts {
				s.statement(stmt, nil)
			}
		}
	}
	return s
}

// read returns the sources of some expressions. Those of indexes count only if all is set.
func (s *sources) read(all bool, exprs ...check.Expr) set {
	found := set{}
	for _, e := range exprs {
		var parts []check.Expr
		switch e := e.(type) {
		case *check.Var:
			maps.Copy(found, s.of[e.Slot])
		case *check.Promote:
			parts = []check.Expr{e.X}
		case *check.Projection:
			parts = []check.Expr{e.X}
		case *check.Logical:
			parts = []check.Expr{e.X, e.Y}
		case *check.Conditional:
			parts = []check.Expr{e.Cond, e.Then, e.Else}
		case *check.List:
			parts = e.Items
		case *check.Call:
			if s.calls[e] = true; !sizes[e.Name] {
				parts = e.Args
			}
		case *check.Indexed:
			parts = []check.Expr{e.X}
			for _, index := range e.Indexes {
				if all {
					parts = append(parts, index.From, index.To)
				}
			}
		}
		if parts != nil {
			maps.Copy(found, s.read(all, parts...))
		}
	}
	return found
}

var sizes = map[string]bool{"size": true, "rows": true, "cols": true, "num_elements": true, "dims": true}

func (s *sources) flow(slot int, from ...set) {
	if s.of[slot] == nil {
		s.of[slot] = set{}
	}
	before := len(s.of[slot])
	for _, f := range from {
		maps.Copy(s.of[slot], f)
	}
	s.changed = s.changed || len(s.of[slot]) > before
}

// statement follows the assignments of a statement that runs under conditions with the given sources.
func (s *sources) statement(stmt check.Stmt, conditions set) {
	under := func(e ...check.Expr) set {
		inner := s.read(false, e...)
		maps.Copy(inner, conditions)
		return inner
	}
	switch stmt := stmt.(type) {
	case *check.Declare:
		s.flow(stmt.Slot, s.read(true, stmt.Value))
	case *check.Assign:
		for _, slot := range targets(stmt.Target) {
			s.flow(slot, s.read(true, stmt.Value), conditions)
		}
	case *check.Tilde:
		s.read(true, stmt.Density)
	case *check.Increment:
		s.read(true, stmt.Value)
	case *check.If:
		s.statement(stmt.Then, under(stmt.Cond))
		s.statement(stmt.Else, under(stmt.Cond))
	case *check.Loop:
		if stmt.Cond == nil && stmt.To == nil {
			s.flow(stmt.Slot, s.read(true, stmt.From))
		}
		s.statement(stmt.Body, under(stmt.Cond))
	case *check.Sequence:
		for _, inner := range stmt.Stmts {
			s.statement(inner, conditions)
		}
	}
}

// targets returns the variables that an assignment to e changes.
func targets(e check.Expr) (slots []int) {
	switch e := e.(type) {
	case *check.Var:
		return []int{e.Slot}
	case *check.Indexed:
		return targets(e.X)
	case *check.Projection:
		return targets(e.X)
	case *check.List:
		for _, item := range e.Items {
			slots = append(slots, targets(item)...)
		}
	}
	return slots
}
