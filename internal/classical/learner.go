package classical

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
)

// learnerDemand is that of a model for classes or numbers that takes weights.
func learnerDemand(units design.Units, intercept design.Intercept, weights design.ClassWeights) design.Demand {
	return design.Demand{Features: formula.Weights | formula.Offsets, Intercept: intercept, Levels: design.EveryLevel, Units: units, Sorted: true, ClassWeights: weights}
}

// either fits classes or numbers, as the response holds, and scores the result.
func either[M, S any](ctx context.Context, p *study, s S, predict forecaster[M], costly bool,
	classify func(context.Context, mat.Matrix, []int, S) (*M, error),
	regress func(context.Context, mat.Matrix, []float64, S) (*M, error),
) (model *M, err error) {
	if p.Classes != nil {
		model, err = classify(ctx, p.X, p.Labels, s)
	} else {
		model, err = regress(ctx, p.X, p.Y(), s)
	}
	if err != nil {
		return nil, err
	}
	return model, score(ctx, p, model, predict, costly)
}

// squaredLoss names the mean squared error of numbers, or of probabilities.
func (p *study) squaredLoss() string {
	if p.Classes != nil {
		return "cross-validated Brier score"
	}
	return "cross-validated mse"
}
