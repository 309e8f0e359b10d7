package compiled

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// Explain names the statement, argument and value that leave x with no finite
// density or gradient, or returns nil.
func (m *Model) Explain(x []float64) error {
	if err := checkLen("point", x, m.Dim()); err != nil {
		return err
	}
	tape := graph.NewTape(x)
	rec, err := m.bound.Run(context.Background(), tape, trace.Request{Point: tape.Inputs(len(x)), Last: syntax.ModelBlock, Origins: true})
	if err != nil {
		return err
	}
	values := make([]graph.Val, len(rec.Terms))
	for i, t := range rec.Terms {
		if values[i] = t.Value; finite.Not(tape.Force(t.Value)) {
			return syntax.Errorf(t.At, "this adds %v to the log density%s", tape.Force(t.Value), culprit(tape, rec.Uses[t.FirstUse:t.EndUse]))
		}
	}
	gradient := make([]float64, len(x))
	fault := func(terms int) int {
		tape.Gradient(gradient, tape.Sum(values[:terms]...))
		return slices.IndexFunc(gradient, finite.Not)
	}
	if fault(len(values)) < 0 {
		return nil
	}
	first := sort.Search(len(values), func(i int) bool { return fault(i+1) >= 0 })
	i := fault(first + 1)
	owner := slices.IndexFunc(m.bound.Variables, func(v trace.Variable) bool { return i < v.End })
	return syntax.Errorf(rec.Terms[first].At, "the gradient of this term with respect to %s is %v", m.bound.Variables[owner].Name, gradient[i])
}

// culprit describes the first call of a distribution that is not finite.
func culprit(tape *graph.Builder, uses []trace.Use) string {
	bad := func(v graph.Val) bool { return finite.Not(tape.Force(v)) }
	for _, u := range uses {
		if !bad(u.Value) {
			continue
		}
		element := max(0, slices.IndexFunc(u.Elements, bad))
		var args []string
		for i, arg := range u.Args {
			name := u.Call.Args[i].Where().Text()
			switch {
			case arg.IsScalar(), u.Call.Args[i].Info().Type.IsScalar(): // the latter in a loop
			case len(arg.Data) == len(u.Elements) && len(arg.Shape) == 1:
				name = fmt.Sprintf("element %d of %s", element+1, name)
			default:
				continue
			}
			if number := fmt.Sprintf("%g", tape.Force(arg.At(element))); number != name {
				args = append(args, name+" is "+number)
			}
		}
		if text := fmt.Sprintf(": %s is %v", u.Call.Name, tape.Force(u.Value)); len(args) == 0 {
			return text
		} else {
			return text + " where " + strings.Join(args, ", ")
		}
	}
	return ""
}
