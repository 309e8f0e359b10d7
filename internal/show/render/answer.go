package render

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// Answer returns means or effects for a terminal.
func Answer(a *analysis.Answer, style Style) string {
	style.All = true
	return Paragraphs(Wrap("", a.About), style.Grid(AnswerGrid(a)))
}

// answerLabels returns the columns of labels that some line has.
func answerLabels(a *analysis.Answer) (header []string, columns [][]string) {
	add := func(name string, of func(analysis.Line) string) {
		var cells []string
		for _, l := range a.Lines() {
			cells = append(cells, of(l))
		}
		if slices.Max(cells) != "" {
			header, columns = append(header, name), append(columns, cells)
		}
	}
	add("of", func(l analysis.Line) string { return l.Of })
	add("contrast", func(l analysis.Line) string { return l.Contrast })
	for k, label := range a.Lines()[0].By {
		add(label.Column, func(l analysis.Line) string { return l.By[k].Value })
	}
	add("response", func(l analysis.Line) string { return l.Response })
	add("class", func(l analysis.Line) string { return l.Class })
	if header == nil {
		add("of", func(analysis.Line) string { return a.Quantity })
	}
	return header, columns
}

// AnswerGrid returns the table of means or effects. A ratio goes by its median, and so
// does any line whose mean is far out in a tail.
func AnswerGrid(a *analysis.Answer) Grid {
	header, labels := answerLabels(a)
	lines, g := a.Lines(), Grid{Labels: len(header)}
	point, positive := lines[0].Basis == fit.Point, !math.IsNaN(lines[0].Positive)
	switch {
	case point:
		header = append(header, "estimate", "se")
	case a.ByMedian():
		header = append(header, "median")
	default:
		header = append(header, "mean", "sd")
	}
	low, high := ends(a.Interval)
	if g.Header = append(header, low, high); positive && a.As == analysis.Difference {
		g.Header = append(g.Header, "P(> 0)")
	} else if positive {
		g.Header = append(g.Header, "P(> 1)")
	}
	for i, l := range lines {
		var row []string
		for _, column := range labels {
			row = append(row, column[i])
		}
		numbers := []float64{l.Mean, l.SD}
		if point {
			numbers = []float64{l.Estimate, l.SE}
		} else if a.ByMedian() {
			numbers = []float64{l.Q50}
		}
		if row = append(row, rounded(l.Parameter, append(numbers, l.Lower, l.Upper)...)...); positive && l.Constant { // as where a response lacks the column
			row = append(row, absent)
		} else if positive {
			row = append(row, chance(l.Positive))
		}
		g.Rows = append(g.Rows, row)
	}
	return g
}

// chance writes a share of draws, which cannot show a certainty.
func chance(p float64) string {
	switch {
	case p > 0.999:
		return ">0.999"
	case p < 0.001:
		return "<0.001"
	}
	return Fixed(p, 3)
}

// AnswerColumns returns the table of means or effects at full precision.
func AnswerColumns(a *analysis.Answer) (columns []*table.Column) {
	header, labels := answerLabels(a)
	var parameters []fit.Parameter
	var positive []float64
	for _, l := range a.Lines() {
		parameters, positive = append(parameters, l.Parameter), append(positive, l.Positive)
	}
	numbers := numberColumns(parameters)
	if !math.IsNaN(positive[0]) {
		numbers = append(numbers, table.Numbers("probability_positive", positive))
	}
	for k, name := range header {
		for slices.ContainsFunc(slices.Concat(columns, numbers), func(c *table.Column) bool { return c.Name() == name }) {
			name = "by_" + name
		}
		columns = append(columns, table.Strings(name, labels[k]))
	}
	return append(columns, numbers...)
}
