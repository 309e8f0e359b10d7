package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// Binomial returns the formula with its response as successes out of trials(),
// if it has one of R's other two forms: cbind(successes, failures), or a
// proportion in t with its trials for weights. Any other is returned as it is.
func (f *Formula) Binomial(t *table.Table) (*Formula, error) {
	weights := f.additions["weights"]
	switch {
	case f.Has(Trials | Censoring | StandardErrors | Truncation | Rates):
	case len(f.responses) == 2:
		k, rest := f.responses[0], f.responses[1].Bare()
		trials := fmt.Sprintf("%s + %s", grouped(k), grouped(rest))
		if rest.Is(expr.Binary, "-") && rest.Args[1].Bare().String() == k.Bare().String() {
			trials = rest.Args[0].String() // so that new rows need no successes
		}
		left := fmt.Sprintf("%s | trials(%s)", grouped(k), trials)
		if weights != nil {
			left += " + " + f.weighting.String()
		}
		return f.withLeft(left)
	case len(f.responses) == 1 && weights != nil:
		return f.proportion(t, f.responses[0], weights)
	}
	return f, nil
}

func (f *Formula) proportion(t *table.Table, p, trials *expr.Node) (*Formula, error) {
	alone, err := Parse(fmt.Sprintf("%s | weights(%s) ~ 1", grouped(p), trials))
	if err != nil {
		return nil, err
	}
	_, d, err := alone.Learn(t)
	if err != nil {
		return nil, err
	}
	r := d.Responses[0]
	if r.Levels != nil || slices.Min(r.Values) < 0 || slices.Max(r.Values) > 1 || !slices.ContainsFunc(r.Values, func(y float64) bool { return y > 0 && y < 1 }) {
		return f, nil
	}
	for i, n := range d.Weights {
		// A proportion is often saved to two or three decimals.
		k := r.Values[i] * n
		if n != math.Floor(n) || math.Abs(k-math.Round(k)) > 1e-6+n*halfLastDigit(r.Values[i]) {
			return nil, fmt.Errorf("%s is %g at %s, which is no whole number of successes in %g trials; beside a proportion the weights are its trials. For a proportion that is not of counts, use --family beta", r.Name, r.Values[i], t.Where(d.Rows[i]), n)
		}
	}
	return f.withLeft(fmt.Sprintf("round(%s * %s) | trials(%s)", grouped(p), grouped(trials), trials))
}

// halfLastDigit is the most that rounding to two or more decimals can have moved p.
func halfLastDigit(p float64) float64 {
	scale := 100.0
	for scale < 1e9 && math.Abs(p*scale-math.Round(p*scale)) > 1e-6 {
		scale *= 10
	}
	return 0.5 / scale
}

// grouped spells n so that no operator beside it can split it.
func grouped(n *expr.Node) string {
	if n.Kind == expr.Binary || n.Kind == expr.Unary {
		return "(" + n.String() + ")"
	}
	return n.String()
}

func (f *Formula) withLeft(left string) (*Formula, error) {
	return Parse(left + f.right())
}
