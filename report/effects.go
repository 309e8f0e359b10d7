package report

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/internal/show/render"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// inputs returns the sample's columns that predict, but for those that only label groups.
func (s *subject) inputs() (columns []*table.Column) {
	for _, c := range s.Data.Sample.Columns() {
		if slices.Contains(s.Data.Inputs, c.Name()) && !slices.Contains(s.Data.Groups, c.Name()) {
			columns = append(columns, c)
		}
	}
	return columns
}

// predictors is [subject.inputs] without those that only give offsets, errors, bounds or an order.
func (s *subject) predictors() []*table.Column {
	columns := s.inputs()
	if model, ok, _ := fitting.Ability[fitting.Expecter](s.Fit); ok {
		inputs, _ := model.Inputs()
		for _, in := range inputs {
			columns = slices.DeleteFunc(columns, func(c *table.Column) bool { return c.Name() == in.Name && !in.Predicts })
		}
	}
	return columns
}

// continuous returns a column's numbers if they vary, and otherwise nil.
func continuous(c *table.Column) []float64 {
	if x, err := c.Numbers(); err == nil && c.Kind() != table.Bool && len(x) > 0 && slices.Min(x) < slices.Max(x) {
		return x
	}
	return nil
}

func axisOf(c *table.Column) chart.Axis {
	if c.Kind() == table.Date {
		return chart.Axis{Label: c.Name(), Scale: chart.Dates}
	}
	return chart.Axis{Label: c.Name()}
}

// pick returns the cells of c in the given rows.
func pick(c *table.Column, rows []int) *table.Column {
	alone, _ := table.New(c) // one column cannot clash
	return alone.Subset(rows).Columns()[0]
}

// typical returns a row that holds c's median, or its commonest label.
func typical(c *table.Column) int {
	levels, codes := c.Levels()
	counts := make([]int, len(levels)+1)
	for _, code := range codes {
		counts[code+1]++
	}
	best := slices.Index(counts, slices.Max(counts)) - 1
	if continuous(c) != nil {
		best = int(slices.Sorted(slices.Values(codes))[len(codes)/2])
	}
	return slices.Index(codes, int32(best))
}

// vary predicts the population at the given columns, with the other inputs typical. A row is one trial.
func (s *subject) vary(mean bool, varied ...*table.Column) (*fit.Prediction, error) {
	if varied[0].Len() > s.affordable() {
		return nil, errors.New("the fit has too many rows to predict a grid quickly")
	}
	columns := slices.Clone(varied)
	for _, c := range s.Data.Sample.Columns() {
		if slices.Contains(s.Data.Inputs, c.Name()) && !slices.ContainsFunc(varied, func(v *table.Column) bool { return v.Name() == c.Name() }) {
			columns = append(columns, pick(c, slices.Repeat([]int{typical(c)}, varied[0].Len())))
		}
	}
	t, err := table.New(columns...)
	if err != nil {
		return nil, err
	}
	settings := fit.PredictSettings{Mean: mean, Population: s.Traits.Groups, Interval: s.report.interval}
	p, err := s.Predict(s.ctx, t, settings)
	if err != nil && mean { // it gives no intervals
		settings.Mean = false
		return s.Predict(s.ctx, t, settings)
	}
	return p, err
}

// sweep predicts along one input, with some others set to their one cell. It returns
// the places on the axis, and whether they are a continuum.
func (s *subject) sweep(c *table.Column, mean bool, points int, set ...*table.Column) (axis chart.Axis, x []float64, line bool, p *fit.Prediction, err error) {
	along := func(varied *table.Column) (*fit.Prediction, error) {
		columns := []*table.Column{varied}
		for _, one := range set {
			columns = append(columns, pick(one, make([]int, varied.Len())))
		}
		return s.vary(mean, columns...)
	}
	levels, codes := c.Levels()
	axis = axisOf(c)
	if values := continuous(c); values != nil && len(levels) > 2 {
		x = grid(min(points, max(10, s.affordable())), slices.Min(values), slices.Max(values))
		if p, err = along(table.Values(c.Name(), c.Kind(), x)); err == nil {
			return axis, x, true, p, nil
		} // or else the formula takes its numbers as labels
	}
	var rows []int
	for code := range min(len(levels), 12) {
		rows, x = append(rows, slices.Index(codes, int32(code))), append(x[:code], float64(code))
	}
	axis = chart.Axis{Label: c.Name(), Names: levels[:len(rows)]}
	p, err = along(pick(c, rows))
	return axis, x, false, p, err
}

