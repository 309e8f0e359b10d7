package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Candidate is a fit to be compared with others of the same data.
type Candidate struct {
	Name string
	Fit  *fit.Fit
	Odds float64 // its prior probability, up to a factor; 0 means 1
}

// Compare weighs fits against each other by their evidence and by
// leave-one-out cross-validation, as far as each has those. It refuses fits of
// different data.
func Compare(candidates ...Candidate) (*fit.Comparison, error) {
	if len(candidates) < 2 {
		return nil, errors.New("a comparison needs at least two fits")
	}
	c := &fit.Comparison{Warnings: []string{}}
	nan := fit.Number(math.NaN())
	for i, m := range candidates {
		if !(m.Odds >= 0 && m.Odds <= math.MaxFloat64) {
			return nil, fmt.Errorf("the prior odds of %s must be above 0", m.Name)
		}
		if err := m.Fit.Usable(); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		for _, earlier := range candidates[:i] {
			if err := sameData(earlier, m); err != nil {
				return nil, err
			}
		}
		s := &m.Fit.Summary
		if s.Evidence == nil && s.LOO == nil {
			return nil, fmt.Errorf("%s has neither an evidence nor an elpd; fit it with a sampler and without --no-evidence and --no-loo, or score each model with occam cv", m.Name)
		}
		if reason := s.Unusable(); reason != "" {
			c.Warnings = append(c.Warnings, "the draws of "+m.Name+" are unusable: "+reason)
		} else if !s.Verdict.OK() {
			c.Warnings = append(c.Warnings, m.Name+" failed its own checks; see occam summary")
		}
		c.Models = append(c.Models, fit.Standing{Name: m.Name, Index: i, LogEvidence: nan, Error: nan, LogBayesFactor: nan, BayesFactorError: nan,
			Probability: nan, ELPD: nan, ELPDDiff: nan, SEDiff: nan, Weight: nan})
	}
	byEvidence, byLOO := weighEvidence(c, candidates), weighLOO(c, candidates)
	slices.SortStableFunc(c.Models, func(a, b fit.Standing) int {
		if byEvidence {
			return cmp.Or(cmp.Compare(b.LogBayesFactor, a.LogBayesFactor), cmp.Compare(b.ELPDDiff, a.ELPDDiff))
		}
		return cmp.Compare(b.ELPDDiff, a.ELPDDiff)
	})
	c.Conclusion = conclude(c.Models, byEvidence, byLOO)
	return c, nil
}

func sameData(a, b Candidate) error {
	x, y := a.Fit.Data, b.Fit.Data
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("%s and %s cannot be compared: %s", a.Name, b.Name, fmt.Sprintf(format, args...))
	}
	const sameRows = "fit both to the same rows, dropping those that either lacks"
	p, q := a.Fit.Summary.LOO, b.Fit.Summary.LOO
	switch {
	case x != nil && y != nil && x.Rows != y.Rows:
		return refuse("they were fitted to different rows (%d and %d); %s", x.Rows, y.Rows, sameRows)
	case p != nil && q != nil && p.Rows != q.Rows:
		return refuse("they score different rows (%d and %d); %s", p.Rows, q.Rows, sameRows)
	case x == nil || y == nil:
	case x.RowsHash != y.RowsHash && x.RowsHash != "" && y.RowsHash != "":
		return refuse("they were fitted to different rows, though to %d each; %s", x.Rows, sameRows)
	case x.ResponseHash != y.ResponseHash && x.Response != y.Response:
		return refuse("their responses differ (%q and %q); model the same response in both, as --family lognormal does for a logarithm", x.Response, y.Response)
	case x.ResponseHash != y.ResponseHash:
		return refuse("their rows differ: %q has other values, or another order; fit both to the same table", x.Response)
	case !sameQualifiers(x, y):
		return refuse("the trials, weights or censoring of their responses differ, or one gives a probability to values that the other gives a density; model the response alike in both")
	case x.Discrete != y.Discrete:
		return refuse("one gives %q a probability and the other a density, which are in different units; choose both families for counts, or both for measurements", x.Response)
	}
	return nil
}

// sameQualifiers reports whether two fits count their response alike. Only a
// fit of a table has rows, and knows its trials. One of format 1 has no measure.
func sameQualifiers(x, y *fit.Data) bool {
	if x.MeasureHash != "" && y.MeasureHash != "" {
		return x.MeasureHash == y.MeasureHash && (x.RowsHash == "" || y.RowsHash == "" || x.QualifiersHash == y.QualifiersHash)
	}
	qualified := func(d *fit.Data) bool { return d.MeasureHash != "" && d.MeasureHash != fitting.Measure(nil, nil, nil) }
	return x.QualifiersHash == y.QualifiersHash && (x.QualifiersHash != "" || !qualified(x) && !qualified(y))
}

