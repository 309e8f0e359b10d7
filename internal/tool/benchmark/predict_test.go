package benchmark

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	library "github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// grouped returns rows of x and a group g, with a response for each family.
func grouped(b *testing.B, n int) *table.Table {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	x, g, y := make([]float64, n), make([]string, n), map[string][]float64{}
	for i := range x {
		level := rng.IntN(20)
		x[i], g[i] = rng.NormFloat64(), fmt.Sprint("g", level)
		eta := 0.5*x[i] + 0.4*math.Sin(float64(level))
		for family, d := range []distuv.Rander{
			distuv.Normal{Mu: eta, Sigma: 1, Src: rng}, distuv.Bernoulli{P: 1 / (1 + math.Exp(-eta)), Src: rng},
			distuv.Poisson{Lambda: math.Exp(1 + eta), Src: rng}, distuv.Gamma{Alpha: 5, Beta: 5 / math.Exp(eta), Src: rng},
			distuv.Beta{Alpha: 5 * math.Exp(eta), Beta: 5, Src: rng},
		} {
			y[predicted[family]] = append(y[predicted[family]], d.Rand())
		}
	}
	columns := []*table.Column{table.Numbers("x", x), table.Strings("g", g)}
	for _, family := range predicted {
		columns = append(columns, table.Numbers("y_"+family, y[family]))
	}
	t, err := table.New(columns...)
	if err != nil {
		b.Fatal(err)
	}
	return t
}

var predicted = []string{"gaussian", "bernoulli", "poisson", "gamma", "beta"}

func BenchmarkPredict(b *testing.B) {
	for _, family := range predicted {
		b.Run(family, func(b *testing.B) {
			f, err := library.Fit(b.Context(), grouped(b, 400), library.Spec{Formula: "y_" + family + " ~ x + (1 | g)", Seed: 1, Model: library.Regression{Family: library.Family(family)}})
			if err != nil {
				b.Fatal(err)
			}
			for _, n := range []int{1, 10_000} {
				b.Run(fmt.Sprint(n), func(b *testing.B) {
					rows := grouped(b, n)
					b.ReportAllocs()
					for b.Loop() {
						if _, err := f.Predict(b.Context(), rows, fit.PredictSettings{Threads: 1}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