// response returns the layers of a prediction along x, and the label of their axis.
func (s *subject) response(x []float64, line bool, p *fit.Prediction) (layers []chart.Layer, label string) {
	if p.Value != nil {
		return estimates(0, 1, "", line, x, p.Q5, p.Value, p.Q95), s.responseLabel(p)
	}
	shown := p.Probabilities[:min(len(p.Probabilities), chart.Hues)]
	for c, probabilities := range shown {
		layers = append(layers, estimates(c, len(shown), p.Classes[c], line, x, nil, probabilities, nil)...)
	}
	return layers, "probability"
}

func (s *subject) responseLabel(p *fit.Prediction) string {
	if len(p.Classes) == 2 {
		return "P(" + s.Data.Response + " = " + p.Classes[1] + ")"
	} else if rows, err := s.trials(); err == nil && rows.Trials != nil {
		return s.Data.Response + " per trial"
	}
	return s.Data.Response
}

// cell returns a label, or a number to a few digits.
func cell(c *table.Column, i int) string {
	if x, err := c.Numbers(); err == nil && c.Kind() == table.Number && len(c.Label(i)) > 6 {
		return render.Number(x[i])
	}
	return c.Label(i)
}

// held says where [subject.vary] holds the other columns, unless they are many.
func (s *subject) held(varied ...string) string {
	var values []string
	for _, c := range s.Data.Sample.Columns() {
		if slices.Contains(s.Data.Inputs, c.Name()) && !slices.Contains(varied, c.Name()) && !slices.Contains(s.Data.Groups, c.Name()) {
			values = append(values, c.Name()+" = "+cell(c, typical(c)))
		}
	}
	if len(values) > 8 {
		return "at typical values of the other inputs"
	} else if values == nil {
		return ""
	}
	return "at " + strings.Join(values, ", ")
}

// onlyInputs reports whether no column holds trials or the like, which a single curve would hide.
func (s *subject) onlyInputs() bool { return len(s.Data.Sample.Columns()) == len(s.Data.Inputs) }

// trials returns the fitted rows if some column stands beside the inputs, as trials and standard errors do.
func (s *subject) trials() (simulated, error) {
	if s.onlyInputs() {
		return simulated{}, unsuited("it has no trials")
	}
	return s.simulated()
}

// observations returns the rows' responses along an input, if they are on the scale of the predictions.
func (s *subject) observations(input *table.Column, axis chart.Axis, classes []string) []chart.Layer {
	observed := s.Data.Observed
	if observed == nil || s.Data.Censored {
		return nil
	} else if !s.onlyInputs() {
		rows, err := s.trials()
		if err != nil {
			return nil
		}
		y := slices.Clone(rows.y)
		for i := range y {
			y[i] /= rows.trials(i)
		}
		input, _ = rows.table.Column(input.Name()) // it has every input
		return []chart.Layer{scattered(input, axis, y, evenly(len(y), sampleRows), 0)}
	}
	y, err := observed.Numbers()
	if len(classes) == 2 {
		y, err = make([]float64, observed.Len()), nil
		for i := range y {
			y[i] = float64(slices.Index(classes, observed.Label(i)))
		}
	}
	if err != nil {
		return nil
	}
	return []chart.Layer{scattered(input, axis, y, evenly(len(y), sampleRows), 0)}
}

// scattered returns some rows' y along a column, in grey. At a named place they are shifted, and jittered.
func scattered(c *table.Column, axis chart.Axis, y []float64, rows []int, shift float64) chart.Layer {
	l := chart.Layer{Shape: chart.Points, Colour: chart.Faded(chart.Grey, min(0.45, 6/math.Sqrt(float64(len(rows))))), Size: 1.5, Role: "data"}
	x, err := c.Numbers()
	for k, i := range rows {
		if at := slices.Index(axis.Names, c.Label(i)); at >= 0 {
			l.At(float64(at)+shift+0.14*(math.Mod(float64(k)*math.Phi, 1)-0.5), y[i])
		} else if axis.Names == nil && err == nil {
			l.At(x[i], y[i])
		}
	}
	return l
}

