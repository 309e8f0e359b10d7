package density_test

import (
	"fmt"
	"log"
	"math"

	"github.com/occam-bayes/occam/density"
)

// A function sees its arguments on their own scale. Methods see coordinates that
// have no bounds, and a density that includes the Jacobian.
func ExampleFunc() {
	exponential := density.Func{
		Args:  density.Args{density.Positive("wait")},
		Value: func(x []float64) float64 { return -x[0] },
	}
	logDensity, err := exponential.NewEvaluator().LogDensity([]float64{math.Log(2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f = log 2 - 2\n", logDensity)
	// Output: -1.3069 = log 2 - 2
}
