package posterior_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/posterior"
)

// Draws from any source can be summarised and judged.
func ExampleDraws_Diagnose() {
	rng := rand.New(rand.NewPCG(1, 2))
	draws := &posterior.Draws{Chains: 4, PerChain: 1000, Variables: []density.Variable{{Name: "mu"}}}
	for range draws.Len() {
		draws.Values = append(draws.Values, 5+rng.NormFloat64())
	}
	summaries, err := draws.Summarize(context.Background(), 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f ± %.1f, trustworthy: %v\n", summaries[0].Mean, summaries[0].SD, draws.Diagnose(summaries).OK())
	// Output: 5.0 ± 1.0, trustworthy: true
}