// strongest orders columns by how far their values move the predictions of the sample.
func (s *subject) strongest(columns []*table.Column) []*table.Column {
	rows, err := s.rows()
	if err != nil {
		return columns
	}
	// The measure is the share of a column's variance that lies between bins of the prediction.
	bins := rows.Label
	if bins == nil && rows.Value != nil {
		cuts := posterior.Quantiles(rows.Value, 0.2, 0.4, 0.6, 0.8)
		for _, value := range rows.Value {
			bin, _ := slices.BinarySearch(cuts, value)
			bins = append(bins, strconv.Itoa(bin))
		}
	}
	strength := map[*table.Column]float64{}
	for _, c := range columns {
		own, err := rows.table.Column(c.Name())
		if err != nil || bins == nil || continuous(own) == nil {
			continue
		}
		x, parts := continuous(own), map[string][]float64{}
		mean, variance := stat.MeanVariance(x, nil)
		for i, bin := range bins {
			parts[bin] = append(parts[bin], x[i]-mean)
		}
		for _, bin := range slices.Sorted(maps.Keys(parts)) {
			strength[c] += floats.Sum(parts[bin]) * floats.Sum(parts[bin]) / float64(len(parts[bin])) / variance
		}
	}
	return slices.SortedStableFunc(slices.Values(columns), func(a, b *table.Column) int { return cmp.Compare(strength[b], strength[a]) })
}

func effects(s *subject) (Plot, error) {
	const most = 6
	if err := s.usable(fit.Regression, fit.Classification); err != nil {
		return Plot{}, err
	}
	plot := Plot{Reading: "The mean response as one input varies, with its " + s.report.interval.String() + " where the model has one. The other inputs are at their medians or commonest labels, while the grey rows have their own."}
	inputs := s.predictors()
	if len(inputs) > most {
		inputs = s.strongest(inputs)[:most]
		plot.Reading += " These six go most with the predictions."
	}
	for _, c := range inputs {
		axis, x, line, p, err := s.sweep(c, true, 50)
		if err != nil {
			return plot, err
		}
		layers, label := s.response(x, line, p)
		if layers == nil {
			return plot, unsuited("it predicts labels alone")
		}
		if p.Value != nil {
			layers = append(s.observations(c, axis, p.Classes), layers...)
		}
		plot.figure.Panels = append(plot.figure.Panels, chart.Panel{Title: s.held(c.Name()), X: axis, Y: chart.Axis{Label: label}, Layers: layers, Height: 200})
	}
	return plot, nil
}

// fitted draws the data with the curve, or with several inputs against the predictions.
func fitted(s *subject) (Plot, error) {
	if s.Data != nil && s.Data.Task == fit.Classification && len(s.Data.Outcome) > 1 {
		if rows, err := s.simulated(); err == nil && rows.wide() {
			return s.shares(rows), nil
		}
	}
	rows, y, _, err := s.residuals()
	if err != nil {
		return Plot{}, err
	}
	if inputs := s.inputs(); len(inputs) == 1 && s.Data.Sample.Len() > 0 && s.onlyInputs() {
		if axis, x, line, mean, err := s.sweep(inputs[0], true, 160); err == nil && line {
			return s.band(inputs[0], axis, x, mean)
		}
	}
	return single("Each row's response against its prediction. The nearer the line, the better the fit; new rows will do somewhat worse."+s.some(len(y)),
		chart.Panel{X: chart.Axis{Label: "predicted " + s.Data.Response}, Y: chart.Axis{Label: "observed " + s.Data.Response}, Layers: []chart.Layer{diagonal(rows.Value), dots(rows.Value, y)}})
}

func (s *subject) band(input *table.Column, axis chart.Axis, x []float64, mean *fit.Prediction) (Plot, error) {
	layers, label := s.response(x, true, mean)
	p, reading := chart.Panel{X: axis, Y: chart.Axis{Label: label}, Width: 400, Height: 260}, "The data and the fitted mean."
	if mean.Q5 != nil {
		layers[0].Name = s.mass() + " for the mean"
		reading += " The dark band is the doubt about the mean alone."
	}
	if len(s.Data.Groups) > 0 {
		reading += " It is of the population, about which the groups scatter."
	} else if whole, err := s.vary(false, table.Values(input.Name(), input.Kind(), x)); err == nil && whole.Q5 != nil {
		p.Add(chart.Layer{Shape: chart.Band, X: x, Y: whole.Q5, Y2: whole.Q95, Name: s.mass() + " for a new row", Colour: chart.Faded(chart.Main, 0.13)})
		reading += " The pale band includes the noise, and should hold " + s.mass() + " of the rows."
	}
	y, err := s.Data.Observed.Numbers()
	if err != nil {
		return Plot{}, err
	}
	chosen := evenly(len(y), 1000)
	data := dots(subset.Pick(continuous(input), chosen), subset.Pick(y, chosen))
	data.Colour = chart.Faded(chart.Ink, 0.5)
	p.Add(data)
	p.Add(layers...)
	return single(reading+s.some(len(chosen)), p)
}
