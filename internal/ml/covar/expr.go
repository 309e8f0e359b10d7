// Package covar parses kernel expressions and evaluates them, with their
// derivatives. Package kernel documents the language.
package covar

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Role says what a parameter measures.
type Role uint8

// The roles of parameters.
const (
	Variance Role = iota
	Length
	Width // the length of a periodic kernel, which is relative to the period
	Period
	Alpha
	Gamma
	Offset
	Degree
)

var roleNames = [...]string{"variance", "length", "length", "period", "alpha", "gamma", "offset", "degree"}

// A State says how much the expression tells of a parameter.
type State uint8

// The states of parameters.
const (
	Open    State = iota // left out
	Started              // given with ~, as a start
	Fixed                // given with =
)

// A Param is one number of a kernel.
type Param struct {
	Role   Role
	State  State
	Value  float64
	Column int // from 1, or 0 if it serves every column

	index int // in Params, once an Evaluator is made
}

// Name returns the parameter's name in an expression.
func (p *Param) Name() string { return roleNames[p.Role] }

// A Family is a kind of node.
type Family uint8

// The families. Those from RBF on have length scales.
const (
	Sum Family = iota
	Product
	Constant
	Linear
	Polynomial
	RBF
	Matern12
	Matern32
	Matern52
	RationalQuadratic
	Periodic
)

var familyNames = []string{"", "", "constant", "linear", "polynomial", "rbf", "matern12", "matern32", "matern52", "rq", "periodic"}

func (f Family) String() string { return familyNames[f] }

// An Expr is a kernel: a sum or product of Terms, or else a leaf with parameters.
type Expr struct {
	Family    Family
	Terms     []*Expr
	Lengths   []*Param // one, or one for each column
	Others    []*Param
	PerColumn bool
}

// leaf returns a kernel of the family with its parameters left out.
func leaf(f Family) *Expr {
	e := &Expr{Family: f}
	if f >= RBF {
		e.Lengths = []*Param{{Role: Length}}
	}
	switch f {
	case Constant:
		e.Others = []*Param{{Role: Variance}}
	case Polynomial:
		e.Others = []*Param{{Role: Degree, State: Fixed, Value: 3}, {Role: Gamma}, {Role: Offset}}
	case RationalQuadratic:
		e.Others = []*Param{{Role: Alpha}}
	case Periodic:
		e.Lengths[0].Role, e.Others = Width, []*Param{{Role: Period}}
	}
	return e
}

// Leaves lists the kernels that e combines, from left to right.
func (e *Expr) Leaves() []*Expr {
	if e.Terms == nil {
		return []*Expr{e}
	}
	var leaves []*Expr
	for _, t := range e.Terms {
		leaves = append(leaves, t.Leaves()...)
	}
	return leaves
}

// Params lists every parameter, from left to right.
func (e *Expr) Params() []*Param {
	var params []*Param
	for _, l := range e.Leaves() {
		params = append(append(params, l.Lengths...), l.Others...)
	}
	return params
}

// Learnt lists the parameters that are not fixed.
func (e *Expr) Learnt() []*Param {
	return slices.DeleteFunc(e.Params(), func(p *Param) bool { return p.State == Fixed })
}

// String writes e so that Parse reads it back exactly.
func (e *Expr) String() string { return e.format(-1, false) }

// Settled is String with every parameter fixed at its value, to so many digits
// or, given −1, exactly.
func (e *Expr) Settled(digits int) string { return e.format(digits, true) }

func (e *Expr) format(digits int, settled bool) string {
	number := func(p *Param) string { return strconv.FormatFloat(p.Value, 'g', digits, 64) }
	sign := func(p *Param) string {
		if settled {
			return "="
		}
		return [...]string{Open: "", Started: "~", Fixed: "="}[p.State]
	}
	var parts []string
	switch e.Family {
	case Sum, Product:
		for _, t := range e.Terms {
			text := t.format(digits, settled)
			if t.Family == Sum {
				text = "(" + text + ")"
			}
			parts = append(parts, text)
		}
		return strings.Join(parts, [...]string{Sum: " + ", Product: " * "}[e.Family])
	case Constant:
		if p := e.Others[0]; sign(p) != "" {
			return strings.TrimPrefix(sign(p), "=") + number(p)
		}
	}
	if len(e.Lengths) > 0 {
		var values []string
		for _, p := range e.Lengths {
			values = append(values, number(p))
		}
		list := strings.Join(values, ", ")
		if len(values) > 1 {
			list = "[" + list + "]"
		}
		if s := sign(e.Lengths[0]); s != "" {
			parts = append(parts, "length"+s+list)
		}
		if e.PerColumn && !settled && (len(values) == 1 || parts == nil) {
			parts = append(parts, "ard")
		}
	}
	for _, p := range e.Others {
		if sign(p) != "" {
			parts = append(parts, p.Name()+sign(p)+number(p))
		}
	}
	if parts == nil {
		return e.Family.String()
	}
	return e.Family.String() + "(" + strings.Join(parts, ", ") + ")"
}

