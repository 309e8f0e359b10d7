package formula

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// A function is one that formulas can call, beside [expr.Functions].
type function struct {
	parameters string // in order; those that may be left out end in "?"; none means any number
	apply      func(e *coder, n *expr.Node, args []*expr.Node) (value, error)
	// spans means that its columns hold all that the column of its first argument would add.
	spans bool
}

// functions holds the functions by name. The file that defines one adds it.
var functions = map[string]function{}

func init() {
	maps.Copy(functions, map[string]function{
		"I":          {parameters: "x", apply: func(e *coder, _ *expr.Node, a []*expr.Node) (value, error) { return e.eval(a[0]) }},
		"as.numeric": {parameters: "x", apply: elementwise(func(x float64) float64 { return x })},
		"log":        {parameters: "x base?", apply: (*coder).log},
		"pmin":       {parameters: "x y", apply: pairwise(math.Min)},
		"pmax":       {parameters: "x y", apply: pairwise(math.Max)},
		"ifelse":     {parameters: "test yes no", apply: (*coder).conditional},
		"is.na":      {parameters: "x", apply: (*coder).isNA},
		"scale":      {parameters: "x center? scale?", apply: (*coder).scale, spans: true},

		"relevel": {parameters: "x ref", apply: (*coder).baseline, spans: true},
		"mean":    {parameters: "x", apply: statistic(mean)},
		"sd":      {parameters: "x", apply: statistic(func(x []float64) float64 { return stat.StdDev(x, nil) })},
		"min":     {parameters: "x", apply: statistic(floats.Min)},
		"max":     {parameters: "x", apply: statistic(floats.Max)},
		"median": {parameters: "x", apply: statistic(func(x []float64) float64 {
			x = slices.Sorted(slices.Values(x))
			return (x[len(x)/2] + x[(len(x)-1)/2]) / 2
		})},
	})
	for _, name := range strings.Fields("factor as.factor ordered as.ordered") { // levels give the order, or else numbers do
		functions[name] = function{parameters: "x levels? ordered?", apply: (*coder).factor, spans: true}
	}
	for name, f := range expr.Functions {
		if _, ok := functions[name]; !ok {
			functions[name] = function{parameters: "x", apply: elementwise(f)}
		}
	}
}

func mean(x []float64) float64 { return stat.Mean(x, nil) }

func (e *coder) call(n *expr.Node) (value, error) {
	f, ok := functions[n.Text]
	if !ok {
		return value{}, unknownFunction(n)
	}
	if f.parameters == "" {
		return f.apply(e, n, n.Args)
	}
	args, err := arguments(n, f.parameters)
	if err != nil {
		return value{}, err
	}
	return f.apply(e, n, args)
}

func unknownFunction(n *expr.Node) error {
	terms := append(slices.Sorted(maps.Keys(specials)), "offset")
	if slices.Contains(terms, n.Text) {
		return fmt.Errorf("%s must be a term of its own, after the ~", n)
	}
	if among(n.Text, "trials weights cens") {
		return fmt.Errorf("%s belongs with the response, as in 'y | %[1]s ~ x'", n)

	}
	names := append(terms, slices.Sorted(maps.Keys(functions))...)
	if near := spell.Nearest(n.Text, names); near != "" {
		return fmt.Errorf("there is no function %s(); did you mean %s()?", n.Text, near)
	}
	return fmt.Errorf("there is no function %s(); if it is part of a column's name, put the name in backticks. The functions are %s", n.Text, strings.Join(names, ", "))
}

func parameterNames(parameters string) []string {
	return strings.Fields(strings.ReplaceAll(parameters, "?", ""))
}

// arguments matches a call's arguments to parameters, by name and then by
// position. One left out is nil.
func arguments(n *expr.Node, parameters string) ([]*expr.Node, error) {
	names := parameterNames(parameters)
	misuse := func(what string) error {
		return fmt.Errorf("%s %s; the form is %s(%s)", n, what, n.Text, strings.Join(names, ", "))
	}
	args := make([]*expr.Node, len(names))
	for _, a := range n.Args {
		if a.Key != "" {
			i := slices.Index(names, a.Key)
			if i < 0 || args[i] != nil {
				return nil, misuse("cannot take the argument " + a.Key)
			}
			args[i] = a
		}
	}
	for _, a := range n.Args {
		if a.Key == "" {
			i := slices.Index(args, nil)
			if i < 0 {
				return nil, misuse("has too many arguments")
			}
			args[i] = a
		}
	}
	if i := slices.Index(args, nil); i >= 0 && i < len(names)-strings.Count(parameters, "?") {
		return nil, misuse("lacks the argument " + names[i])
	}
	return args, nil
}

