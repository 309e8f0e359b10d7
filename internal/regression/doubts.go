package regression

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// checkColumns warns of what the design keeps the data from telling.
func (m *Model) checkColumns() {
	for part := m.means() - 1; part < len(m.Parts); part++ {
		p, k := m.Parts[part].Of(m.design), len(m.sums[part].B)
		if k > len(m.y) && m.sums[part].B[0].Shrinks() { // which is what such a prior is for
			continue
		} else if k > len(m.y) {
			m.Warnings = append(m.Warnings, fmt.Sprintf("the %d columns outnumber the %d rows, so the priors decide most of their coefficients; use fewer, or a group term", k, len(m.y)))
			continue
		}
		if float64(k*k)*float64(len(m.y)) > 2e10 {
			continue
		}
		for _, dependence := range frame.Collinear(p) {
			consequence := "the data cannot tell their coefficients apart, so consider dropping one"
			if len(dependence.On) == 0 {
				consequence = "its coefficient is only its prior"
			}
			m.Warnings = append(m.Warnings, dependence.String()+": "+consequence)
		}
	}
	for _, g := range m.design.Groups {
		if m.scalePrior() != nil && !m.isFixed("sigma") && g.Effects[0] == "intercept" && len(g.Levels) == len(m.y) && slices.Max(m.rowCounts()) <= 1 {
			m.Warnings = append(m.Warnings, fmt.Sprintf("each level of %s has one row, so the data cannot tell sigma from sd[%[1]s:intercept]: they fix only the sum of their squares; leave out the group term", g.Name))
		}
	}
}

// unlimited names the coefficients whose size the default prior decides, as it does
// under separation.
//
// Raising a prior to a power moves a posterior mean at the rate of the variable's
// covariance with the log prior (Kallioinen et al. 2023, arXiv:2107.14054). That
// is 0.66 standard deviations when the data only set a bound, and nearly 0 when they decide.
func (m *Model) unlimited(p *Posterior) (names []string) {
	logPrior := make([]float64, p.draws)
	for part := range m.sums {
		m.sums[part].AddLogDefault(logPrior, p.seeded(0))
	}
	noise := 4 * stat.StdDev(logPrior, nil) / math.Sqrt(float64(p.draws)/2)
	for part := range m.sums {
		m.sums[part].Defaulted(p.seeded(0), func(name string, x []float64) {
			if math.Abs(stat.Covariance(x, logPrior, nil)) > min(max(0.3, noise), 0.55)*stat.StdDev(x, nil) {
				names = append(names, name)
			}
		})
	}
	return names
}

// unlimitedWarning is the warning of what [Model.unlimited] names.
func (m *Model) unlimitedWarning(names []string) string {
	cause := "the data leave it open on one side"
	if m.separable() {
		cause = "there is separation, or nearly so: some rows, such as a level with no events, are predicted perfectly, and the data set no limit on one side"
	}
	return fmt.Sprintf("the default prior decides the size of %s, because %s; trust the sign alone, or give a prior of your own with --prior", spell.List(names), cause)
}

// Overruled returns a warning that names the parameters which the user's priors
// decide, or "". It sets them beside draws from the same model under the default priors.
func (m *Model) Overruled(parameters []fit.Parameter, defaults *Posterior) string {
	const most, reach = 4, 2 * 1.645 // the width of a normal's 90% interval
	var own, others []string
	slots := m.slots()
	for j, v := range m.variables {
		if v.Folded {
			break
		}
		if slices.ContainsFunc(slots, func(s *prior.Slot) bool { return s.Name == v.Name && s.Deliberate() }) {
			continue
		}
		given := slices.ContainsFunc(slots, func(s *prior.Slot) bool {
			return s.Given() && (s.Name == v.Name || strings.HasPrefix(v.Name, strings.TrimSuffix(s.Name, "]")) && (s == m.cutPrior || s.Form == prior.LKJ))
		})
		p, q := parameters[j], posterior.Quantiles(slices.Clone(defaults.column(j)), 0.05, 0.5, 0.95)
		middle, spread := p.Q50, (p.Q95-p.Q5)/reach
		if p.Basis == fit.Point {
			middle, spread = p.Estimate, p.SE
		}
		// Two standard deviations, on whichever side a skewed posterior has.
		moved := middle > q[1]+1.2*(q[2]-q[1]) || middle < q[1]-1.2*(q[1]-q[0])
		text := fmt.Sprintf("%s (%.4g ± %.2g, against %.4g ± %.2g under the default priors)", v.Name, middle, spread, q[1], (q[2]-q[0])/reach)
		if given && (moved || spread < (q[2]-q[0])/reach/4) {
			own = append(own, text)
		} else if moved {
			others = append(others, text)
		}
	}
	named := append(own, others...)
	if named == nil {
		return ""
	} else if len(named) > most {
		named = append(named[:most], fmt.Sprintf("%d more", len(named)-most))
	}
	cure := "check that the priors are meant, and are in the columns' own units"
	if slices.ContainsFunc(own, func(text string) bool { return strings.HasPrefix(text, "intercept") }) && len(m.sums[0].B) > 0 {
		cure = "your prior on the intercept is at predictors of zero, so if it is meant at their means, centre them, as in I(x - mean(x))"
	}
	return fmt.Sprintf("your priors, more than the data, decide %s; %s", strings.Join(named, ", and "), cure)
}

