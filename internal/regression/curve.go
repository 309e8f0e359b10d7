package regression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/curve"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/stan"
)

// In a non-linear model a part may have no terms. Its value is then a curve, of some
// of the parts that [Layout.Curve] names.

// curveParts returns the positions of those parts.
func (l *Layout) curveParts() []int { return l.partsOf(l.Curve) }

func (l *Layout) partsOf(parameters []string) (parts []int) {
	for _, name := range parameters {
		parts = append(parts, slices.IndexFunc(l.Parts, func(p term.Part) bool { return p.Parameter == name }))
	}
	return parts
}

func (m *Model) curved() bool { return m.Curve != nil }

func (m *Model) layOutCurve() error {
	for _, p := range append([]formula.Predictor{m.design.Predictor}, m.design.Others...) {
		if p.Curve == nil {
			continue
		} else if m.means() > 1 {
			return fmt.Errorf("the %s family has several means, and takes no non-linear formula", m.Family)
		}
		for _, name := range p.Curve.Parameters {
			if _, err := m.parameter(name); err == nil {
				return fmt.Errorf("%s is a parameter of the %s family; call that of the non-linear formula something else", name, m.Family)
			}
		}
		if _, err := curve.Compile(p.Curve); err != nil {
			return err
		}
		m.Curve = appendNew(m.Curve, p.Curve.Parameters...)
	}
	return nil
}

// declareCurve lets a parameter's own name take a prior for all its coefficients.
// As in brms, so does b_top for an intercept that stands alone.
func (m *Model) declareCurve() {
	for _, part := range m.curveParts() {
		t, owner := &m.sums[part], m.Parts[part].Owner
		if t.Level != nil && len(t.B) == 0 {
			t.Level.Classes = append(t.Level.Classes, owner.All("b"))
		}
		for _, s := range t.Slots() {
			s.Classes = append(s.Classes, m.name(owner.Parameter))
		}
	}
}

// setCurveScales takes the scale of each parameter from its priors, since the
// response's says nothing of it.
func (m *Model) setCurveScales() error {
	centre, unit, residual := 0.0, 1.0, 1.0
	if len(m.design.Responses) > 0 {
		centre, unit, residual = m.responseScale()
	}
	if m.design.Curve != nil {
		centre = 0
	}
	m.setScale(centre, unit, residual)
	var lacking []string
	for _, part := range m.curveParts() {
		t, owner := &m.sums[part], m.Parts[part].Owner
		if len(t.Slots()) == 0 {
			return fmt.Errorf("the formula of %s has no intercept and no columns, so nothing gives it a scale; begin it with 1 +", owner.Parameter)
		}
		anchors, class := t.B, owner.All("b")
		if m.Parts[part].Intercept {
			anchors, class = []*prior.Slot{t.Level}, owner.All("intercept")
		}
		if slices.ContainsFunc(anchors, func(s *prior.Slot) bool { return !s.Given() }) {
			lacking = append(lacking, fmt.Sprintf("--prior '%s ~ normal(GUESS, DOUBT)'", class))
			continue
		}
		for _, s := range anchors {
			x := sortedPrior(s)
			t.Unit = max(t.Unit, math.Hypot(x[len(x)/2], (x[len(x)*84/100]-x[len(x)*16/100])/2))
		}
	}
	if lacking != nil {
		return fmt.Errorf("a non-linear parameter needs a prior, since the data do not show its scale; give %s, with a likely value and how far off that may be, or lognormal() for one above 0", strings.Join(lacking, " "))
	}
	return nil
}

func sortedPrior(s *prior.Slot) []float64 {
	return slices.Sorted(slices.Values(s.Draws(rand.New(rand.NewPCG(0, 0)))))
}

// startCurve starts the parameters' coefficients at quantiles of their priors.
func (m *Model) startCurve(start term.Start) {
	pick := func(s *prior.Slot) float64 {
		if !s.Given() {
			return 0
		}
		x := sortedPrior(s)
		return x[int(float64(len(x))*(0.5+0.45*start.Jitter()))]
	}
	for _, part := range m.curveParts() {
		l := m.sums[part].Linear
		l.Rough = make([]float64, 1+l.X.Cols)
		for j, column := range l.Own {
			l.Rough[1+l.Whitened+j] = pick(l.B[column])
		}
		l.Rough[0] = pick(l.Level) + simd.Dot(l.Means, l.Rough[1:])
		l.Start(term.Start{Values: start.Values, Rand: start.Rand})
	}
}

// likelyStart returns the best of some starts, since under most of a vague prior a
// curve is flat or overflows.
func likelyStart(m author, program *stan.Model, eval density.Evaluator, rng *rand.Rand) (best []float64, _ error) {
	const tries = 40
	top := math.Inf(-1)
	for try := 0; try < tries || best == nil && try < 10*tries; try++ {
		x := make([]float64, program.Dim())
		if err := program.Unconstrain(x, m.start(rng, math.Pow(4, -float64(try%4/2*(1+try%2))))); err != nil {
			return nil, err
		}
		if logp, _ := eval.LogDensity(x); logp > top {
			top, best = logp, x
		}
	}
	if best == nil {
		return nil, errors.New("the non-linear formula has no value, or one that the family cannot have, wherever the priors put its parameters; bound them, as in normal(1, 2, lb = 0), or centre the priors on likelier values")
	}
	return best, nil
}

// writeCurves follows the linear predictors.
func (m *Model) writeCurves(p *code.Program) {
	for part := range m.Parts {
		c, suffix := m.Parts[part].Of(m.design).Curve, m.Parts[part].Suffix
		if c == nil {
			continue
		}
		var inputs []string
		for _, of := range m.partsOf(c.Parameters) {
			inputs = append(inputs, "mu"+m.Parts[of].Suffix+"[n]")
		}
		for k, x := range c.Columns {
			inputs = append(inputs, p.Column(fmt.Sprint("C", suffix, k+1), x, code.Comment(c.Names[k]))+"[n]")
		}
		text, _ := curve.Stan(c, inputs) // it has compiled
		name, value := m.linked(part, text)
		p.Predictors.Add("vector[N] %s;\nfor (n in 1:N) %[1]s[n] = %s;", name, value)
	}
}

// bindCurve returns what stores a row's curves among its parts, or nil if the model is linear.
func (l *Layout) bindCurve(d *formula.Design) (bend func(eta [][]float64, row int), _ error) {
	var all []func(eta [][]float64, row int)
	var named []string
	for part := range l.Parts {
		c := l.Parts[part].Of(d).Curve
		if c == nil {
			continue
		}
		parts := l.partsOf(c.Parameters)
		run, err := curve.Compile(c)
		if err != nil || slices.Min(parts) < 1 {
			return nil, cmp.Or(err, term.ErrShape)
		}
		named, all = appendNew(named, c.Parameters...), append(all, func(eta [][]float64, row int) {
			run(eta[part], func(j int) []float64 {
				if j < len(parts) {
					return eta[parts[j]]
				}
				return c.Columns[j-len(parts)][row : row+1]
			})
		})
	}
	if !slices.Equal(named, l.Curve) {
		return nil, term.ErrShape
	} else if all == nil {
		return bend, nil
	}
	return func(eta [][]float64, row int) {
		for _, bend := range all {
			bend(eta, row)
		}
	}, nil
}
