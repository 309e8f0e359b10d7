package montecarlo_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/montecarlo"
)

func ExampleGrid_Evaluate() {
	// Seven heads in ten tosses, under a uniform prior.
	coin := density.Func{
		Args:  density.Args{density.Between("p", 0, 1)},
		Value: func(x []float64) float64 { return math.Log(120) + 7*math.Log(x[0]) + 3*math.Log1p(-x[0]) },
	}
	grid, err := montecarlo.Grid{}.Evaluate(context.Background(), coin, mcmc.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.4f, evidence %.4f\n", grid.Expect(func(x []float64) float64 { return x[0] }), math.Exp(grid.LogIntegral))
	// Output: mean 0.6667, evidence 0.0909
}