// truth reads an argument that is TRUE or FALSE.
func truth(n *expr.Node, absent bool) (is, ok bool) {
	if n == nil {
		return absent, true
	}
	x, ok := constants[n.Text]
	return x == 1, ok && n.Kind == expr.Name && n.Text != "pi"
}

// whole reads an argument that is a whole number from low to high.
func whole(call, n *expr.Node, what string, absent, low, high int) (int, error) {
	if n == nil {
		return absent, nil
	}
	x, ok := n.Constant()
	if !ok || x != math.Floor(x) || x < float64(low) || x > float64(high) {
		return 0, fmt.Errorf("%s: %s must be a whole number from %d to %d", call, what, low, high)
	}
	return int(x), nil
}

func elementwise(f func(float64) float64) func(*coder, *expr.Node, []*expr.Node) (value, error) {
	return func(e *coder, n *expr.Node, args []*expr.Node) (value, error) {
		x, err := e.numbers(args[0])
		y := make([]float64, len(x))
		for i := range x {
			y[i] = f(x[i])
		}
		return numeric(n, y, false), err
	}
}

func pairwise(f func(x, y float64) float64) func(*coder, *expr.Node, []*expr.Node) (value, error) {
	return func(e *coder, n *expr.Node, args []*expr.Node) (value, error) {
		return e.combine(n, expr.Operator{Apply: f}, args[0], args[1])
	}
}

// statistic makes a function such as mean(x), which keeps its training value.
func statistic(f func([]float64) float64) func(*coder, *expr.Node, []*expr.Node) (value, error) {
	return func(e *coder, n *expr.Node, args []*expr.Node) (value, error) {
		kept, err := e.recallNumbers(n.String(), 1, func() ([]float64, error) {
			x, err := e.finite(args[0])
			if err != nil {
				return nil, err
			}
			return []float64{f(x)}, nil
		})
		if err != nil {
			return value{}, err
		}
		return numeric(n, e.repeat(kept[0]), false), nil
	}
}

func (e *coder) log(n *expr.Node, args []*expr.Node) (value, error) {
	if args[1] == nil {
		return elementwise(math.Log)(e, n, args)
	}
	return pairwise(func(x, base float64) float64 { return math.Log(x) / math.Log(base) })(e, n, args)
}

// scale learns a centre and a spread. As in R, the spread is the root mean
// square about the centre, with divisor n − 1.
func (e *coder) scale(n *expr.Node, args []*expr.Node) (value, error) {
	x, err := e.finite(args[0])
	if err != nil {
		return value{}, err
	}
	setting := func(arg *expr.Node, off float64, learn func() float64) float64 {
		if on, ok := truth(arg, true); ok && on {
			return learn()
		} else if ok {
			return off
		}
		if given, ok := arg.Constant(); ok {
			return given
		}
		err = fmt.Errorf("%s: center and scale are each TRUE, FALSE or a number", n)
		return 1
	}
	kept, err := e.recallNumbers(n.String(), 2, func() ([]float64, error) {
		centre := setting(args[1], 0, func() float64 {
			if floats.Min(x) == floats.Max(x) {
				return x[0] // exactly, so that no spread is left
			}
			return mean(x)
		})
		spread := setting(args[2], 1, func() float64 {
			return floats.Distance(x, e.repeat(centre), 2) / math.Sqrt(float64(max(1, len(x)-1)))
		})
		if spread == 0 {
			err = fmt.Errorf("%s would divide by 0: %s does not vary; leave it out", n, args[0])
		}
		return []float64{centre, spread}, err
	})
	if err != nil {
		return value{}, err
	}
	y := make([]float64, len(x))
	for i := range x {
		y[i] = (x[i] - kept[0]) / kept[1]
	}
	return numeric(n, y, false), nil
}

// countDistinct stops counting at most.
func countDistinct(x []float64, most int) int {
	seen := map[float64]bool{}
	for i := 0; i < len(x) && len(seen) < most; i++ {
		seen[x[i]] = true
	}
	return len(seen)
}

func (e *coder) factor(_ *expr.Node, args []*expr.Node) (value, error) {
	v, err := e.eval(args[0])
	if v.factor = true; err == nil && args[1] != nil {
		v.order, err = literals(listed(args[1]))
	}
	return v, err
}
