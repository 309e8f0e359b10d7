package classical

import (
	"cmp"
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/model/kernelridge"
)

// KernelRidge is the adapter of occam.KernelRidge, which documents its fields.
type KernelRidge struct {
	KernelChoice
	Lambda      Choice[float64]
	Standardize *bool
}

// Fit implements [Adapter].
func (m KernelRidge) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	k, kernelErr := m.kernel()
	lambda, lambdaErr := m.Lambda.positive("lambda")
	written, err := covar.Parse(cmp.Or(k.String(), "rbf"))
	if err := cmp.Or(kernelErr, lambdaErr, err); err != nil {
		return nil, err
	}
	scaled := units(m.Standardize, true)
	p, err := prepare(ctx, job, kernelDemand(scaled))
	if err != nil {
		return nil, err
	}
	// Settings that leave nothing open spell out the textbook estimator, if the
	// columns are raw or the kernel has its own constant. It suits only a response near 0.
	textbook := lambda > 0 && len(written.Learnt()) == 0 && (scaled == design.Raw || written.HasIntercept()) && !p.FarFromZero()
	intercept := !p.NoConstant && !textbook
	if !intercept {
		p.note("no intercept is added, as in scikit-learn's KernelRidge")
	} else if scaled == design.Raw {
		if p, err = prepare(ctx, job, kernelDemand(design.Centred)); err != nil {
			return nil, err
		}
	}
	model, err := kernelridge.Fit(ctx, p.X, p.Y(), kernelridge.Settings{Kernel: k, Lambda: lambda, Intercept: intercept, Seed: job.Seed})
	if err != nil {
		return nil, err
	}
	p.kernel(model.Kernel.String(), model.Warnings, model.Converged, notConverged)
	p.holds("the columns of the fitted rows, and weights that give their responses")
	p.metric("lambda", model.Lambda)
	p.choice("lambda", "log evidence", false, 0, model.Lambdas, model.LogEvidences, model.Lambda)
	if err := score(ctx, p, model, predictKernelRidge, true); err != nil {
		return nil, err
	}
	return finish(p, "Kernel ridge regression", model)
}

// Predictor implements [Adapter].
func (KernelRidge) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsKernelRidge), outputColumns, predictKernelRidge)
}

func predictKernelRidge(_ context.Context, m *kernelridge.Model, q query) (*fit.Prediction, error) {
	return values(m.Predict(q.X))
}

func fitsKernelRidge(m *kernelridge.Model, columns int) bool {
	return covar.Fits(m.Kernel.String(), m.Centres, len(m.Weights), columns)
}