// flat reports whether a continuous response is one value, which the mean can meet exactly.
func (m *Model) flat() bool {
	d := m.design
	return m.family.Outcome <= family.Logged && len(m.auxPrior) > 0 && d.Censored == nil && d.Offset == nil &&
		len(m.y) > 1 && slices.Min(m.y) == slices.Max(m.y) && (m.sums[0].HasLevel() || m.link.Apply(m.y[0]) == 0)
}

// checkSpread refuses a flat response, unless a prior of the user's may hold up its noise.
func (m *Model) checkSpread() error {
	if !m.flat() {
		return nil
	}
	noise, slots := m.family.Parameters[0], m.auxPrior[:1]
	if part := m.predicted(noise); part >= 0 {
		slots = m.sums[part].Slots()
	}
	if slices.ContainsFunc(slots, (*prior.Slot).Given) {
		return nil
	}
	return fmt.Errorf("%s has no spread: it is %g in every row, so its noise would fall to 0; check the column, or bound %s with --prior", m.design.Responses[0].Name, m.y[0], noise.Name)
}

// Collapse says in which rows of t the noise has fallen to nothing, or returns "".
// The likelihood has no bound there, so no sampler can help.
func (m *Model) Collapse(p *Posterior, t *table.Table) string {
	if m.family.Outcome > family.Logged {
		return ""
	}
	// tightness grows as a row's noise shrinks: it is the log density of its own
	// mean, in units of the response, or of that mean if the family is bounded.
	c, unit := p.Thinned(3).newCursor(m.design, 0), cmp.Or(stat.PopStdDev(m.y, nil), 1)
	tightness, means, logLik := make([]float64, len(m.y)), make([]float64, c.draws), make([]float64, c.draws)
	for i := range m.y {
		c.move(i)
		m.family.Means(means, &c.rows)
		c.rows.Y = means
		m.family.Log(logLik, family.LogLik, &c.rows)
		for s, mean := range means {
			if m.family.Support.Rule != "" {
				unit = mean
			}
			tightness[i] += (logLik[s] + math.Log(unit)) / float64(c.draws)
		}
	}
	top := slices.Max(tightness)
	rows := slices.DeleteFunc(subset.Sequence(len(m.y)), func(i int) bool { return !(tightness[i] > top-0.1) })
	if len(rows) == 0 {
		return ""
	}
	name, where, y := m.design.Responses[0].Name, t.Where(m.design.Rows[rows[0]]), subset.Pick(m.y, rows)
	switch constant := len(rows) > 1 && slices.Min(y) == slices.Max(y); {
	case constant && len(rows) == len(m.y) && top > math.Log(1e3):
		return fmt.Sprintf("%s has no spread: it is %g in every row, so its noise falls to 0; check the column", name, y[0])
	case constant && top > math.Log(1e3):
		return fmt.Sprintf("a group has no spread: %s is %g in all of its %d rows, from %s, so their noise falls to 0; leave those rows out, or give all groups one %s", name, y[0], len(rows), where, m.family.Parameters[0].Name)
	case top > math.Log(1e9):
		return fmt.Sprintf("the model fits %d rows exactly, from %s, so their noise falls to 0; check whether a predictor was computed from %s", len(rows), where, name)
	}
	return ""
}
