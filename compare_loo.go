package occam

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"gonum.org/v1/gonum/floats"
)

// weighLOO fills in the differences in elpd, and reports whether there are any.
func weighLOO(c *fit.Comparison, candidates []Candidate) bool {
	var scored []*fit.Standing
	var elpd [][]float64
	for i, m := range candidates {
		l, scores := m.Fit.Summary.LOO, m.Fit.Arrays[fit.ELPD].Values
		if l == nil || len(scores) == 0 || len(elpd) > 0 && len(scores) != len(elpd[0]) {
			continue
		}
		c.Models[i].ELPD, scored, elpd = l.ELPD, append(scored, &c.Models[i]), append(elpd, scores)
		if len(l.Unreliable) > 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("the elpd of %s is unreliable in %d of its rows; fit it with --refit", m.Name, len(l.Unreliable)))
		}
	}
	if len(scored) < 2 {
		return false
	}
	best := slices.Index(scored, slices.MaxFunc(scored, func(a, b *fit.Standing) int { return cmp.Compare(a.ELPD, b.ELPD) }))
	for k, weight := range evidence.Stack(elpd) {
		m, gaps := scored[k], floats.SubTo(make([]float64, len(elpd[k])), elpd[k], elpd[best])
		m.ELPDDiff, m.Weight = m.ELPD-scored[best].ELPD, fit.Number(weight)
		m.SEDiff = fit.Number(evidence.StandardError(gaps, candidates[m.Index].Fit.Summary.LOO.Rows))
	}
	return true
}
