package linear_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/model/linear"
)

func ExampleOLS() {
	m, err := linear.OLS(mat.NewDense(4, 1, []float64{0, 1, 2, 3}), []float64{1, 3, 4, 8}, linear.OLSSettings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.1f + %.1f x\n", m.Intercept, m.Slopes[0])
	// Output: y = 0.7 + 2.2 x
}
