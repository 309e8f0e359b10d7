package report

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/internal/show/render"
)

func plainNumbers(x []fit.Number) []float64 {
	out := make([]float64, len(x))
	for i := range x {
		out[i] = float64(x[i])
	}
	return out
}

// joined returns a line with a dot at each point, if they are few.
func joined(x, y []float64) []chart.Layer {
	layers := []chart.Layer{{X: x, Y: y, Colour: chart.Main}}
	if len(x) <= 40 {
		layers = append(layers, chart.Layer{Shape: chart.Points, X: x, Y: y, Colour: chart.Main, Size: 2.6})
	}
	return layers
}

func selection(s *subject) (Plot, error) {
	choice := s.Summary.Selection
	if choice == nil || len(choice.Values) < 2 {
		return Plot{}, unsuited("it chose no setting; ask for one with auto")
	}
	x, y := plainNumbers(choice.Values), plainNumbers(choice.Scores)
	p := chart.Panel{X: chart.Axis{Label: choice.Over}, Y: chart.Axis{Label: cmp.Or(choice.Score, "score")}, Layers: joined(x, y)}
	if low := slices.Min(x); whole(x) && slices.Max(x) <= float64(len(x))*10 {
		p.X.Scale = chart.Whole
	} else if low > 0 && slices.Max(x) > 50*low {
		p.X.Scale = chart.Log
	}
	mark := rule(chart.Vertical, float64(choice.Best))
	mark.Name, mark.Colour = "chosen: "+render.Number(float64(choice.Best)), chart.Alarm
	p.Add(mark)
	if choice.Minimised {
		return single("The lowest score is chosen. Where the curve is flat, the neighbours are as good.", p)
	}
	return single("The highest score is chosen. An evidence rises while a larger model fits better, and falls or levels off once the extra freedom is wasted.", p)
}

func scree(s *subject) (Plot, error) {
	variances := s.Arrays[fit.Variances].Values
	if len(variances) == 0 {
		return Plot{}, unsuited("it has no principal components")
	}
	kept := float64(s.Summary.Metrics["components"])
	y := variances[:min(len(variances), max(40, 2*int(kept)))]
	p := chart.Panel{X: chart.Axis{Label: "component", Scale: chart.Whole}, Y: chart.Axis{Label: "variance", FromZero: true}}
	mark := rule(chart.Vertical, kept+0.5)
	mark.Name, mark.Colour = "kept: "+render.Number(kept), chart.Alarm
	p.Add(append(joined(grid(len(y)+1, 1, float64(len(y)+1))[:len(y)], y), mark)...)
	return single("The components that stand above the level tail are structure, and the tail is noise.", p)
}

func curve(s *subject, i int) (Plot, error) {
	lacksRows := func(series fit.Series) bool { return len(series.Y) != len(series.X) }
	if slices.ContainsFunc(s.Curves[i].Series, lacksRows) {
		if err := s.needData(); err != nil {
			return Plot{}, err
		}
	}
	c := s.Curves[i]
	p := chart.Panel{X: chart.Axis{Label: c.XLabel, Scale: chart.Whole}, Y: chart.Axis{Label: c.YLabel}, Width: 400, Height: 250}
	named := 0
	for _, series := range c.Series[:min(len(c.Series), 200)] {
		l := chart.Layer{X: plainNumbers(series.X), Y: plainNumbers(series.Y), Colour: chart.Faded(chart.Grey, 0.5), Size: 0.7}
		if series.Name != "" && named < chart.Hues || len(c.Series) == 1 {
			l.Name, l.Colour, l.Size, l.Style = series.Name, chart.Hue(named), 0, named
			named++
		}
		if p.Add(l); !whole(l.X) {
			p.X.Scale = chart.Linear
		}
	}
	if c.LogX {
		p.X.Scale = chart.Log
	}
	if c.Mark != nil {
		p.Add(rule(chart.Vertical, float64(*c.Mark)))
	}
	return single(c.Reading, p)
}

func confusion(s *subject) (Plot, error) {
	const most = 20
	at := slices.IndexFunc(s.Summary.Tables, func(t fit.Table) bool { return t.Name == fit.Confusion })
	if at < 0 {
		return Plot{}, unsuited("it does not predict classes")
	}
	t := s.Summary.Tables[at]
	n := len(t.Rows)
	if n > most || n == 0 {
		return Plot{}, errors.New("a confusion matrix is drawn for up to 20 classes")
	}
	side := max(170, 26*float64(n))
	p := chart.Panel{Width: max(side, min(40*float64(n), 440)) + 130, Height: side + 40,
		X: chart.Axis{Label: "predicted class", Names: t.Columns}, Y: chart.Axis{Label: "true class", Names: slices.Clone(t.Rows)}}
	slices.Reverse(p.Y.Names)
	for i, row := range t.Cells {
		total := max(1, floats.Sum(plainNumbers(row)))
		for j, count := range row {
			x, y, share := float64(j), float64(n-1-i), min(max(float64(count)/total, 0), 1)
			cell := chart.Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Main, 0.04+0.96*math.Sqrt(share))}
			cell.Put(x-0.48, y-0.48, x+0.48, y+0.48)
			label := chart.Layer{Shape: chart.Labels, Text: []string{render.Number(float64(count))}, Colour: chart.Ink}
			if label.At(x, y); share > 0.45 {
				label.Colour = chart.Paper
			}
			p.Add(cell, label)
		}
	}
	return single("The rows of each true class, by the class predicted. All off the diagonal are mistakes; the shade is the share of the true class.", p)
}
