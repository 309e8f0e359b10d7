package trace

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Source gives the values of named variables.
type Source interface {
	Has(name string) bool
	Read(name string, d data.Decl) (value.Value, error)
}

// Settings tunes [Bind].
type Settings struct {
	Rand       *rand.Rand // for the transformed data
	Output     io.Writer  // for print, or nil; it must be safe for concurrent use
	NoJacobian bool
}

// A Bound is a program with its data and transformed data. It is immutable.
type Bound struct {
	// Variables are those of the parameters, transformed parameters and
	// generated quantities, in order.
	Variables []Variable
	// Dim is the number of unconstrained parameters.
	Dim int
	// Profiles are those of the transformed data.
	Profiles Profiles

	program    *check.Program
	output     io.Writer
	noJacobian bool
	globals    []slot
	containers map[*value.Container]bool // of the globals
	held       int
}

// A Variable is one that a draw holds.
type Variable struct {
	*check.Declare
	Decl  data.Decl
	Block syntax.BlockKind
	// A parameter has the unconstrained coordinates from First up to End.
	First, End int
}

// Bind reads and checks the data, runs the transformed data block, and finds
// the sizes of all the variables.
func Bind(ctx context.Context, program *check.Program, source Source, s Settings) (*Bound, error) {
	p := &Bound{Profiles: Profiles{}, program: program, output: s.Output, noJacobian: s.NoJacobian, containers: map[*value.Container]bool{}}
	b := graph.NewBuilder()
	b.Rand = s.Rand
	m := p.newMachine(ctx, b)
	m.frame, m.output, m.profiles = make([]slot, program.Slots), s.Output, p.Profiles
	if err := m.read(source); err != nil {
		return nil, err
	}
	err := m.protect(func() {
		m.block(syntax.TransformedDataBlock)
		p.held = m.held
		m.measure()
	})
	if err != nil {
		return nil, err
	}
	p.globals = make([]slot, program.Slots)
	for _, d := range slices.Concat(program.Blocks[syntax.DataBlock].Vars, program.Blocks[syntax.TransformedDataBlock].Vars) {
		p.globals[d.Slot] = m.frame[d.Slot]
		p.containers[m.frame[d.Slot].Container] = true
	}
	return p, nil
}

// Program returns the program that was bound.
func (p *Bound) Program() *check.Program { return p.program }

// DataLen is the number of scalars in a variable of the data or transformed data, or 0.
func (p *Bound) DataLen(slot int) int {
	if slot >= len(p.globals) {
		return 0
	}
	return p.globals[slot].Len()
}

func (p *Bound) isData(v value.Value) bool { return v.IsScalar() || p.containers[v.Container] }

// read reads the data block. It reports several faults, but stops at one in a
// variable on which later sizes or bounds depend.
func (m *machine) read(source Source) error {
	var faults syntax.Errors
	for _, s := range m.bound.program.Blocks[syntax.DataBlock].Vars {
		err := m.protect(func() {
			v, err := source.Read(s.Name, m.sizes(s))
			if err != nil {
				m.fail(s, "%v", err)
			}
			m.frame[s.Slot].Value = v
			m.validate(s, "data")
		})
		e, ok := err.(*Error) //nolint:errorlint // protect does not wrap
		if !ok && err != nil {
			return err
		}
		if ok {
			faults = append(faults, syntax.Errorf(e.At, "%s", e.Message))
			if m.bound.program.Sizing[s.Slot] || e.limit || len(faults) == syntax.MaxErrors {
				break
			}
		}
	}
	if faults != nil {
		return faults
	}
	return nil
}

func (m *machine) measure() {
	p, scalars := m.bound, 0.0
	for _, block := range []syntax.BlockKind{syntax.ParametersBlock, syntax.TransformedParametersBlock, syntax.GeneratedQuantitiesBlock} {
		for _, s := range p.program.Blocks[block].Vars {
			v := Variable{Declare: s, Decl: m.sizes(s), Block: block, First: p.Dim}
			if scalars += weight(v.Decl); scalars > MaxScalars {
				m.refuse(s, "with %v %s, a draw would hold %.0f numbers; the limit is %d", v.Decl, s.Name, scalars, MaxScalars)
			}
			if block == syntax.ParametersBlock {
				m.call.Name = s.Name
				p.Dim += m.freeLen(s.Type, v.Decl)
			}
			v.End = p.Dim
			p.Variables = append(p.Variables, v)
		}
	}
}

func (m *machine) freeLen(t *check.Sized, d data.Decl) int {
	if d.Kind != value.Tuple {
		return library.Constraint{Type: t.Name}.FreeLen(&m.call, d.Kind, d.Shape)
	}
	n := 0
	for i, field := range d.Fields {
		n += m.freeLen(t.Fields[i], field)
	}
	return n * value.Count(d.Shape)
}

// constraint evaluates the constraint of a type that is not a tuple.
func (m *machine) constraint(t *check.Sized) library.Constraint {
	at, name := m.at, m.call.Name
	limit := func(e check.Expr) *value.Value {
		if e == nil {
			return nil
		}
		v := m.eval(e)
		return &v
	}
	k := library.Constraint{Type: t.Name, Lower: limit(t.Lower), Upper: limit(t.Upper), Offset: limit(t.Offset), Multiplier: limit(t.Multiplier)}
	m.at, m.call.Name = at, name
	return k
}

// leaves visits the parts of v that are not tuples, in the order of memory.
func leaves(t *check.Sized, v value.Value, name string, visit func(t *check.Sized, v value.Value, name string)) {
	switch {
	case v.Kind != value.Tuple:
		visit(t, v, name)
	case len(v.Shape) == 0:
		for i, field := range v.Fields {
			leaves(t.Fields[i], field, name+"."+strconv.Itoa(i+1), visit)
		}
	default:
		for i := range v.Shape[0] {
			leaves(t, v.Element(i), name+"["+strconv.Itoa(i+1)+"]", visit)
		}
	}
}

// validate checks a variable against its constraint.
func (m *machine) validate(s *check.Declare, what string) {
	if s.Type.Constrained() {
		defer m.cut(len(m.Guards()))
		m.at, m.call.Name = &s.Span, what
		leaves(s.Type, m.frame[s.Slot].Value, s.Name, func(t *check.Sized, v value.Value, name string) {
			m.constraint(t).Check(&m.call, name, v)
		})
	}
}

// cut notes that the guards from that one on narrow the support on purpose.
func (m *machine) cut(from int) {
	if m.origins {
		m.rec.Cuts = append(m.rec.Cuts, m.Guards()[from:]...)
	}
}

// block runs a block, and checks its variables.
func (m *machine) block(kind syntax.BlockKind) {
	b := &m.bound.program.Blocks[kind]
	if m.sequence(b.Stmts); m.Path() == nowhere {
		panic(m.failure)
	}
	for _, s := range b.Vars {
		m.validate(s, kind.String())
	}
}
