// Kernels shows a function that is no kernel, and the features of one that is.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/kernel"
)

func main() { lesson.Main(run) }

// feature is term n of the series in which exp(−(x − y)²/2) is a sum of products.
func feature(n int, x float64) float64 {
	return math.Exp(-x*x/2) * math.Pow(x, float64(n)) / math.Sqrt(math.Gamma(float64(n+1)))
}

func run(_ context.Context, l *lesson.Lesson) {
	points := mat.NewDense(3, 1, []float64{0, 0.5, 2})
	for _, offset := range []float64{-1, 1} {
		err := kernel.Check(func(x, y []float64) float64 { return x[0]*y[0] + offset }, points)
		if errors.Is(err, kernel.ErrIndefinite) {
			l.Say("refused: xx′ plus", offset)
			l.Remark(err.Error())
		}
	}

	series := func(terms int, x, y float64) (sum float64) {
		for n := range terms {
			sum += feature(n, x) * feature(n, y)
		}
		return sum
	}
	l.Say("kernel of 0.5 and 2", lesson.Must(kernel.MustParse("1 * rbf(length=1)").Matrix(points, points)).At(1, 2))
	l.Say("by 2, 5 and 20 features", series(2, 0.5, 2), series(5, 0.5, 2), series(20, 0.5, 2))
	var features, sums []lesson.Layer
	for n, terms := range []int{1, 2, 4, 20} {
		features = append(features, lesson.Curve(fmt.Sprint(n), -4, 4, func(x float64) float64 { return feature(n, x) }))
		sums = append(sums, lesson.Curve(fmt.Sprint(terms), -2, 5, func(x float64) float64 { return series(terms, x, 1.5) }))
	}
	l.Draw("The first features", "x", "feature", features...)
	l.Draw("The kernel, by number of features", "x", "k(x, 1.5)", sums...)
}
