// Rats lets 70 earlier experiments inform the 71st, through a hierarchical model.
package main

import (
	"context"
	_ "embed"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/examples/lesson"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
)

//go:embed model.stan
var program string

//go:embed rat_tumours.csv
var data string

func main() { lesson.Main(run) }

func run(ctx context.Context, l *lesson.Lesson) {
	tumours, rats := lesson.Column(data, "tumours"), lesson.Column(data, "rats")
	population, logLikelihood, err := conjugate.EmpiricalBeta(tumours, rats)
	lesson.Must(0, err)
	l.Say("a", population.A)
	l.Say("b", population.B)
	l.Say("log marginal likelihood", logLikelihood)

	full := lesson.Must(conjugate.NewHierarchy(tumours, rats))
	l.Say("grid theta[71]", full.Group(70).Mean())

	model := lesson.Must(stan.Compile(ctx, program, stan.Values{"J": stan.Int(len(rats)), "tumours": stan.Reals(tumours), "rats": stan.Reals(rats)}))
	draws := lesson.Must(mcmc.Sample(ctx, model, mcmc.Settings{}))
	for _, name := range []string{"u", "v", "theta[71]"} {
		l.SayMean("NUTS "+name, draws.Of(name))
	}

	means, intervals := lesson.Layer{Shape: lesson.Points}, lesson.Layer{Shape: lesson.Segments, Colour: lesson.Pale}
	for j := range rats {
		seen, rate := tumours[j]/rats[j], full.Group(j)
		means.At(seen, rate.Mean())
		intervals.Put(seen, rate.Quantile(0.05), seen, rate.Quantile(0.95))
	}
	l.Draw("Each rate shrinks towards the others", "share of rats with a tumour", "posterior rate, 90% interval",
		means, intervals, lesson.Layer{X: []float64{0, 0.4}, Y: []float64{0, 0.4}, Dashed: true, Colour: lesson.Grey})
}
