// Package multilevel turns a formula's design into a Bayesian regression: a
// readable Stan program, its data and its priors. It also predicts from the
// draws, without that program.
package multilevel

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// Settings describes a model beyond its formula.
type Settings struct {
	Family, Link string
	Priors       []string
	// Unguided writes group effects as standard normals times their scales,
	// which suits methods that start from the prior.
	Unguided bool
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
	auxPrior  [2]*slot // nil where there is a formula
	slots     []*slot
	unguided  bool
}

// New returns the model of a design that was learnt from t.
func New(d *formula.Design, t *table.Table, s Settings) (*Model, error) {
	m := &Model{design: d, unguided: s.Unguided}
	if err := m.readResponse(t, s); err != nil {
		return nil, err
	}
	if err := m.layOut(); err != nil {
		return nil, err
	}
	m.defaultPriors()
	if err := assign(m.slots, s.Priors); err != nil {
		return nil, err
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
	other.guide()
	return &other
}

func (m *Model) layOut() error {
	d := m.design
	if m.family.outcome == unordered {
		for _, class := range m.Classes[1:] {
			m.Parts = append(m.Parts, newPart(&d.Predictor, class))
		}
	} else {
		m.Parts = []Part{newPart(&d.Predictor, "")}
	}
	if m.family.outcome == ordered {
		if !d.Intercept {
			return fmt.Errorf("an ordinal model's thresholds are its intercepts, so its formula cannot have 0 or -1")
		}
		m.Parts[0].Intercept = false
	}
	for i, other := range d.Others {
		var names []string
		for _, a := range m.family.aux {
			names = append(names, a.name)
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

// checkColumns warns of what the data cannot tell.
func (m *Model) checkColumns() {
	for i := m.means() - 1; i < len(m.Parts); i++ {
		p := m.Parts[i].of(m.design)
		if k := float64(len(p.Names)); k*k*float64(len(m.y)) <= 2e10 {
			for _, dependence := range formula.Collinear(p) {
				consequence := "only the priors tell their coefficients apart, so consider dropping one"
				if len(dependence.On) == 0 {
					consequence = "its coefficient is only its prior"
				}
				m.Warnings = append(m.Warnings, dependence.String()+": "+consequence)
			}
		}
	}
}

// Title returns the model in a few words.
func (m *Model) Title() string {
	title := m.family.title + " regression"
	if slices.ContainsFunc(m.Parts, func(p Part) bool { return len(p.Groups) > 0 }) {
		title = m.family.title + " multilevel regression"
	}
	if m.link != identity {
		title += ", " + m.Link + " link"
	}
	return title
}

// HasEffects reports whether the model has group effects or smooths.
func (m *Model) HasEffects() bool { return m.variables[len(m.variables)-1].folded }

// Task says what the model's predictions are.
func (l *Layout) Task() fit.Task {
	if l.family.outcome.isClass() {
		return fit.Classification
	}
	return fit.Regression
}

// Discrete reports whether the likelihood is a probability, not a density.
func (l *Layout) Discrete() bool { return l.family.outcome >= count }

// Priors lists the priors, one for each statement of the user's and for each
// parameter left to its default.
func (m *Model) Priors() (priors []fit.Prior) {
	seen := map[string]bool{}
	for _, s := range m.slots {
		p := fit.Prior{Of: cmp.Or(s.given, s.name), Distribution: s.String(), Default: s.given == "", Note: s.note}
		if lower, upper := s.support(); s.upper < upper {
			p.Note = fmt.Sprintf("cut to %g to %g", s.lower, s.upper)
		} else if s.lower > lower {
			p.Note = fmt.Sprintf("cut at %g", s.lower)
		}
		if !seen[p.Of] {
			priors, seen[p.Of] = append(priors, p), true
		}
	}
	return priors
}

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

// Start returns values of the parameters other than the effects, each within a
// share, up to 1, of its reach.
func (m *Model) Start(rng *rand.Rand, share float64) stan.Values {
	pick := func(slots ...*slot) (x []float64) {
		for _, s := range slots {
			x = append(x, s.pick(share*(2*rng.Float64()-1)))
		}
		return x
	}
	values := stan.Values{}
	for i, t := range m.terms {
		b := pick(t.b...)
		values["b"+m.suffix(i)] = stan.Reals(b)
		if t.intercept != nil {
			x := t.intercept.start + share*t.intercept.reach*(2*rng.Float64()-1)
			name := "centre"
			if !t.centred() {
				for k := range b {
					x -= t.means[k] * b[k]
				}
				name, x = "intercept", t.intercept.within(x)
			}
			values[name+m.suffix(i)] = stan.Real(x)
		}
		for n, sd := range t.sd {
			values["sd"+m.numbered(i, n)] = stan.Reals(pick(sd...))
		}
		for n, sd := range t.sds {
			values["sds"+m.numbered(i, n)] = stan.Real(pick(sd)[0])
		}
	}
	for _, s := range m.auxPrior {
		if s != nil {
			values[s.name] = stan.Real(pick(s)[0])
		}
	}
	if m.cutPrior != nil {
		values["cuts"] = stan.Reals(m.marginalCuts())
	}
	return values
}

// pick returns a value that lies u, from −1 to 1, of the reach from the start. A
// parameter with no reach is a scale, which moves by a factor.
func (s *slot) pick(u float64) float64 {
	if s.reach == 0 {
		return s.within(s.start * math.Exp(u))
	}
	return s.within(s.start + u*s.reach)
}

// within moves x strictly inside the bounds.
func (s *slot) within(x float64) float64 {
	margin := min(cmp.Or(s.reach, s.start), s.upper-s.lower) / 10
	switch {
	case x <= s.lower:
		return s.lower + max(margin, 1e-6*math.Abs(s.lower))
	case x >= s.upper:
		return s.upper - max(margin, 1e-6*math.Abs(s.upper))
	}
	return x
}
