package library

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A distribution is a univariate family of up to three parameters. Defining one
// registers its _lpdf or _lpmf and, if it has a tail and a draw, its _cdf, _lcdf,
// _lccdf and _rng, each for scalars and for any mixture of containers.
type distribution struct {
	name    string
	variate variate
	params  []argument

	// requires checks what the parameters must satisfy together. It may be nil.
	requires func(a, b, c column)
	// density is the log density or mass, with every constant.
	density func(y, a, b, c column) column
	// tail is log P(Y ≤ y), or if upper log P(Y > y), within the variate's support.
	tail func(upper bool, y, a, b, c column) column
	// draw is given parameters in their ranges. It returns NaN if it has no answer.
	draw func(rng *rand.Rand, a, b, c float64) float64
}

// An argument is a parameter, named as in Stan's functions reference.
type argument struct {
	name    string
	allowed graph.Range
	integer bool
}

func finiteArg(name string) argument      { return argument{name: name, allowed: graph.Finite} }
func positiveArg(name string) argument    { return argument{name: name, allowed: graph.PositiveFinite} }
func probabilityArg(name string) argument { return argument{name: name, allowed: graph.Probability} }
func countArg(name string) argument       { return argument{name, graph.NonNegative, true} }

// A variate describes the values of a distribution.
type variate struct {
	integer           bool
	support           graph.Range
	inDensity, inTail graph.Range // what the two forms accept; Stan rejects the rest
}

const theVariate = "the variate"

var (
	anyReal         = variate{false, graph.NotNaN, graph.NotNaN, graph.NotNaN}
	finiteReal      = variate{false, graph.NotNaN, graph.Finite, graph.NotNaN}
	unitReal        = variate{false, graph.Probability, graph.Probability, graph.Probability}
	nonNegativeReal = magnitude(graph.NonNegative)
	anyInt          = variate{true, graph.NotNaN, graph.NotNaN, graph.NotNaN}
	naturalInt      = variate{true, graph.NonNegative, graph.NonNegative, graph.NotNaN}
	binaryInt       = variate{true, graph.Probability, graph.Probability, graph.NotNaN}
)

// magnitude is a positive variate whose density accepts the given range.
func magnitude(inDensity graph.Range) variate {
	return variate{false, graph.NonNegative, inDensity, graph.NonNegative}
}

// distributions holds every univariate family by name.
var distributions = map[string]*distribution{}

func defineDistribution(d distribution) {
	distributions[d.name] = &d
	suffix := "_lpdf"
	if d.variate.integer {
		suffix = "_lpmf"
	}
	defineGeneric(d.name+suffix, d.match, func(c *Call, args []value.Value) value.Value {
		return d.sum(c, args, d.variate.inDensity, d.density)
	})
	if d.tail != nil {
		lower, upper := d.logTail(false), d.logTail(true)
		defineGeneric(d.name+"_lcdf", d.match, lower)
		defineGeneric(d.name+"_lccdf", d.match, upper)
		defineGeneric(d.name+"_cdf", d.match, func(c *Call, args []value.Value) value.Value {
			logP := lower(c, args)
			c.Terms = nil
			return value.OfReal(c.Exp(logP.X))
		})
	}
	if d.draw != nil {
		defineGeneric(d.name+"_rng", d.matchRNG, d.rng())
	}
}

// vectorisable reports whether t is one of Stan's "ints" or, unless integer, "reals".
func vectorisable(t value.Type, integer bool) bool {
	if t.Kind == value.Int || !integer && t.Kind == value.Real {
		return t.Dims <= 1
	}
	return !integer && (t.Is(value.Vector) || t.Is(value.RowVector))
}

func (d *distribution) accepts(params []value.Type) bool {
	if len(params) != len(d.params) {
		return false
	}
	for i, p := range d.params {
		if !vectorisable(params[i], p.integer) {
			return false
		}
	}
	return true
}

func (d *distribution) match(args []value.Type) (value.Type, bool) {
	return tReal, len(args) > 0 && vectorisable(args[0], d.variate.integer) && d.accepts(args[1:])
}

func (d *distribution) kind() value.Kind {
	if d.variate.integer {
		return value.Int
	}
	return value.Real
}

func (d *distribution) matchRNG(args []value.Type) (value.Type, bool) {
	result := d.kind().Type()
	for _, t := range args {
		if !t.IsScalar() {
			result.Dims = 1
		}
	}
	return result, d.accepts(args)
}