// weighEvidence fills in the Bayes factors, and reports whether there are any.
func weighEvidence(c *fit.Comparison, candidates []Candidate) bool {
	var usable []int
	maximised := 0
	for i, m := range candidates {
		e := m.Fit.Summary.Evidence
		if e == nil {
			c.Warnings = append(c.Warnings, m.Name+" has no evidence, and so no Bayes factor")
			continue
		}
		if c.Models[i].LogEvidence, c.Models[i].Error = e.Log, e.Error; !e.Reliable {
			c.Warnings = append(c.Warnings, "the evidence of "+m.Name+" is unreliable, so it has no Bayes factor")
			continue
		}
		if m.Fit.Data == nil {
			c.Warnings = append(c.Warnings, "occam cannot tell which data the evidence of "+m.Name+" is of, so it has no Bayes factor")
			continue
		}
		if e.Method == fit.EvidenceLaplace && math.IsNaN(float64(e.Error)) { // as format 1 has it
			c.Warnings = append(c.Warnings, "the evidence of "+m.Name+" is an unchecked approximation, so it has no Bayes factor; fit it again")
			continue
		}
		if usable = append(usable, i); e.Method == fit.EvidenceMaximised {
			maximised++
		}
	}
	if maximised > 0 && maximised < len(usable) {
		usable = slices.DeleteFunc(usable, func(i int) bool { return candidates[i].Fit.Summary.Evidence.Method == fit.EvidenceMaximised })
		c.Warnings = append(c.Warnings, "an evidence that is maximised over hyperparameters is flattered, so it has no Bayes factor against one that is integrated")
	}
	if slices.ContainsFunc(usable, func(i int) bool {
		return candidates[i].Fit.Data.AuxiliaryHash != candidates[usable[0]].Fit.Data.AuxiliaryHash
	}) {
		usable = nil
		c.Warnings = append(c.Warnings, "there is no Bayes factor, because some of these evidences are also densities of a predictor that is measured with error; compare by elpd")
	}
	if len(usable) < 2 {
		return false
	}
	best := c.Models[slices.MaxFunc(usable, func(i, j int) int { return cmp.Compare(c.Models[i].LogEvidence, c.Models[j].LogEvidence) })]
	odds := make([]float64, len(usable))
	for k, i := range usable {
		m := &c.Models[i]
		m.LogBayesFactor, m.BayesFactorError = m.LogEvidence-best.LogEvidence, fit.Number(math.Hypot(float64(m.Error), float64(best.Error)))
		if i == best.Index {
			m.BayesFactorError = 0
		}
		odds[k] = float64(m.LogBayesFactor) + math.Log(cmp.Or(candidates[i].Odds, 1))
	}
	special.Softmax(odds)
	for k, i := range usable {
		c.Models[i].Probability = fit.Number(odds[k])
	}
	return true
}

// conclude says what the data support, in the words of Kass and Raftery (1995).
func conclude(models []fit.Standing, byEvidence, byLOO bool) string {
	var weighed, predicted string
	first, second := models[0], models[1]
	if gap := -float64(second.LogBayesFactor); byEvidence && (gap < math.Log(3) || gap < 2*float64(second.BayesFactorError)) {
		weighed = fmt.Sprintf("The evidence hardly tells %s from %s (Bayes factor %.2g)", first.Name, second.Name, math.Exp(gap))
	} else if byEvidence {
		strength, factor := "very strongly", fmt.Sprintf("10^%.0f", gap/math.Ln10)
		if gap < math.Log(20) {
			strength = "moderately"
		} else if gap < math.Log(150) {
			strength = "strongly"
		}
		if gap < math.Log(1e4) {
			factor = fmt.Sprintf("%.0f", math.Exp(gap))
		}
		weighed = fmt.Sprintf("The data %s support %s over %s (Bayes factor %s)", strength, first.Name, second.Name, factor)
	}
	if byLOO {
		ranked := slices.SortedStableFunc(slices.Values(models), func(a, b fit.Standing) int { return cmp.Compare(b.ELPDDiff, a.ELPDDiff) })
		// Under 4, the normal approximation to the difference fails (Sivula et al. 2020).
		if gap := -ranked[1].ELPDDiff; gap < 4 || gap < 2*ranked[1].SEDiff {
			predicted = fmt.Sprintf("%s and %s predict left-out rows about equally well", ranked[0].Name, ranked[1].Name)
		} else {
			predicted = ranked[0].Name + " predicts left-out rows best"
		}
	}
	switch {
	case byEvidence && byLOO:
		return weighed + "; " + predicted + "."
	case byEvidence:
		return weighed + "."
	case byLOO:
		return "There is no Bayes factor; " + predicted + "."
	}
	return "These fits have no measure in common; score each with occam cv."
}
