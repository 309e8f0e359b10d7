package occam_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

func Example() {
	ctx := context.Background()
	rows, err := table.ReadFile("examples/sleepstudy/sleepstudy.csv", table.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	f, err := occam.Fit(ctx, rows, occam.Spec{Formula: "reaction ~ days + (days | subject)"})
	if err != nil {
		log.Fatal(err)
	}
	slope, _ := f.Summary.Parameter("b[days]")
	fmt.Printf("between 7 and 14 ms a day: %v\n", slope.Q5 > 7 && slope.Q95 < 14)
	fmt.Printf("log evidence %.0f, trustworthy: %v\n", f.Summary.Evidence.Log, f.Summary.Verdict.OK())
	// Output:
	// between 7 and 14 ms a day: true
	// log evidence -892, trustworthy: true
}

func ExampleFit_structs() {
	type car struct{ Weight, Use float64 }
	rows, err := table.FromStructs([]car{{1, 5.2}, {1.5, 6.8}, {2, 9.2}, {2.5, 10.8}})
	if err != nil {
		log.Fatal(err)
	}
	f, err := occam.Fit(context.Background(), rows, occam.Spec{Formula: "Use ~ Weight", Model: occam.OLS{}})
	if err != nil {
		log.Fatal(err)
	}
	heavy, _ := table.New(table.Numbers("Weight", []float64{3}))
	p, err := f.Predict(context.Background(), heavy, fit.PredictSettings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", p.Value[0])
	// Output: 12.8
}
