package family

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

func noiseStream() *rand.Rand { return seeded.Rand(3, 0) }

func TestNoiseIsTheGeneratorsOrAsGood(t *testing.T) {
	const n = 4000
	got, want := make([]float64, n), make([]float64, n)
	for _, f := range withMixtures {
		for _, invert := range []bool{false, true} {
			_, differs := inverted[f.Stan.Name]
			if invert && !differs || !f.Outcome.HasMean() {
				continue
			}
			noise := f.NewNoise(n, noiseStream, invert)
			for _, stretch := range []float64{1, 1, 1.5} { // the shapes stay, and then change
				r := typical(f, f.Links[0])
				for _, column := range slices.Concat(r.Eta, r.Parameters[:min(1, len(r.Parameters))]) {
					column[0] *= stretch
				}
				f.Means(got, r)
				noise.Draw(got, r)
				f.Draw(want, r, noiseStream())
				if !invert {
					if !floats.EqualApprox(got, want, 1e-12) {
						t.Errorf("%s: got %v, want %v", f.Name(), got[:3], want[:3])
					}
					continue
				}
				slices.Sort(got)
				slices.Sort(want)
				if gap := stat.KolmogorovSmirnov(got, nil, want, nil); gap == 0 || gap > 2.3*math.Sqrt(2.0/n) { // p < 1e-4
					t.Errorf("%s: the distributions are %g apart", f.Name(), gap)
				}
			}
		}
	}
}

func TestCountsAreExactQuantiles(t *testing.T) {
	const n = 1500
	got, fill := make([]float64, n), func(x float64) []float64 { return slices.Repeat([]float64{x}, n) }
	noise := poisson.NewNoise(n, noiseStream, true)
	noise.shareUniforms()
	for k, w := range []float64{-6, -4.5, -3.1, 3.1, 4.5, 6} {
		noise.uniforms[k], noise.scores[k] = distuv.UnitNormal.CDF(w), w
	}
	check := func(what string, at float64, cdf func(float64) float64) {
		for i, k := range noise.order {
			if u := noise.uniforms[i]; cdf(got[k]) < u || cdf(got[k]-1) >= u {
				t.Fatalf("%s of %g: the quantile at %g is not %g", what, at, u, got[k])
			}
		}
	}
	for rate := 0.01; rate < 1e4; rate *= 1.3 {
		if !noise.poisson(got, [][]float64{fill(rate)}) {
			t.Fatalf("the rate %g was declined", rate)
		}
		check("Poisson", rate, distuv.Poisson{Lambda: rate}.CDF)
	}
	for _, c := range [][2]float64{{1, 0.3}, {20, 0.5}, {20, 0.97}, {400, 0.5}, {1e6, 1e-4}, {7, 0}, {7, 1}} {
		if !noise.binomial(got, [][]float64{fill(c[0]), fill(c[1])}) {
			t.Fatalf("%v was declined", c)
		}
		check("binomial", c[0], distuv.Binomial{N: c[0], P: c[1]}.CDF)
	}
}
