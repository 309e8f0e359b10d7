package regression

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// maxClasses is the most classes of an ordinal or categorical response.
const maxClasses = 200

// takesTrials reports whether a family of that name counts successes.
func takesTrials(name string) bool {
	f, _, err := family.Find(name, "")
	return err == nil && f.Outcome == family.Successes
}

// hasFormula reports whether a design predicts a parameter.
func hasFormula(d *formula.Design, parameter string) bool {
	return slices.ContainsFunc(d.Others, func(p formula.Predictor) bool { return p.Parameter == parameter })
}

// variantOf returns what a design, and the arguments of the family's call, add to a family.
func variantOf(d *formula.Design, call string) family.Variant {
	v := family.Asked(call)
	maps.DeleteFunc(v.Links, func(name, _ string) bool { return !hasFormula(d, name) })
	_, disc := d.Fixed["disc"]
	v.Disc = disc || hasFormula(d, "disc") && d.Curve == nil
	v.SE, v.Sigma, v.Rate, v.Lower, v.Upper = d.SE != nil, d.Sigma, d.Exposure != nil, d.Lower != nil, d.Upper != nil
	return v
}

// readResponse chooses the family, and checks the response against it.
func (m *Model) readResponse(t *table.Table, s settings) (err error) {
	d := m.design
	var r formula.Response
	if len(d.Responses) > 0 {
		r = d.Responses[0]
	}
	if s.Family == "" {
		switch s.Family = family.Gaussian.Name(); {
		case d.Trials != nil:
			s.Family = family.Binomial.Name()
		case len(r.Levels) == 2:
			s.Family = family.Bernoulli.Name()
		case s.Survival:
			s.Family = family.Lognormal.Name()
		}
	}
	if m.family, m.link, err = family.Find(s.Family, s.Link); err != nil {
		return err
	}
	m.Family, m.Link, m.y = m.family.Name(), m.link.Name, r.Values
	if m.family.Knotted {
		m.learnKnots()
	}
	if m.family, err = m.family.With(m.Variant); err != nil {
		return err
	}
	if err := cmp.Or(m.checkKnown(t), m.readSimplex()); err != nil {
		return err
	}
	if m.family.Outcome == family.Ordered && slices.ContainsFunc(d.Others, func(p formula.Predictor) bool { return p.Parameter == "disc" && p.Intercept }) {
		m.Warnings = append(m.Warnings, "the data cannot tell the intercept of disc from the size of the thresholds and coefficients, so only the priors fix those; leave it out, as in disc ~ 0 + I(as.numeric(g == \"b\"))")
	}
	if m.unlabelled() {
		m.Notes = append(m.Notes, `there is no evidence, since the parts could trade places and the draws keep to one labelling; order = "mu" in mixture() gives one, for parts in the order of their intercepts`)
	}
	f := m.family
	switch {
	case f.Components != nil && d.Curve != nil:
		return errors.New("a mixture takes no non-linear formula")
	case f.Wide != family.Narrow:
		return m.readWide(t)
	case len(d.Responses) > 1:
		return fmt.Errorf("the %s family takes one response; cbind(successes, failures) is for --family binomial, and more columns for multinomial or dirichlet", m.Family)
	case d.Trials != nil && f.Outcome != family.Successes:
		return fmt.Errorf("trials() is for the binomial family, not %s", m.Family)
	case len(d.Responses) == 0:
		return m.doWithoutResponse()
	case d.Censored != nil && !f.Tails:
		return fmt.Errorf("the %s family takes no cens(); that is for numbers on a line", m.Family)
	case d.Trials == nil && f.Outcome == family.Successes:
		if _, codes := r.Classes(); slices.Max(codes) > 1 || f != family.Binomial {
			return fmt.Errorf("the %s family needs the number of trials, as in %s | trials(n) ~ … for successes, or %[2]s | weights(n) ~ … for a proportion", m.Family, r.Name)
		}
		s.Family = family.Bernoulli.Name() // as R's glm takes it
		return m.readResponse(t, s)
	case f.Outcome.IsClass():
		return m.readClasses()
	}
	if err := m.readNumbers(t); err != nil {
		return err
	}
	if f.Outcome <= family.Logged && len(m.y) == 1 {
		m.Warnings = append(m.Warnings, fmt.Sprintf("%s has one value, so the data say nothing of its noise", r.Name))
	}
	m.countCensored()
	return cmp.Or(m.checkWithin(t), m.checkDirection())
}

