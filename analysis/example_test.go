package analysis_test

import (
	"context"
	"fmt"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/table"
)

func Example() {
	ctx := context.Background()
	rows, _ := table.New(
		table.Numbers("dose", []float64{1, 2, 3, 4, 5, 6, 7, 8}),
		table.Numbers("growth", []float64{2.1, 3.9, 6.2, 7.8, 10.1, 12.2, 13.8, 16.1}))
	flat, err := occam.Fit(ctx, rows, occam.Spec{Formula: "growth ~ 1"})
	if err != nil {
		panic(err)
	}
	line, err := occam.Fit(ctx, rows, occam.Spec{Formula: "growth ~ dose"})
	if err != nil {
		panic(err)
	}

	c, err := analysis.Compare(analysis.Candidate{Name: "flat", Fit: flat}, analysis.Candidate{Name: "line", Fit: line})
	if err != nil {
		panic(err)
	}
	rises, err := analysis.Test(line, "b[dose] > 0")
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s has probability %.2f, and rises with probability %.2f\n", c.Models[0].Name, c.Models[0].Probability, rises.Probability)
	// Output: line has probability 1.00, and rises with probability 1.00
}
