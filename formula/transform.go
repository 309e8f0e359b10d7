package formula

import (
	"math"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// A Transform is a response that can be taken back to its column y. With v the
// response as it is modelled, y = Outer(Bend(Inner(v))).
type Transform struct {
	Column       string
	Inner, Outer Affine
	Bend         Bend
}

// An Affine is the function Slope·x + Shift.
type Affine struct{ Slope, Shift float64 }

// At returns the function's value.
func (a Affine) At(x float64) float64 { return a.Slope*x + a.Shift }

// A Bend is what undoes the one step of a [Transform] that is not affine.
type Bend uint8

// The bends.
const (
	NoBend Bend = iota
	ExpBend
	SquareBend
	LogisticBend
)

// Forward returns the response as it is modelled, for a value of the column.
func (t Transform) Forward(y float64) float64 {
	x := (y - t.Outer.Shift) / t.Outer.Slope
	if t.Bend != NoBend {
		x = expr.Functions[[]string{ExpBend: "log", SquareBend: "sqrt", LogisticBend: "logit"}[t.Bend]](x)
	}
	return (x - t.Inner.Shift) / t.Inner.Slope
}

// Transform returns how the only response is made of one column: by arithmetic with
// numbers, scale(), and at most one logarithm, square root or logit.
func (c *Coding) Transform() (t Transform, ok bool) {
	if len(c.formula.responses) != 1 {
		return t, false
	}
	t.Inner, t.Outer = Affine{Slope: 1}, Affine{Slope: 1}
	step := &t.Inner
	then := func(slope, shift float64) { *step = Affine{slope * step.Slope, slope*step.Shift + shift} }
	bend := func(bend Bend, slope float64) {
		ok = t.Bend == NoBend
		then(slope, 0)
		t.Bend, step = bend, &t.Outer
	}
	n := c.formula.responses[0].Bare()
	for ok = true; ok && n.Kind != expr.Name; {
		args := n.Args
		if n.Kind == expr.Call {
			args, _ = arguments(n, functions[n.Text].parameters)
		}
		if len(args) == 0 {
			return t, false
		}
		inside, k, constant, first := args[0], math.NaN(), false, false
		if len(args) > 1 && args[1] != nil {
			if k, constant = args[1].Constant(); !constant && n.Kind == expr.Binary {
				k, constant = args[0].Constant()
				inside, first = args[1], true
			}
		}
		switch l := c.saved.Learnt[n.String()]; {
		case n.Text == "I", n.Text == "as.numeric":
		case n.Text == "scale" && l != nil && len(l.Numbers) == 2:
			then(l.Numbers[1], l.Numbers[0])
		case n.Is(expr.Unary, "-"):
			then(-1, 0)
		case n.Text == "log" && args[1] == nil:
			bend(ExpBend, 1)
		case n.Text == "log2":
			bend(ExpBend, math.Ln2)
		case n.Text == "log10":
			bend(ExpBend, math.Ln10)
		case n.Text == "log1p":
			bend(ExpBend, 1)
			then(1, -1)
		case n.Text == "sqrt", n.Text == "^" && k == 0.5 && !first:
			bend(SquareBend, 1)
		case n.Text == "logit", n.Text == "qlogis":
			bend(LogisticBend, 1)
		case !constant:
			ok = false
		case n.Text == "log":
			bend(ExpBend, math.Log(k))
		case n.Text == "+":
			then(1, -k)
		case n.Text == "-" && first:
			then(-1, k)
		case n.Text == "-":
			then(1, k)
		case n.Text == "*":
			then(1/k, 0)
		case n.Text == "/" && !first:
			then(k, 0)
		default:
			ok = false
		}
		n = inside.Bare()
	}
	t.Column = n.Text
	return t, ok
}

// ResponseNames returns the responses as they are written.
func (f *Formula) ResponseNames() (names []string) {
	for _, n := range f.responses {
		names = append(names, nameOf(n))
	}
	return names
}
