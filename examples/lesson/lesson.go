// Package lesson is what the worked examples share: it prints their results,
// keeps them for their tests, and saves their pictures. Any module can import
// it, so an example runs wherever it is copied.
package lesson

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/posterior"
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

// SayMean prints the mean of draws from four chains, and its Monte Carlo error.
func (l *Lesson) SayMean(name string, draws []float64) {
	mean, sd := stat.MeanStdDev(draws, nil)
	l.Say(name, mean, sd/math.Sqrt(posterior.ESS(draws, 4)))
}

// Remark prints a line of text.
func (l *Lesson) Remark(text string) { fmt.Fprintln(l.out, text) }

// Map applies f to each number.
func Map(x []float64, f func(float64) float64) []float64 {
	y := make([]float64, len(x))
	for i, v := range x {
		y[i] = f(v)
	}
	return y
}

// Column reads a column of numbers from the text of a table.
func Column(text, name string) []float64 {
	rows := Must(table.Read(strings.NewReader(text), table.Settings{}))
	return Must(Must(rows.Column(name)).Numbers())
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
