package classical

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/model/linear"
)

// Lasso is the adapter of occam.Lasso, which documents its fields.
type Lasso struct {
	Lambda      Choice[float64]
	L1Ratio     float64
	Standardize *bool
}

// Needs implements [Linear].
func (m Lasso) Needs() across.Needs { return coefficientNeeds(m.Standardize, true) }

// Fit implements [Adapter].
func (m Lasso) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p := penalty{title: "Lasso", df: "nonzero", folds: true, solve: linear.Lasso}
	if m.L1Ratio != 0 && m.L1Ratio != 1 {
		p.title = "Elastic net"
		p.solve = func(ctx context.Context, x mat.Matrix, y []float64, s linear.PenaltySettings) (*linear.Penalised, error) {
			return linear.ElasticNet(ctx, x, y, m.L1Ratio, s)
		}
	}
	return p.fit(ctx, job, m.Lambda, m.Standardize)
}

// Predictor implements [Adapter].
func (Lasso) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsPenalised), outputColumns, predictPenalised)
}
