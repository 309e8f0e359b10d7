package pca_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/pca"
)

func ExampleFit() {
	x := mat.NewDense(4, 2, []float64{3, 4, -3, -4, 0.4, -0.3, -0.4, 0.3})
	m, err := pca.Fit(context.Background(), x, pca.Settings{Components: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("direction %.1f, variances %.2f\n", m.Loadings.RawRowView(0), m.Variances)
	// Output: direction [0.6 0.8], variances [16.67 0.17]
}
