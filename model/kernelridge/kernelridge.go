// Package kernelridge is kernel ridge regression: the prediction at x is
// level + Σ aᵢ·k(xᵢ, x), where a = (K + λI)⁻¹(y − level). It takes time n³ and memory n² for n rows.
//
// What the settings leave open is set where the evidence is greatest: that of a
// Gaussian process with the covariance s²(K + λI), at the best s².
package kernelridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/gaussproc"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/kernel"
)

// Settings tunes [Fit]. The zero value is ready to use.
type Settings struct {
	Kernel kernel.Kernel // zero means rbf
	Lambda float64       // 0 means that it is learnt
	// Intercept makes the level the mean of y. Otherwise it is 0, to which the
	// predictions fall away from the rows.
	Intercept bool
	Seed      uint64
}

// A Model is a fitted function.
type Model struct {
	Kernel  kernel.Kernel `json:"kernel"` // with every parameter at its fitted value
	Lambda  float64       `json:"lambda"`
	Level   float64       `json:"level,omitzero"`
	Centres *mat.Dense    `json:"centres"` // the rows xᵢ
	Weights []float64     `json:"weights"` // the dual coefficients aᵢ

	LogEvidence float64 `json:"log_evidence"`
	Converged   bool    `json:"converged"`
	// If Lambda was learnt, LogEvidences has the evidence at each of Lambdas.
	Lambdas      []float64 `json:"-"`
	LogEvidences []float64 `json:"-"`
	Warnings     []string  `json:"-"`
}

// Fit fits a function to the rows of x and their responses.
func Fit(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Model, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if s.Lambda < 0 || !finite.Is(s.Lambda) {
		return nil, fmt.Errorf("lambda is %g; give a positive number, or leave it to be learnt", s.Lambda)
	}
	what := fmt.Sprintf("kernel ridge regression on %d rows", len(y))
	if err := memory.Afford(gaussproc.Memory(len(y), 0), what, "use a Gaussian process with inducing points (gp --inducing 500)"); err != nil {
		return nil, err
	}
	settings := gaussproc.Settings{Kernels: []string{cmp.Or(s.Kernel.String(), "rbf")}, Ridge: true, Seed: s.Seed}
	if s.Lambda > 0 {
		settings.Noise = covar.Param{State: covar.Fixed, Value: s.Lambda}
	}
	var level float64
	if s.Intercept {
		level, y = gaussproc.Centre(y)
	}
	r, err := gaussproc.Learn(ctx, d, y, settings)
	if errors.Is(err, gaussproc.ErrSingular) {
		return nil, fmt.Errorf("%w with lambda %g; raise lambda, or leave it to be learnt", err, s.Lambda)
	} else if err != nil {
		return nil, err
	}
	m := &Model{Lambda: r.Noise, Level: level, Centres: r.Centres.Dense(), LogEvidence: r.LogEvidence, Converged: r.Converged, Warnings: r.Warnings}
	if m.Kernel, err = kernel.Parse(r.Kernel.Settled(-1)); err != nil {
		return nil, fmt.Errorf("%w; rescale the columns", err)
	}
	if s.Lambda == 0 {
		m.Lambdas, m.LogEvidences = r.NoiseCurve(ctx)
	}
	m.Weights = r.Weights
	return m, ctx.Err()
}

// Predict returns the function's value at each row of x.
func (m *Model) Predict(x mat.Matrix) ([]float64, error) {
	values, err := covar.Expansion(m.Kernel.String(), m.Centres, m.Weights, x)
	floats.AddConst(m.Level, values)
	return values, err
}
