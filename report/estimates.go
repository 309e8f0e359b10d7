package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/show/chart"
)

// An interval is one row of a forest.
type interval struct {
	name              string
	low, centre, high float64
}

func intervalOf(p fit.Parameter) interval {
	row := interval{p.Name, p.Q5, p.Q50, p.Q95}
	if p.Basis == fit.Point {
		row = interval{p.Name, p.Estimate - 1.645*p.SE, p.Estimate, p.Estimate + 1.645*p.SE}
	}
	if p.Bounded {
		row.low, row.high = p.Lower, p.Upper
	}
	return row
}

// intervals draws rows from the top down, and marks zero if they lie about it.
func intervals(rows []interval, label string) chart.Panel {
	p := chart.Panel{X: chart.Axis{Label: label}, Height: 30 + 14*float64(len(rows))}
	if label != "" {
		p.Height += 14
	}
	lines := chart.Layer{Shape: chart.Segments, Colour: chart.Main, Size: 1.5, Role: "interval"}
	points := chart.Layer{Shape: chart.Points, Colour: chart.Ink, Size: 2.6, Role: "estimate"}
	for _, r := range slices.Backward(rows) {
		y := float64(len(p.Y.Names))
		p.Y.Names = append(p.Y.Names, r.name)
		lines.Put(r.low, y, r.high, y)
		points.At(r.centre, y)
	}
	if all := finites(slices.Concat(lines.X, lines.X2, points.X)); len(all) > 0 {
		if low, high := slices.Min(all), slices.Max(all); max(low, -high) <= (high-low)/2 {
			p.Add(rule(chart.Vertical, 0))
		}
	}
	p.Add(lines, points)
	return p
}

func forest(s *subject) (Plot, error) {
	const families = 12
	p := Plot{Reading: "Each dot is a median, and its line is the " + s.report.interval.String() + ". Each variable has a scale of its own.", figure: chart.Figure{Columns: 1, Joined: true}}
	var groups [][]interval
	for _, v := range s.parameters(func(v fit.Parameter) bool { return drawable(intervalOf(v).centre) && !v.Constant }) {
		if n := len(groups); n == 0 || spell.Base(groups[n-1][0].name) != spell.Base(v.Name) {
			groups = append(groups, nil)
		}
		if groups[len(groups)-1] = append(groups[len(groups)-1], intervalOf(v)); v.Basis == fit.Point {
			p.Reading = "Each dot is a point estimate. A line, where there is one, is a " + s.report.interval.String() + " from its standard error."
		}
	}
	if !slices.ContainsFunc(groups, func(g []interval) bool { return len(g) > 1 || drawable(g[0].low) }) {
		return p, unsuited("it has no estimates with intervals")
	}
	if s.only == nil {
		groups = groups[:min(len(groups), families)]
	}
	if left := len(slices.DeleteFunc(slices.Clone(s.Summary.Parameters), func(v fit.Parameter) bool { return v.Folded || v.Constant })) - len(slices.Concat(groups...)); left > 0 && s.only == nil {
		p.Reading += " Not shown: " + spell.Count(left, "parameter") + ", which --only can choose."
	}
	for i, g := range groups {
		label := ""
		if i == len(groups)-1 {
			label = "value"
		}
		p.figure.Panels = append(p.figure.Panels, intervals(g, label))
	}
	return p, nil
}

// groups draws the effects r[GROUPING=LEVEL:EFFECT] of each sd[GROUPING:EFFECT]. Both may
// have a suffix, as in sd_sigma, and a class before the grouping.
func groups(s *subject) (Plot, error) {
	const named, most = 40, 300
	type family struct {
		suffix, grouping, effect string
		rows                     []interval
	}
	var families []*family
	for _, v := range s.Summary.Parameters {
		base, inner, _ := strings.Cut(v.Name, "[")
		suffix, ok := strings.CutPrefix(base, "sd")
		for i := 0; ok && i < len(inner); i++ { // either part may have colons of its own
			if inner[i] == ':' {
				families = append(families, &family{suffix: suffix, grouping: inner[:i], effect: strings.TrimSuffix(inner[i+1:], "]")})
			}
		}
	}
	longest := slices.SortedStableFunc(slices.Values(families), func(a, b *family) int { return len(b.effect) - len(a.effect) })
	for _, v := range s.Summary.Parameters {
		for _, f := range longest {
			rest, starts := strings.CutPrefix(v.Name, "r"+f.suffix+"["+f.grouping+"=")
			if level, ends := strings.CutSuffix(rest, ":"+f.effect+"]"); starts && ends {
				v.Name = level
				f.rows = append(f.rows, intervalOf(v))
				break
			}
		}
	}
	p := Plot{Reading: "Each group's departure from the population, with its " + s.report.interval.String() + ", on the scale of the linear predictor. Groups with little data are pulled towards zero."}
	for _, f := range families {
		if f.rows == nil || len(p.figure.Panels) == 6 {
			continue
		}
		slices.SortStableFunc(f.rows, func(a, b interval) int { return cmp.Compare(b.centre, a.centre) })
		panel := intervals(subset.Pick(f.rows, evenly(len(f.rows), most)), "departure in "+f.effect+strings.Replace(f.suffix, "_", " of ", 1))
		if panel.Y.Label = f.grouping; len(f.rows) > named {
			panel.Height, panel.Y = 280, chart.Axis{Label: f.grouping + ": " + spell.Count(len(f.rows), "level") + " in order", Scale: chart.Unmarked}
			n := len(panel.Layers)
			panel.Layers[n-2].Size, panel.Layers[n-1].Size = 0.5, 1
		}
		p.figure.Panels = append(p.figure.Panels, panel)
	}
	if p.figure.Panels == nil {
		return p, unsuited("it has no group effects")
	}
	return p, nil
}

func comparison(c *fit.Comparison) (Plot, error) {
	var weighed, scored []interval
	add := func(to *[]interval, name string, x, err fit.Number) {
		if !math.IsNaN(float64(x)) {
			*to = append(*to, interval{name, float64(x - 2*err), float64(x), float64(x + 2*err)})
		}
	}
	for _, m := range c.Models {
		add(&weighed, m.Name, m.LogBayesFactor, m.BayesFactorError)
		add(&scored, m.Name, m.ELPDDiff, m.SEDiff)
	}
	p := Plot{Reading: "Each model against the best, which is at zero, with two standard errors. A log Bayes factor below −3 is strong evidence against a model; an elpd within two errors of zero predicts about as well."}
	for i, rows := range [][]interval{weighed, scored} {
		if rows != nil {
			panel := intervals(rows, []string{"log Bayes factor", "difference in elpd"}[i])
			panel.Height += 20
			p.figure.Panels = append(p.figure.Panels, panel)
		}
	}
	return p, nil
}
