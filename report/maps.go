package report

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/table"
)

// numeric returns the inputs of a table that are numbers and vary.
func (s *subject) numeric(t *table.Table) []*table.Column {
	return slices.DeleteFunc(slices.Clone(t.Columns()), func(c *table.Column) bool {
		return continuous(c) == nil || !slices.Contains(s.Data.Inputs, c.Name()) || slices.Contains(s.Data.Groups, c.Name())
	})
}

// byLabel returns a layer of points for each label, in the order of names.
func byLabel(x, y []float64, labels *table.Column, names []string) (layers []chart.Layer) {
	for k, name := range names {
		l := chart.Layer{Shape: chart.Points, Colour: chart.Faded(chart.Hue(k), 0.8), Size: 2.1, Style: k}
		if len(names) <= chart.Hues {
			l.Name = name
		}
		for i := range x {
			if labels.Label(i) == name {
				l.At(x[i], y[i])
			}
		}
		layers = append(layers, l)
	}
	return layers
}

func regions(s *subject) (Plot, error) {
	cells := 72
	if s.Draws != nil { // each cell costs a pass over the draws
		cells = 30
	}
	if err := s.usable(fit.Classification); err != nil {
		return Plot{}, err
	}
	inputs, reading := s.numeric(s.Data.Sample), "The shade is the class predicted at each place, and the points are the rows by their true class."
	inputs = slices.DeleteFunc(inputs, func(c *table.Column) bool { levels, _ := c.Levels(); return len(levels) < 6 })
	if len(inputs) < 2 || s.Data.Observed == nil {
		return Plot{}, unsuited("it needs two inputs that are measurements")
	} else if len(s.inputs()) > 2 {
		inputs = s.strongest(inputs)
		reading += " The other inputs are at their medians, so a point on the wrong shade may still be classed rightly."
	}
	p := chart.Panel{X: axisOf(inputs[0]), Y: axisOf(inputs[1]), Width: 360, Height: 300}
	var edges, centres [2][]float64
	for k, axis := range []*chart.Axis{&p.X, &p.Y} {
		low, high := slices.Min(continuous(inputs[k])), slices.Max(continuous(inputs[k]))
		axis.Min, axis.Max = low-(high-low)/30, high+(high-low)/30
		edges[k] = grid(cells+1, axis.Min, axis.Max)
		for i := range cells * cells { // the margin repeats the edge, where a logarithm is still defined
			at := [2]int{i % cells, i / cells}[k]
			centres[k] = append(centres[k], min(max((edges[k][at]+edges[k][at+1])/2, low), high))
		}
	}
	predicted, err := s.vary(false, table.Values(inputs[0].Name(), inputs[0].Kind(), centres[0]), table.Values(inputs[1].Name(), inputs[1].Kind(), centres[1]))
	if err != nil {
		return Plot{}, unsuited(err.Error())
	}
	labels := predicted.Label
	if labels == nil && len(predicted.Classes) == 2 {
		for _, chance := range predicted.Probabilities[1] {
			labels = append(labels, predicted.Classes[slices.Index([]bool{false, true}, chance > 0.5)])
		}
	}
	names, _ := s.Data.Observed.Levels()
	if labels == nil || len(names) > chart.Hues {
		return Plot{}, unsuited("colour cannot tell its classes apart")
	}
	for k, name := range names {
		l := chart.Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Hue(k), 0.18)}
		for i := 0; i < len(labels); i++ {
			if from := i; labels[i] == name {
				for (i+1)%cells != 0 && labels[i+1] == name {
					i++
				}
				l.Put(edges[0][from%cells], edges[1][i/cells], edges[0][i%cells+1], edges[1][i/cells+1])
			}
		}
		p.Add(l)
	}
	borders := chart.Layer{Shape: chart.Segments, Colour: chart.Grey, Size: 0.6, Role: "border"} // in grey print the shades are alike
	for i, label := range labels {
		x, y := edges[0][i%cells:], edges[1][i/cells:]
		if i%cells > 0 && labels[i-1] != label {
			borders.Put(x[0], y[0], x[0], y[1])
		}
		if i >= cells && labels[i-cells] != label {
			borders.Put(x[0], y[0], x[1], y[0])
		}
	}
	p.Add(borders)
	chosen := evenly(s.Data.Sample.Len(), 1000)
	p.Add(byLabel(subset.Pick(continuous(inputs[0]), chosen), subset.Pick(continuous(inputs[1]), chosen), pick(s.Data.Observed, chosen), names)...)
	return single(reading+s.some(len(chosen)), p)
}

