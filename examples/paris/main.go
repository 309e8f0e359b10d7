// Paris asks, as Laplace did, whether fewer girls are born than boys.
package main

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/examples/lesson"
)

func main() { lesson.Main(run) }

func run(_ context.Context, l *lesson.Lesson) {
	const girls, births = 241945., 493472.
	rate := lesson.Posterior(conjugate.Beta{A: 1, B: 1}.Update(girls, births))
	l.Say("mean", rate.Mean())
	l.Say("variance", rate.Variance())
	l.Say("quantiles", lesson.Map([]float64{0.025, 0.25, 0.5, 0.75, 0.975}, rate.Quantile)...)
	l.Say("tail probability", math.Exp(rate.LogAbove(0.5)))
	l.Say("log tail probability", rate.LogAbove(0.5))

	// The classical answers rest on a normal approximation to the count.
	share := girls / births
	estimate := conjugate.Normal{Mu: share, SD: math.Sqrt(share * (1 - share) / births)}
	null := conjugate.Normal{Mu: 0.5, SD: math.Sqrt(0.25 / births)}
	l.Say("confidence interval", estimate.Quantile(0.025), estimate.Quantile(0.975))
	l.Say("one-sided p", math.Exp(null.LogBelow(share)))
	l.Draw("Paris, 1745–1770", "chance that a birth is a girl", "posterior density",
		lesson.Density("", 0.486, 0.502, rate.LogDensity), lesson.Layer{Shape: lesson.Vertical, X: []float64{0.5}, Dashed: true})
}
