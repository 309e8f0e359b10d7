package mixture_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/mixture"
)

func ExampleFit() {
	x := mat.NewDense(6, 1, []float64{1, 2, 3, 11, 12, 13})
	m, err := mixture.Fit(context.Background(), x, mixture.Settings{Components: 2, Method: mixture.MaximumLikelihood})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("means %.1f and %.1f\n", mat.Min(m.Means), mat.Max(m.Means))
	// Output: means 2.0 and 12.0
}
