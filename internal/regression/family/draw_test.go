package family

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

// hurdle has all that Stan lacks in functions of its own.
var hurdle = &Family{
	Names: []string{"hurdle"}, Links: []*Link{Log}, Parameters: []Parameter{{Name: "hu", Start: 0.3}},
	Stan: call("hurdle", "MEAN", "@hu"), Mean: "(1 - @hu) * MEAN",
	Functions: func(*Link) string {
		return `real hurdle_rng(real mu, real hu) { return bernoulli_rng(hu) ? 0 : exponential_rng(1 / mu); }`
	},
}

// Every family's draws must have the mean, and the lower tail or the chances, that it states.
func TestDrawsFollowTheirFamily(t *testing.T) {
	const n = 4000
	for _, f := range append(slices.Clone(families), hurdle) {
		for _, link := range f.allLinks() {
			r := &Rows{Link: link, Trials: []float64{9}, Eta: [][]float64{{link.Apply(0.4)}}}
			for _, p := range f.Parameters {
				r.Parameters = append(r.Parameters, []float64{1.2 * p.Start})
			}
			if f.Outcome == Ordered {
				r.Cuts = [][]float64{{-1}, {0.2}}
			}
			y, want := make([]float64, n), make([]float64, 1)
			f.Draw(y, r, seeded.Rand(1, 0))
			check := func(what string, of func(y float64) float64) {
				x := make([]float64, n)
				for i := range x {
					x[i] = of(y[i])
				}
				if mean, sd := stat.MeanStdDev(x, nil); !(math.Abs(mean-want[0]) < 4*sd/math.Sqrt(n)) {
					t.Errorf("%s, %s: the draws give the %s %g, want %g", f.Name(), link.Name, what, mean, want[0])
				}
			}
			is := map[bool]float64{true: 1}
			if f.Outcome.HasMean() {
				f.Means(want, r)
				check("mean", same)
			} else {
				f.Chances(want, 1, *r)
				check("chance", func(y float64) float64 { return is[y == 1] })
			}
			if r.Y = []float64{0.5}; f.Tails {
				if f.Outcome.IsDiscrete() {
					r.Y[0] = 0
				}
				f.Log(want, LogBelow, r)
				want[0] = math.Exp(want[0])
				check("lower tail", func(y float64) float64 { return is[y <= r.Y[0]] })
			}
		}
	}
}

func TestLinksUndoTheirStan(t *testing.T) {
	for _, link := range links {
		eta, got := link.Apply(0.3), make([]float64, 1)
		Bernoulli.Means(got, &Rows{Link: link, Eta: [][]float64{{eta}}})
		if link.Inverse != nil {
			got = append(got, link.Inverse(eta))
		}
		if slices.ContainsFunc(got, func(p float64) bool { return !(math.Abs(p-0.3) < 1e-14) }) {
			t.Errorf("%s takes 0.3 back to %g", link.Name, got)
		}
	}
}
