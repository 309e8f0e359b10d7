package classical

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/model/neural"
)

// RNN is the adapter of occam.RNN, which documents its fields.
type RNN struct{ Training }

// Fit implements [Adapter].
func (m RNN) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p, err := prepare(ctx, job, design.Demand{Task: fit.Regression, Intercept: design.BuiltIn, Levels: design.EveryLevel, Units: units(m.Standardize, true), Bare: true})
	if err != nil {
		return nil, err
	}
	// A column that only rises is the time, which new rows take beyond all that was seen.
	for j, name := range p.Names {
		if column := mat.Col(nil, j, p.X); slices.IsSorted(column) && len(slices.Compact(column)) == len(p.Y()) && p.Scaler != nil {
			p.Scaler.SD[j] = 0
			p.X.SetCol(j, make([]float64, len(p.Y())))
			p.note("%s only rises, so it is taken as the time and not as an input", name)
		}
	}
	model, err := neural.Sequence(ctx, inputs(p.X), p.Y(), m.settings(len(p.Y()), job.Seed))
	if err != nil {
		return nil, err
	}
	p.history(model.History, len(model.Weights))
	p.metrics(map[string]float64{"r2": merit.R2(p.Y()[1:], model.Fitted[1:], nil), "rmse": math.Sqrt(merit.MSE(p.Y()[1:], model.Fitted[1:])),
		"rmse_of_last_value": math.Sqrt(merit.MSE(p.Y()[1:], p.Y()[:len(p.Y())-1]))})
	p.holds("the last value of the series, and the predictions of its last 400")
	first := max(1, len(p.Y())-400)
	steps := make([]fit.Number, len(p.Y())-first)
	for i := range steps {
		steps[i] = fit.Number(first + i + 1)
	}
	p.Curves = append(p.Curves, fit.Curve{Name: "series", Title: "The series, one step ahead", XLabel: "row", YLabel: p.Data.Response,
		Reading: "Each prediction is made from the rows before it. One that merely trails the data has learnt only to repeat the last value.",
		Series:  []fit.Series{{Name: "observed", Observed: true, X: steps, Y: fit.Numbers(p.Y()[first:])}, {Name: "predicted", X: steps, Y: fit.Numbers(model.Fitted[first:])}}})
	return finish(p, "Recurrent network", model)
}

// inputs returns x, or nil if it has none.
func inputs(x *mat.Dense) mat.Matrix {
	if x.RawMatrix().Cols == 0 {
		return nil
	}
	return x
}

// Predictor implements [Adapter].
func (RNN) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric((*neural.Recurrent).Fits), outputColumns, func(_ context.Context, m *neural.Recurrent, q query) (*fit.Prediction, error) {
		y := slices.Repeat([]float64{math.NaN()}, q.Table.Len())
		if use := (formula.Use{Response: true}); !slices.ContainsFunc(q.Coding.Columns(use), func(name string) bool { return !q.Table.Has(name) }) {
			known, err := q.Coding.Design(q.Table, use)
			if err != nil {
				return nil, err
			}
			for i, row := range known.Rows {
				y[row] = known.Responses[0].Values[i]
			}
		}
		return values(m.Predict(inputs(q.X), subset.Pick(y, q.Rows)))
	})
}
