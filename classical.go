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
	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/spell"
	"github.com/occam-bayes/occam/internal/stash"
	"github.com/occam-bayes/occam/table"
)

// Scaling is the setting that the classical models share.
type Scaling struct {
	// Standardize centres each column of the design, and divides it by its
	// standard deviation with divisor n. Nil means the kind's default.
	Standardize *bool `json:"standardize,omitzero" help:"centre and scale the columns (default: on for ridge, lasso, basis, kernel-ridge, svm, knn, mlp and rnn)"`
}

// A demand is what a classical kind asks of its formula.
type demand struct {
	kind        Kind
	task        fit.Task // "" means classes or numbers, as the response has
	features    formula.Features
	standardize bool // by default
	bare        bool // it can do without columns
}

// A study is a table coded for a classical kind, with the fit that is being made of it.
type study struct {
	*fit.Fit
	coded
	table  *table.Table
	design *formula.Design
	x      *mat.Dense // nil if there are no columns
	names  []string
	y      []float64
	labels []int // of a response of classes
}

// coded is the part of a classical fit's state that turns rows into a design.
type coded struct {
	Coding  *formula.Coding `json:"coding"`
	Scaler  *learn.Scaler   `json:"scaler,omitempty"`
	Classes []string        `json:"classes,omitempty"`
	Model   json.RawMessage `json:"model"`
}

func (d demand) parse(text string) (*formula.Formula, error) {
	f, err := formula.Parse(text)
	switch {
	case err != nil:
		return nil, err
	case d.kind.Input == Supervised && !f.HasResponse():
		return nil, fmt.Errorf("%s needs a response before the ~, as in: %s", d.kind.Name, d.kind.Example)
	case d.kind.Input == Unsupervised && f.HasResponse():
		return nil, fmt.Errorf("%s takes no response; list its columns after the ~, as in '~ a + b' or '~ . - label'", d.kind.Name)
	}
	return f, f.Allow(d.kind.Name, d.features)
}

func (s Scaling) prepare(t *table.Table, spec Spec, d demand) (*study, error) {
	f, err := d.parse(spec.Formula)
	if err != nil {
		return nil, err
	}
	p := &study{Fit: &fit.Fit{}, table: t}
	if p.Coding, p.design, err = f.Learn(t); err != nil {
		return nil, err
	}
	p.x, p.names, p.Summary.Warnings = p.design.X, p.design.Names, slices.Clone(p.design.Notes)
	if p.x == nil && !d.bare {
		return nil, fmt.Errorf("%s needs at least one column after the ~", d.kind.Name)
	}
	if d.kind.Input == Supervised {
		if d.task, err = p.readResponse(d); err != nil {
			return nil, err
		}
	}
	if p.Data, err = observe(t, p.Coding, p.design, d.task); err != nil || p.x == nil {
		return p, err
	}
	p.Data.Discrete = d.task == fit.Classification
	scaler := learn.NewScaler(p.x)
	p.checkColumns(d, scaler)
	if s.Standardize == nil && d.standardize || s.Standardize != nil && *s.Standardize {
		p.Scaler = &scaler
		p.x = p.scale(p.x)
	}
	return p, nil
}

// scale returns a standardised copy of x, or x if the fit does not standardise.
func (c coded) scale(x *mat.Dense) *mat.Dense {
	if c.Scaler != nil && x != nil {
		x = mat.DenseCopyOf(x)
		c.Scaler.Apply(x)
	}
	return x
}

func (p *study) readResponse(d demand) (fit.Task, error) {
	r := p.design.Responses[0]
	p.y = r.Values
	zeroOrOne := !slices.ContainsFunc(p.y, func(y float64) bool { return y != 0 && y != 1 })
	if d.task == "" && r.Levels == nil && !zeroOrOne || d.task == fit.Regression {
		for _, r := range p.design.Responses {
			if r.Levels != nil && !slices.Equal(r.Levels, []string{"false", "true"}) {
				return "", fmt.Errorf("%s holds labels (%s), and this model needs numbers; for classes use glm, svm, knn, tree or mlp", r.Name, spell.List(r.Levels))
			}
		}
		if d.task == "" && len(p.y) >= 50 && !slices.ContainsFunc(p.y, func(y float64) bool { return y != math.Trunc(y) || math.Abs(y) > 20 }) {
			note(p.Fit, "%s is taken as a number; if its values are classes, write factor(%[1]s)", r.Name)
		}
		return fit.Regression, nil
	}
	if p.Classes, p.labels = r.Classes(); len(p.Classes) < 2 {
		return "", fmt.Errorf("%s has a single class, %q; a classifier needs rows of at least two", r.Name, p.Classes[0])
	}
	return fit.Classification, nil
}

func (p *study) checkColumns(d demand, scaler learn.Scaler) {
	if d.kind.checksColumns {
		return
	}
	var constant, labelled []string
	for j, sd := range scaler.SD {
		if sd == 0 {
			constant = append(constant, p.names[j])
		}
	}
	if constant != nil {
		warn(p.Fit, "these columns are constant, and so tell nothing: %s", spell.List(constant))
	}
	if collinear := learn.Collinear(p.x); len(collinear) > 0 && d.kind.Name != "pca" {
		warn(p.Fit, "these columns are nearly collinear with earlier ones, so they add little but weight: %s", spell.List(learn.Pick(p.names, collinear)))
	}
	for _, name := range p.Data.Inputs {
		if c, err := p.table.Column(name); err == nil && c.Kind() == table.Text && d.kind.Input == Unsupervised {
			labelled = append(labelled, name)
		}
	}
	if labelled != nil {
		warn(p.Fit, "%s holds labels, which enter as columns of 0 and 1; to leave it out, write '~ . - %s'", spell.List(labelled), labelled[0])
	}
}

// finish stores the fitted model.
func finish[M any](p *study, title string, model *M) (_ *fit.Fit, err error) {
	p.Summary.Title = title
	if p.Model, err = stash.Put(p.Fit, model); err == nil {
		p.State, err = json.Marshal(p.coded)
	}
	return p.Fit, err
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
	rows, design := learn.Sequence(len(p.y)), query{coded: p.coded, x: p.x, design: p.design}
	if costly && len(rows) > most {
		rows = learn.Rand(0, 0).Perm(len(rows))[:most]
		design.x = learn.Rows(p.x, rows)
		note(p.Fit, "the scores are of a sample of %d of the rows", most)
	}
	predicted, err := predict(ctx, model, design)
	if err != nil {
		return err
	}
	note(p.Fit, "the scores are on the rows that were fitted, which flatters them; occam cv scores rows left out")
	if p.labels == nil {
		y := learn.Pick(p.y, rows)
		p.metrics(map[string]float64{"r2": learn.R2(y, predicted.Value), "rmse": math.Sqrt(learn.MSE(y, predicted.Value))})
		return nil
	}
	if predicted.Label == nil {
		predicted.Label = likeliest(p.Classes, predicted.Probabilities)
	}
	guesses := make([]int, len(rows))
	for i, label := range predicted.Label {
		guesses[i] = slices.Index(p.Classes, label)
	}
	confusion := learn.NewConfusion(learn.Pick(p.labels, rows), guesses, len(p.Classes))
	setMetric(p.Fit, "accuracy", confusion.Accuracy())
	p.addTable(fit.Confusion, "True class (row) by predicted class", p.Classes, p.Classes, confusion.Dense())
	return nil
}

// errConflict is the error of two flags that cannot both be honoured.
func errConflict(a, b string) error { return errors.New(a + " does not apply " + b) }
