package family

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

// typical returns a row of a family whose mean is about 0.4, or 3 for counts.
func typical(f *Family, link *Link) *Rows {
	r, mean := &Rows{Link: link, Known: Known{Trials: []float64{9}, SE: []float64{0.7}, Exposure: []float64{1.5}}}, 0.4
	if f.Outcome == Count {
		mean = 3
	}
	for k := range max(len(f.Components), 1) {
		r.Eta = append(r.Eta, []float64{link.Apply(mean * float64(k+1))})
	}
	for _, p := range f.Parameters {
		r.Parameters = append(r.Parameters, []float64{1.2 * p.Start})
	}
	if f.Outcome == Ordered {
		r.Cuts = [][]float64{{-1}, {0.2}}
	}
	return r
}

// followed checks that draws have the mean, and the lower tail at y or the chances, that a family states.
func followed(t *testing.T, label string, f *Family, r *Rows, at float64) {
	t.Helper()
	const n = 4000
	y, want := make([]float64, n), make([]float64, 1)
	f.Draw(y, r, seeded.Rand(1, 0))
	check := func(what string, of func(y float64) float64) {
		t.Helper()
		x := make([]float64, n)
		for i := range x {
			x[i] = of(y[i])
		}
		if mean, sd := stat.MeanStdDev(x, nil); !(math.Abs(mean-want[0]) < 4*sd/math.Sqrt(n)) {
			t.Errorf("%s, %s: the draws give the %s %g, want %g", f.Name(), label, what, mean, want[0])
		}
	}
	is := map[bool]float64{true: 1}
	switch {
	case f.Circular:
		f.Means(want, r)
		centre := want[0]
		check("direction", func(y float64) float64 { return centre + math.Sin(y-centre) })
	case f.Outcome.HasMean():
		f.Means(want, r)
		check("mean", same)
	default:
		f.Chances(want, 1, *r)
		check("chance", func(y float64) float64 { return is[y == 1] })
	}
	if r.Y = []float64{at}; f.Tails {
		f.Log(want, LogBelow, r)
		want[0] = math.Exp(want[0])
		check("lower tail", func(y float64) float64 { return is[y <= at] })
	}
}

var withMixtures = append(slices.Clone(families), mixture([]*Family{Gaussian, student}, false), mixture([]*Family{poisson, negBinomial, poisson}, true))

func TestDrawsFollowTheirFamily(t *testing.T) {
	for _, f := range withMixtures {
		for _, link := range f.allLinks() {
			followed(t, link.Name, f, typical(f, link), map[bool]float64{true: 2, false: 0.8}[f.Outcome.IsDiscrete()])
		}
	}
}

// The narrow bounds, and those in a tail, are drawn by inversion.
func TestDrawsFollowEveryVariant(t *testing.T) {
	for _, whole := range families {
		for _, c := range []struct {
			Variant
			real, count [3]float64 // the lower bound, a value, and the upper bound
		}{
			{Variant{SE: true}, [3]float64{1: 0.8}, [3]float64{}},
			{Variant{SE: true, Sigma: true, Lower: true}, [3]float64{0, 0.8}, [3]float64{}},
			{Variant{Rate: true, Upper: true}, [3]float64{}, [3]float64{0, 2, 4}},
			{Variant{Lower: true}, [3]float64{0.9, 0.95}, [3]float64{7, 7}},
			{Variant{Upper: true}, [3]float64{0, 0.7, 0.75}, [3]float64{0, 0, 1}},
			{Variant{Lower: true, Upper: true}, [3]float64{0.7, 0.72, 0.75}, [3]float64{5, 5, 6}},
			{Variant{Lower: true, Upper: true}, [3]float64{0, 0.8, 1}, [3]float64{0, 3, 9}},
		} {
			f, err := whole.With(c.Variant)
			if err != nil {
				continue
			}
			r, at := typical(f, f.Links[0]), c.real
			if f.Outcome.IsDiscrete() {
				at = c.count
			}
			r.Lower, r.Upper = at[:1], at[2:]
			followed(t, fmt.Sprintf("%+v at %v", c.Variant, at), f, r, at[1])
		}
	}
}

// The mass between two values is the sum, or the integral, of the likelihood.
func TestTailsAddUpTheLikelihood(t *testing.T) {
	for _, f := range withMixtures {
		if !f.Tails {
			continue
		}
		r, step, sum := typical(f, f.Links[0]), 1.0, 0.0
		from, to, y := 0.0, 5.0, []float64{1, 2, 3, 4, 5}
		if !f.Outcome.IsDiscrete() {
			from, to, y, step = 0.7, 0.9, nil, 1e-4
			for x := from + step/2; x < to; x += step {
				y = append(y, x)
			}
		}
		r.Y = y
		logLik, want := make([]float64, len(y)), make([]float64, 1)
		f.Log(logLik, LogLik, r)
		for _, x := range logLik {
			sum += step * math.Exp(x)
		}
		r.Y, r.End = []float64{from}, []float64{to}
		if f.Log(want, LogBetween, r); !(math.Abs(math.Log(sum)-want[0]) < 1e-6) {
			t.Errorf("%s has the log mass %g, but its likelihood adds up to %g", f.Name(), want[0], math.Log(sum))
		}
	}
}

func TestThresholdsGiveTheirShares(t *testing.T) {
	shares := []float64{0.1, 0.4, 0.2, 0.3}
	for _, f := range families {
		for _, link := range f.allLinks() {
			if f.Outcome != Ordered {
				break
			}
			r, got := Rows{Link: link, Eta: [][]float64{{0}}}, make([]float64, 1)
			if f.Gated > 0 {
				r.Parameters = [][]float64{shares[:1]}
			}
			for k := range shares[1+f.Gated:] {
				r.Cuts = append(r.Cuts, []float64{f.Cut(link, shares, k)})
			}
			for class, want := range shares {
				if f.Chances(got, class, r); !(math.Abs(got[0]-want) < 1e-12) {
					t.Errorf("%s, %s: class %d has the chance %g, want %g", f.Name(), link.Name, class, got[0], want)
				}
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
		if slope := math.Abs(link.Apply(0.3+1e-7)-eta) / 1e-7; link.Slope != nil && !(math.Abs(link.Slope(0.3)/slope-1) < 1e-5) {
			t.Errorf("%s has the slope %g at 0.3, want %g", link.Name, link.Slope(0.3), slope)
		}
	}
}
