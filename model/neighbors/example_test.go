package neighbors_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/neighbors"
)

func ExampleClassify() {
	x := mat.NewDense(6, 1, []float64{1, 2, 3, 11, 12, 13})
	ctx := context.Background()
	m, err := neighbors.Classify(ctx, x, []int{0, 0, 1, 1, 1, 1}, neighbors.Settings{K: 3})
	if err != nil {
		log.Fatal(err)
	}
	votes, err := m.Predict(ctx, mat.NewDense(1, 1, []float64{2.2}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", votes.RawRowView(0))
	// Output: [0.67 0.33]
}
