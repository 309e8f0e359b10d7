package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// Standings returns a comparison's table of evidence and its table of elpd, where it has them.
func Standings(c *fit.Comparison) (grids []Grid) {
	cell := func(x fit.Number, decimals int) string {
		if math.IsNaN(float64(x)) {
			return ""
		}
		return Fixed(float64(x), decimals)
	}
	weighed := Grid{Header: []string{"", "log evidence", "log Bayes factor", "error", "probability"}}
	scored := Grid{Header: []string{"", "loo elpd", "difference", "se", "stacking weight"}}
	for _, m := range c.Models {
		if finite.Is(float64(m.LogEvidence)) {
			weighed.Rows = append(weighed.Rows, []string{m.Name, cell(m.LogEvidence, 2), cell(m.LogBayesFactor, 2), cell(m.BayesFactorError, 2), cell(m.Probability, 3)})
		}
		if finite.Is(float64(m.ELPD)) {
			scored.Rows = append(scored.Rows, []string{m.Name, cell(m.ELPD, 1), cell(m.ELPDDiff, 1), cell(m.SEDiff, 1), cell(m.Weight, 3)})
		}
	}
	return slices.DeleteFunc([]Grid{weighed, scored}, func(g Grid) bool { return g.Rows == nil })
}

// Comparison returns a comparison for a terminal.
func Comparison(c *fit.Comparison, style Style) string {
	var blocks [][]string
	for _, g := range Standings(c) {
		blocks = append(blocks, style.Grid(g))
	}
	return Paragraphs(append(blocks, Wrap("", c.Conclusion))...)
}

// Paragraphs joins blocks of lines, leaving out the empty ones.
func Paragraphs(blocks ...[]string) string {
	var paragraphs []string
	for _, lines := range blocks {
		if len(lines) > 0 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n")+"\n")
		}
	}
	return strings.Join(paragraphs, "\n")
}

func describeLOO(l *fit.LOO) string {
	text := fmt.Sprintf("%s ± %s (%s effective parameters", Fixed(float64(l.ELPD), 1), Fixed(float64(l.SE), 1), Fixed(float64(l.P), 1))
	if finite.Is(float64(l.MaxParetoK)) {
		text += ", largest Pareto k " + Fixed(float64(l.MaxParetoK), 2)
	}
	if !l.Reliable {
		text += "; unreliable"
	}
	return text + ")"
}
