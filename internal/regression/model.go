// Package regression fits a formula. It joins the linear predictors of package term
// to a family, writes a readable Stan program with its data and priors, and gives
// that to package bayes. It also predicts from the draws, without the program.
package regression

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// settings describes a model beyond its formula.
type settings struct {
	Family, Link string
	Priors       []string
	// Unguided writes group effects as standard normals times their scales,
	// which suits methods that start from the prior.
	Unguided bool
	Survival bool // the response is written as Surv(), and so is a time

	// These place the model among those of several responses: see [joint].
	Response, Scope string
	Earlier         []term.Part
}

// A Model is a regression on one design. It is immutable.
type Model struct {
	Layout
	Notes, Warnings []string

	design    *formula.Design
	y         []float64 // for classes, counted from 0
	variables []term.Variable
	sums      []sum // of each part
	cutPrior  *prior.Slot
	gapPrior  *prior.Slot   // of equidistant thresholds, or nil
	residual  float64       // a large one
	roughCuts []float64     // the thresholds that go with the parts' rough coefficients, or nil
	auxPrior  []*prior.Slot // nil where there is a formula
	// tied has the Stan of each parameter of the family that equals another.
	tied     map[string]string
	unguided bool
	imputed  []*gaps // of every response, if it has or reads any
}

// A sum is a linear predictor that is being fitted, with the guides of its effects.
type sum struct {
	term.Sum
	blocks []*block
}

// newModel returns the model of a design that was learnt from t. One without a
// response has only a prior.
func newModel(ctx context.Context, d *formula.Design, t *table.Table, s settings) (*Model, error) {
	m, err := declareModel(d, t, s)
	if err != nil {
		return nil, err
	}
	term.Join(m.termSums())
	if err := prior.Assign(m.slots(), s.Priors); err != nil {
		return nil, err
	}
	return m, m.complete(ctx)
}

// declareModel returns a model whose parameters are ready for the user's priors.
func declareModel(d *formula.Design, t *table.Table, s settings) (*Model, error) {
	m := &Model{Layout: Layout{Fixed: map[string]float64{}, Response: s.Response, Inverts: true}, design: d, tied: d.Tied, unguided: s.Unguided}
	maps.Copy(m.Fixed, d.Fixed)
	m.Variant = variantOf(d, s.Family)
	if err := m.readResponse(t, s); err != nil {
		return nil, err
	}
	if err := m.checkThresholds(); err != nil {
		return nil, err
	}
	classes := 0
	if m.family.Outcome == family.Unordered {
		classes = len(m.Classes)
	}
	if err := afford(d, classes); err != nil {
		return nil, err
	}
	if err := m.layOut(s); err != nil {
		return nil, err
	}
	if err := m.checkSpecials(); err != nil {
		return nil, err
	}
	m.declare()
	return m, nil
}

// complete gives the other parameters their default priors, and guides the effects.
func (m *Model) complete(ctx context.Context) (err error) {
	if err := m.setFrames(ctx); err != nil {
		return err
	}
	if m.Curve != nil {
		err = m.setCurveScales()
	} else {
		err = m.setScales(ctx)
	}
	if err != nil {
		return err
	}
	m.fillDefaults()
	if err := m.orderParts(); err != nil {
		return err
	}
	if len(m.design.Responses) == 0 {
		if err := m.checkGiven(); err != nil {
			return err
		}
	}
	m.checkColumns()
	if m.curved() {
		m.guideCurve(ctx)
		return ctx.Err()
	}
	m.guide()
	return nil
}

func (m *Model) termSums() (all []*term.Sum) {
	for part := range m.sums {
		all = append(all, &m.sums[part].Sum)
	}
	return all
}

// WithResponse returns the same model, priors included, for another response,
// such as one that [Model.Simulate] drew.
func (m *Model) WithResponse(y []float64) *Model {
	other := *m
	other.y, other.sums = y, slices.Clone(m.sums)
	if other.roughCuts = nil; m.family.Wide != family.Narrow {
		other.setWide(y)
	}
	for part := range other.sums {
		other.sums[part].Rough = nil
	}
	other.unguided = m.unguided || m.curved()
	other.renewStarts()
	other.guide()
	return &other
}

func (m *Model) layOut(s settings) error {
	d := m.design
	add := func(p *formula.Predictor, owner term.Owner) error {
		owner.Response = m.Response
		part, err := term.NewPart(owner, p)
		part.Scope = s.Scope
		m.Parts = append(m.Parts, part)
		return err
	}
	classes := []string{""}
	if m.family.Outcome == family.Unordered {
		classes = m.Classes[1:]
	}
	for _, class := range classes {
		named := term.Part{Owner: term.Owner{Class: class}, Own: class != ""}
		if err := add(named.Of(d), named.Owner); err != nil {
			return err
		}
	}
	if m.family.Components != nil {
		var err error
		if m.Parts, err = m.layOutComponents(); err != nil {
			return err
		}
	}
	if m.family.Outcome == family.Ordered {
		if !d.Intercept && d.Curve == nil {
			return fmt.Errorf("an ordinal model's thresholds are its intercepts, so its formula cannot have 0 or -1")
		}
		m.Parts[0].Intercept = false
	}
	if err := cmp.Or(m.checkFixed(), m.checkTied(), m.layOutCurve()); err != nil {
		return err
	}
	for i, other := range d.Others {
		if slices.ContainsFunc(m.Parts, func(p term.Part) bool { return p.Formula() == other.Parameter }) {
			continue // the mean of a class, or of a mixture's part
		}
		if _, err := m.parameter(other.Parameter); err != nil && !slices.Contains(m.Curve, other.Parameter) {
			return err
		}
		if err := add(&d.Others[i], term.Owner{Parameter: other.Parameter}); err != nil {
			return err
		}
	}
	term.Link(s.Earlier, m.Parts)
	m.variables = m.walk(math.MaxInt)
	if len(m.variables) == 0 {
		return fmt.Errorf("the model has no parameters; give it an intercept or a predictor")
	}
	return nil
}

