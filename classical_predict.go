package occam

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/stash"
	"github.com/occam-bayes/occam/table"
)

// A query is some complete rows, coded as the fitted ones were.
type query struct {
	coded
	fit.PredictSettings
	table  *table.Table // nil for the fitted rows
	design *formula.Design
	x      *mat.Dense
}

// A forecaster predicts the rows of a query by a model.
type forecaster[M any] func(context.Context, *M, query) (*fit.Prediction, error)

type classicalPredictor[M any] struct {
	coded
	model   *M
	predict forecaster[M]
}

// restore returns the predictor of a fit that [finish] made.
func restore[M any](f *fit.Fit, predict forecaster[M]) (_ fit.Predictor, err error) {
	p := classicalPredictor[M]{predict: predict}
	if err := readState(f, &p.coded, &p.Coding); err != nil {
		return nil, err
	}
	p.model, err = stash.Get[M](f, p.Model)
	return p, err
}

func (p classicalPredictor[M]) Predict(ctx context.Context, t *table.Table, s fit.PredictSettings) (*fit.Prediction, error) {
	d, err := p.Coding.Design(t, formula.Use{NoTrials: slices.ContainsFunc(p.Coding.Columns(formula.Use{}), func(name string) bool { return !t.Has(name) })})
	if err != nil {
		return nil, err
	}
	q := query{p.coded, s, t, d, p.scale(d.X)}
	if len(d.Rows) == 0 {
		return p.blank(ctx, q)
	}
	out, err := p.predict(ctx, p.model, q)
	if err != nil {
		return nil, err
	}
	if out.Warnings = append(out.Warnings, d.Notes...); len(d.Rows) < t.Len() {
		spreadRows(out, d.Rows, t.Len())
	}
	return out, nil
}

// blank answers a query that has no complete row. It predicts a row of zeros,
// only to learn which columns the model gives.
func (p classicalPredictor[M]) blank(ctx context.Context, q query) (*fit.Prediction, error) {
	d := q.design
	if len(d.Names) > 0 {
		q.x, d.Offset, d.Trials = mat.NewDense(1, len(d.Names), nil), nil, nil
	}
	out, err := p.predict(ctx, p.model, q)
	if err != nil {
		return nil, err
	}
	out.Warnings = d.Notes
	spreadRows(out, nil, q.table.Len())
	return out, nil
}

// spreadRows moves the predictions of some rows to their places among n.
func spreadRows(p *fit.Prediction, rows []int, n int) {
	numbers := func(x []float64) []float64 { return spread(x, rows, n, math.NaN()) }
	p.Value, p.SD, p.Q5, p.Q95, p.Label = numbers(p.Value), numbers(p.SD), numbers(p.Q5), numbers(p.Q95), spread(p.Label, rows, n, "")
	for _, all := range [][][]float64{p.Probabilities, p.Replicates} {
		for i := range all {
			all[i] = numbers(all[i])
		}
	}
	for i, c := range p.Extra {
		values, _ := c.Numbers()
		p.Extra[i] = table.Numbers(c.Name(), numbers(values))
	}
}

func spread[T any](x []T, rows []int, n int, blank T) []T {
	if x == nil {
		return nil
	}
	all := slices.Repeat([]T{blank}, n)
	for i, row := range rows {
		all[row] = x[i]
	}
	return all
}

// outputs turns a model's outputs into a prediction: a column of numbers, or one
// of probabilities for each class.
func (q query) outputs(values *mat.Dense, err error) (*fit.Prediction, error) {
	if err != nil {
		return nil, err
	}
	if q.Classes == nil {
		return &fit.Prediction{Value: mat.Col(nil, 0, values)}, nil
	}
	p := &fit.Prediction{Classes: q.Classes}
	for c := range q.Classes {
		p.Probabilities = append(p.Probabilities, mat.Col(nil, c, values))
	}
	p.Label = likeliest(p.Classes, p.Probabilities)
	return p, nil
}

func values(x []float64, err error) (*fit.Prediction, error) { return &fit.Prediction{Value: x}, err }

// interval returns the prediction whose errors are t with df degrees of freedom,
// or normal if that is infinite. sd is of the mean, and noise a variance.
func (q query) interval(mean, sd []float64, noise, df float64) *fit.Prediction {
	p := &fit.Prediction{Value: mean}
	errors := distuv.StudentsT{Sigma: 1, Nu: min(df, 1e12), Src: learn.Rand(q.Seed, 0)}
	reach := distuv.UnitNormal.Quantile(0.95)
	if df < 1e7 {
		reach = errors.Quantile(0.95)
	}
	if q.Mean {
		noise = 0
	}
	for i, m := range mean {
		s := math.Sqrt(sd[i]*sd[i] + noise)
		p.SD, p.Q5, p.Q95 = append(p.SD, s), append(p.Q5, m-reach*s), append(p.Q95, m+reach*s)
	}
	for range q.Replicates {
		replicate := make([]float64, len(mean))
		for i := range replicate {
			replicate[i] = mean[i] + p.SD[i]*errors.Rand()
		}
		p.Replicates = append(p.Replicates, replicate)
	}
	return p
}
