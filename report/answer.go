package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/show/chart"
)

// mostLines is how many means or effects a picture names, one under the other.
const mostLines = 200

// An answer is being drawn.
type answer struct {
	*analysis.Answer
	fit      *fit.Fit
	question analysis.Question
	factors  []string // columns whose numbers are only labels
}

// AnswerPlot draws what [analysis.Means] or [analysis.Effects] answered to a question
// of a fit. Lines that differ in a number make a curve. Means have the rows' responses
// behind them, and survival has Kaplan–Meier's steps.
func AnswerPlot(f *fit.Fit, q analysis.Question, a *analysis.Answer) (_ *Plot, err error) {
	defer f.Guard(&err)
	p := &Plot{Name: "means", Title: "Means", Reading: a.About, figure: chart.Figure{Columns: 1}}
	if len(a.Lines()) == 0 {
		return nil, errors.New("the answer has no lines")
	} else if a.Effects != nil {
		p.Name, p.Title, p.figure.Joined = "effects", "Effects", true
	}
	factors := slices.Clone(f.Data.Groups)
	inputs, _ := analysis.Inputs(f, a.Rows) // without them, numbers are drawn as numbers
	for _, in := range inputs {
		if in.Levels != nil {
			factors = append(factors, in.Name)
		}
	}
	// Each column's effects, and each response, have units of their own.
	for _, lines := range partition(a.Lines(), func(l analysis.Line) string { return l.Of + "\x00" + l.Response }) {
		own := *a
		if l := lines[0]; l.Response != "" {
			if l.Of != "" && !slices.ContainsFunc(lines, func(l analysis.Line) bool { return l.Lower != l.Upper }) {
				continue // its formula lacks the column
			} else if own.Quantity = "expected " + l.Response; q.Link {
				own.Quantity = "linear predictor of " + l.Response
			} else if q.SurvivalAt != nil {
				own.Quantity = a.Quantity
			} else if q.RestrictedMean > 0 {
				own.Quantity = "restricted mean of " + l.Response
			} else if l.Class != "" {
				own.Quantity = "probability of each class of " + l.Response
			}
		}
		panel, err := answer{&own, f, q, factors}.panel(lines)
		if err != nil {
			return nil, err
		}
		p.figure.Panels = append(p.figure.Panels, panel)
	}
	if p.figure.Panels == nil {
		return nil, errors.New("no response's formula has these columns, so there is nothing to draw")
	}
	return p, nil
}

// partition groups lines by a key, in the order in which the keys come.
func partition(lines []analysis.Line, key func(analysis.Line) string) (parts [][]analysis.Line) {
	places := map[string]int{}
	for _, l := range lines {
		at, ok := places[key(l)]
		if !ok {
			at, places[key(l)], parts = len(parts), len(parts), append(parts, nil)
		}
		parts[at] = append(parts[at], l)
	}
	return parts
}

// labels returns all that tells a line from the others of its panel.
func labels(l analysis.Line) []analysis.Label {
	return append(slices.Clip(l.By), analysis.Label{Column: "class", Value: l.Class, Number: math.NaN()}, analysis.Label{Value: l.Contrast, Number: math.NaN()})
}

// spelt writes a line's labels at some positions.
func spelt(l analysis.Line, positions []int) string {
	var parts []string
	for _, k := range positions {
		if label := labels(l)[k]; label.Value != "" {
			parts = append(parts, strings.TrimPrefix(label.Column+" = "+label.Value, " = "))
		}
	}
	return strings.Join(parts, ", ")
}

