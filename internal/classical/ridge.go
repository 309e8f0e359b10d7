package classical

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/model/linear"
)

// Ridge is the adapter of occam.Ridge, which documents its fields.
type Ridge struct {
	Lambda      Choice[float64]
	Standardize *bool
}

// Needs implements [Linear].
func (m Ridge) Needs() across.Needs { return coefficientNeeds(m.Standardize, true) }

// Fit implements [Adapter].
func (m Ridge) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	return penalty{title: "Ridge regression", df: "effective_df", solve: linear.Ridge}.fit(ctx, job, m.Lambda, m.Standardize)
}

// Predictor implements [Adapter].
func (Ridge) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsPenalised), outputColumns, predictPenalised)
}
