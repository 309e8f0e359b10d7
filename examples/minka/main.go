// Minka repeats three experiments in which the evidence finds the dimension of data (Minka 2000).
package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/examples/internal/lesson"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/model/pca"
)

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	const file = "pca_dimension_spectra.csv"
	experiment, replication, eigenvalue := lesson.Column(file, "experiment"), lesson.Column(file, "replication"), lesson.Column(file, "eigenvalue")
	var spectra [3][60][]float64
	for i, v := range eigenvalue {
		spectrum := &spectra[int(experiment[i])-1][int(replication[i])-1]
		*spectrum = append(*spectrum, v)
	}
	var correct []float64
	for e, size := range []struct{ rows, columns int }{{100, 10}, {10, 15}, {60, 100}} {
		chosen := make([]float64, size.columns+1)
		for _, spectrum := range spectra[e] {
			scores := pca.Evidence(append(spectrum, make([]float64, size.columns-len(spectrum))...), size.rows)
			chosen[floats.MaxIdx(scores)+1]++
		}
		correct = append(correct, chosen[5])
		bars := chart.Layer{Shape: chart.Boxes}
		for k := 1; k <= 9; k++ {
			bars.Put(float64(k)-0.4, 0, float64(k)+0.4, chosen[k])
		}
		l.Draw(fmt.Sprintf("%d rows of %d columns", size.rows, size.columns), "dimension chosen (the truth is 5)", "replications", bars).X.Scale = chart.Whole
	}
	l.Say("correct of 60", correct...)
}
