// Package curve writes the arithmetic of a non-linear formula as Stan, and compiles
// that same text to run over vectors of draws.
package curve

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family/lanes"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// inStan gives Stan's names for R's functions. Any other is taken to be Stan's.
var inStan = map[string]string{
	"plogis": "inv_logit", "qlogis": "logit", "pnorm": "Phi", "qnorm": "inv_Phi", "ceiling": "ceil",
	"pmin": "fmin", "pmax": "fmax", "gamma": "tgamma", "I": "",
}

var identifier = regexp.MustCompile(`^[A-Za-z]\w*$`)

// Stan returns a curve's value in one row. The inputs are the Stan of its
// parameters, and then of its columns.
func Stan(c *formula.Curve, inputs []string) (string, error) {
	nodes, err := expr.Parse(c.Expression, expr.Plain)
	if err != nil {
		return "", err
	}
	// Every part is a real, so that 1/2 is a half.
	var write func(n *expr.Node) string
	write = func(n *expr.Node) string {
		n = n.Unchained()
		args := make([]string, len(n.Args))
		for i, arg := range n.Args {
			if args[i] = write(arg); arg.Key != "" {
				err = fmt.Errorf("in a non-linear formula, %s() takes its arguments in order and without names", n.Text)
			}
		}
		switch {
		case n.Kind == expr.Name:
			k, _ := strconv.Atoi(n.Text[1:])
			if n.Text[0] == 'c' {
				k += len(c.Parameters)
			}
			return inputs[k-1]
		case n.Kind == expr.Number:
			if text := code.Number(n.Value); strings.ContainsAny(text, ".e") {
				return text
			}
			return code.Number(n.Value) + ".0"
		case n.Kind == expr.Paren:
			return "(" + args[0] + ")"
		case n.Is(expr.Call, "ifelse") && len(args) == 3:
			return fmt.Sprintf("(%s != 0 ? %s : %s)", args[0], args[1], args[2])
		case n.Is(expr.Call, "log") && len(args) == 2:
			return fmt.Sprintf("(log(%s) / log(%s))", args[0], args[1])
		case n.Kind == expr.Call && identifier.MatchString(n.Text):
			name, renamed := inStan[n.Text]
			if !renamed {
				name = n.Text
			}
			return name + "(" + strings.Join(args, ", ") + ")"
		case n.Is(expr.Unary, "!"):
			return fmt.Sprintf("(%s == 0 ? 1.0 : 0.0)", args[0])
		case n.Is(expr.Unary, "-") || n.Is(expr.Unary, "+"):
			return "(" + n.Text + args[0] + ")"
		case n.Compares():
			return fmt.Sprintf("(%s %s %s ? 1.0 : 0.0)", args[0], n.Text, args[1])
		case n.Kind == expr.Binary && strings.Trim(n.Text, "&|") == "":
			return fmt.Sprintf("(%s != 0 %s %s != 0 ? 1.0 : 0.0)", args[0], n.Text[:1]+n.Text[:1], args[1])
		case n.Kind == expr.Binary && len(n.Text) == 1 && strings.Contains("+-*/^", n.Text):
			return args[0] + " " + n.Text + " " + args[1]
		}
		err = fmt.Errorf("%q has no meaning in the arithmetic of a non-linear formula", n.Text)
		return ""
	}
	text := write(nodes[0])
	return text, err
}

// A Func stores in dst the curve's values, given a column for each of its inputs:
// one value for each of dst's, or one that all share. It is safe for concurrent use.
type Func func(dst []float64, column func(input int) []float64)

// latest spares compiling a curve again for each goroutine.
var latest struct {
	sync.Mutex
	source string
	Func
}

// Compile returns a curve's function, or says why Stan cannot compute it.
func Compile(c *formula.Curve) (Func, error) {
	inputs := make([]string, len(c.Parameters)+len(c.Columns))
	for j := range inputs {
		inputs[j] = code.Indexed("x", j)
	}
	text, err := Stan(c, inputs)
	if err != nil {
		return nil, err
	}
	source := fmt.Sprintf("parameters { vector[%d] x; }\ntransformed parameters { real mu =\n%s;\n}", len(inputs), text)
	latest.Lock()
	defer latest.Unlock()
	if latest.source != source {
		f, err := compile(source, len(inputs))
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			_, after, _ := strings.Cut(cause, ": ")
			return nil, fmt.Errorf("a non-linear formula takes Stan's functions of numbers: %s", cmp.Or(after, cause))
		}
		latest.source, latest.Func = source, f
	}
	return latest.Func, nil
}

func compile(source string, inputs int) (Func, error) {
	ctx, b := context.Background(), graph.NewBuilder()
	tree, err := syntax.Parse(&syntax.File{Name: "curve", Text: source}, nil)
	if err != nil {
		return nil, err
	}
	checked, err := check.Check(tree)
	if err != nil {
		return nil, err
	}
	bound, err := trace.Bind(ctx, checked, nil, trace.Settings{})
	if err != nil {
		return nil, err
	}
	run, err := bound.Run(ctx, b, trace.Request{Point: b.Inputs(inputs), Constrained: true, Last: syntax.GeneratedQuantitiesBlock})
	if err != nil {
		return nil, err
	}
	program := lanes.Compile(b, graph.Spec{Outputs: run.Draw[inputs:], Guards: b.Guards()}, func(int) bool { return false })
	return func(dst []float64, column func(int) []float64) {
		program.Run([][]float64{dst}, &lanes.Run{Column: column, N: len(dst), Rejected: math.NaN()})
	}, nil
}