// WithVariances returns e with an open variance in front of each term that has
// no number of its own.
func (e *Expr) WithVariances() *Expr {
	scaled := e.Family == Constant || e.Family == Sum
	for i, t := range e.Terms {
		if e.Family == Sum || t.Family == Sum {
			e.Terms[i] = t.WithVariances()
		}
		scaled = scaled || t.Family == Constant || t.Family == Sum
	}
	if scaled {
		return e
	}
	return join(Product, []*Expr{leaf(Constant), e})
}

// join combines terms, flattening those that are of the same family.
func join(f Family, terms []*Expr) *Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	e := &Expr{Family: f}
	for _, t := range terms {
		if t.Family == f {
			e.Terms = append(e.Terms, t.Terms...)
		} else {
			e.Terms = append(e.Terms, t)
		}
	}
	return e
}

// SetGamma fixes the gamma of each rbf and polynomial kernel that leaves it out,
// and reports whether there was one.
func (e *Expr) SetGamma(gamma float64) (found bool) {
	for _, l := range e.Leaves() {
		switch {
		case l.Family == RBF && l.Lengths[0].State == Open:
			l.Lengths[0].State, l.Lengths[0].Value, found = Fixed, 1/math.Sqrt(2*gamma), true
		case l.Family == Polynomial && l.Others[1].State == Open:
			l.Others[1].State, l.Others[1].Value, found = Fixed, gamma, true
		}
	}
	return found
}

// SetPerColumn asks for a length for each column wherever one is learnt, and
// reports whether any is.
func (e *Expr) SetPerColumn() (found bool) {
	for _, l := range e.Leaves() {
		if l.Lengths != nil && l.Lengths[0].State != Fixed {
			l.PerColumn, found = true, true
		}
	}
	return found
}

// Bind gives e, which is to see so many columns, a length for each where it
// asks for that.
func (e *Expr) Bind(columns int) error {
	for _, l := range e.Leaves() {
		if !l.PerColumn {
			continue
		}
		if n := len(l.Lengths); n > 1 && n != columns {
			return fmt.Errorf("the %s kernel has %d lengths for %d columns; give one length, or one for each column", l.Family, n, columns)
		}
		for len(l.Lengths) < columns {
			l.Lengths = append(l.Lengths, new(*l.Lengths[0]))
		}
		for j, p := range l.Lengths {
			p.Column = j + 1
		}
	}
	return nil
}

// Typical returns a value of p that suits columns with the given standard
// deviations. A typical pair of rows then has an rbf kernel of e⁻².
func (p *Param) Typical(sd []float64) float64 {
	var total float64
	for _, s := range sd {
		total += s * s
	}
	if p.Column > 0 {
		total = sd[p.Column-1] * sd[p.Column-1] * float64(len(sd))
	}
	if total == 0 {
		total = 1
	}
	switch p.Role {
	case Length, Period:
		return math.Sqrt(total / 2)
	case Gamma:
		return 1 / total
	}
	return 1
}

// Prepare parses a kernel for columns with the given standard deviations, and
// gives a typical value to each parameter that is left out.
func Prepare(text string, sd []float64) (*Expr, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	if err := e.Bind(len(sd)); err != nil {
		return nil, err
	}
	for _, p := range e.Params() {
		if p.State == Open {
			p.Value = p.Typical(sd)
		}
	}
	return e, nil
}

// Ready parses a kernel that must give a value to every parameter, and returns
// its evaluator.
func Ready(text string, columns int) (*Evaluator, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	for _, p := range e.Params() {
		if p.State == Open {
			return nil, fmt.Errorf("the kernel %s leaves out its %s; write it as %[2]s=1, say", e, p.Name())
		}
	}
	if err := e.Bind(columns); err != nil {
		return nil, err
	}
	return e.Evaluator(), nil
}