func (s *subject) unlabelled(task fit.Task) (sample, error) {
	if err := s.usable(task); err != nil {
		return sample{}, err
	}
	return s.rows()
}

func clusters(s *subject) (Plot, error) {
	rows, err := s.unlabelled(fit.Clustering)
	if err != nil {
		return Plot{}, err
	}
	inputs, n := s.numeric(rows.table), rows.table.Len()
	p, reading := chart.Panel{Width: 360, Height: 290}, "Each row, coloured by its cluster."
	var x, y []float64
	switch len(inputs) {
	case 0:
		return Plot{}, unsuited("it has no input that is a number")
	case 1:
		rng := seeded.Rand(0, 0)
		for range n {
			y = append(y, rng.Float64())
		}
		x, p.X, p.Y, p.Height = continuous(inputs[0]), axisOf(inputs[0]), chart.Axis{Label: "jitter", Scale: chart.Unmarked}, 140
	case 2:
		x, y, p.X, p.Y = continuous(inputs[0]), continuous(inputs[1]), axisOf(inputs[0]), axisOf(inputs[1])
	default:
		inputs = s.strongest(inputs)[:min(len(inputs), 100)]
		scaled := mat.NewDense(n, len(inputs), nil)
		for j, c := range inputs {
			scaled.SetCol(j, continuous(c))
		}
		standard.NewScaler(scaled).Apply(scaled)
		var components stat.PC
		if !components.PrincipalComponents(scaled, nil) {
			return Plot{}, unsuited("its columns have no principal components")
		}
		var directions, projected mat.Dense
		components.VectorsTo(&directions)
		projected.Mul(scaled, &directions)
		x, y, p.X.Label, p.Y.Label = mat.Col(nil, 0, &projected), mat.Col(nil, 1, &projected), "first principal component", "second principal component"
		reading += " The view is the widest plane through the standardised columns; clusters that overlap here may be apart in others."
	}
	labels := table.Strings("cluster", rows.Label)
	names, _ := labels.Levels()
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) }) // 2 before 10
	p.Add(byLabel(x, y, labels, names)...)
	return single(reading+s.some(n), p)
}

func extra(p *fit.Prediction, name string) []float64 {
	for _, c := range p.Extra {
		if x, err := c.Numbers(); err == nil && c.Name() == name {
			return x
		}
	}
	return nil
}

func mixtureDensity(s *subject) (Plot, error) {
	rows, err := s.unlabelled(fit.Clustering)
	if err != nil {
		return Plot{}, err
	}
	inputs := s.inputs()
	if extra(rows.Prediction, fit.LogDensity) == nil || len(inputs) != 1 || continuous(inputs[0]) == nil {
		return Plot{}, unsuited("it is not a mixture of one column")
	}
	x := continuous(inputs[0])
	low, high := slices.Min(x), slices.Max(x)
	data, places := bars(x, 36, low, high), grid(200, low-(high-low)/10, high+(high-low)/10)
	predicted, err := s.vary(false, table.Values(inputs[0].Name(), inputs[0].Kind(), places))
	if err != nil {
		return Plot{}, err
	}
	line, area := chart.Layer{Name: "fitted", Colour: chart.Ink, Size: 1.6}, 0.0
	for i, logDensity := range extra(predicted, fit.LogDensity) {
		line.At(places[i], math.Exp(logDensity))
		area += math.Exp(logDensity) * (places[1] - places[0])
	}
	var spec struct{ Settings struct{ Standardize bool } }
	if json.Unmarshal(s.Origin.Spec, &spec) == nil && spec.Settings.Standardize { // the density is of the scaled column
		floats.Scale(1/area, line.Y)
	}
	data.Name, data.Colour = "observed", chart.Faded(chart.Hue(4), 0.6)
	return single("The density of the mixture, over a histogram of the rows."+s.some(len(x)), chart.Panel{X: axisOf(inputs[0]), Y: densityAxis, Layers: []chart.Layer{data, line}})
}

func scores(s *subject) (Plot, error) {
	rows, err := s.unlabelled(fit.Projection)
	if err != nil {
		return Plot{}, err
	}
	x, y := extra(rows.Prediction, "pc1"), extra(rows.Prediction, "pc2")
	if y == nil {
		return Plot{}, unsuited("it keeps one component")
	}
	return single("Each row along the first two components, where groups and outliers show best."+s.some(len(x)),
		chart.Panel{X: chart.Axis{Label: "pc1"}, Y: chart.Axis{Label: "pc2"}, Layers: []chart.Layer{dots(x, y)}, Height: 270})
}
