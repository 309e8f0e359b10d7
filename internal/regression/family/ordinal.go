package family

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
)

// In these, a Bernoulli's mass is the log of the link's inverse, or of its complement, without rounding.

var ordinal = &Family{
	Names: []string{"ordinal", "cumulative"}, Title: "Ordinal",
	Links: []*Link{Logit}, AnyCDF: true, Outcome: Ordered,
	Stan:   call("cumulative", "@mu", "@cuts"),
	Native: map[*Link]Call{Logit: call("ordered_logistic", "@mu", "@cuts"), probit: call("ordered_probit", "@mu", "@cuts")},
	Functions: func(l *Link) string {
		return fmt.Sprintf(`real cumulative_lpmf(int y, real mu, vector cuts) {
  if (y == 1) return bernoulli_lpmf(1 | %s);
  real reached = bernoulli_lpmf(0 | %s);
  if (y > rows(cuts)) return reached;
  return log_diff_exp(reached, bernoulli_lpmf(0 | %[1]s));
}`, l.Call("cuts[y] - mu"), l.Call("cuts[y - 1] - mu"))
	},
	Sorted: true,
	Cut:    func(l *Link, shares []float64, k int) float64 { return l.Apply(floats.Sum(shares[:k+1])) },
}

// A sequential response passes thresholds in turn. The link gives the chance of
// stopping at one in sratio, and of going on in cratio.
var (
	stoppingRatio     = sequential("sratio", "Stopping-ratio", "cuts[k] - mu", "y == k", func(l *Link, stop float64) float64 { return l.Apply(stop) })
	continuationRatio = sequential("cratio", "Continuation-ratio", "mu - cuts[k]", "y > k", func(l *Link, stop float64) float64 { return -l.Apply(1 - stop) })
)

func sequential(name, title, predictor, event string, cut func(l *Link, stop float64) float64) *Family {
	return &Family{
		Names: []string{name}, Title: title, Links: []*Link{Logit}, AnyCDF: true, Outcome: Ordered,
		Stan: call(name, "@mu", "@cuts"),
		Functions: func(l *Link) string {
			step := fmt.Sprintf("bernoulli_lpmf(%s | %s)", event, l.Call(predictor))
			if l == cloglog { // the same, several times as fast
				step = fmt.Sprintf("%s ? log1m_exp(-exp(%s)) : -exp(%[2]s)", event, predictor)
			}
			return fmt.Sprintf(`real %s_lpmf(int y, real mu, vector cuts) {
  real total = 0;
  for (k in 1:rows(cuts)) if (k <= y) total += %s;
  return total;
}`, name, step)
		},
		Cut: func(l *Link, shares []float64, k int) float64 { return cut(l, shares[k]/floats.Sum(shares[k:])) },
	}
}

// In acat the link gives the chance of the higher of two adjacent classes.
var adjacent = &Family{
	Names: []string{"acat"}, Title: "Adjacent-category", Links: []*Link{Logit}, AnyCDF: true, Outcome: Ordered,
	Stan: call("acat", "@mu", "@cuts"),
	Functions: func(l *Link) string {
		odds := "mu - cuts[k]"
		if l != Logit {
			odds = fmt.Sprintf("bernoulli_lpmf(1 | %s) - bernoulli_lpmf(0 | %[1]s)", l.Call(odds))
		}
		return fmt.Sprintf(`real acat_lpmf(int y, real mu, vector cuts) {
  vector[rows(cuts) + 1] scores;
  scores[1] = 0;
  for (k in 1:rows(cuts)) scores[k + 1] = scores[k] + %s;
  return categorical_logit_lpmf(y | scores);
}`, odds)
	},
	Cut: func(l *Link, shares []float64, k int) float64 {
		return -l.Apply(shares[k+1] / (shares[k] + shares[k+1]))
	},
}

// In hurdle_cumulative the first class has the probability hu, and the others are cumulative.
var hurdleOrdinal = &Family{
	Names: []string{"hurdle_cumulative"}, Title: "Hurdle ordinal", Links: ordinal.Links, AnyCDF: true, Outcome: Ordered,
	Parameters: []Parameter{probability("hu", 0.2)}, Stan: call("hurdle_cumulative", "@mu", "@cuts", "@hu"), Sorted: true, Gated: 1,
	Functions: func(l *Link) string {
		return ordinal.Functions(l) + `
real hurdle_cumulative_lpmf(int y, real mu, vector cuts, real hu) {
  if (y == 1) return log(hu);
  return log1m(hu) + cumulative_lpmf(y - 1 | mu, cuts);
}`
	},
	Cut: func(l *Link, shares []float64, k int) float64 {
		return l.Apply(floats.Sum(shares[1:k+2]) / (1 - shares[0]))
	},
}
