package variational_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/variational"
)

func ExamplePathfinder() {
	coin := stan.MustCompile(`parameters { real<lower=0, upper=1> p; } model { 79 ~ binomial(98, p); }`)
	d, err := mcmc.Sample(context.Background(), coin, mcmc.Settings{Sampler: variational.Pathfinder{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("p ≈ %.2f, usable: %v\n", d.Mean("p"), d.Run.Weights.ParetoK < 0.7)
	// Output: p ≈ 0.80, usable: true
}
