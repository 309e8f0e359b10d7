package evidence_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/mcmc"
)

// The integral of x² e⁻ˣ × exp(−(y − x)²/2) is 2√(2π).
var skewed = density.Func{
	Args: density.Args{density.Positive("x"), density.Real("y")},
	Gradient: func(dst, v []float64) float64 {
		x, gap := v[0], v[1]-v[0]
		dst[0], dst[1] = 2/x-1+gap, -gap
		return 2*math.Log(x) - x - gap*gap/2
	},
}

func TestBridgeIsWithinItsError(t *testing.T) {
	d := reftest.Must(mcmc.Sample(t.Context(), skewed, mcmc.Settings{}))
	e := reftest.Must(evidence.Bridge(t.Context(), skewed, d, evidence.Settings{Threads: 1}))
	reftest.Near(t, "the log integral", e.Log, math.Log(2*math.Sqrt(2*math.Pi)), 4*min(e.Error, 0.02))
	if again := reftest.Must(evidence.Bridge(t.Context(), skewed, d, evidence.Settings{Threads: 2})); again != e {
		t.Errorf("two threads give %v, and one %v", again, e)
	}
	d.Points = nil
	_, err := evidence.Bridge(t.Context(), skewed, d, evidence.Settings{})
	reftest.Refused(t, err, "draws that a sampler made")
}

func TestLaplaceIsStirlingsFormula(t *testing.T) {
	got := reftest.Must(evidence.Laplace(t.Context(), skewed, []float64{0, 0}))
	reftest.Near(t, "the log integral", got, 2.5*math.Log(3)-3+math.Log(2*math.Pi), 1e-5)
}

// With a flat prior on the mean of unit normals, each row given the others is normal too.
func TestLeaveOneOutOfANormalMean(t *testing.T) {
	y := []float64{-1.2, -0.8, -0.5, -0.1, 0, 0.2, 0.4, 0.9, 1.1, 0, 0.3, -0.3} // of mean 0
	n, rng, mu := float64(len(y)), rand.New(rand.NewPCG(1, 0)), make([]float64, 4000)
	for s := range mu {
		mu[s] = rng.NormFloat64() / math.Sqrt(n)
	}
	p := evidence.Pointwise{Rows: len(y), Chains: 4, PerChain: 1000, LogLik: func(dst [][]float64, rows []int) error {
		for i, row := range rows {
			for s := range mu {
				dst[i][s] = distuv.UnitNormal.LogProb(y[row] - mu[s])
			}
		}
		return nil
	}}
	loo := reftest.Must(evidence.LeaveOneOut(t.Context(), p, evidence.Settings{}))
	for i, v := range y {
		want := distuv.Normal{Mu: -v / (n - 1), Sigma: math.Sqrt(n / (n - 1))}.LogProb(v)
		reftest.Near(t, "a row's score", loo.ELPD[i], want, 4*(math.Abs(v)+0.3)/math.Sqrt(n*4000))
	}
	if rows := loo.Unreliable(); rows != nil {
		t.Errorf("rows %v are called unreliable", rows)
	}

	y[0] = 25 // which the draws know nothing of
	if rows := reftest.Must(evidence.LeaveOneOut(t.Context(), p, evidence.Settings{})).Unreliable(); !slices.Equal(rows, []int{0}) {
		t.Errorf("rows %v are called unreliable, want the outlier", rows)
	}
}

func TestStackingCountsRows(t *testing.T) {
	// Each model explains one row alone, so the weights are the rows' shares.
	weights := evidence.Stack([][]float64{{0, -50}, {-50, 0}}, []float64{3, 1})
	reftest.Near(t, "the first weight", weights[0], 0.75, 1e-4)
	reftest.Near(t, "the second", weights[1], 0.25, 1e-4)
}
