package density

import (
	"fmt"
	"math"
	"strconv"
)

// An Arg is one argument of a density written in Go. If Lower and Upper are both
// zero, it is unbounded.
type Arg struct {
	Name         string // "" means x[i] for the i-th argument, counted from 1
	Lower, Upper float64
}

// Real returns an unbounded argument.
func Real(name string) Arg { return Arg{Name: name} }

// Positive returns an argument that is greater than zero.
func Positive(name string) Arg { return Arg{name, 0, math.Inf(1)} }

// Between returns an argument within bounds, of which either may be infinite.
func Between(name string, lower, upper float64) Arg { return Arg{name, lower, upper} }

// Vector returns n unbounded arguments, name[1] to name[n].
func Vector(name string, n int) Args {
	args := make(Args, max(n, 0))
	for i := range args {
		args[i].Name = name + "[" + strconv.Itoa(i+1) + "]"
	}
	return args
}

// Args lists the arguments of a density. Samplers work on all of ℝⁿ, so the
// coordinate of an argument with one bound is the logarithm of its distance
// from that bound, and with two bounds it is the logit of its place between them.
type Args []Arg

// A Bounded is a Target whose coordinates stand for [Args]. Functions given to a
// sampler, such as a proposal, see those arguments on their own scale. With any
// other target they see its coordinates.
type Bounded interface {
	Target
	Arguments() Args
}

func (a Arg) bounds() (lower, upper bool) {
	free := a.Lower == 0 && a.Upper == 0
	return !free && !math.IsInf(a.Lower, -1), !free && !math.IsInf(a.Upper, 1)
}

// constrain returns the argument at coordinate u, its derivative, the log of
// that derivative's size, and the derivative of the log.
func (a Arg) constrain(u float64) (x, slope, logSlope, dLogSlope float64) {
	switch lower, upper := a.bounds(); {
	case lower && upper:
		width, tail := a.Upper-a.Lower, math.Exp(-math.Abs(u))
		near := tail / (1 + tail) // the share of the width to the nearer bound
		slope, logSlope = width*near*(1-near), math.Log(width)-math.Abs(u)-2*math.Log1p(tail)
		if u < 0 {
			return a.Lower + width*near, slope, logSlope, 1 - 2*near
		}
		return a.Upper - width*near, slope, logSlope, 2*near - 1
	case lower:
		slope = math.Exp(u)
		return a.Lower + slope, slope, u, 1
	case upper:
		slope = -math.Exp(u)
		return a.Upper + slope, slope, u, 1
	}
	return u, 1, 0, 0
}

// Constrain stores in dst the arguments at the coordinates u, which may be dst.
func (args Args) Constrain(dst, u []float64) {
	for i, a := range args {
		dst[i], _, _, _ = a.constrain(u[i])
	}
}

// LogJacobian returns what a log density of the arguments gains when it is taken
// as one of the coordinates u.
func (args Args) LogJacobian(u []float64) (sum float64) {
	for i, a := range args {
		_, _, logSlope, _ := a.constrain(u[i])
		sum += logSlope
	}
	return sum
}

// Unconstrain stores in dst the coordinates of the arguments x, which may be
// dst. They are not finite on or outside the bounds.
func (args Args) Unconstrain(dst, x []float64) {
	for i, a := range args {
		switch lower, upper := a.bounds(); {
		case lower && upper:
			dst[i] = math.Log((x[i] - a.Lower) / (a.Upper - x[i]))
		case lower:
			dst[i] = math.Log(x[i] - a.Lower)
		case upper:
			dst[i] = math.Log(a.Upper - x[i])
		default:
			dst[i] = x[i]
		}
	}
}

func (args Args) variables() []Variable {
	variables := make([]Variable, len(args))
	for i, a := range args {
		variables[i].Name = a.Name
		if a.Name == "" {
			variables[i].Name = "x[" + strconv.Itoa(i+1) + "]"
		}
	}
	return variables
}

func (args Args) check() error {
	seen := map[string]bool{}
	for i, v := range args.variables() {
		if a := args[i]; !(a.Lower < a.Upper) && (a.Lower != 0 || a.Upper != 0) {
			return fmt.Errorf("the lower bound of %s, %g, must be below its upper bound, %g", v.Name, a.Lower, a.Upper)
		}
		if seen[v.Name] {
			return fmt.Errorf("two arguments are called %s; give each its own name", v.Name)
		}
		seen[v.Name] = true
	}
	return nil
}