func (a answer) panel(lines []analysis.Line) (p chart.Panel, err error) {
	var varying, constant []int
	along, places := -1, 0 // the label along the horizontal axis, and its number of values
	numeric := func(k int) bool {
		return !slices.Contains(a.factors, labels(lines[0])[k].Column) && !slices.ContainsFunc(lines, func(l analysis.Line) bool { return math.IsNaN(labels(l)[k].Number) })
	}
	line := false
	for k := range labels(lines[0]) {
		n := len(partition(lines, func(l analysis.Line) string { return labels(l)[k].Value }))
		if n == 1 {
			constant = append(constant, k)
			continue
		}
		if varying = append(varying, k); n > 2 && numeric(k) && (!line || n >= places) {
			along, places, line = k, n, true
		} else if along < 0 {
			along, places = k, n
		}
	}
	others := slices.DeleteFunc(slices.Clone(varying), func(k int) bool { return k == along })
	series := partition(lines, func(l analysis.Line) string { return spelt(l, others) })
	switch {
	case len(series) <= chart.Hues && (line || a.Effects == nil && along >= 0 && places <= 8 && len(series) <= 5):
		p = a.across(series, along, others, line)
	case len(lines) > mostLines:
		return p, fmt.Errorf("a picture names at most %d lines, and these are %d; ask for fewer, or leave out -o", mostLines, len(lines))
	default:
		if a.Effects != nil && !slices.Contains(varying, len(lines[0].By)+1) { // a row is named by its contrast
			varying, constant = append(varying, len(lines[0].By)+1), constant[:len(constant)-1]
		}
		p = a.forest(lines, varying)
	}
	var title []string
	for _, part := range []string{lines[0].Response, lines[0].Of, spelt(lines[0], constant)} {
		if part != "" {
			title = append(title, part)
		}
	}
	if p.Title = strings.Join(title, ": "); p.Title != "" && p.Y.Names != nil {
		p.Height += 15
	}
	return p, nil
}

// scale returns the axis of the lines' numbers, and where an effect is none, or NaN.
func (a answer) scale(lines []analysis.Line) (axis chart.Axis, none float64) {
	slope := lines[0].Contrast == analysis.Slope
	switch {
	case a.Effects == nil:
		return chart.Axis{Label: a.Quantity}, math.NaN()
	case a.As == analysis.Difference && slope:
		return chart.Axis{Label: "slope of " + a.Quantity}, 0
	case a.As == analysis.Difference:
		return chart.Axis{Label: "difference in " + a.Quantity}, 0
	}
	axis = chart.Axis{Label: "ratio of " + a.Quantity, Scale: chart.Log}
	if a.As == analysis.OddsRatio {
		axis.Label = "odds ratio"
	}
	if slices.ContainsFunc(lines, func(l analysis.Line) bool { return l.Lower <= 0 || a.Centre(l) <= 0 }) {
		axis.Scale = chart.Linear
	}
	return axis, 1
}

func (a answer) forest(lines []analysis.Line, naming []int) chart.Panel {
	var rows []interval
	for _, l := range lines {
		rows = append(rows, interval{spelt(l, naming), l.Lower, a.Centre(l), l.Upper})
	}
	axis, none := a.scale(lines)
	p := intervals(rows, axis.Label)
	p.X, p.Layers, p.Height = axis, p.Layers[len(p.Layers)-2:], p.Height+8
	if a.Effects != nil {
		p.Layers = slices.Insert(p.Layers, 0, rule(chart.Vertical, none))
	}
	return p
}

// across draws each series along one label.
func (a answer) across(series [][]analysis.Line, along int, others []int, line bool) chart.Panel {
	first := series[0][0]
	axis, none := a.scale(slices.Concat(series...))
	p := chart.Panel{X: chart.Axis{Label: labels(first)[along].Column}, Y: axis, Height: 230}
	if a.Effects != nil {
		p.Add(rule(chart.Horizontal, none))
	}
	if c, err := a.Rows.Column(p.X.Label); err == nil && line {
		p.X = axisOf(c)
	}
	var front []chart.Layer
	for k, lines := range series {
		if line {
			slices.SortStableFunc(lines, func(a, b analysis.Line) int { return cmp.Compare(a.By[along].Number, b.By[along].Number) })
		}
		var x, low, centre, high []float64
		for _, l := range lines {
			label := labels(l)[along]
			if !line {
				if !slices.Contains(p.X.Names, label.Value) {
					p.X.Names = append(p.X.Names, label.Value)
				}
				label.Number = float64(slices.Index(p.X.Names, label.Value))
			}
			x, low, centre, high = append(x, label.Number), append(low, l.Lower), append(centre, a.Centre(l)), append(high, l.Upper)
		}
		front = append(front, estimates(k, len(series), spelt(lines[0], others), line, x, low, centre, high)...)
		if line && len(x) < 10 { // between so few, the line is only a guide
			front = append(front, chart.Layer{Shape: chart.Points, X: x, Y: centre, Colour: chart.Hue(k), Style: k, Size: 2.4, Role: front[len(front)-1].Role})
		}
	}
	for k, lines := range series {
		if a.Effects == nil {
			p.Add(named(spelt(lines[0], others), a.behind(&p, lines[0], along, k, len(series)))...)
		}
	}
	p.Add(front...)
	return p
}