// parameter returns the family's parameter that a second formula or a fixed value is for.
func (m *Model) parameter(name string) (family.Parameter, error) {
	var names []string
	for _, a := range m.family.Parameters {
		if names = append(names, a.Name); a.Name == name {
			return a, nil
		}
	}
	for k := 1; k < len(m.Classes) && m.family.Outcome == family.Unordered; k++ {
		names = append(names, "mu"+m.Classes[k])
	}
	if names == nil {
		return family.Parameter{}, fmt.Errorf("the %s family has no parameter for the formula of %s; remove that formula, or choose a family with a scale", m.Family, name)
	}
	return family.Parameter{}, fmt.Errorf("the %s family has no parameter %q; a second formula may be for %q", m.Family, name, names)
}

func (m *Model) checkFixed() error {
	for _, name := range slices.Sorted(maps.Keys(m.design.Fixed)) {
		a, err := m.parameter(name)
		switch x := m.Fixed[name]; {
		case err != nil:
			return err
		case slices.ContainsFunc(m.design.Others, func(p formula.Predictor) bool { return p.Parameter == name }):
			return fmt.Errorf("%s has both a formula and a fixed value; keep one", name)
		case x < a.Lower || x <= 0 && a.Lower == 0 || x >= a.Upper:
			return fmt.Errorf("%s is fixed at %g, but lies between %g and %g", name, x, a.Lower, a.Upper)
		}
	}
	return nil
}

// checkTied lets a parameter equal only a free one of its own sort.
func (m *Model) checkTied() error {
	for _, name := range slices.Sorted(maps.Keys(m.tied)) {
		to := m.tied[name]
		a, err := m.parameter(name)
		b, other := m.parameter(to)
		if err := cmp.Or(err, other); err != nil {
			return err
		}
		if strings.TrimRight(name, "123456789") != strings.TrimRight(to, "123456789") || a.Role == family.Share || b.Role == family.Share ||
			m.tied[to] != "" || m.isFixed(to) || hasFormula(m.design, name) || hasFormula(m.design, to) {
			return fmt.Errorf(`%s cannot equal %s; that is for the same parameter of two parts of a mixture, as in sigma2 = "sigma1", where neither has a formula and the second is free`, name, to)
		}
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
		if k <= max(term.MaxWhitened, rows) {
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
	if slices.ContainsFunc(m.Parts, func(p term.Part) bool { return len(p.Groups)+len(p.Structured) > 0 }) {
		title = m.family.Title + " multilevel regression"
	}
	if m.Curve != nil {
		title = strings.TrimSuffix(title, "regression") + "non-linear regression"
	}
	if m.link != family.Identity {
		title += ", " + m.Link + " link"
	}
	return title
}

// HasEffects reports whether the model has group effects or smooths.
func (m *Model) HasEffects() bool {
	return slices.ContainsFunc(m.sums, func(s sum) bool { return s.blocks != nil })
}

// Task says what the model's predictions are.
func (l *Layout) Task() fit.Task {
	if l.family.Outcome.IsClass() {
		return fit.Classification
	}
	return fit.Regression
}

// Discrete reports whether the likelihood is a probability, not a density.
func (l *Layout) Discrete() bool { return l.family.IsDiscrete() }

// Present returns the draws of the generated program under the names that users
// see, in the order of the layout.
func (m *Model) Present(d *posterior.Draws) (*posterior.Draws, error) {
	return present(m.variables, d), nil
}

func present(variables []term.Variable, d *posterior.Draws) *posterior.Draws {
	place := make(map[string]int, len(d.Variables))
	for j, v := range d.Variables {
		place[v.Name] = j
	}
	shown := *d
	shown.Variables, shown.Values = nil, make([]float64, 0, len(variables)*d.Len())
	for _, v := range variables {
		j, ok := place[v.Stan]
		if !ok {
			panic("the generated program lacks " + v.Stan)
		}
		shown.Variables, shown.Values = append(shown.Variables, density.Variable{Name: v.Name}), append(shown.Values, d.Column(j)...)
	}
	return &shown
}

// Fold marks the effects among the model's parameters as details.
func (m *Model) Fold(parameters []fit.Parameter) { fold(m.variables, parameters) }

func fold(variables []term.Variable, parameters []fit.Parameter) {
	for i, v := range variables {
		parameters[i].Folded = v.Folded
	}
}
