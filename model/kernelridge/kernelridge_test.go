package kernelridge_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/partition"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/model/kernelridge"
)

func TestReference(t *testing.T) {
	reftest.RunCases(t, "kernel.json", "kernel_ridge", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		if c.Data == "mcycle.csv" {
			s := kernelridge.Settings{Kernel: kernel.MustParse("rbf(gamma=0.02)"), Lambda: 0.25}
			m := reftest.Must(kernelridge.Fit(t.Context(), tb.Matrix("times"), tb.Numbers("accel"), s))
			return reftest.Values{
				"predictions":               reftest.Must(m.Predict(mat.NewDense(6, 1, []float64{5, 15, 20, 30, 45, 70}))),
				"first_5_dual_coefficients": m.Weights[:5],
			}
		}
		x, y := tb.Matrix(tb.Others("progression")...), tb.Numbers("progression")
		fold := partition.Folds(len(y), 5, nil)[4]
		standard.NewScaler(subset.Rows(x, fold.Train)).Apply(x)
		s := kernelridge.Settings{Kernel: kernel.MustParse("polynomial(degree=2, gamma=0.1, offset=1)"), Lambda: 1}
		m := reftest.Must(kernelridge.Fit(t.Context(), subset.Rows(x, fold.Train), subset.Pick(y, fold.Train), s))
		got := reftest.Must(m.Predict(subset.Rows(x, fold.Test)))
		return reftest.Values{"first_5_test_predictions": got[:5], "test_rmse": {math.Sqrt(merit.MSE(subset.Pick(y, fold.Test), got))}}
	})
}

// On a centred response, the best penalty is the best Gaussian process's ratio
// of noise to signal.
func TestEvidenceChoosesAsAGaussianProcessDoes(t *testing.T) {
	reftest.RunCases(t, "kernel.json", "gp_mcycle_rbf_optimised", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		y := tb.Numbers("accel")
		floats.AddConst(-stat.Mean(y, nil), y)
		m := reftest.Must(kernelridge.Fit(t.Context(), tb.Matrix("times"), y, kernelridge.Settings{}))
		reftest.Near(t, "lambda", m.Lambda, c.Numbers(t, "noise_variance")[0]/c.Numbers(t, "signal_variance")[0], 0.005)
		if best := m.Lambdas[floats.MaxIdx(m.LogEvidences)]; best != m.Lambda {
			t.Errorf("the curve peaks at %g, not %g", best, m.Lambda)
		}
		fixed := reftest.Must(kernelridge.Fit(t.Context(), tb.Matrix("times"), y, kernelridge.Settings{Kernel: m.Kernel, Lambda: m.Lambda}))
		if !floats.EqualApprox(fixed.Weights, m.Weights, 1e-9) {
			t.Error("the fitted settings give other weights")
		}
		for key := range c.Expect {
			if key != "log_marginal_likelihood" {
				delete(c.Expect, key)
			}
		}
		return reftest.Values{"log_marginal_likelihood": {m.LogEvidence}}
	})
}
