package classical

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/model/gp"
)

// GP is the adapter of occam.GP, which documents its fields.
type GP struct {
	Kernel      kernel.Kernel
	PerColumn   bool
	Noise       float64
	Inducing    int
	Restarts    int
	Standardize *bool
}

// Fit implements [Adapter].
func (m GP) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	written, err := covar.Parse(cmp.Or(m.Kernel.String(), "rbf"))
	if err != nil {
		return nil, err
	}
	// What is written in the columns' units keeps them, and the lengths left out
	// are then learnt for each column instead.
	scaled := units(m.Standardize, true)
	freed := scaled == design.Standardised && written.HasUnits()
	if freed || scaled == design.Raw {
		scaled = design.Centred
	}
	p, err := prepare(ctx, job, kernelDemand(scaled))
	if err != nil {
		return nil, err
	}
	if freed && len(p.Names) > 1 {
		written.FreeOfUnits()
		m.Kernel = kernel.MustParse(written.String())
	}
	model, err := gp.Fit(ctx, p.X, p.Y(), gp.Settings{Kernel: m.Kernel, PerColumn: m.PerColumn, NoIntercept: p.NoConstant,
		Noise: m.Noise, Inducing: m.Inducing, Restarts: m.Restarts, Seed: job.Seed})
	if err != nil {
		return nil, err
	}
	shown, err := covar.Parse(model.Kernel.String())
	if err != nil {
		return nil, err
	}
	if scaled == design.Standardised {
		if shown.Unscale(p.Scaler.SD); !shown.Stationary() {
			p.note("the linear and polynomial kernels are of the standardised columns")
		}
	}
	p.kernel(shown.Settled(-1), model.Warnings, model.Converged, notConverged)
	p.holds("the columns of the fitted rows, and weights that give their responses")
	p.point("noise_variance", model.Noise)
	for _, v := range p.Summary.Parameters {
		if !strings.Contains(v.Name, "[") {
			p.metric(v.Name, v.Estimate)
		}
	}
	p.metric("log_marginal_likelihood", model.LogEvidence)
	p.Summary.Evidence = &fit.Evidence{Log: fit.Number(model.LogEvidence), Method: fit.EvidenceExact, Reliable: true}
	// The level is set to the mean, not integrated over.
	if model.Maximised || model.InducingRoot != nil || !p.NoConstant {
		p.Summary.Evidence.Method = fit.EvidenceMaximised
	}
	if model.InducingRoot != nil {
		p.note("with inducing points the evidence is a lower bound, which more of them raise")
	}
	if err := score(ctx, p, model, func(_ context.Context, m *gp.Model, q query) (*fit.Prediction, error) { return values(m.Predict(q.X)) }, true); err != nil {
		return nil, err
	}
	return finish(p, "Gaussian process", model)
}

// Predictor implements [Adapter].
func (GP) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsGP), intervalColumns, func(_ context.Context, m *gp.Model, q query) (*fit.Prediction, error) {
		at, err := m.Posterior(q.X)
		if err != nil {
			return nil, err
		}
		out, err := q.interval(at.Mean, at.LatentSD, m.Noise, math.Inf(1))
		if err == nil && q.Mean && q.Replicates > 0 { // whole functions, not each row apart
			draws, err := m.Draw(q.X, q.Replicates, q.Seed)
			if err != nil {
				return nil, err
			}
			for r := range out.Replicates {
				out.Replicates[r] = linalg.Of(draws).Row(r)
			}
		}
		return out, err
	})
}

func fitsGP(m *gp.Model, columns int) bool {
	n := len(m.Weights)
	return covar.Fits(m.Kernel.String(), m.Centres, n, columns) && (m.InducingRoot == nil || vet.Shaped(m.InducingRoot, n, n))
}
