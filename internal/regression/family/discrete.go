package family

import (
	"fmt"
	"slices"
)

// Bernoulli is the default for two labels.
var Bernoulli = &Family{
	Names: []string{"bernoulli", "logistic"}, Title: "Bernoulli",
	Links: []*Link{Logit, Log, Identity}, AnyCDF: true, Outcome: Binary,
	Stan: call("bernoulli", "MEAN"), Native: map[*Link]Call{Logit: call("bernoulli_logit", "@mu")},
	released: drawBernoulli,
}

// Binomial is the default for successes out of trials.
var Binomial = &Family{
	Names: []string{"binomial"}, Title: "Binomial",
	Links: []*Link{Logit, Log, Identity}, AnyCDF: true, Outcome: Successes, Support: Whole,
	Stan: call("binomial", "@trials", "MEAN"), Native: map[*Link]Call{Logit: call("binomial_logit", "@trials", "@mu")},
	Mean:     "@trials * MEAN",
	released: drawBinomial,
}

var poisson = &Family{
	Names: []string{"poisson"}, Title: "Poisson",
	Links: []*Link{Log, Identity}, Outcome: Count, Support: Whole,
	Stan: call("poisson", "MEAN"), Native: map[*Link]Call{Log: call("poisson_log", "@mu")}, Tails: true,
	released: drawPoisson,
}

var negBinomial = &Family{
	Names: []string{"negbinomial", "negative_binomial", "neg_binomial"}, Title: "Negative binomial",
	Links: []*Link{Log, Identity}, Parameters: []Parameter{shape}, Outcome: Count, Support: Whole,
	Stan: call("neg_binomial_2", "MEAN", "@shape"), Tails: true,
	Native:   map[*Link]Call{Log: call("neg_binomial_2_log", "@mu", "@shape")},
	released: drawNegBinomial,
}

var (
	zeroInflatedPoisson     = zeroInflated(poisson, "Poisson")
	zeroInflatedNegBinomial = zeroInflated(negBinomial, "negative binomial", "zero_inflated_negative_binomial")
)

// zeroInflated mixes a family of counts with extra zeros, of probability zi.
func zeroInflated(counts *Family, title string, aliases ...string) *Family {
	declared, passed, args := "", "", []string{"@mu"}
	for _, p := range counts.Parameters {
		declared, passed, args = declared+", real "+p.Name, passed+", "+p.Name, append(args, "@"+p.Name)
	}
	zi := Parameter{Name: "zi", Link: Logit, Upper: 1, Start: 0.2, Prior: Prior{"beta", []float64{1, 1}}}
	return &Family{
		Names: append([]string{"zero_inflated_" + counts.Name(), "zi_" + counts.Name()}, aliases...), Title: "Zero-inflated " + title,
		Links: []*Link{Log}, Parameters: append(slices.Clone(counts.Parameters), zi), Outcome: Count, Support: Whole,
		Stan: call("zero_inflated", append(args, "@zi")...),
		Functions: func(*Link) string {
			return fmt.Sprintf(`real zero_inflated_lpmf(int y, real mu%s, real zi) {
  real counted = log1m(zi) + %s_lpmf(y | mu%s);
  return y == 0 ? log_sum_exp(log(zi), counted) : counted;
}`, declared, counts.Native[Log].Name, passed)
		},
		Mean:     "(1 - @zi) * MEAN",
		released: inflated(counts.released),
	}
}

var ordinal = &Family{
	Names: []string{"ordinal", "cumulative"}, Title: "Ordinal",
	Links: []*Link{Logit}, AnyCDF: true, Outcome: Ordered,
	Stan:   call("cumulative", "@mu", "cuts"),
	Native: map[*Link]Call{Logit: call("ordered_logistic", "@mu", "cuts"), probit: call("ordered_probit", "@mu", "cuts")},
	// A Bernoulli's mass is the log of the link's inverse, or of its complement, without rounding.
	Functions: func(l *Link) string {
		return fmt.Sprintf(`real cumulative_lpmf(int y, real mu, vector cuts) {
  if (y == 1) return bernoulli_lpmf(1 | %s);
  real reached = bernoulli_lpmf(0 | %s);
  if (y > rows(cuts)) return reached;
  return log_diff_exp(reached, bernoulli_lpmf(0 | %[1]s));
}`, l.Call("cuts[y] - mu"), l.Call("cuts[y - 1] - mu"))
	},
}

var categorical = &Family{
	Names: []string{"categorical", "multinomial"}, Title: "Categorical",
	Links: []*Link{Logit}, Outcome: Unordered,
	Stan: call("categorical_logit", "SCORES"),
}
