package classical

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/classical/stash"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/ml/merit"
)

// A study is a table coded for a classical kind, with the fit that is being made of it.
type study struct {
	*fit.Fit
	*design.Design
}

// state is what a classical fit predicts by, beside its arrays.
type state struct {
	design.Coder
	Model json.RawMessage `json:"model"`
}

// prepare codes a job's table as a model demands.
func prepare(ctx context.Context, job Job, want design.Demand) (*study, error) {
	want.Kind = job.Kind
	d, err := design.New(ctx, job.Table, job.Formula, want, job.Shared)
	if err != nil {
		return nil, err
	}
	p := &study{&fit.Fit{Summary: fit.Summary{Warnings: d.Warnings, Notes: d.Notes}}, d}
	if p.Data, err = fitting.Observe(job.Table, d.Coding, d.Coded, d.Task); err != nil {
		return nil, err
	}
	p.Data.Discrete = d.Task == fit.Classification
	return p, nil
}

// finish stores the fitted model.
func finish[M any](p *study, title string, model *M) (*fit.Fit, error) {
	p.Summary.Title = title
	scalars, err := stash.Put(p.Fit, model)
	if err == nil {
		p.State, err = json.Marshal(state{p.Coder, scalars})
	}
	return p.Fit, err
}

func (p *study) note(format string, args ...any) { fitting.Note(p.Fit, format, args...) }
func (p *study) warn(format string, args ...any) { fitting.Warn(p.Fit, format, args...) }
func (p *study) metric(name string, x float64)   { fitting.SetMetric(p.Fit, name, x) }

// holds tells that the saved model gives away rows, or parts of them.
func (p *study) holds(what string) {
	p.note("the model is made of rows, so its saved fit holds %s; share it as you would the table", what)
}

func (p *study) point(name string, estimate float64) {
	p.Summary.Parameters = append(p.Summary.Parameters, fit.PointParameter(name, estimate, math.NaN()))
}

func (p *study) metrics(values map[string]float64) {
	for name, x := range values {
		if !math.IsNaN(x) {
			p.metric(name, x)
		}
	}
}

// choice records how a setting was chosen. Nil values mean first, first + 1, ….
func (p *study) choice(over, score string, minimised bool, first int, values, scores []float64, best float64) {
	for i := len(values); i < len(scores); i++ {
		values = append(values, float64(first+i))
	}
	if len(scores) > 0 {
		p.Summary.Selection = &fit.Selection{Over: over, Score: score, Minimised: minimised, Values: fit.Numbers(values), Scores: fit.Numbers(scores), Best: fit.Number(best)}
	}
}

func (p *study) addTable(name, title string, rows, columns []string, cells mat.Matrix) {
	t := fit.Table{Name: name, Title: title, Rows: rows, Columns: columns}
	for i := range rows {
		t.Cells = append(t.Cells, fit.Numbers(mat.Row(nil, i, cells)))
	}
	p.Summary.Tables = append(p.Summary.Tables, t)
}

// score adds how well a model predicts its own rows: all of them, or if that is
// costly a sample.
func score[M any](ctx context.Context, p *study, model *M, predict forecaster[M], costly bool) error {
	const most = 2000
	rows, q := subset.Sequence(len(p.Rows)), query{Coder: &p.Coder, Query: &design.Query{Table: p.Table, X: p.X, Offset: p.Offset}}
	if costly && len(rows) > most {
		rows = seeded.Rand(0, 0).Perm(len(rows))[:most]
		q.X, q.Offset = subset.Rows(p.X, rows), subset.Pick(p.Offset, rows)
		p.note("the scores are of a sample of %d of the rows", most)
	}
	q.Rows, q.EveryRow = subset.Pick(p.Rows, rows), true
	predicted, err := predict(ctx, model, q)
	if err != nil {
		return err
	}
	p.note("the scores are on the rows that were fitted, which flatters them; occam cv scores rows left out")
	weights := subset.Pick(p.Weights, rows)
	if p.Labels == nil {
		p.metrics(map[string]float64{"r2": p.R2(rows, predicted.Value), "rmse": math.Sqrt(merit.WeightedMSE(subset.Pick(p.Y(), rows), predicted.Value, weights))})
		return nil
	}
	if predicted.Label == nil {
		predicted.Label = fitting.Likeliest(p.Classes, predicted.Probabilities)
	}
	guesses := make([]int, len(rows))
	for i, label := range predicted.Label {
		guesses[i] = slices.Index(p.Classes, label)
	}
	confusion := merit.NewConfusion(subset.Pick(p.Labels, rows), guesses, len(p.Classes), weights)
	p.metric("accuracy", confusion.Accuracy())
	p.addTable(fit.Confusion, "True class (row) by predicted class", p.Classes, p.Classes, confusion.Dense())
	return nil
}
