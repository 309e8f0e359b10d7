package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/table"
)

// rightCensored reports whether some times are censored, all on the right and none truncated, as Kaplan–Meier needs.
func (o outcome) rightCensored() bool {
	return o.Censored != nil && !o.Truncated() && !slices.ContainsFunc(o.Censored, func(side int8) bool { return side != 0 && side != 1 })
}

// inColumn returns the outcome with its times as the table has them, in which means asks of survival.
func (o outcome) inColumn() (_ outcome, name string, err error) {
	back, ok := o.coding.Transform()
	if !ok || !o.rightCensored() {
		return o, "", unsuited("Kaplan–Meier needs a column of times that are censored only on the right, and not truncated")
	}
	c, err := o.table.Column(back.Column)
	if err == nil {
		o.y, err = c.Numbers()
	}
	return o, back.Column, err
}

// kaplanMeier returns the steps of some rows' survival, and a tick at each censored time.
func (o outcome) kaplanMeier(rows []int, series int) []chart.Layer {
	// At a tie the events come first.
	rows = slices.SortedFunc(slices.Values(rows), func(a, b int) int {
		return cmp.Or(cmp.Compare(o.y[a], o.y[b]), cmp.Compare(o.Censored[a], o.Censored[b]))
	})
	steps, ticks := chart.Series(series, chart.Line), chart.Series(series, chart.Segments)
	steps.Size, steps.Role, ticks.Size, ticks.Style, ticks.Role = 0.8, "Kaplan–Meier", 0.7, 0, "censored"
	atRisk, alive := 0.0, 1.0
	for _, i := range rows {
		atRisk += o.weight(i)
	}
	steps.At(min(0, o.y[rows[0]]), 1)
	for _, i := range rows {
		if steps.At(o.y[i], alive); o.Censored[i] != 0 {
			ticks.Put(o.y[i], alive-0.015, o.y[i], alive+0.015)
		} else if o.weight(i) > 0 {
			alive *= max(0, 1-o.weight(i)/atRisk)
			steps.At(o.y[i], alive)
		}
		atRisk -= o.weight(i)
	}
	return []chart.Layer{steps, ticks}
}

var survivalAxis = chart.Axis{Label: "survival", Min: -0.03, Max: 1.03}

func survival(s *subject) (Plot, error) {
	if s.Data == nil || !s.Data.Censored || s.Data.Discrete {
		return Plot{}, unsuited("its response is no censored time")
	}
	all, err := s.simulated()
	if err != nil {
		return Plot{}, err
	}
	rows, name, err := all.inColumn()
	if err != nil {
		return Plot{}, err
	}
	p := Plot{Reading: "The smooth curves are the model's survival, averaged over the rows, with its " + s.report.interval.String() +
		". The steps are Kaplan–Meier's estimate, which assumes no model, with a tick at each censored time. They should agree." + s.some(len(rows.y))}
	factors := s.factors(rows.table, 5)
	for k := range min(max(len(factors), 1), 3) {
		panel, levels, groups := chart.Panel{X: chart.Axis{Label: name}, Y: survivalAxis}, []string{"model"}, [][]int{rows.all()}
		if factors != nil {
			levels, groups = byLevel(factors[k])
		}
		for n, group := range groups {
			label := levels[n]
			if group == nil {
				continue
			} else if factors != nil {
				label = factors[k].Name() + " = " + label
			}
			times, low, centre, high, err := s.survivalOf(rows, group)
			if err != nil {
				return p, err
			}
			panel.Add(slices.Concat(estimates(n, len(groups), label, true, times, low, centre, high), named(label, rows.kaplanMeier(group, n)))...)
		}
		panel.Add(chart.Layer{Name: "steps: Kaplan–Meier", Colour: chart.Ink, Size: 0.8})
		p.figure.Panels = append(p.figure.Panels, panel)
	}
	return p, nil
}

// survivalOf returns the model's, averaged over a group of rows or over some of very many.
func (s *subject) survivalOf(o outcome, group []int) (times, low, centre, high []float64, _ error) {
	q := analysis.Question{Interval: s.report.interval, RowWeights: "\x00weights"}
	for _, root := range grid(40, 0, math.Sqrt(max(0, slices.Max(subset.Pick(o.y, group))))) { // it falls fastest early
		q.SurvivalAt = append(q.SurvivalAt, root*root)
	}
	group = subset.Pick(group, evenly(len(group), 300))
	weights := make([]float64, len(group))
	for k, i := range group {
		weights[k] = o.weight(i)
	}
	q.Rows, _ = table.New(append(slices.Clone(o.table.Subset(group).Columns()), table.Numbers(q.RowWeights, weights))...) // no table has that name
	a, err := analysis.Means(s.ctx, s.Fit, q)
	if err != nil {
		return nil, nil, nil, nil, unsuited("occam means --survival-at says why")
	}
	for _, l := range a.Means {
		low, centre, high = append(low, l.Lower), append(centre, a.Centre(l)), append(high, l.Upper)
	}
	return q.SurvivalAt, low, centre, high, nil
}

// named puts the name of their series before the roles of some layers.
func named(series string, layers []chart.Layer) []chart.Layer {
	for i := range layers {
		if series != "" {
			layers[i].Role = series + ": " + layers[i].Role
		}
	}
	return layers
}
