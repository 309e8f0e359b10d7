package psis

import (
	"math"
	"slices"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/posterior"
	"gonum.org/v1/gonum/floats"
)

func TestSmoothingEqualsRs(t *testing.T) {
	expect := reftest.Load[struct {
		Models []struct {
			Files      []string
			Efficiency []float64 `json:"r_eff"`
			LOO        struct {
				K    []float64 `json:"pareto_k"`
				ELPD []float64 `json:"pointwise_elpd_loo"`
			}
		} `json:"loo_models"`
	}](t, "diagnostics/expect.json")
	if len(expect.Models) == 0 {
		t.Fatal("no models")
	}
	var s Smoother
	for _, model := range expect.Models {
		var paths []string
		for _, file := range model.Files {
			paths = append(paths, reftest.Path(t, "reference/diagnostics/"+file))
		}
		d, err := posterior.ReadStanCSV(paths...)
		if err != nil {
			t.Fatal(err)
		}
		for i, efficiency := range model.Efficiency {
			logLik := d.Column(d.Index("log_lik[1]") + i)
			weights := floats.ScaleTo(make([]float64, len(logLik)), -1, logLik)
			reftest.Near(t, "k", s.Smooth(weights, efficiency), model.LOO.K[i], 1e-9)
			floats.Add(weights, logLik)
			reftest.Near(t, "elpd", floats.LogSumExp(weights), model.LOO.ELPD[i], 1e-9)
		}
	}
}

func TestRatiosWithNoTailToFit(t *testing.T) {
	one := slices.Repeat([]float64{math.Inf(-1)}, 100)
	one[7] = -1500
	for name, c := range map[string]struct {
		ratios   []float64
		k, first float64
	}{
		"equal":   {slices.Repeat([]float64{-1500}, 100), math.Inf(-1), 0.01},
		"few":     {[]float64{0, math.Log(3)}, math.Inf(1), 0.25},
		"all one": {one, math.Inf(1), 0},
	} {
		reftest.Near(t, name, new(Smoother).Smooth(c.ratios, 1), c.k, 0)
		reftest.Near(t, name, math.Exp(c.ratios[0]), c.first, 1e-14)
	}
}
