package check

import (
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/stan/syntax"
)

func TestDoubts(t *testing.T) {
	const head = "functions { void p_lp(real x) { x ~ normal(0, 1); } } data { real y; } parameters { real a; vector<lower=0>[2] s; } "
	for model, want := range map[string]string{
		"a ~ normal(0, 1); for (e in s) e ~ exponential(1); y ~ normal(a, s);":            "",
		"p_lp(a); target += -sum(s); if (y > 0) a ~ normal(0, 1); else a ~ normal(0, 2);": "",
		"s ~ normal(0, size(a));": "a was declared but was not used",
		"real u; real v; for (i in 1:2) { v = u; u = a; } target += normal_lpdf(s | v, 1) - 1;": "a has no priors",
		"a ~ normal(0, 1); s ~ normal(0, 1); a ~ normal(y, 1);":                                 "a is on the left of more than one",
		"a ~ normal(0, 1); s ~ normal(a > 0 ? 1 : 2, 1);":                                       "choice depends on a parameter",
		"a ~ normal(0, 1); log(s) ~ normal(0, 1); log(y) ~ normal(a, 1);":                       "Jacobian",
	} {
		tree, err := syntax.Parse(&syntax.File{Name: "m.stan", Text: head + "model { " + model + " }"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		p, err := Check(tree)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Doubts(); len(got) != min(len(want), 1) || want != "" && !strings.Contains(got[0].Message, want) {
			t.Errorf("%s gives %q, want %q", model, got.Error(), want)
		}
	}
}
