package classical

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/neighbors"
)

// KNN is the adapter of occam.KNN, which documents its fields.
type KNN struct {
	K            Choice[int]
	ClassWeights design.ClassWeights
	Standardize  *bool
}

// Fit implements [Adapter].
func (m KNN) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	k, kErr := m.K.positive("k")
	want := learnerDemand(units(m.Standardize, true), design.Irrelevant, m.ClassWeights)
	want.Features &^= formula.Weights // k counts rows
	p, err := prepare(ctx, job, want)
	if err := cmp.Or(kErr, err); err != nil {
		return nil, err
	}
	model, err := either(ctx, p, neighbors.Settings{K: k, Balanced: m.ClassWeights == design.Balanced}, predictKNN, true, neighbors.Classify, neighbors.Regress)
	if err != nil {
		return nil, err
	}
	p.holds("every fitted row")
	p.metric("k", float64(model.K))
	p.choice("k", p.squaredLoss(), true, 1, nil, model.Losses, float64(model.K))
	return finish(p, "Nearest neighbours", model)
}

// Predictor implements [Adapter].
func (KNN) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, fitsKNN, outputColumns, predictKNN)
}

func predictKNN(ctx context.Context, m *neighbors.Model, q query) (*fit.Prediction, error) {
	return q.outputs(m.Predict(ctx, q.X))
}

func fitsKNN(m *neighbors.Model, columns, classes int) bool {
	return vet.Shaped(m.X, len(m.Y), columns) && m.K >= 1 && m.K <= len(m.Y) && m.Classes == classes &&
		(len(m.ClassWeights) == 0 || len(m.ClassWeights) == classes) &&
		(classes == 0 || !slices.ContainsFunc(m.Y, func(y float64) bool { return !(y >= 0 && y < float64(classes)) }))
}