// behind returns the data of the k-th of n series, which has the line l.
func (a answer) behind(p *chart.Panel, l analysis.Line, along, k, n int) []chart.Layer {
	rows, matched := a.rowsLike(l, along)
	if !matched && k > 0 || len(rows) == 0 || along >= len(l.By) {
		return nil
	}
	if times := a.question.SurvivalAt; times != nil {
		o, err := outcomeOf(a.fit, a.Rows.Subset(rows))
		if err == nil {
			o, _, err = o.inColumn()
		}
		if along != len(l.By)-1 || p.X.Names != nil || err != nil || !matched {
			return nil
		}
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, slices.Max(times), survivalAxis.Min, survivalAxis.Max
		return o.kaplanMeier(o.all(), k)
	}
	x, err := a.Rows.Column(l.By[along].Column)
	y := a.observed(l.Response, p.X.Names == nil)
	if err != nil || y == nil || l.Class != "" {
		return nil
	}
	shown := make([]int, 0, sampleRows)
	for _, at := range evenly(len(rows), sampleRows) {
		shown = append(shown, rows[at])
	}
	if !matched || n == 1 {
		return []chart.Layer{scattered(x, p.X, y, shown, 0)}
	}
	points := scattered(x, p.X, y, shown, dodge(k, n))
	points.Colour, points.Style = chart.Faded(chart.Hue(k), 0.3), k
	return []chart.Layer{points}
}

// observed returns each row's response on the scale of the means, or nil. Those that are
// all 0 or 1 only say something along a line.
func (a answer) observed(of string, line bool) (y []float64) {
	if a.fit.Data.Censored || a.question.Link {
		return nil
	} else if response, err := a.Rows.Column(cmp.Or(a.Response, of)); err == nil {
		y, _ = response.Numbers()
		return y
	}
	o, err := outcomeOf(a.fit, a.Rows)
	if err != nil || o.wide() || o.Trials == nil && (!line || a.fit.Data.Task != fit.Classification) {
		return nil
	}
	y = slices.Repeat([]float64{math.NaN()}, a.Rows.Len())
	for k, row := range o.Rows {
		y[row] = o.y[k] / o.trials(k)
	}
	return y
}

// rowsLike returns the rows that have a line's labels, but for one. Where --at has set a
// column of many numbers, few rows or none have its value. Then it returns all, and false.
func (a answer) rowsLike(l analysis.Line, except int) (rows []int, matched bool) {
	all := evenly(a.Rows.Len(), a.Rows.Len())
	rows = slices.Clone(all)
	for k, label := range l.By {
		c, err := a.Rows.Column(label.Column)
		if k == except || err != nil || a.question.SurvivalAt != nil && k == len(l.By)-1 {
			continue
		}
		x, _ := c.Numbers()
		if levels, _ := c.Levels(); x != nil && len(levels) > chart.Hues && !slices.Contains(a.question.By, label.Column) {
			return all, false
		}
		rows = slices.DeleteFunc(rows, func(i int) bool { return c.Label(i) != label.Value && (x == nil || x[i] != label.Number) })
	}
	return rows, true
}
