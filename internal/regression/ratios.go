package regression

import (
	"errors"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

var sorts = map[family.Outcome]fitting.Sort{family.Count: fitting.Events, family.Successes: fitting.Chance, family.Binary: fitting.Chance,
	family.Ordered: fitting.Ranking, family.Unordered: fitting.Choice}

// hazardPowers lists the families whose hazards are proportional under the log link.
// The hazard goes as the mean to minus the parameter named, or to −1.
var hazardPowers = map[string]string{"weibull": "shape", "exponential": ""}

// cox is the family whose linear predictor is the log of the hazard.
const cox = "cox"

// Ratios implements [fitting.Ratioer].
func (p Predictor) Ratios() ([]fitting.Ratios, error) {
	if p.Curve != nil || p.means() > 1 && p.family.Outcome != family.Unordered {
		return nil, errors.New("the coefficients of a non-linear formula or a mixture are no ratios; use --derive, or occam effects --as ratio")
	}
	sort, f := sorts[p.family.Outcome], p.Coding.Formula()
	if sort == fitting.Amount && f.Has(formula.Censoring) && (f.Survival() || p.family.Support.Rule == family.Positive.Rule) {
		sort = fitting.Duration
	}
	if !p.Parts[0].Intercept && sort != fitting.Ranking {
		return nil, fitting.ErrNoIntercept
	}
	var all []fitting.Ratios
	add := func(r fitting.Ratios, part term.Part) {
		r.Class = part.All("b")
		for _, s := range part.Smooths {
			call, _, _ := strings.Cut(s.Name, ")")
			r.Skip = append(r.Skip, part.Name("b", call)[:len(part.Name("b", call))-1])
		}
		all = append(all, r)
	}
	mean, err := fitting.MeanRatios(p.Coding, sort, p.Link, p.family.Outcome == family.Logged)
	if f.Has(formula.StandardErrors) && p.link == family.Identity && err != nil {
		const proviso = ", if the response is a log ratio" // as a meta-analysis often has
		mean, err = fitting.Ratios{Meaning: "ratio of ratios" + proviso, Factor: 1}, nil
		all = append(all, fitting.Ratios{Class: p.Parts[0].All("intercept"), Meaning: "pooled ratio" + proviso, Factor: 1})
	}
	if p.Family == cox {
		mean.Meaning = "hazard ratio"
	}
	if err == nil {
		if p.family.Apart != nil || f.Has(formula.Truncation) {
			mean.Meaning += " of the underlying distribution"
		}
		add(mean, p.Parts[0])
		if power, ok := hazardPowers[p.Family]; ok && len(p.Parts) == 1 && len(p.Fixed) == 0 && !f.Has(formula.Truncation) {
			if power != "" {
				power = p.name(power)
			}
			add(fitting.Ratios{Meaning: "hazard ratio", Factor: -1, Times: power}, p.Parts[0])
		}
	}
	for _, a := range p.family.Parameters {
		words := map[*family.Link]string{family.Log: "ratio of ", family.Logit: "odds ratio of "}[a.Link]
		if k := p.predicted(a); k >= 0 && words != "" && p.Parts[k].Intercept {
			add(fitting.Ratios{Meaning: words + a.Name, Factor: 1}, p.Parts[k])
		}
	}
	if all == nil {
		return nil, err
	}
	return all, nil
}
