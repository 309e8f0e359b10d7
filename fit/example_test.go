package fit_test

import (
	"fmt"
	"log"

	"github.com/occam-bayes/occam/fit"
)

// ReadFile gives a saved fit's summary and draws. To predict, open it with occam.Load.
func ExampleReadFile() {
	f, err := fit.ReadFile("../testdata/fits/1/ols.occam")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Summary.Title)
	for _, p := range f.Summary.Parameters {
		fmt.Printf("%s %.2f\n", p.Name, p.Estimate)
	}
	// Output:
	// Least squares
	// intercept 20.09
	// b[scale(wt)] -2.96
	// b[poly(hp, 2)1] -15.17
	// b[poly(hp, 2)2] 6.90
}
