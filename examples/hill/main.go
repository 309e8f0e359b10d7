// Hill shows how the evidence for a polynomial depends on its order, under two priors.
package main

import (
	"context"
	_ "embed"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/model/linear"
)

//go:embed polynomial_order.csv
var data string

func main() { lesson.Main(run) }

func run(ctx context.Context, l *lesson.Lesson) {
	x, y := lesson.Column(data, "x"), lesson.Column(data, "y")
	evidence := func(name string, decay float64) lesson.Layer {
		m := lesson.Must(linear.BasisRegression(ctx, mat.NewDense(len(x), 1, x), y,
			linear.BasisSettings{Basis: linear.Polynomial, PriorVariance: 1, NoiseVariance: 0.01, Decay: decay}))
		l.Say(name, m.Curve.Scores...)
		return lesson.Layer{Name: name, X: m.Curve.Values[2:], Y: m.Curve.Scores[2:]}
	}
	l.Draw("The data", "x", "y", lesson.Layer{Shape: lesson.Points, X: x, Y: y})
	l.Draw("Occam's hill and asymptote", "order of the polynomial", "log evidence", evidence("equal variances", 0), evidence("falling variances", 4))
}
