package regression

import (
	"fmt"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/stan"
)

// form returns which function of the family scores row i of a design.
func form(d *formula.Design, i int) family.Form {
	switch {
	case !censored(d, i):
		return family.LogLik
	case d.Censored[i] > 0:
		return family.LogAbove
	}
	return family.LogBelow
}

func censored(d *formula.Design, i int) bool { return d.Censored != nil && d.Censored[i] != 0 }

// response declares the response, and what is known of each row beside it.
func (p *program) response() {
	d := p.design
	p.datum("int<lower=0>", "N", stan.Int(len(p.rows)), "")
	name := ""
	if len(d.Responses) > 0 {
		name = comment(d.Responses[0].Name)
	}
	switch p.family.Outcome {
	case family.Continuous, family.Logged:
		p.datum("vector[N]", "y", p.reals(p.y), name)
	case family.Ordered, family.Unordered:
		p.datum("array[N] int<lower=1>", "y", ints(p.y, p.rows, 1), name)
	default:
		p.datum("array[N] int<lower=0>", "y", ints(p.y, p.rows, 0), name)
	}
	if d.Trials != nil {
		p.datum("array[N] int<lower=0>", "trials", ints(d.Trials, p.rows, 0), "")
	}
	if d.Weights != nil {
		p.datum("vector<lower=0>[N]", "weights", p.reals(d.Weights), "")
	}
	if d.Censored != nil {
		p.datum("array[N] int<lower=-1, upper=1>", "censored", ints(d.Censored, p.rows, 0), " // -1 on the left, 1 on the right")
	}
}

// observations writes the likelihood.
func (p *program) observations() {
	f, d := p.family, p.design
	if functions := f.Definitions(p.link); functions != "" {
		p.define(functions)
	}
	byRow := !f.Vectorised(p.link) || d.Weights != nil || d.Censored != nil
	at := ""
	if byRow {
		at = "[n]"
	}
	v := family.Variables{Y: "y" + at, Trials: "trials" + at}
	for part := range p.means() {
		v.Eta = append(v.Eta, "mu"+p.suffix(part)+at)
	}
	for k, a := range f.Parameters {
		if v.Parameters = append(v.Parameters, a.Name); p.auxPrior[k] == nil {
			v.Parameters[k] += at
		}
	}
	increment := func(form family.Form) string {
		weight := ""
		if d.Weights != nil {
			weight = "weights[n] * "
		}
		return fmt.Sprintf("target += %s%s;", weight, f.Expression(form, p.link, v))
	}
	switch observed := increment(family.LogLik); {
	case d.Censored != nil:
		p.likelihood.add("for (n in 1:N) {\n  if (censored[n] == 0) %s\n  else if (censored[n] == 1) %s\n  else %s\n}",
			observed, increment(family.LogAbove), increment(family.LogBelow))
	case byRow:
		p.likelihood.add("for (n in 1:N) %s", observed)
	default:
		p.likelihood.add("%s", observed)
	}
}
