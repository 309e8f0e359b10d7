package neural_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/neural"
)

// No line separates the classes of exclusive or, but a hidden layer does.
func ExampleClassify() {
	x := mat.NewDense(4, 2, []float64{-1, -1, -1, 1, 1, -1, 1, 1})
	net, err := neural.Classify(context.Background(), x, []int{0, 1, 1, 0}, neural.Settings{Epochs: 500, Rate: 0.05})
	if err != nil {
		log.Fatal(err)
	}
	p, err := net.Predict(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", mat.Col(nil, 1, p))
	// Output: [0.0 1.0 1.0 0.0]
}
