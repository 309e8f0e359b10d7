package mcmc_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/mcmc"
)

// A density in plain Go needs no gradient if the sampler does not.
func ExampleSample() {
	rate := density.Func{
		Args:  density.Args{density.Positive("rate")},
		Value: func(x []float64) float64 { return 29*math.Log(x[0]) - 10*x[0] },
	}
	draws, err := mcmc.Sample(context.Background(), rate, mcmc.Settings{Sampler: mcmc.Slice{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f\n", draws.Mean("rate"))
	// Output: 3.0
}

// NUTS is the default, and takes the gradient.
func ExampleSample_gradient() {
	normal := density.Func{
		Args: density.Args{density.Real("x")},
		Gradient: func(dst, x []float64) float64 {
			dst[0] = 5 - x[0]
			return -dst[0] * dst[0] / 2
		},
	}
	draws, err := mcmc.Sample(context.Background(), normal, mcmc.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", draws.Mean("x"))
	// Output: 5
}
