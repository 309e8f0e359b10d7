package occam

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/table"
)

// GP is Gaussian process regression. Its kernel's lengths and periods, whether
// given or learnt, are in the columns' own units.
type GP struct {
	Kernel    kernel.Kernel `json:"kernel,omitzero" help:"a ‹kernel›, such as 'rbf + periodic * matern32' or '2000 * rbf(length=5)' (default: the Matérn or rbf with most evidence)"`
	PerColumn bool          `json:"ard,omitzero" help:"give each column a length scale of its own"`
	Noise     float64       `json:"noise-variance,omitzero" help:"the variance of the noise (default: by the evidence)"`
	Inducing  int           `json:"inducing,omitzero" help:"approximate by this many inducing points, for tables too large for the exact process"`
	Restarts  int           `json:"restarts,omitzero" help:"the total number of starts (default 5, or 1 above 400 rows)"`
	Scaling
}

// Kind implements [Model].
func (GP) Kind() Kind {
	return Kind{Name: "gp", About: "Gaussian process regression", Example: "gp 'accel ~ times' mcycle.csv --kernel matern52",
		Traits: fit.Traits{Cost: fit.QuadraticCost}}
}

func (m GP) adapter() classical.Adapter {
	return classical.GP{Kernel: m.Kernel, PerColumn: m.PerColumn, Noise: m.Noise, Inducing: m.Inducing, Restarts: m.Restarts,
		Standardize: m.Standardize}
}

func (m GP) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m GP) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// KernelChoice is the kernel of a machine that has no variance to learn.
type KernelChoice struct {
	Kernel kernel.Kernel `json:"kernel,omitzero" help:"a ‹kernel›, such as linear or 'polynomial(degree=2)' (default rbf)"`
	Gamma  float64       `json:"gamma,omitzero" help:"the gamma of exp(−gamma‖x − x′‖²), or of a polynomial (default: chosen)"`
}

// KernelRidge is kernel ridge regression, about the mean of the response.
type KernelRidge struct {
	KernelChoice
	Lambda Choice[float64] `json:"lambda,omitzero" help:"the penalty, a ‹number› or auto (default: by the evidence)"`
	Scaling
}

// Kind implements [Model].
func (KernelRidge) Kind() Kind {
	return Kind{Name: "kernel-ridge", About: "kernel ridge regression", Example: "kernel-ridge 'accel ~ times' mcycle.csv",
		Traits: fit.Traits{Cost: fit.LinearCost}}
}

func (m KernelRidge) adapter() classical.Adapter {
	return classical.KernelRidge{KernelChoice: classical.KernelChoice(m.KernelChoice), Lambda: choice(m.Lambda), Standardize: m.Standardize}
}

func (m KernelRidge) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m KernelRidge) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// SVM is a support vector machine, for classes or numbers.
type SVM struct {
	KernelChoice
	C             Choice[float64] `json:"c,omitzero" help:"the cost of violating the margin, a ‹number› or auto (default: by cross-validation)"`
	HardMargin    bool            `json:"hard-margin,omitzero" help:"allow no violation of the margin"`
	Epsilon       *float64        `json:"epsilon,omitzero" help:"for numbers: the error that costs nothing (default: a tenth of the response's standard deviation)"`
	Probabilities bool            `json:"probabilities,omitzero" help:"for classes: calibrate probabilities, at five times the cost"`
	Balancing
	Scaling
}

// Kind implements [Model].
func (SVM) Kind() Kind {
	return Kind{Name: "svm", About: "a support vector machine, for classes or numbers", Example: "svm 'diagnosis ~ .' breast_cancer.csv --probabilities",
		Traits: fit.Traits{Cost: fit.LinearCost}}
}

func (m SVM) adapter() classical.Adapter {
	return classical.SVM{KernelChoice: classical.KernelChoice(m.KernelChoice), C: choice(m.C), HardMargin: m.HardMargin,
		Epsilon: m.Epsilon, Probabilities: m.Probabilities, ClassWeights: design.ClassWeights(m.ClassWeights),
		Standardize: m.Standardize}
}

func (m SVM) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m SVM) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }
