package report

import (
	"cmp"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/show/chart"
)

// rightCensored reports whether some times are censored, all on the right, as Kaplan–Meier needs.
func (o outcome) rightCensored() bool {
	return o.Censored != nil && !slices.ContainsFunc(o.Censored, func(side int8) bool { return side != 0 && side != 1 })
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
	rows, err := s.simulated()
	if err != nil {
		return Plot{}, err
	} else if !rows.rightCensored() || rows.Replicates == nil {
		return Plot{}, unsuited("Kaplan–Meier needs times that are censored only on the right")
	}
	panel := func(name string, levels []string, groups [][]int) chart.Panel {
		p := chart.Panel{X: chart.Axis{Label: s.Data.Response}, Y: survivalAxis}
		for k, group := range groups {
			if group == nil {
				continue
			}
			curve := chart.Series(k, chart.Line)
			if curve.Size, curve.Name = 1.8, "model"; name != "" {
				curve.Name = expr.Backtick(name) + " = " + levels[k]
			}
			y := subset.Pick(rows.y, group)
			for _, t := range grid(60, min(0, slices.Min(y)), slices.Max(y)) {
				curve.At(t, rows.average(group, func(i int) (share float64) {
					for _, replicate := range rows.Replicates {
						share += expr.Truth(replicate[i] > t)
					}
					return share / float64(len(rows.Replicates))
				}))
			}
			p.Add(append(named(curve.Name, rows.kaplanMeier(group, k)), curve)...)
		}
		return p
	}
	p := Plot{Reading: "The thick curves are the model's survival, averaged over the rows. The thin steps are Kaplan–Meier's estimate, which assumes no model, with a tick at each censored time. They should agree." + s.some(len(rows.y))}
	for _, c := range s.factors(rows.table, 5) {
		if levels, groups := byLevel(c); len(p.figure.Panels) < 3 {
			p.figure.Panels = append(p.figure.Panels, panel(c.Name(), levels, groups))
		}
	}
	if p.figure.Panels == nil {
		p.figure.Panels = []chart.Panel{panel("", nil, [][]int{rows.all()})}
	}
	return p, nil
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
