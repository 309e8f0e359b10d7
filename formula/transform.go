package formula

import (
	"math"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// A Transform is a response that can be taken back to its column y. With v the
// response as it is modelled, y = Outer(Curve(Inner(v))).
type Transform struct {
	Column       string
	Inner, Outer Affine
	Curve        Curve
}

// An Affine is the function Slope·x + Shift.
type Affine struct{ Slope, Shift float64 }

// At returns the function's value.
func (a Affine) At(x float64) float64 { return a.Slope*x + a.Shift }

// A Curve is what undoes the one step of a [Transform] that is not affine.
type Curve uint8

// The curves.
const (
	Straight Curve = iota
	Exponential
	Square
	Logistic
)

// Forward returns the response as it is modelled, for a value of the column.
func (t Transform) Forward(y float64) float64 {
	x := (y - t.Outer.Shift) / t.Outer.Slope
	if t.Curve != Straight {
		x = expr.Functions[[]string{Exponential: "log", Square: "sqrt", Logistic: "logit"}[t.Curve]](x)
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
	curve := func(curve Curve, slope float64) {
		ok = t.Curve == Straight
		then(slope, 0)
		t.Curve, step = curve, &t.Outer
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
			curve(Exponential, 1)
		case n.Text == "log2":
			curve(Exponential, math.Ln2)
		case n.Text == "log10":
			curve(Exponential, math.Ln10)
		case n.Text == "log1p":
			curve(Exponential, 1)
			then(1, -1)
		case n.Text == "sqrt", n.Text == "^" && k == 0.5 && !first:
			curve(Square, 1)
		case n.Text == "logit", n.Text == "qlogis":
			curve(Logistic, 1)
		case !constant:
			ok = false
		case n.Text == "log":
			curve(Exponential, math.Log(k))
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
