// Package lesson is what the worked examples share: it prints their results,
// keeps them for their tests, and saves their pictures.
package lesson

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/table"
)

// A Lesson collects what an example finds and draws.
type Lesson struct {
	Results map[string][]float64
	Figure  chart.Figure
	out     io.Writer
}

// An Example is the body of a worked example.
type Example func(context.Context, *Lesson)

// Main runs an example as a command. An argument names a PNG file for its picture.
func Main(example Example) {
	l := Run(context.Background(), os.Stdout, example)
	if len(os.Args) > 1 {
		var picture bytes.Buffer
		Must(l.Figure.PNG(&picture))
		if err := os.WriteFile(os.Args[1], picture.Bytes(), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// Run runs an example, which prints to out.
func Run(ctx context.Context, out io.Writer, example Example) *Lesson {
	l := &Lesson{Results: map[string][]float64{}, out: out}
	example(ctx, l)
	return l
}

// Say prints a result, and keeps it under its name with underscores for spaces.
func (l *Lesson) Say(name string, values ...float64) {
	l.Results[strings.ReplaceAll(name, " ", "_")] = values
	fmt.Fprintf(l.out, "%-36s %s\n", name, strings.Trim(fmt.Sprintf("%.6g", values), "[]"))
}

// Remark prints a line of text.
func (l *Lesson) Remark(text string) { fmt.Fprintln(l.out, text) }

// Draw adds a panel to the picture. Layers with no colour take the palette's in turn.
func (l *Lesson) Draw(title, x, y string, layers ...chart.Layer) *chart.Panel {
	for i := range layers {
		if layers[i].Colour.A == 0 {
			layers[i].Colour = chart.Hue(i)
		}
	}
	l.Figure.Panels = append(l.Figure.Panels, chart.Panel{Title: title, X: chart.Axis{Label: x}, Y: chart.Axis{Label: y}, Layers: layers})
	return &l.Figure.Panels[len(l.Figure.Panels)-1]
}

// Curve returns the graph of f.
func Curve(name string, from, to float64, f func(float64) float64) chart.Layer {
	x := floats.Span(make([]float64, 300), from, to)
	return chart.Layer{Name: name, X: x, Y: Map(x, f)}
}

// Density returns the graph of a density, given its logarithm.
func Density(name string, from, to float64, logDensity func(float64) float64) chart.Layer {
	return Curve(name, from, to, func(x float64) float64 { return math.Exp(logDensity(x)) })
}

// Histogram returns the density of draws, in grey.
func Histogram(draws []float64, from, to float64) chart.Layer {
	const bins = 40
	width, heights := (to-from)/bins, make([]float64, bins)
	for _, x := range draws {
		if x >= from && x < to {
			heights[min(bins-1, int((x-from)/width))] += 1 / width / float64(len(draws))
		}
	}
	boxes := chart.Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Grey, 0.5)}
	for i, height := range heights {
		boxes.Put(from+float64(i)*width, 0, from+float64(i+1)*width, height)
	}
	return boxes
}

// Map applies f to each number.
func Map(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return y
}

// Column reads a column from a table of the project's testdata/data.
func Column(file, name string) []float64 {
	for folder := Must(os.Getwd()); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if t, err := table.ReadFile(filepath.Join(folder, "testdata", "data", file), table.Settings{}); err == nil {
			return Must(Must(t.Column(name)).Numbers())
		}
	}
	log.Fatalf("cannot find testdata/data/%s; run the example from within occam's source", file)
	return nil
}

// Must returns v, or panics. The examples' inputs are fixed, so an error is a bug.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Posterior is Must for a conjugate update, and drops the evidence.
func Posterior[T any](posterior T, _ float64, err error) T { return Must(posterior, err) }
