package classical

import (
	"context"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/model/neural"
)

// MLP is the adapter of occam.MLP, which documents its fields.
type MLP struct {
	Training
	ClassWeights design.ClassWeights
}

// Fit implements [Adapter].
func (m MLP) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p, err := prepare(ctx, job, learnerDemand(units(m.Standardize, true), design.BuiltIn, m.ClassWeights))
	if err != nil {
		return nil, err
	}
	s := m.settings(len(p.Rows), job.Seed)
	s.Weights = p.Balanced
	model, err := either(ctx, p, s, predictMLP, false, neural.Classify, neural.Regress)
	if err != nil {
		return nil, err
	}
	p.history(model.History, len(model.Weights))
	return finish(p, fmt.Sprintf("Neural network with layers of %v units", model.Units), model)
}

// Predictor implements [Adapter].
func (MLP) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, (*neural.Network).Fits, outputColumns, predictMLP)
}

func predictMLP(_ context.Context, m *neural.Network, q query) (*fit.Prediction, error) {
	return q.outputs(m.Predict(q.X))
}
