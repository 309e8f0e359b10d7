package classical

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/classical/stash"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// A query is some rows to be predicted, coded as the fitted ones were.
type query struct {
	*design.Coder
	*design.Query
	fit.PredictSettings
}

// A forecaster predicts the rows of a query by a model.
type forecaster[M any] func(context.Context, *M, query) (*fit.Prediction, error)

type predictor[M any] struct {
	state
	model   *M
	fits    func(m *M, columns, classes int) bool
	declare func(*M, query) columns
	predict forecaster[M]
}

// restore returns the predictor of a fit that [finish] made. The model may come
// from a file, so fits must first find that its parts agree with each other and
// with the design. declare gives the columns of its predictions.
func restore[M any](f *fit.Fit, fits func(m *M, columns, classes int) bool, declare func(*M, query) columns, predict forecaster[M]) (_ fit.Predictor, err error) {
	p := predictor[M]{fits: fits, declare: declare, predict: predict}
	if err := fitting.ReadState(f, &p.state, &p.Coding); err != nil {
		return nil, err
	}
	p.model, err = stash.Get[M](f, p.Model)
	return p, err
}

// numeric completes the check of a model that takes no classes.
func numeric[M any](fits func(m *M, columns int) bool) func(*M, int, int) bool {
	return func(m *M, columns, classes int) bool { return classes == 0 && fits(m, columns) }
}

func (p predictor[M]) Predict(ctx context.Context, t *table.Table, s fit.PredictSettings) (*fit.Prediction, error) {
	rows, err := p.Code(t, s.EveryRow)
	if err != nil {
		return nil, err
	}
	q := query{&p.Coder, rows, s}
	if _, width := q.X.Dims(); !p.fits(p.model, width, len(q.Classes)) {
		return nil, design.ErrShape
	}
	var out *fit.Prediction
	if len(q.Rows) == 0 {
		out = p.declare(p.model, q).empty(s.Replicates)
	} else if out, err = parallel.Await(ctx, func() (*fit.Prediction, error) { return p.predict(ctx, p.model, q) }); err != nil {
		return nil, err
	}
	out.Warnings, out.Averaged = q.Warnings, q.Averaged
	q.place(out)
	return out, nil
}

// place moves predictions to their rows of the table, and gives back any offset
// that was taken off the response.
func (q query) place(p *fit.Prediction) {
	numbers := func(x []float64) []float64 { return spread(x, q.Rows, q.Table.Len(), math.NaN()) }
	responses := func(x []float64) []float64 {
		if q.Shifted && x != nil && q.Offset != nil {
			x = floats.AddTo(make([]float64, len(x)), x, q.Offset)
		}
		return numbers(x)
	}
	p.Value, p.Q5, p.Q50, p.Q95 = responses(p.Value), responses(p.Q5), responses(p.Q50), responses(p.Q95)
	p.SD, p.Label = numbers(p.SD), spread(p.Label, q.Rows, q.Table.Len(), "")
	for i, x := range p.Probabilities {
		p.Probabilities[i] = numbers(x)
	}
	for i, x := range p.Replicates {
		p.Replicates[i] = responses(x)
	}
	for i, c := range p.Extra { // beside an offset, these are further responses
		x, _ := c.Numbers()
		p.Extra[i] = table.Numbers(c.Name(), responses(x))
	}
}

func spread[T any](x []T, rows []int, n int, blank T) []T {
	if x == nil {
		return nil
	}
	all := slices.Repeat([]T{blank}, n)
	for i, row := range rows {
		if row >= 0 {
			all[row] = x[i]
		}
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
	p.Label = fitting.Likeliest(p.Classes, p.Probabilities)
	return p, nil
}

func values(x []float64, err error) (*fit.Prediction, error) { return &fit.Prediction{Value: x}, err }

// interval returns the prediction whose errors are t with df degrees of freedom,
// or normal if that is infinite. sd is of the mean, and noise is the variance of
// a row of weight 1.
func (q query) interval(mean, sd []float64, noise, df float64) (*fit.Prediction, error) {
	noises := make([]float64, len(mean))
	if !q.Mean {
		relative, err := q.Noises(q.Query)
		if err != nil {
			return nil, err
		}
		floats.ScaleTo(noises, noise, relative)
	}
	p := &fit.Prediction{Value: mean, Q50: slices.Clone(mean)}
	student := distuv.StudentsT{Sigma: 1, Nu: min(df, 1e12), Src: seeded.Rand(q.Seed, 0)}
	reach := q.Interval.Reach(df)
	for i, m := range mean {
		s := math.Sqrt(sd[i]*sd[i] + noises[i])
		p.SD, p.Q5, p.Q95 = append(p.SD, s), append(p.Q5, m-reach*s), append(p.Q95, m+reach*s)
	}
	for range q.Replicates {
		replicate := make([]float64, len(mean))
		for i := range replicate {
			replicate[i] = mean[i] + p.SD[i]*student.Rand()
		}
		p.Replicates = append(p.Replicates, replicate)
	}
	return p, nil
}
