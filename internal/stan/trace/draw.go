package trace

import (
	"context"
	"math"
	"strconv"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// eachPosition visits a container's positions, counted from 0, with the first
// index running fastest, as CmdStan writes them.
func eachPosition(shape []int, visit func(index []int)) {
	index := make([]int, len(shape))
	for range value.Count(shape) {
		visit(index)
		for k := range index {
			if index[k]++; index[k] < shape[k] {
				break
			}
			index[k] = 0
		}
	}
}

// eachScalar visits the scalars of v in the order of a draw.
func eachScalar(v *value.Value, visit func(*graph.Val)) {
	switch {
	case v.IsScalar():
		visit(&v.X)
	case v.Kind == value.Tuple && len(v.Shape) == 0:
		for i := range v.Fields {
			eachScalar(&v.Fields[i], visit)
		}
	default:
		strides, width := make([]int, len(v.Shape)), v.Kind.Width()
		for k := range strides {
			strides[k] = stride(v.Kind, v.Shape, k)
		}
		eachPosition(v.Shape, func(index []int) {
			offset := 0
			for k, i := range index {
				offset += i * strides[k]
			}
			if v.Kind == value.Tuple {
				eachScalar(&v.Fields[offset], visit)
				return
			}
			for part := range width {
				visit(&v.Data[width*offset+part])
			}
		})
	}
}

func scalarCount(d data.Decl) int {
	each := d.Kind.Width()
	if d.Kind == value.Tuple {
		each = 0
		for _, field := range d.Fields {
			each += scalarCount(field)
		}
	}
	return each * value.Count(d.Shape)
}

// Names names the variable's scalars, in the order of a draw.
func (v Variable) Names() []string { return appendNames(nil, []byte(v.Name), v.Decl) }

func appendNames(names []string, stem []byte, d data.Decl) []string {
	eachPosition(d.Shape, func(index []int) {
		name, separator := stem, byte('[')
		for _, i := range index {
			name, separator = strconv.AppendInt(append(name, separator), int64(i+1), 10), ','
		}
		if len(index) > 0 {
			name = append(name, ']')
		}
		switch {
		case d.Kind == value.Tuple:
			for i, field := range d.Fields {
				names = appendNames(names, strconv.AppendInt(append(name, '.'), int64(i+1), 10), field)
			}
		case d.Kind.IsComplex():
			names = append(names, string(name)+".real", string(name)+".imag")
		default:
			names = append(names, string(name))
		}
	})
	return names
}

// Len is the number of scalars that a draw holds for the blocks up to last.
func (p *Bound) Len(last syntax.BlockKind) (n int) {
	for _, v := range p.Variables {
		if v.Block <= last {
			n += scalarCount(v.Decl)
		}
	}
	return n
}

// Unconstrain overwrites the coordinates in x of each parameter that source has.
func (p *Bound) Unconstrain(x []float64, source Source) error {
	m := p.resume(context.Background(), graph.NewBuilder())
	point := graph.Consts(x)
	err := m.protect(func() {
		for _, v := range p.of(syntax.ParametersBlock) {
			if !source.Has(v.Name) {
				m.constrain(v, point[v.First:v.End])
				continue
			}
			given, err := source.Read(v.Name, v.Decl)
			if err != nil {
				m.fail(v, "%v", err)
			}
			m.frame[v.Slot].Value = given
			m.mend(v, "initial value")
			for i, u := range m.unconstrain(v) {
				if point[v.First+i] = u; finite.Not(u.Float()) {
					m.fail(v, "the initial value of %s must be finite, and strictly within its constraint", v.Name)
				}
			}
		}
	})
	if err == nil {
		for i, u := range point {
			x[i] = u.Float()
		}
	}
	return err
}

// Mend stores in dst the parameters of a draw, moved onto their constraints
// where they miss them by no more than rounding.
func (p *Bound) Mend(dst, draw []float64) error {
	m := p.resume(context.Background(), graph.NewBuilder())
	rest := graph.Consts(draw)
	return m.protect(func() {
		for _, v := range p.of(syntax.ParametersBlock) {
			rest = m.given(v, rest)
			m.mend(v, "saved draw")
			eachScalar(&m.frame[v.Slot].Value, func(s *graph.Val) { dst[0], dst = s.Float(), dst[1:] })
		}
	})
}

// UnconstrainDraw returns the coordinates of the parameters of a draw.
func (p *Bound) UnconstrainDraw(draw []float64) (x []float64, err error) {
	m := p.resume(context.Background(), graph.NewBuilder())
	rest := graph.Consts(draw)
	err = m.protect(func() {
		for _, v := range p.of(syntax.ParametersBlock) {
			rest = m.given(v, rest)
			m.mend(v, "saved draw")
			for _, u := range m.unconstrain(v) {
				x = append(x, u.Float())
			}
		}
	})
	return x, err
}

// rounding is how far a value may be moved, relative to the largest in its
// variable. CmdStan used to write six digits.
const rounding = 1e-4

// mend checks a parameter's present value, and moves it onto its constraint if it is close.
func (m *machine) mend(v Variable, what string) {
	fault := m.protect(func() { m.validate(v.Declare, what) })
	if fault == nil {
		return
	}
	given := flatten(nil, m.frame[v.Slot].Value)
	if m.protect(func() { m.project(v) }) != nil {
		panic(fault)
	}
	largest, moved := 0.0, 0.0
	for i, x := range flatten(nil, m.frame[v.Slot].Value) {
		largest, moved = max(largest, math.Abs(x.Float())), max(moved, math.Abs(x.Float()-given[i].Float()))
	}
	if !(moved <= rounding*largest) {
		panic(fault)
	}
}

// project moves a parameter onto its constraint.
func (m *machine) project(v Variable) {
	m.constrain(v, m.unconstrain(v))
}
