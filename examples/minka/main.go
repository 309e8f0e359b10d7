// Minka repeats three experiments in which the evidence finds the dimension of data (Minka 2000).
package main

import (
	"context"
	_ "embed"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/model/pca"
)

//go:embed pca_dimension_spectra.csv
var data string

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	experiment, replication, eigenvalue := lesson.Column(data, "experiment"), lesson.Column(data, "replication"), lesson.Column(data, "eigenvalue")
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
		bars := lesson.Layer{Shape: lesson.Boxes}
		for k := 1; k <= 9; k++ {
			bars.Put(float64(k)-0.4, 0, float64(k)+0.4, chosen[k])
		}
		l.Draw(fmt.Sprintf("%d rows of %d columns", size.rows, size.columns), "dimension chosen (the truth is 5)", "replications", bars).X.Scale = lesson.Whole
	}
	l.Say("correct of 60", correct...)
}
