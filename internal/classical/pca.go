package classical

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/pca"
	"github.com/occam-bayes/occam/table"
)

// PCA is the adapter of occam.PCA, which documents its fields.
type PCA struct {
	Components  Choice[int]
	Criterion   pca.Criterion
	Whiten      bool
	Standardize *bool
}

// Fit implements [Adapter].
func (m PCA) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p, k, err := explore(ctx, job, m.Standardize, m.Components, design.Demand{Task: fit.Projection, Levels: design.EveryLevel, Sorted: m.Criterion == pca.ByCrossValidation})
	if err != nil {
		return nil, err
	} else if k > 0 && m.Criterion != "" {
		return nil, fitting.Conflict("--criterion", "when --components is given")
	}
	model, err := pca.Fit(ctx, p.X, pca.Settings{Components: k, Criterion: m.Criterion, Whiten: m.Whiten, Constraints: p.Partitions(), Seed: job.Seed})
	if err != nil {
		return nil, err
	}
	k = model.Loadings.RawMatrix().Rows
	total, kept := floats.Sum(model.Variances), 0.0
	shares := mat.NewDense(k, 3, nil)
	for i, v := range model.Variances[:k] {
		kept += v
		shares.SetRow(i, []float64{v, v / total, kept / total})
	}
	p.addTable("variances", "Components", numbered("pc", k), []string{"variance", "share", "cumulative"}, shares)
	p.addTable("loadings", "Loadings", p.Names, numbered("pc", k), model.Loadings.T())
	p.SetVector(fit.Variances, model.Variances)
	p.metrics(map[string]float64{"components": float64(k), "explained_variance": kept / total, "noise_variance": model.Noise(k), "log_likelihood": model.LogLikelihood(k)})
	score := map[pca.Criterion]string{pca.ByBIC: "−BIC/2", pca.ByCrossValidation: "held-out log likelihood"}[m.Criterion]
	p.choice("components", cmp.Or(score, "log evidence"), false, 1, nil, model.Scores, float64(k))
	return finish(p, "Principal components", model)
}

// Predictor implements [Adapter].
func (PCA) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsPCA), pcaColumns, func(_ context.Context, m *pca.Model, q query) (*fit.Prediction, error) {
		scores, err := m.Transform(q.X)
		if err != nil {
			return nil, err
		}
		out := &fit.Prediction{}
		for j, name := range numbered("pc", scores.RawMatrix().Cols) {
			out.Extra = append(out.Extra, table.Numbers(name, mat.Col(nil, j, scores)))
		}
		densities, err := m.LogDensity(q.X)
		out.Extra = append(out.Extra, table.Numbers(fit.LogDensity, densities))
		return out, err
	})
}

func fitsPCA(m *pca.Model, columns int) bool {
	return len(m.Mean) == columns && vet.Shaped(m.Loadings, -1, columns) && m.Loadings.RawMatrix().Rows <= len(m.Variances) && len(m.Variances) <= columns
}

func pcaColumns(m *pca.Model, _ query) columns {
	return columns{extra: append(numbered("pc", m.Loadings.RawMatrix().Rows), fit.LogDensity)}
}
