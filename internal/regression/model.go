// Package regression turns a formula's design into a Bayesian regression: a
// readable Stan program, its data and its priors. It also predicts from the
// draws, without that program.
package regression

import (
	"context"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// Settings describes a model beyond its formula.
type Settings struct {
	Family, Link string
	Priors       []string
	// Unguided writes group effects as standard normals times their scales,
	// which suits methods that start from the prior.
	Unguided bool
	Survival bool // the response is written as Surv(), and so is a time
}

// A Model is a regression on one design. It is immutable.
type Model struct {
	Layout
	Notes, Warnings []string

	design    *formula.Design
	y         []float64 // for classes, counted from 0
	variables []variable
	terms     []terms // of each part
	cutPrior  *slot
	residual  float64   // a large one
	roughCuts []float64 // the thresholds that go with the parts' rough coefficients, or nil
	auxPrior  []*slot   // nil where there is a formula
	slots     []*slot
	unguided  bool
}

// New returns the model of a design that was learnt from t. One without a
// response has only a prior.
func New(ctx context.Context, d *formula.Design, t *table.Table, s Settings) (*Model, error) {
	m := &Model{design: d, unguided: s.Unguided}
	if err := m.readResponse(t, s); err != nil {
		return nil, err
	}
	classes := 0
	if m.family.Outcome == family.Unordered {
		classes = len(m.Classes)
	}
	if err := afford(d, classes); err != nil {
		return nil, err
	}
	if err := m.layOut(); err != nil {
		return nil, err
	}
	m.declare()
	if err := assign(m.slots, s.Priors); err != nil {
		return nil, err
	}
	if err := m.setFrames(ctx); err != nil {
		return nil, err
	}
	if err := m.setScales(ctx); err != nil {
		return nil, err
	}
	m.fillDefaults()
	if len(d.Responses) == 0 {
		if err := m.checkGiven(); err != nil {
			return nil, err
		}
	}
	m.checkColumns()
	m.guide()
	return m, nil
}

// WithResponse returns the same model, priors included, for another response,
// such as one that [Posterior.Simulate] drew.
func (m *Model) WithResponse(y []float64) *Model {
	other := *m
	other.y, other.terms = y, slices.Clone(m.terms)
	other.roughCuts = nil
	for part := range other.terms {
		other.terms[part].rough = nil
	}
	other.guide()
	return &other
}

func (m *Model) layOut() error {
	d := m.design
	if m.family.Outcome == family.Unordered {
		for _, class := range m.Classes[1:] {
			m.Parts = append(m.Parts, newPart(&d.Predictor, class))
		}
	} else {
		m.Parts = []Part{newPart(&d.Predictor, "")}
	}
	if m.family.Outcome == family.Ordered {
		if !d.Intercept {
			return fmt.Errorf("an ordinal model's thresholds are its intercepts, so its formula cannot have 0 or -1")
		}
		m.Parts[0].Intercept = false
	}
	for i, other := range d.Others {
		var names []string
		for _, a := range m.family.Parameters {
			names = append(names, a.Name)
		}
		switch {
		case len(names) == 0:
			return fmt.Errorf("the %s family has no parameter for the formula of %s; remove that formula, or choose a family with a scale", m.Family, other.Parameter)
		case !slices.Contains(names, other.Parameter):
			return fmt.Errorf("the %s family has no parameter %q; a second formula may be for %q", m.Family, other.Parameter, names)
		}
		m.Parts = append(m.Parts, newPart(&d.Others[i], ""))
	}
	m.variables = m.walk(func(p *Part, group, j int) string { return p.of(d).Groups[group].Levels[j] })
	if len(m.variables) == 0 {
		return fmt.Errorf("the model has no parameters; give it an intercept or a predictor")
	}
	return nil
}

// afford refuses a design whose program would not fit in memory. The tracer keeps
// about 12 numbers' worth for each operation.
func afford(d *formula.Design, classes int) error {
	rows, parts := float64(len(d.Rows)), float64(max(classes-1, 1))
	for _, p := range append([]formula.Predictor{d.Predictor}, d.Others...) {
		k := float64(len(p.Names))
		size := (5 + 2*parts) * rows * k
		if k <= max(maxWhitened, rows) {
			size += (6 + 2*parts) * k * k
		}
		if err := memory.Afford(size, fmt.Sprintf("a regression of %d rows on %d columns", len(d.Rows), len(p.Names)), "use fewer columns, or a group term such as (1 | g) for a factor of many levels"); err != nil {
			return err
		}
		for _, g := range p.Groups {
			q := float64(len(g.Effects))
			if err := memory.Afford(12*parts*q*(float64(len(g.Levels))*q*q+rows), fmt.Sprintf("a group term of %d correlated effects in each of %d levels of %s", len(g.Effects), len(g.Levels), g.Name),
				fmt.Sprintf("for the levels of a factor f, write (1 | %s) + (1 | %[1]s:f)", g.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Title returns the model in a few words.
func (m *Model) Title() string {
	title := m.family.Title + " regression"
	if slices.ContainsFunc(m.Parts, func(p Part) bool { return len(p.Groups) > 0 }) {
		title = m.family.Title + " multilevel regression"
	}
	if m.link != family.Identity {
		title += ", " + m.Link + " link"
	}
	return title
}

// HasEffects reports whether the model has group effects or smooths.
func (m *Model) HasEffects() bool { return m.variables[len(m.variables)-1].folded }

// Task says what the model's predictions are.
func (l *Layout) Task() fit.Task {
	if l.family.Outcome.IsClass() {
		return fit.Classification
	}
	return fit.Regression
}

// Discrete reports whether the likelihood is a probability, not a density.
func (l *Layout) Discrete() bool { return l.family.Outcome.IsDiscrete() }

// Present returns the draws of the generated program under the names that users
// see, in the order of the layout.
func (m *Model) Present(d *posterior.Draws) (*posterior.Draws, error) {
	place := make(map[string]int, len(d.Variables))
	for j, v := range d.Variables {
		place[v.Name] = j
	}
	shown := *d
	shown.Variables, shown.Values = nil, make([]float64, 0, len(m.variables)*d.Len())
	for _, v := range m.variables {
		j, ok := place[v.stan]
		if !ok {
			panic("the generated program lacks " + v.stan)
		}
		shown.Variables, shown.Values = append(shown.Variables, v.described()), append(shown.Values, d.Column(j)...)
	}
	return &shown, nil
}

// Fold marks the effects among the model's parameters as details.
func (m *Model) Fold(parameters []fit.Parameter) {
	for i, v := range m.variables {
		parameters[i].Folded = v.folded
	}
}
