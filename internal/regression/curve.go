package regression

import (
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

// In a non-linear model the first part has no terms. Its value is the curve, of the
// parts that [Layout.Curve] names.

// curveParts returns the positions of those parts.
func (l *Layout) curveParts() (parts []int) {
	for _, name := range l.Curve {
		parts = append(parts, slices.IndexFunc(l.Parts, func(p term.Part) bool { return p.Parameter == name }))
	}
	return parts
}

func (m *Model) curved() bool { return m.Curve != nil }

func (m *Model) layOutCurve() error {
	c := m.design.Curve
	if c == nil {
		return nil
	}
	if m.means() > 1 {
		return fmt.Errorf("the %s family has several means, and a non-linear formula gives one", m.Family)
	}
	for _, name := range c.Parameters {
		if _, err := m.parameter(name); err == nil {
			return fmt.Errorf("%s is a parameter of the %s family; call that of the non-linear formula something else", name, m.Family)
		}
	}
	m.Curve = c.Parameters
	_, err := curve.Compile(c)
	return err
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
	unit, residual := 1.0, 1.0
	if len(m.design.Responses) > 0 {
		_, unit, residual = m.responseScale()
	}
	m.setScale(0, unit, residual)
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

func (m *Model) writeCurve(p *code.Program) {
	c := m.design.Curve
	if c == nil {
		return
	}
	var inputs []string
	for _, part := range m.curveParts() {
		inputs = append(inputs, "mu"+m.Parts[part].Suffix+"[n]")
	}
	for k, x := range c.Columns {
		inputs = append(inputs, p.Column(fmt.Sprint("C", k+1), x, code.Comment(c.Names[k]))+"[n]")
	}
	text, _ := curve.Stan(c, inputs) // it has compiled
	p.Predictors.Add("vector[N] mu;\nfor (n in 1:N) mu[n] = %s;", text)
}

// bindCurve returns what stores a row's curve in eta[0], or nil if the model is linear.
func (l *Layout) bindCurve(d *formula.Design) (bend func(eta [][]float64, row int), _ error) {
	if d.Curve == nil && l.Curve == nil {
		return bend, nil
	}
	parts := l.curveParts()
	if d.Curve == nil || !slices.Equal(d.Curve.Parameters, l.Curve) || slices.Min(parts) < 1 {
		return nil, term.ErrShape
	}
	run, err := curve.Compile(d.Curve)
	return func(eta [][]float64, row int) {
		run(eta[0], func(j int) []float64 {
			if j < len(parts) {
				return eta[parts[j]]
			}
			return d.Curve.Columns[j-len(parts)][row : row+1]
		})
	}, err
}