// readNumbers takes a response that is no class, if the family can have it.
func (m *Model) readNumbers(t *table.Table) error {
	d, f, r := m.design, m.family, m.design.Responses[0]
	switch m.y = r.Values; {
	case r.Levels != nil && !slices.ContainsFunc(r.Levels, isNoTruth):
		m.y = make([]float64, len(r.Values))
		for i, code := range r.Values {
			m.y[i] = expr.Truth(strings.EqualFold(r.Levels[int(code)], "true"))
		}
	case r.Levels != nil:
		return fmt.Errorf("%s holds labels (%s), and the %s family needs numbers; use --family bernoulli, ordinal or categorical", r.Name, spell.List(r.Levels), m.Family)
	}
	for i, y := range m.y {
		if from := form(d, i); !f.Support.Allows(y) && !(from >= family.LogAbove && f.Support.Bounds(y)) {
			return fmt.Errorf("%s is %g at %s, but the values of the %s family are %s; correct it, or choose another family", r.Name, y, t.Where(d.Rows[i]), m.Family, f.Support.Rule)
		}
		if d.Trials != nil && (y > d.Trials[i] || !family.Whole.Allows(d.Trials[i])) {
			return fmt.Errorf("%s is %g at %s, out of %g trials; the trials must be a whole number no less than the successes", r.Name, y, t.Where(d.Rows[i]), d.Trials[i])
		}
	}
	return nil
}

func isNoTruth(label string) bool {
	return !strings.EqualFold(label, "true") && !strings.EqualFold(label, "false")
}

// countCensored notes how many rows are events, so that a coding the wrong way round shows.
func (m *Model) countCensored() {
	if m.design.Censored == nil {
		return
	}
	var counts [4]int
	for _, side := range m.design.Censored {
		counts[side+1]++
	}
	note := fmt.Sprintf("of %d rows, %d are events, observed exactly, and %d are censored on the right", len(m.y), counts[1], counts[2])
	if counts[0] > 0 {
		note += fmt.Sprintf(", and %d on the left", counts[0])
	}
	if counts[3] > 0 {
		note += fmt.Sprintf(", and %d in an interval", counts[3])
	}
	m.Notes = append(m.Notes, note)
}

// doWithoutResponse readies a model that has only a prior.
func (m *Model) doWithoutResponse() error {
	switch m.y = make([]float64, len(m.design.Rows)); {
	case !m.family.Outcome.HasMean():
		return fmt.Errorf("the %s family takes its classes from the response, which has no values; give each class in some row", m.Family)
	case m.family.Outcome == family.Binary:
		m.Classes = []string{"0", "1"}
	}
	return nil
}

func (m *Model) readClasses() error {
	r := m.design.Responses[0]
	if err := r.CheckClasses(); err != nil {
		return err
	}
	labels, codes := r.Classes()
	m.Classes, m.y = labels, make([]float64, len(codes))
	for i, code := range codes {
		m.y[i] = float64(code)
	}
	isBinary := m.family.Outcome == family.Binary
	switch {
	case isBinary && len(labels) == 1 && slices.Contains([]string{"0", "1"}, labels[0]):
		m.Classes, m.y = []string{"0", "1"}, r.Values
	case isBinary && len(labels) == 1 && slices.Contains([]string{"false", "true"}, labels[0]):
		m.Classes = []string{"false", "true"}
		m.y = slices.Repeat([]float64{float64(slices.Index(m.Classes, labels[0]))}, len(codes))
	case len(labels) == 1:
		return fmt.Errorf("%s is %q in every row, and the %s family needs at least two classes", r.Name, labels[0], m.Family)
	case isBinary && len(labels) > 2:
		return fmt.Errorf("%s has %d values (%s), and the bernoulli family needs two; use --family ordinal or categorical, or a response such as I(%[1]s > 0)", r.Name, len(labels), spell.List(labels))
	case len(labels) > maxClasses:
		return fmt.Errorf("%s has %d classes, and the limit is %d; merge some, or choose a family for numbers", r.Name, len(labels), maxClasses)
	}
	switch {
	case isBinary && !slices.Equal(m.Classes, []string{"0", "1"}):
		m.Notes = append(m.Notes, fmt.Sprintf("success is %s = %q, and failure %q", r.Name, m.Classes[1], m.Classes[0]))
	case m.family.Outcome == family.Unordered:
		m.Notes = append(m.Notes, fmt.Sprintf("each class of %s is set against %q", r.Name, labels[0]))
	case m.family.Outcome == family.Ordered && !r.Ordered:
		return fmt.Errorf("%s holds labels (%s), and nothing says which is higher; give their order from the lowest, as --levels '%[1]s=low,medium,high' or factor(%[1]s, levels = c(\"low\", \"medium\", \"high\"))", r.Name, spell.List(labels))
	case m.family.Outcome == family.Ordered && r.Levels != nil:
		m.Notes = append(m.Notes, fmt.Sprintf("the order of the classes is %s", strings.Join(labels, " < ")))
	}
	return nil
}
