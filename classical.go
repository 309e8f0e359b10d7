package occam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/classical/stash"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/table"
)

// Scaling is the setting that the classical models share.
type Scaling struct {
	// Standardize centres each column of the design, and divides it by its
	// standard deviation with divisor n. Nil means the kind's default. A model that
	// passes through the origin has its columns divided, but not centred.
	Standardize *bool `json:"standardize,omitzero" help:"centre and scale the columns (default: on for ridge, lasso, basis, kernel-ridge, gp, svm, knn, mlp and rnn)"`
}

// units returns what is to be done to the columns, given the kind's default.
func (s Scaling) units(standardize bool) design.Units {
	if s.Standardize == nil && standardize || s.Standardize != nil && *s.Standardize {
		return design.Standardised
	}
	return design.Raw
}

// Balancing is the setting that the classifiers share.
type Balancing struct {
	ClassWeights ClassWeights `json:"class-weights,omitzero" help:"for classes: the ‹weights› balanced give every class the same total weight (default: none)"`
}

// ClassWeights is a way to weigh classes. The zero value leaves the rows' weights alone.
type ClassWeights string

// Balanced weighs each row by the inverse of its class's share.
const Balanced ClassWeights = "balanced"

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

func parse(kind Kind, text string) (*formula.Formula, error) {
	f, err := formula.Parse(text)
	switch {
	case err != nil:
		return nil, err
	case kind.Input == Supervised && !f.HasResponse():
		return nil, fmt.Errorf("%s needs a response before the ~, as in: %s", kind.Name, kind.Example)
	case kind.Input == Unsupervised && f.HasResponse():
		return nil, fmt.Errorf("%s takes no response; list its columns after the ~, as in '~ a + b' or '~ . - label'", kind.Name)
	}
	return f, nil
}

// prepare codes a table as a model demands.
func prepare(ctx context.Context, t *table.Table, spec Spec, m Model, want design.Demand) (*study, error) {
	f, err := parse(m.Kind(), spec.Formula)
	if err != nil {
		return nil, err
	}
	if b, ok := m.(interface{ balanced() (bool, error) }); ok {
		if want.Balanced, err = b.balanced(); err != nil {
			return nil, err
		}
	}
	want.Kind, want.Task = m.Kind().Name, spec.shared.task(want.Task)
	d, err := design.New(ctx, t, f, want, design.Teacher{Learn: spec.shared.learn, Scaler: spec.shared.scaler})
	if err == nil {
		err = spec.shared.checkClasses(d.Classes)
	}
	if err != nil {
		return nil, err
	}
	p := &study{&fit.Fit{Summary: fit.Summary{Warnings: d.Warnings, Notes: d.Notes}}, d}
	if p.Data, err = observe(t, d.Coding, d.Coded, d.Task); err != nil {
		return nil, err
	}
	p.Data.Discrete = d.Task == fit.Classification
	return p, nil
}

func (b Balancing) balanced() (bool, error) {
	if b.ClassWeights != "" && b.ClassWeights != Balanced {
		return false, fmt.Errorf("--class-weights %.40q: the only choice is balanced; for weights of your own, write y | weights(w) ~ x", b.ClassWeights)
	}
	return b.ClassWeights == Balanced, nil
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

// holds tells that the saved model gives away rows, or parts of them.
func (p *study) holds(what string) {
	note(p.Fit, "the model is made of rows, so its saved fit holds %s; share it as you would the table", what)
}

func (p *study) point(name string, estimate float64) {
	p.Summary.Parameters = append(p.Summary.Parameters, fit.PointParameter(name, estimate, math.NaN()))
}

func (p *study) metrics(values map[string]float64) {
	for name, x := range values {
		if !math.IsNaN(x) {
			setMetric(p.Fit, name, x)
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
		note(p.Fit, "the scores are of a sample of %d of the rows", most)
	}
	q.Rows, q.EveryRow = subset.Pick(p.Rows, rows), true
	predicted, err := predict(ctx, model, q)
	if err != nil {
		return err
	}
	note(p.Fit, "the scores are on the rows that were fitted, which flatters them; occam cv scores rows left out")
	weights := subset.Pick(p.Weights, rows)
	if p.Labels == nil {
		p.metrics(map[string]float64{"r2": p.R2(rows, predicted.Value), "rmse": math.Sqrt(merit.WeightedMSE(subset.Pick(p.Y(), rows), predicted.Value, weights))})
		return nil
	}
	if predicted.Label == nil {
		predicted.Label = likeliest(p.Classes, predicted.Probabilities)
	}
	guesses := make([]int, len(rows))
	for i, label := range predicted.Label {
		guesses[i] = slices.Index(p.Classes, label)
	}
	confusion := merit.NewConfusion(subset.Pick(p.Labels, rows), guesses, len(p.Classes), weights)
	setMetric(p.Fit, "accuracy", confusion.Accuracy())
	p.addTable(fit.Confusion, "True class (row) by predicted class", p.Classes, p.Classes, confusion.Dense())
	return nil
}

// fitPromptly is model.fit. A classical kind may be inside a factorisation that
// cannot be interrupted, and is then left to end by itself.
func fitPromptly(ctx context.Context, model Model, t *table.Table, spec Spec) (*fit.Fit, error) {
	if kind := model.Kind(); kind.Input == NoTable || kind.Name == formulaKind {
		return model.fit(ctx, t, spec)
	}
	return parallel.Await(ctx, func() (*fit.Fit, error) { return model.fit(ctx, t, spec) })
}

// errConflict is the error of two flags that cannot both be honoured.
func errConflict(a, b string) error { return errors.New(a + " does not apply " + b) }
