package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// weighLOO fills in the differences and weights of the elpds that are reliable,
// and reports whether there are any.
func weighLOO(c *fit.Comparison, candidates []Candidate) bool {
	var scored []*fit.Standing
	var elpd [][]float64
	var counts []float64
	for i, m := range candidates {
		l, scores, times := m.Fit.Summary.LOO, m.Fit.Arrays[fit.ELPD].Values, m.Fit.Arrays[fit.LOOCounts].Values
		if l == nil {
			continue
		}
		var why string
		switch c.Models[i].ELPD = l.ELPD; {
		case l.Subsample > 0:
			why = "is from a sample of its rows; fit it again"
		case !l.Reliable:
			why = "is unreliable in " + spell.Count(len(l.Unreliable), "row") + "; fit it with --refit, or score each model with occam cv"
		case len(scores) != l.Rows || l.Rows == 0 || times != nil && len(times) != l.Rows:
			why = "lacks the scores of its rows; fit it again"
		case scored != nil && (len(scores) != len(elpd[0]) || !slices.Equal(times, counts)):
			why = "leaves out other observations than that of " + scored[0].Name + "; fit both with the same weights, in this release"
		default:
			scored, elpd, counts = append(scored, &c.Models[i]), append(elpd, scores), times
			continue
		}
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s has no rank or weight by elpd, which %s", m.Name, why))
	}
	if len(scored) < 2 {
		return false
	}
	best := slices.Index(scored, slices.MaxFunc(scored, func(a, b *fit.Standing) int { return cmp.Compare(a.ELPD, b.ELPD) }))
	for k, weight := range evidence.Stack(elpd, counts) {
		m, gaps := scored[k], floats.SubTo(make([]float64, len(elpd[k])), elpd[k], elpd[best])
		m.ELPDDiff, m.Weight, m.SEDiff = m.ELPD-scored[best].ELPD, fit.Number(weight), fit.Number(evidence.StandardError(gaps, counts))
	}
	return true
}
