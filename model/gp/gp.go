// Package gp is Gaussian process regression: y = mean(y) + f(x) + noise, where f
// has a kernel for its covariance. What the kernel leaves open, and the noise's
// variance, are set where the evidence is greatest.
//
// The exact process takes time n³ and memory n² for n rows. With m inducing
// points it takes n·m² and m² (Titsias 2009).
package gp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/gaussproc"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/kernel"
)

// ErrSingular is wrapped by the error for a fixed noise too small for the rows.
var ErrSingular = gaussproc.ErrSingular

// Settings tunes [Fit]. The zero value is ready to use.
type Settings struct {
	// Kernel gets a variance to learn for each term that has no number of its own.
	// Zero means whichever of rbf, matern52, matern32 and matern12 has most evidence.
	Kernel kernel.Kernel
	// PerColumn gives each column its own length wherever one is learnt.
	PerColumn bool
	// NoIntercept gives the process the mean 0, in place of that of y.
	NoIntercept bool
	// Noise fixes the variance of the noise; 0 means that it is learnt.
	Noise float64
	// Inducing is the most inducing points to use; 0 means the exact process.
	Inducing int
	// Restarts is the number of starts of the search. 0 means 5, and above 400
	// rows 1. There, the first start is the best of 5 searches on 400 of the rows.
	Restarts int
	Seed     uint64
}

// A Model is a fitted process. It is safe for concurrent use.
type Model struct {
	Kernel kernel.Kernel `json:"kernel"` // with every parameter at its fitted value
	Noise  float64       `json:"noise"`  // a variance
	// The posterior mean is Level + Σ Weights[j]·Kernel(Centres[j], x), over the
	// rows fitted or else the inducing points.
	Level   float64    `json:"level"`
	Centres *mat.Dense `json:"centres"`
	Weights []float64  `json:"weights"`
	// InducingRoot is nil for the exact process. Otherwise it is the upper Cholesky
	// factor of the posterior precision of the whitened inducing values.
	InducingRoot *mat.Dense `json:"inducing_root"`

	// LogEvidence is log p(y) at the fitted values, or with inducing points a
	// lower bound on it. Maximised says whether any value was learnt.
	LogEvidence float64  `json:"log_evidence"`
	Maximised   bool     `json:"maximised"`
	Converged   bool     `json:"converged"`
	Warnings    []string `json:"-"`

	once sync.Once
	root linalg.Matrix // of the centres' covariance; empty if that is singular
}

// Fit fits a process to the rows of x and their responses.
func Fit(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Model, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	settings, err := s.search(y)
	if err != nil {
		return nil, err
	}
	level, centred := 0.0, y
	if !s.NoIntercept {
		level, centred = gaussproc.Centre(y)
	}
	r, err := gaussproc.Learn(ctx, d, centred, settings)
	if errors.Is(err, ErrSingular) {
		return nil, fmt.Errorf("%w with the noise variance %g; raise the noise, or leave it to be learnt", err, s.Noise)
	} else if err != nil {
		return nil, err
	}
	m := &Model{
		Noise: r.Noise, Level: level, Centres: r.Centres.Dense(), Weights: r.Weights,
		LogEvidence: r.LogEvidence, Maximised: r.Learnt, Converged: r.Converged, Warnings: r.Warnings,
	}
	if m.Kernel, err = kernel.Parse(r.Kernel.Settled(-1)); err != nil {
		return nil, fmt.Errorf("%w; rescale the columns or the response", err)
	}
	if s.Inducing == 0 {
		m.once.Do(func() { m.root = r.Root })
	} else {
		m.InducingRoot = r.Root.Dense()
	}
	if r.Unexplained > r.Noise/20 {
		m.Warnings = append(m.Warnings, fmt.Sprintf(
			"%d inducing points are too few: they miss a variance of %.3g beside the noise's %.3g, so the fit is too smooth; use more",
			r.Centres.Rows, r.Unexplained, r.Noise))
	}
	if s.Noise == 0 && r.Noise > 0.99*stat.PopVariance(y, nil) {
		m.Warnings = append(m.Warnings, "the process finds only noise; try other columns or another kernel")
	}
	return m, nil
}

// search checks the settings.
func (s Settings) search(y []float64) (gaussproc.Settings, error) {
	out := gaussproc.Settings{Inducing: min(s.Inducing, len(y)), Restarts: s.Restarts, Seed: s.Seed}
	switch {
	case s.Noise < 0 || !finite.Is(s.Noise):
		return out, fmt.Errorf("the noise variance is %g; give a positive number, or leave it to be learnt", s.Noise)
	case s.Inducing < 0:
		return out, fmt.Errorf("there cannot be %d inducing points; give a positive number, or none for the exact process", s.Inducing)
	case s.Noise > 0:
		out.Noise = covar.Param{State: covar.Fixed, Value: s.Noise}
	case slices.Min(y) == slices.Max(y):
		return out, errors.New("the response is constant, so there is no noise or signal to learn; give rows whose responses differ")
	}
	out.Kernels = []string{s.Kernel.String()}
	if s.Kernel == (kernel.Kernel{}) {
		out.Kernels = []string{"rbf", "matern52", "matern32", "matern12"}
	}
	if s.PerColumn {
		for i, text := range out.Kernels {
			e, err := covar.Parse(text)
			if err != nil {
				return out, err
			}
			if !e.SetPerColumn() {
				return out, fmt.Errorf("the kernel %s has no length to learn for each column; leave one out, or give it as length~1", text)
			}
			out.Kernels[i] = e.String()
		}
	}
	what, instead := fmt.Sprintf("an exact Gaussian process on %d rows", len(y)), "use inducing points (--inducing 500)"
	if s.Inducing > 0 {
		what, instead = fmt.Sprintf("a Gaussian process with %d inducing points", out.Inducing), "use fewer"
	}
	return out, memory.Afford(gaussproc.Memory(len(y), out.Inducing), what, instead)
}
