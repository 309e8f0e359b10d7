package report

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/table"
)

// meta draws the studies of a response with se(), above what the model makes of them.
func meta(s *subject) (Plot, error) {
	if s.Traits.Noise != fit.SimulatedNoise {
		return Plot{}, unsuited("its response has no se()")
	}
	rows, err := s.simulated()
	switch {
	case err != nil:
		return Plot{}, err
	case rows.SE == nil:
		return Plot{}, unsuited("its response has no se()")
	case s.Data.Rows > mostLines:
		return Plot{}, unsuited("it has over " + strconv.Itoa(mostLines) + " studies")
	}
	within := s.report.interval
	means, err := s.Predict(s.ctx, rows.table, fit.PredictSettings{Mean: true, Replicates: 4000})
	if err != nil {
		return Plot{}, err
	}
	// of summarises the draws of a row's mean.
	of := func(name string, p *fit.Prediction, row int) interval {
		var draws []float64
		for _, replicate := range p.Replicates {
			draws = append(draws, replicate[row])
		}
		low, high := within.Of(draws)
		return interval{name, low, p.Value[row], high}
	}
	var observed, fitted []interval
	for i, y := range rows.y {
		name, reach := s.study(rows.table, i), within.Reach(math.Inf(1))*rows.SE[i]
		observed, fitted = append(observed, interval{name, y - reach, y, y + reach}), append(fitted, of(name, means, i))
	}
	pooled, err := s.pooled(rows.table, of)
	if err != nil {
		return Plot{}, err
	}

	p := intervals(slices.Concat(fitted, pooled), s.Data.Response)
	model := p.Layers[len(p.Layers)-2:]
	model[0].Role, model[1].Name, model[1].Role, model[1].Colour, model[1].Size = "model: interval", "model, "+within.String(), "model: estimate", chart.Main, 2.2
	lines := chart.Layer{Shape: chart.Segments, Colour: chart.Ink, Size: 0.8, Role: "observed: interval"}
	points := chart.Layer{Shape: chart.Points, Colour: chart.Ink, Size: 2, Style: 2, Name: "observed", Role: "observed: estimate"}
	for i, study := range observed {
		at := len(p.Y.Names) - 1 - i
		lines.Put(study.low, float64(at)+0.17, study.high, float64(at)+0.17)
		points.At(study.centre, float64(at)+0.17)
		model[0].Y[at], model[0].Y2[at], model[1].Y[at] = float64(at)-0.17, float64(at)-0.17, float64(at)-0.17
	}
	p.Layers = []chart.Layer{rule(chart.Vertical, 0), lines, points, model[0], model[1]}
	if len(s.Data.Inputs) == 0 { // every study has the pooled effect
		p.Layers[2].Name, p.Layers = "observed, "+within.String(), p.Layers[:3]
		floats.AddConst(-0.17, lines.Y)
		floats.AddConst(-0.17, lines.Y2)
		floats.AddConst(-0.17, points.Y)
	}
	if p.Height = 60 + 19*float64(len(p.Y.Names)); pooled != nil {
		at, all := float64(len(pooled)-1), pooled[0]
		p.Add(rule(chart.Horizontal, at+0.5), chart.Layer{Shape: chart.Band, Colour: chart.Main, Role: "pooled: diamond",
			X: []float64{all.low, all.centre, all.high}, Y: []float64{at, at - 0.3, at}, Y2: []float64{at, at + 0.3, at}})
	}
	return single("Each study's own estimate, and below it the model's, which borrows from the other studies. The diamond, if no predictor moves it, is the pooled effect. A new study's true effect is less sure, by as much as the studies differ.", p)
}

// study names a row, of them all, by its label or its groups.
func (s *subject) study(t *table.Table, row int) (name string) {
	if labels := s.report.labels; labels != nil && labels.Len() == t.Len() {
		return labels.Label(row)
	}
	for _, group := range s.Data.Groups {
		if c, err := t.Column(group); err == nil {
			name += ", " + c.Label(row)
		}
	}
	if name == "" {
		return "row " + strconv.Itoa(t.Row(row))
	}
	return name[2:]
}

// pooled returns the effect of the population and that of a new study, unless predictors move them.
func (s *subject) pooled(t *table.Table, of func(string, *fit.Prediction, int) interval) (rows []interval, _ error) {
	if len(s.Data.Inputs) > len(s.Data.Groups) {
		return nil, nil
	}
	fresh := t.Subset([]int{0}).Map(func(c *table.Column) *table.Column {
		if slices.Contains(s.Data.Groups, c.Name()) {
			return table.Strings(c.Name(), []string{"a study that is yet to come"})
		}
		return c
	})
	for k, name := range []string{"pooled", "a new study"}[:1+min(1, len(s.Data.Groups))] {
		p, err := s.Predict(s.ctx, fresh, fit.PredictSettings{Mean: true, Population: k == 0, Replicates: 4000})
		if err != nil {
			return nil, err
		}
		rows = append(rows, of(name, p, 0))
	}
	return rows, nil
}
