package fit_test

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestIntervalsOfAnExponential(t *testing.T) {
	quantile := func(p float64) float64 { return -math.Log1p(-p) }
	draws := make([]float64, 10_000)
	for i := range draws {
		draws[i] = quantile((float64(i*7919%len(draws)) + 0.5) / float64(len(draws)))
	}
	for interval, want := range map[fit.Interval][2]float64{{}: {quantile(0.05), quantile(0.95)}, {Probability: 0.8, HDI: true}: {0, quantile(0.8)}} {
		lower, upper := interval.Of(draws)
		reftest.Near(t, interval.String(), math.Hypot(lower-want[0], upper-want[1]), 0, 2e-3)
		lower, upper = interval.OfQuantiles(quantile)
		reftest.Near(t, interval.String(), math.Hypot(lower-want[0], upper-want[1]), 0, 1e-9)
	}
}

func TestASkewedMeanGivesWayToTheMedian(t *testing.T) {
	p := &fit.Prediction{Value: []float64{2, 900}, Q5: []float64{1, 1}, Q50: []float64{3, 4}, Q95: []float64{5, 50}}
	p.LeadWithMedian()
	if p.Value[0] != 2 || p.Value[1] != 4 || p.Extra[0].Label(1) != "900" || len(p.Warnings) != 1 {
		t.Errorf("%+v", p)
	}
}
