package evidence_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/mcmc"
)

func ExampleBridge() {
	// Seven heads in ten tosses, under a uniform prior.
	coin := density.Func{
		Args:  density.Args{density.Between("p", 0, 1)},
		Value: func(x []float64) float64 { return math.Log(120) + 7*math.Log(x[0]) + 3*math.Log1p(-x[0]) },
	}
	ctx := context.Background()
	draws, err := mcmc.Sample(ctx, coin, mcmc.Settings{Sampler: mcmc.Slice{}})
	if err != nil {
		log.Fatal(err)
	}
	e, err := evidence.Bridge(ctx, coin, draws, evidence.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("one chance in %.0f\n", math.Exp(-e.Log))
	// Output: one chance in 11
}
