package family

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
	Mean: "@trials * MEAN", Tails: true,
	excess:   "(@y < @trials ? (@y + 1) * (1 - MEAN) * exp(binomial_lpmf(@y + 1 | @trials, MEAN)) : 0)",
	released: drawBinomial,
}

var poisson = &Family{
	Names: []string{"poisson"}, Title: "Poisson",
	Links: countLinks, Outcome: Count, Support: Whole,
	Stan: call("poisson", "MEAN"), Native: map[*Link]Call{Log: call("poisson_log", "@mu")}, Tails: true,
	excess: "(@y + 1) * exp(poisson_lpmf(@y + 1 | MEAN))", takesRate: true,
	released: drawPoisson,
}

var negBinomial = &Family{
	Names: []string{"negbinomial", "negative_binomial", "neg_binomial"}, Title: "Negative binomial",
	Links: countLinks, Parameters: []Parameter{shape}, Outcome: Count, Support: Whole,
	Stan: call("neg_binomial_2", "MEAN", "@shape"), Tails: true,
	Native: map[*Link]Call{Log: call("neg_binomial_2_log", "@mu", "@shape")},
	excess: "(@y + 1) * (1 + MEAN / @shape) * exp(neg_binomial_2_lpmf(@y + 1 | MEAN, @shape))", takesRate: true,
	released: drawNegBinomial,
}

// unitShape is a geometric's, which [Family.With] must find.
const unitShape = "(1)"

var geometric = func() *Family {
	f := negBinomial.rewritten("@shape", unitShape)
	f.Names, f.Title, f.Parameters, f.released = []string{"geometric"}, "Geometric", nil, nil
	return f
}()

var betaBinomial = func() *Family {
	c := call("beta_binomial", "@trials", "MEAN .* @phi", "(1 - MEAN) .* @phi")
	return &Family{
		Names: []string{"beta_binomial"}, Title: "Beta-binomial",
		Links: []*Link{Logit, Identity}, AnyCDF: true, Parameters: []Parameter{phi}, Outcome: Successes, Support: Whole,
		Stan: c, Tails: true, Mean: "@trials * MEAN",
		excess: "(@y + 1) * ((@trials - @y - 1) / @phi + 1 - MEAN) * exp(" + c.at("lpmf", "@y + 1") + ")",
	}
}()

var categorical = &Family{
	Names: []string{"categorical"}, Title: "Categorical",
	Links: []*Link{Logit}, Outcome: Unordered,
	Stan: call("categorical_logit", "SCORES"),
}
