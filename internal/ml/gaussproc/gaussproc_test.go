package gaussproc

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

func TestGradientsMatchDifferences(t *testing.T) {
	const n = 140 // more than a tile
	rng := seeded.Rand(1, 0)
	d := data{x: linalg.New(n, 2), y: make([]float64, n), sd: []float64{1, 1}, power: 1}
	for i := range n {
		copy(d.x.Row(i), []float64{rng.NormFloat64(), rng.NormFloat64()})
		d.y[i] = math.Sin(2*d.x.At(i, 0)) + 0.3*rng.NormFloat64()
	}
	d.pilot = d.x
	for _, text := range []string{
		"rbf", "matern12 + linear", "matern32(ard) * rq", "matern52 + constant", "rq(ard) + polynomial(degree=2)",
		"periodic(period~3) * (rbf(ard) + matern12(ard))", "periodic(ard, period~5) + matern52(ard)",
	} {
		for _, form := range []string{"exact", "ridge", "sparse"} {
			s := reftest.Must(newSearch(text, d, Settings{Ridge: form == "ridge"}))
			var e evidence = newExact(s.process, d.x, d.y, linalg.New(n, n))
			if form == "sparse" {
				e = &sparse{process: s.process, x: d.x, y: d.y, tiles: linalg.Tiles(d.x), z: chooseInducing(s.kernel, d.x, 12)}
			}
			s.height(t.Context(), e, s.guess)
			for i, got := range s.slope(e) {
				at := func(step float64) float64 {
					point := slices.Clone(s.guess)
					point[i] += step
					return s.height(t.Context(), e, point)
				}
				reftest.Near(t, form+" "+text+" by "+s.learnt[i].Name(), got, (at(1e-5)-at(-1e-5))/2e-5, 1e-5)
			}
		}
	}
}

func TestReferenceGradients(t *testing.T) {
	tb := reftest.ReadTable(t, "mcycle.csv")
	x, y := linalg.Of(tb.Matrix("times")), tb.Numbers("accel")
	floats.AddConst(-stat.Mean(y, nil), y)
	checked := 0
	for _, c := range reftest.Load[[]reftest.Case](t, "kernel.json") {
		if c.Expect["gradient"] == nil {
			continue
		}
		k := reftest.Must(covar.Ready("1500 * "+strings.Split(c.Name, "_")[2]+"(length=5)", 1))
		e := newExact(&process{kernel: k, noise: &covar.Param{State: covar.Fixed, Value: 400}}, x, y, linalg.New(len(y), len(y)))
		e.value(t.Context())
		got := make([]float64, 3)
		e.differentiate(got)
		for i, want := range c.Numbers(t, "gradient") {
			reftest.Near(t, c.Name, got[i], want, 1e-8)
			checked++
		}
	}
	if checked == 0 {
		t.Error("no case has a gradient")
	}
}
