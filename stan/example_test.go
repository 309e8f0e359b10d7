package stan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
)

func Example() {
	ctx := context.Background()
	model, err := stan.Compile(ctx, `
		data { int heads, tosses; }
		parameters { real<lower=0, upper=1> theta; }
		model { heads ~ binomial(tosses, theta); }`,
		stan.Values{"heads": stan.Int(2), "tosses": stan.Int(8)})
	if err != nil {
		log.Fatal(err)
	}
	draws, err := mcmc.Sample(ctx, model, mcmc.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	summaries, err := draws.Summarize(ctx, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s is %.1f ± %.1f; trustworthy: %v\n", summaries[0].Name, summaries[0].Mean, summaries[0].SD, draws.Diagnose(summaries).OK())
	// Output: theta is 0.3 ± 0.1; trustworthy: true
}
