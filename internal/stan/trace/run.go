package trace

import (
	"context"
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Request says what to run.
type Request struct {
	// Point holds the unconstrained parameters or, with Constrained, the
	// parameters themselves as Recording.Draw orders them.
	Point       []graph.Val
	Constrained bool
	// Last is the last block to run. Only ModelBlock runs the model.
	Last syntax.BlockKind
	// Print lets print write. The point must then be known.
	Print bool
	// Origins fills in Recording.Terms and Recording.Uses.
	Origins bool
	// Profiles, unless nil, is added to.
	Profiles Profiles
}

// A Recording is the outcome of a run.
type Recording struct {
	Density graph.Val
	// Draw holds the scalars of the variables of the blocks that were run, in
	// the order of [Bound.Names]. A run of the model leaves it empty.
	Draw []graph.Val
	// Prints is not 0 where the program would have printed.
	Prints graph.Val
	// Fragile means that a failed guard may stand for a fault that must end the
	// run. Running again on constants tells which.
	Fragile bool
	// Obstacle is where the run gave [ErrNeedsValue].
	Obstacle syntax.Span
	Steps    int

	Terms []Term
	Uses  []Use
	// Values holds the variables that were computed, as Bound.Variables orders
	// them. It too needs Request.Origins.
	Values []value.Value
	// Parameters are the parameters, with a tuple's fields apart. Cuts are the
	// guards of reject and of declared constraints. Both need Request.Origins.
	Parameters []Parameter
	Cuts       []graph.Guard

	target, jacobian []graph.Val
}

// A Parameter is a parameter that is not a tuple.
type Parameter struct {
	*check.Declare
	Constraint library.Constraint
	Value      value.Value
}

// Run runs the program on b. The error is an [*Error], [ErrNeedsValue] or the
// context's; the Recording then holds what was done before it.
func (p *Bound) Run(ctx context.Context, b *graph.Builder, r Request) (*Recording, error) {
	m := p.resume(ctx, b)
	if m.origins, m.profiles = r.Origins, r.Profiles; r.Print {
		m.output = p.output
	}
	err := m.protect(func() {
		m.parameters(r.Point, r.Constrained)
		m.report(syntax.ParametersBlock, r)
		for kind := syntax.TransformedParametersBlock; kind <= r.Last; kind++ {
			if kind != syntax.ModelBlock || kind == r.Last {
				m.block(kind)
				m.report(kind, r)
			}
		}
		if r.Last == syntax.ModelBlock {
			m.rec.Density = m.total()
		}
		m.poll()
	})
	rec := m.rec
	rec.Steps, rec.target, rec.jacobian = m.steps, nil, nil
	return &rec, err
}

// resume returns a machine that has run the transformed data.
func (p *Bound) resume(ctx context.Context, b *graph.Builder) *machine {
	m := p.newMachine(ctx, b)
	m.frame, m.held = slices.Clone(p.globals), p.held
	return m
}

// of returns the variables of a block.
func (p *Bound) of(block syntax.BlockKind) []Variable {
	from := func(block syntax.BlockKind) int {
		i, _ := slices.BinarySearchFunc(p.Variables, block, func(v Variable, b syntax.BlockKind) int { return int(v.Block) - int(b) })
		return i
	}
	return p.Variables[from(block):from(block+1)]
}

func (m *machine) report(block syntax.BlockKind, r Request) {
	for _, v := range m.bound.of(block) {
		x := m.frame[v.Slot].Value
		if r.Origins {
			m.rec.Values = append(m.rec.Values, x)
		}
		if r.Last == syntax.ModelBlock {
			continue
		}
		before := len(m.rec.Draw)
		eachScalar(&x, func(s *graph.Val) { m.rec.Draw = append(m.rec.Draw, *s) })
		if len(m.rec.Draw)-before != scalarCount(v.Decl) {
			m.fail(v, "%s is declared %v, but the value assigned is %s", v.Name, v.Decl, describe(x))
		}
	}
}

func (m *machine) parameters(point []graph.Val, constrained bool) {
	for _, v := range m.bound.of(syntax.ParametersBlock) {
		if constrained {
			point = m.given(v, point)
		} else {
			m.constrain(v, point[v.First:v.End])
		}
	}
}

// given sets a parameter to the first scalars of a draw, and returns the rest.
func (m *machine) given(v Variable, draw []graph.Val) []graph.Val {
	x := build(v.Type, v.Decl, unset)
	eachScalar(&x, func(s *graph.Val) { *s, draw = draw[0], draw[1:] })
	m.frame[v.Slot].Value = x
	return draw
}

func (m *machine) constrain(v Variable, free []graph.Val) {
	m.stmt, m.at, m.call.Name = &v.Span, &v.Span, v.Name
	m.frame[v.Slot].Value = build(v.Type, v.Decl, func(t *check.Sized, d data.Decl) value.Value {
		n, first := m.freeLen(t, d), len(m.rec.Uses)
		constraint := m.constraint(t)
		x, jacobian := constraint.Constrain(&m.call, d.Kind, d.Shape, free[:n])
		if m.origins {
			m.rec.Parameters = append(m.rec.Parameters, Parameter{v.Declare, constraint, x})
		}
		if free = free[n:]; t.Constrained() {
			m.add(Term{Kind: Transform, Value: jacobian, FirstUse: first}, nil)
		}
		return x
	})
}

// unconstrain returns the coordinates of a parameter's present value.
func (m *machine) unconstrain(v Variable) (free []graph.Val) {
	m.at = &v.Span
	leaves(v.Type, m.frame[v.Slot].Value, v.Name, func(t *check.Sized, x value.Value, _ string) {
		free = append(free, m.constraint(t).Unconstrain(&m.call, x)...)
	})
	return free
}
