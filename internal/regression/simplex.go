package regression

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// readSimplex checks the formulas of the family's shares. If all but one have a formula, that one is the baseline.
func (m *Model) readSimplex() error {
	var all, free []string
	for _, a := range m.family.Parameters {
		if a.Role != family.Share {
			continue
		}
		all = append(all, a.Name)
		if !m.isFixed(a.Name) && !hasFormula(m.design, a.Name) {
			free = append(free, a.Name)
		}
	}
	switch fixed := slices.ContainsFunc(all, m.isFixed); {
	case len(free) == len(all):
		if all != nil {
			m.Notes = append(m.Notes, fmt.Sprintf("the prior of %s is dirichlet(1), which is uniform over shares that add up to 1", m.name(m.family.Simplex)))
		}
	case len(free) == 1 && !fixed:
		m.Fixed[free[0]] = 1
	case !slices.ContainsFunc(all, func(name string) bool { return !m.isFixed(name) }):
	default:
		return fmt.Errorf("%s count only in proportion to their sum; give a formula to all but one, or fix them all", strings.Join(all, ", "))
	}
	return nil
}

// simplex returns the positions of the family's shares, if they are sampled.
func (m *Model) simplex() (places []int) {
	for k, a := range m.family.Parameters {
		if a.Role == family.Share && m.auxPrior[k] != nil && !m.isFixed(a.Name) {
			places = append(places, k)
		}
	}
	return places
}

func (m *Model) writeSimplex(p *code.Program) {
	places, name := m.simplex(), m.family.Simplex
	if places == nil {
		return
	}
	p.Parameters.Add("simplex[%d] %s;", len(places), name)
	p.Priors.Add("target += dirichlet_lpdf(%s | rep_vector(1, %d));", name, len(places))
	for j, k := range places {
		p.Transformed.Add("real %s = %s;", m.family.Parameters[k].Name, code.Indexed(name, j))
	}
}

func (m *Model) startSimplex(start term.Start) {
	var shares []float64
	for _, k := range m.simplex() {
		shares = append(shares, m.auxPrior[k].Pick(start.Jitter()/2))
	}
	if shares != nil {
		floats.Scale(1/floats.Sum(shares), shares)
		start.Values[m.family.Simplex] = stan.Reals(shares)
	}
}

// learnKnots places those of a baseline hazard as brms does: at the median time, and a little outside the extremes.
func (m *Model) learnKnots() {
	if len(m.y) == 0 {
		return
	}
	q := posterior.Quantiles(slices.Clone(m.y), 0, 0.5, 1)
	margin := (q[2] - q[0]) / 50
	m.Variant.Knots = [3]float64{max(q[0]-margin, 0), q[1], q[2] + margin}
	m.Notes = append(m.Notes, "the baseline hazard is a spline among the table's times; predictions keep it at its average after the last")
}

// shown returns what users call a parameter of the family.
func (l *Layout) shown(a family.Parameter) string {
	if a.Index > 0 {
		return code.Indexed(l.name(l.family.Simplex), a.Index-1)
	}
	return l.name(a.Name)
}
