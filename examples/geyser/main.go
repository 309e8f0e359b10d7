// Geyser fits two Gaussians to the waits between eruptions of Old Faithful, in three ways.
package main

import (
	"context"
	_ "embed"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/model/mixture"
)

//go:embed faithful.csv
var data string

func main() { lesson.Main(run) }

func run(ctx context.Context, l *lesson.Lesson) {
	waits := lesson.Column(data, "waiting")
	var layers []lesson.Layer
	for _, method := range []mixture.Method{mixture.MaximumLikelihood, mixture.MAP, mixture.Gibbs} {
		m := lesson.Must(mixture.Fit(ctx, mat.NewDense(len(waits), 1, waits), mixture.Settings{Components: 2, Method: method}))
		curve := lesson.Layer{Name: string(method), X: floats.Span(make([]float64, 201), 20, 120), Dashed: method != mixture.MaximumLikelihood}
		_, logDensity, err := m.Predict(mat.NewDense(len(curve.X), 1, curve.X))
		curve.Y = lesson.Map(lesson.Must(logDensity, err), math.Exp)
		l.Say(string(method)+" density at 55, 67 and 80", curve.Y[70], curve.Y[94], curve.Y[120])
		layers = append(layers, curve)
	}
	panel := l.Draw("Old Faithful", "minutes between eruptions", "density", append(layers, lesson.Histogram(waits, 20.5, 140.5))...)
	panel.X.Min, panel.X.Max = 35, 105
}
