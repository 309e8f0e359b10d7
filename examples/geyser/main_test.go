package main

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/examples/internal/lessontest"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestTheDensityIsScikitLearns(t *testing.T) {
	got := lessontest.Run(t, run)
	c := lessontest.Case(t, "unsupervised.json", "gaussian_mixture_faithful_waiting_k2")
	for i, x := range []float64{55, 67, 80} {
		want := 0.0
		for k, weight := range c.Numbers(t, "weights") {
			want += weight * distuv.Normal{Mu: c.Numbers(t, "means")[k], Sigma: math.Sqrt(c.Numbers(t, "covariances")[k])}.Prob(x)
		}
		// A weak prior moves the density by less than its sampling error, which is about 0.002.
		for method, tolerance := range map[string]float64{"mle": 2e-5, "map": 0.002, "gibbs": 0.002} {
			reftest.Near(t, method, got[method+"_density_at_55,_67_and_80"][i], want, tolerance)
		}
	}
}
