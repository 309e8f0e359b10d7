package analysis

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/posterior"
)

// Test returns the posterior probability of a statement about a fit's
// parameters, such as "b[days] > 0", "0.5 < b[x] < 0.9" or
// "abs(b[a] - b[c]) < 0.1 & sigma < 2". It may name quantities that are defined as in [Extras.Derive].
func Test(f *fit.Fit, statement string, derive ...string) (fit.Test, error) {
	q := &quantities{ctx: context.Background(), fit: f, known: map[string]uncertain{}}
	for k := 0; k < len(derive) && f.Draws != nil; k++ {
		if _, err := q.derive(derive[k]); err != nil {
			return fit.Test{}, fmt.Errorf("--derive %q: %w", derive[k], err)
		}
	}
	holds, err := q.truths(statement)
	if err != nil {
		return fit.Test{}, fmt.Errorf("--test %q: %w", statement, err)
	}
	p, mcse := stat.Mean(holds, nil), 0.0
	if ess := posterior.ESS(holds, f.Draws.Chains); ess > 0 {
		mcse = math.Sqrt(p * (1 - p) / ess)
	}
	return fit.Test{Expression: statement, Probability: fit.Number(p), MCSE: fit.Number(mcse)}, nil
}

// truths returns 1 for each draw in which a statement holds, and 0 for the others.
func (q *quantities) truths(statement string) ([]float64, error) {
	if q.fit.Draws == nil {
		return nil, errors.New("a probability needs draws from a posterior, and this fit has none")
	}
	nodes, err := expr.Parse(statement, expr.Indexed)
	if err != nil {
		return nil, err
	}
	root := unchain(nodes[0]).Bare()
	if len(nodes) > 1 || !isStatement(root) {
		return nil, errors.New("give one comparison, such as b[x] > 0")
	}
	root.Walk(func(n *expr.Node) {
		if err == nil {
			err = q.meaningful(n)
		}
	})
	if err != nil {
		return nil, err
	}
	return q.evaluate(root)
}

func isStatement(n *expr.Node) bool {
	return n.Kind == expr.Binary && expr.Operators[n.Text].Logical || n.Is(expr.Unary, "!")
}

// unchain reads every a < b < c within n as a < b & b < c.
func unchain(n *expr.Node) *expr.Node {
	n = n.Unchained()
	for i, arg := range n.Args {
		n.Args[i] = unchain(arg)
	}
	return n
}

// meaningful refuses an operation whose probability would be a number, and yet no answer.
func (q *quantities) meaningful(n *expr.Node) error {
	equality := n.Is(expr.Binary, "==") || n.Is(expr.Binary, "!=")
	if !equality && (n.Compares() || !isStatement(n)) {
		return nil
	}
	for _, arg := range n.Args {
		x, err := q.evaluate(arg)
		switch {
		case err != nil:
			return err
		case !equality && slices.ContainsFunc(x, func(x float64) bool { return x != 0 && x != 1 }):
			return fmt.Errorf("%s joins statements, and one side of it is a number; compare each side with something, as in b[x] > 0 & b[z] > 0", n.Text)
		case equality && slices.Min(x) < slices.Max(x) && slices.ContainsFunc(x, func(x float64) bool { return x != math.Floor(x) }):
			return errors.New("a continuous quantity equals any one value with probability 0, whatever the data; test an interval, such as abs(b[x]) < 0.1, or fit the model without that term and get the Bayes factor from occam compare")
		}
	}
	return nil
}

// evaluate returns an expression's value in each draw.
func (q *quantities) evaluate(n *expr.Node) (holds []float64, err error) {
	f, columns := q.fit, q.known
	holds = make([]float64, f.Draws.Len())
	for i := range holds {
		holds[i], err = n.Evaluate(func(name string) (float64, error) {
			if columns[name] == nil {
				if columns[name] = f.Draws.Of(name); columns[name] == nil {
					return 0, noSuchParameter(f, name)
				}
			}
			return columns[name][i], nil
		})
		if err != nil {
			return nil, err
		}
		if math.IsNaN(holds[i]) {
			return nil, fmt.Errorf("it is undefined in draw %d", i+1)
		}
	}
	return holds, nil
}

func noSuchParameter(f *fit.Fit, name string) error {
	some, err := fitting.Named(f.Summary.Parameters, []string{name})
	if err == nil {
		err = fmt.Errorf("%s has several elements; name one, such as %s", name, some[0].Name)
	}
	return err
}
