package regression

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
)

// declare makes a slot for every parameter that takes a prior.
func (m *Model) declare() {
	shares := m.rowShares()
	for part := range m.Parts {
		m.sums = append(m.sums, sum{Sum: m.Parts[part].Sum(m.design)})
		m.sums[part].Shares = shares
	}
	m.declareCurve()
	m.declareThresholds()
	m.auxPrior = make([]*prior.Slot, len(m.family.Parameters))
	for k, a := range m.family.Parameters {
		if x, fixed := m.Fixed[a.Name]; fixed { // the bounds hold a pilot to it
			m.auxPrior[k] = &prior.Slot{Name: m.name(a.Name), Lower: x, Upper: x, Start: x}
		} else if m.predicted(a) < 0 {
			m.auxPrior[k] = &prior.Slot{Name: m.name(a.Name), Lower: a.Lower, Upper: a.Upper, Dist: prior.New(a.Prior.Name, a.Prior.Args...), Start: a.Start}
		}
	}
}

// isFree reports whether a parameter that has no formula has a prior of its own.
func (m *Model) isFree(a family.Parameter) bool {
	return !m.isFixed(a.Name) && m.tied[a.Name] == "" && a.Role != family.Share
}

// freeParameters yields the family's parameters that are sampled as they are, by their names in Stan.
func (m *Model) freeParameters(yield func(string, *prior.Slot) bool) {
	for k, a := range m.family.Parameters {
		if m.auxPrior[k] != nil && m.isFree(a) && !yield(a.Name, m.auxPrior[k]) {
			return
		}
	}
}

// slots lists them in the order in which their priors are shown.
func (m *Model) slots() (all []*prior.Slot) {
	if m.cutPrior != nil {
		all = append(all, m.cutPrior)
	}
	if m.gapPrior != nil {
		all = append(all, m.gapPrior)
	}
	for part := range m.means() {
		all = append(all, m.sums[part].Slots()...)
	}
	for _, part := range m.curveParts() {
		all = append(all, m.sums[part].Slots()...)
	}
	for k, a := range m.family.Parameters {
		if part := m.predicted(a); part >= 0 {
			all = append(all, m.sums[part].Slots()...)
		} else if m.isFree(a) {
			all = append(all, m.auxPrior[k])
		}
	}
	for part := range m.sums {
		all = append(all, m.sums[part].OtherSlots()...)
	}
	return all
}

// setFrames whitens what the user's priors leave to the defaults.
func (m *Model) setFrames(ctx context.Context) error {
	for part := 0; part < len(m.sums) && ctx.Err() == nil; part++ {
		m.sums[part].Whiten(&m.sums[0].Linear)
	}
	return ctx.Err()
}

// fillDefaults gives every parameter that lacks one a proper prior, which is weak on the scale of the data.
func (m *Model) fillDefaults() {
	if m.cutPrior != nil {
		m.cutPrior.Fill(m.sums[0].Where(), "student_t", 3, 0, 2*m.sums[0].Widest())
	}
	if m.gapPrior != nil {
		m.gapPrior.Fill("", "student_t", 3, 0, prior.ThreeDigits(4*m.sums[0].Widest()/float64(m.thresholds())))
	}
	for part := range m.sums {
		m.sums[part].FillDefaults()
	}
}

// checkGiven refuses defaults that would rest on a response which the table lacks.
func (m *Model) checkGiven() error {
	var needed []string
	for _, s := range m.slots() {
		scaled := (m.link == family.Identity || m.link.Slope != nil) && s.Form != prior.LKJ
		if k := slices.Index(m.auxPrior, s); k >= 0 {
			scaled = m.family.Parameters[k].Role.HasUnits()
		}
		if !s.Given() && (scaled || !m.link.CDF && slices.ContainsFunc(m.sums, func(t sum) bool { return t.Level == s })) {
			needed = append(needed, s.Name)
		}
	}
	if needed != nil {
		return fmt.Errorf("the response has no values, and the default priors of %s take their scale from it; give each of those with --prior", spell.List(needed))
	}
	return nil
}

// jointPriors says in words what the list of margins cannot.
func (m *Model) jointPriors() (notes []string) {
	for part := range m.sums {
		if note := m.sums[part].JointPrior(); note != "" && (m.Parts[part].Class == "" || part == 0) {
			notes = append(notes, note)
		}
	}
	return notes
}

// priorDraws returns a sample of the marginal priors of the leading parameters, for a picture.
func priorDraws(models []*Model, rng *rand.Rand) *posterior.Draws {
	d := &posterior.Draws{Chains: 1, PerChain: prior.SampleSize}
	for _, m := range models {
		drawn := map[string][]float64{}
		for _, s := range m.freeParameters {
			drawn[s.Name] = s.Draws(rng)
		}
		for part := range m.sums {
			m.sums[part].DrawPrior(drawn, rng)
		}
		for _, v := range m.variables {
			if x := drawn[v.Name]; x != nil && len(d.Variables) < term.Pictured {
				d.Variables, d.Values = append(d.Variables, density.Variable{Name: v.Name}), append(d.Values, x...)
			}
		}
	}
	return d
}
