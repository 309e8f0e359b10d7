package lesson

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/show/chart"
)

// A Layer is marks of one Shape and Colour at X and Y: a line, unless it says
// otherwise. At appends a point, and Put a box or a segment. Its Name goes in the legend.
type Layer = chart.Layer

// The shapes of a layer.
const (
	Points     = chart.Points
	Boxes      = chart.Boxes
	Segments   = chart.Segments
	Vertical   = chart.Vertical
	Horizontal = chart.Horizontal
)

// Whole is the scale of an axis that is marked at whole numbers only.
const Whole = chart.Whole

// The colours of a layer.
var (
	Ink  = chart.Ink
	Grey = chart.Grey
	Blue = chart.Hue(0)
	Pale = chart.Faded(chart.Main, 0.3)
)

// Draw adds a panel to the picture. Layers with no colour take the palette's in turn.
func (l *Lesson) Draw(title, x, y string, layers ...Layer) *chart.Panel {
	for i := range layers {
		if layers[i].Colour.A == 0 {
			layers[i].Colour = chart.Hue(i)
		}
	}
	l.Figure.Panels = append(l.Figure.Panels, chart.Panel{Title: title, X: chart.Axis{Label: x}, Y: chart.Axis{Label: y}, Layers: layers})
	return &l.Figure.Panels[len(l.Figure.Panels)-1]
}

// Curve returns the graph of f.
func Curve(name string, from, to float64, f func(float64) float64) Layer {
	x := floats.Span(make([]float64, 300), from, to)
	return Layer{Name: name, X: x, Y: Map(x, f)}
}

// Density returns the graph of a density, given its logarithm.
func Density(name string, from, to float64, logDensity func(float64) float64) Layer {
	return Curve(name, from, to, func(x float64) float64 { return math.Exp(logDensity(x)) })
}

// Histogram returns the density of draws, in grey.
func Histogram(draws []float64, from, to float64) Layer {
	const bins = 40
	width, heights := (to-from)/bins, make([]float64, bins)
	for _, x := range draws {
		if x >= from && x < to {
			heights[min(bins-1, int((x-from)/width))] += 1 / width / float64(len(draws))
		}
	}
	boxes := Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Grey, 0.5)}
	for i, height := range heights {
		boxes.Put(from+float64(i)*width, 0, from+float64(i+1)*width, height)
	}
	return boxes
}
