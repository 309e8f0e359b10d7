package classical

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/mixture"
	"github.com/occam-bayes/occam/table"
)

// Mixture is the adapter of occam.Mixture, which documents its fields.
type Mixture struct {
	Components  Choice[int]
	Sampler     mixture.Method
	Restarts    int
	Chains      int
	Draws       int
	Standardize *bool
}

// Fit implements [Adapter].
func (m Mixture) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	// A full covariance makes up for any units, and any baseline of a factor.
	p, k, err := explore(ctx, job, m.Standardize, m.Components, design.Demand{Task: fit.Clustering, Sorted: true})
	if err != nil {
		return nil, err
	}
	model, err := mixture.Fit(ctx, p.X, mixture.Settings{Components: k, Method: m.Sampler, Restarts: m.Restarts,
		Chains: m.Chains, Draws: m.Draws, Names: p.Names, Seed: job.Seed, Threads: job.Threads})
	if err != nil {
		return nil, err
	}
	if model.Draws == nil {
		names, estimates := model.Describe(p.Names)
		for i, name := range names {
			p.point(name, estimates[i])
		}
	} else {
		sampled, err := fit.FromDraws(ctx, model.Draws, job.Threads)
		if err != nil {
			return nil, err
		}
		sampled.Summary.Warnings = append(p.Summary.Warnings, sampled.Summary.Warnings...)
		p.Summary, p.Draws = sampled.Summary, model.Draws
		p.note("the components of each draw are relabelled to match the posterior mode, at which the log likelihood and BIC are taken")
	}
	if prior := model.Prior; prior != nil {
		p.Summary.Priors = []fit.Prior{
			{Of: "weight", Distribution: fmt.Sprintf("dirichlet(%g)", prior.Concentration), Default: true},
			{Of: "mean", Distribution: fmt.Sprintf("normal(%.4g, covariance / %g)", prior.Mean, prior.Kappa), Default: true},
			{Of: "covariance", Distribution: fmt.Sprintf("inv_wishart(%g, diag(%.4g))", prior.DF, prior.Scale), Default: true},
		}
	}
	k = model.Weights.RawMatrix().Cols
	p.metrics(map[string]float64{"components": float64(k), "log_likelihood": model.LogLikelihood, "bic": model.BIC, "parameters": float64(model.Parameters)})
	p.choice("components", "bic", true, 1, nil, model.BICs, float64(k))
	if i := slices.IndexFunc(model.BICs, math.IsNaN); i >= 0 {
		p.note("with %d components one collapses onto a few rows, so that number has no BIC; --sampler map prevents it", i+1)
	}
	if !model.Converged {
		p.Summary.Fail("expectation-maximisation did not converge, as when components overlap; ask for fewer")
	}
	return finish(p, "Gaussian mixture, by "+string(cmp.Or(m.Sampler, mixture.MaximumLikelihood)), model)
}

// Predictor implements [Adapter].
func (Mixture) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsMixture), mixtureColumns, func(_ context.Context, m *mixture.Model, q query) (*fit.Prediction, error) {
		memberships, densities, err := m.Predict(q.X)
		q.Coder = &design.Coder{Classes: mixtureColumns(m, q).classes}
		out, err := q.outputs(memberships, err)
		if err == nil {
			out.Extra = []*table.Column{table.Numbers(fit.LogDensity, densities)}
		}
		return out, err
	})
}

func fitsMixture(m *mixture.Model, columns int) bool {
	if m.Weights == nil {
		return false
	}
	samples, k := m.Weights.Dims()
	return vet.Shaped(m.Means, samples*k, columns) && vet.Shaped(m.Covariances, samples*k, columns*columns)
}

func mixtureColumns(m *mixture.Model, _ query) columns {
	return columns{label: true, classes: numbered("", m.Weights.RawMatrix().Cols), extra: []string{fit.LogDensity}}
}
