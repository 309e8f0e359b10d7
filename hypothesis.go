package occam

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/expr"
	"github.com/occam-bayes/occam/internal/render"
	"github.com/occam-bayes/occam/posterior"
)

// Test returns the posterior probability of a statement about a fit's
// parameters, such as "b[days] > 0" or "abs(b[a] - b[c]) < 0.1 & sigma < 2".
func Test(f *fit.Fit, statement string) (fit.Test, error) {
	holds, err := truths(f, statement)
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
func truths(f *fit.Fit, statement string) ([]float64, error) {
	if f.Draws == nil {
		return nil, errors.New("a probability needs draws from a posterior, and this fit has none")
	}
	nodes, err := expr.Parse(statement, expr.Indexed)
	if err != nil {
		return nil, err
	}
	root := nodes[0].Bare()
	logical := root.Kind == expr.Binary && expr.Operators[root.Text].Logical || root.Is(expr.Unary, "!")
	switch {
	case len(nodes) > 1 || !logical:
		return nil, errors.New("give one comparison, such as b[x] > 0")
	case root.Is(expr.Binary, "==") && root.Args[0].Bare().Kind != expr.Name:
		return nil, errors.New("a continuous quantity equals no one value; test an interval, such as abs(b[x]) < 0.1")
	}
	columns, holds := map[string][]float64{}, make([]float64, f.Draws.Len())
	for i := range holds {
		holds[i], err = root.Evaluate(func(name string) (float64, error) {
			if columns[name] == nil {
				if columns[name] = f.Draws.Of(name); columns[name] == nil {
					some, err := render.Named(f.Summary.Parameters, []string{name})
					if err == nil {
						err = fmt.Errorf("%s has several elements; name one, such as %s", name, some[0].Name)
					}
					return 0, err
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
