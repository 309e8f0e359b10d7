package estimate_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/estimate"
)

func ExampleMAP() {
	// Seven heads in ten tosses, under a uniform prior.
	coin := density.Func{
		Args:  density.Args{density.Between("p", 0, 1)},
		Value: func(x []float64) float64 { return math.Log(120) + 7*math.Log(x[0]) + 3*math.Log1p(-x[0]) },
	}
	point, err := estimate.MAP(context.Background(), coin, estimate.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	p, se := point.Of("p")
	fmt.Printf("%.3f ± %.3f\n", p, se)
	// Output: 0.700 ± 0.145
}
