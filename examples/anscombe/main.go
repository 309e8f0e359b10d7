// Anscombe fits one line to eight sets of points that share their means, variances and correlation.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/model/linear"
)

//go:embed anscombe.csv
var data string

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	line := func(name string, x, y []float64) *linear.LeastSquares {
		m := lesson.Must(linear.OLS(mat.NewDense(len(x), 1, x), y, linear.OLSSettings{}))
		l.Say(name+": intercept, slope, r2", m.Intercept, m.Slopes[0], m.R2)
		l.Draw(name, "x", "y", lesson.Layer{Shape: lesson.Points, X: x, Y: y},
			lesson.Curve("", 2, 20, func(x float64) float64 { return m.Intercept + m.Slopes[0]*x }))
		return m
	}
	column := func(name string, set int) []float64 { return lesson.Column(data, fmt.Sprint(name, set)) }
	for set := 1; set <= 4; set++ {
		m := line(fmt.Sprint("set ", set), column("x", set), column("y", set))
		l.Draw("its residuals", "x", "residual", lesson.Layer{Shape: lesson.Points, X: column("x", set), Y: m.Residuals},
			lesson.Layer{Shape: lesson.Horizontal, Y: []float64{0}})
	}
	for i, name := range []string{"ring", "trefoil", "flower", "spiral"} {
		var shape lesson.Layer
		for _, a := range floats.Span(make([]float64, 150), 0, 2*math.Pi) {
			radius, turns := [4]float64{1, math.Cos(3 * a), 2 + math.Sin(5*a), a}[i], [4]float64{1, 1, 1, 3}[i]
			shape.At(radius*math.Cos(turns*a), radius*math.Sin(turns*a))
		}
		disguise(shape.X, shape.Y, column("x", 1), column("y", 1))
		line(name, shape.X, shape.Y)
	}
	l.Figure.Columns = 4
}

// disguise shears and scales the points (x, y) until they have the moments of (likeX, likeY).
func disguise(x, y, likeX, likeY []float64) {
	rescale := func(v []float64, mean, sd float64) {
		floats.AddConst(-stat.Mean(v, nil), v)
		floats.Scale(sd/stat.StdDev(v, nil), v)
		floats.AddConst(mean, v)
	}
	r := stat.Correlation(likeX, likeY, nil)
	rescale(x, 0, 1)
	floats.AddScaled(y, -stat.Covariance(x, y, nil), x)
	rescale(y, 0, math.Sqrt(1-r*r))
	floats.AddScaled(y, r, x)
	rescale(x, stat.Mean(likeX, nil), stat.StdDev(likeX, nil))
	rescale(y, stat.Mean(likeY, nil), stat.StdDev(likeY, nil))
}