// commonLength returns the length that the containers among args share, or −1
// if all are scalars.
func commonLength(c *Call, args []value.Value) int {
	n, first := -1, 0
	for i, v := range args {
		switch {
		case v.IsScalar():
		case n < 0:
			n, first = v.Len(), i
		case v.Len() != n:
			c.Fail("argument %d has %d elements and argument %d has %d, but they must have equally many", first+1, n, i+1, v.Len())
		}
	}
	return n
}

// checked returns the parameters as columns, after checking them.
func (d *distribution) checked(c *Call, params []value.Value) (p [3]column) {
	for i, v := range params {
		c.CheckAll(d.params[i].name, v, d.params[i].allowed)
		p[i] = c.column(v)
	}
	if d.requires != nil {
		d.requires(p[0], p[1], p[2])
	}
	return p
}

// sum checks the arguments and adds up a formula over the rows.
func (d *distribution) sum(c *Call, args []value.Value, allowed graph.Range, formula func(y, a, b, c column) column) value.Value {
	if commonLength(c, args) == 0 {
		return c.sumTerms([]graph.Val{})
	}
	c.CheckAll(theVariate, args[0], allowed)
	p := d.checked(c, args[1:])
	return formula(c.column(args[0]), p[0], p[1], p[2]).total()
}

// wholeTail is the tail at any y, within the support or not.
func (d *distribution) wholeTail(upper bool, y, a, b, c column) column {
	below := d.variate.support.Lo
	if d.variate.integer {
		below--
	}
	return d.tail(upper, y, a, b, c).cutTail(upper, y, y.constant(below), y.constant(d.variate.support.Hi))
}

func (d *distribution) logTail(upper bool) Eval {
	formula := func(y, a, b, c column) column { return d.wholeTail(upper, y, a, b, c) }
	return func(c *Call, args []value.Value) value.Value { return d.sum(c, args, d.variate.inTail, formula) }
}

func (d *distribution) rng() Eval {
	draw := graph.Draw(d.drawRows)
	return func(c *Call, args []value.Value) value.Value {
		n := commonLength(c, args)
		if n == 0 {
			return c.New(d.kind(), 0)
		}
		d.checked(c, args)
		in := make([]graph.Val, 0, max(n, 1)*len(args))
		for i := range max(n, 1) {
			for _, v := range args {
				in = append(in, v.At(i))
			}
		}
		if n < 0 {
			return value.Of(d.kind(), c.Draw(draw, 1, in))
		}
		return value.Of(d.kind(), c.Draw(draw, n, in), n)
	}
}

// drawRows draws once for each row of parameters in args.
func (d *distribution) drawRows(dst, args []float64, rng *rand.Rand) error {
	k := len(d.params)
	for i := range dst {
		var p [3]float64
		for j, param := range d.params {
			if p[j] = args[i*k+j]; !param.allowed.Contains(p[j]) {
				return fmt.Errorf("%s is %g, but must be %s", param.name, p[j], describe(param.allowed))
			}
		}
		dst[i] = d.draw(rng, p[0], p[1], p[2])
		switch row := args[i*k:][:k]; {
		case d.variate.integer && !(math.Abs(dst[i]) <= graph.MaxWhole):
			return fmt.Errorf("the arguments %g give a count too large for an int; check the model's scale or priors", row)
		case math.IsNaN(dst[i]):
			return fmt.Errorf("the arguments %g define no distribution to draw from", row)
		}
	}
	return nil
}

// drawFrom draws n times from a family, given n rows of parameters.
func drawFrom(c *Call, family string, n int, params []graph.Val) []graph.Val {
	if n == 0 {
		return []graph.Val{}
	}
	return c.Draw(distributions[family].drawRows, n, params)
}

// Generator returns what draws from a univariate distribution outside any program,
// or nil if there is no such _rng. It gives NaN for arguments out of their ranges.
func Generator(name string) func(rng *rand.Rand, args []float64) float64 {
	load()
	d := distributions[name]
	if d == nil || d.draw == nil {
		return nil
	}
	return func(rng *rand.Rand, args []float64) float64 {
		var p [3]float64
		for j := range d.params {
			if p[j] = args[j]; !d.params[j].allowed.Contains(p[j]) {
				return math.NaN()
			}
		}
		return d.draw(rng, p[0], p[1], p[2])
	}
}
