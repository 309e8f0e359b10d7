package regression

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/posterior"
)

// suit fits a parameter's start to the response, and its default prior if it has a slot.
func (m *Model) suit(a *family.Parameter, s *prior.Slot) {
	if s == nil || m.isFixed(a.Name) {
		s = prior.Positive(a.Name) // to no effect
	}
	if a.Role == family.Scale {
		a.Start = m.residual / 2
		s.Fill("", "student_t", 3, 0, prior.ThreeDigits(m.residual))
	}
	if len(m.design.Responses) == 0 {
		return
	}
	switch a.Role {
	case family.Plain:
		if m.design.Exposure != nil && a.Link == family.Log { // a shape is per unit of exposure
			typical := stat.GeometricMean(m.design.Exposure, m.rowShares())
			a.Start /= typical
			s.Fill("", "lognormal", prior.Rounded(a.Prior.Args[0]-math.Log(typical), 1), a.Prior.Args[1])
		}
	case family.Multiple:
		mean := stat.Mean(m.linearResponse())
		a.Start *= mean
		s.Fill("", "lognormal", prior.Rounded(a.Prior.Args[0]+math.Log(mean), 1), a.Prior.Args[1])
	case family.Shift:
		shift, least := m.roughShift()
		a.Start, s.Upper = shift, min(s.Upper, least)
		s.Fill("below the least response", "uniform", 0, least)
	case family.Skew:
		if y, _ := m.linearResponse(); stat.Skew(y, nil) < 0 {
			a.Start = -a.Start
		}
	}
}

// roughShift returns the shift that makes the logs of the extremes and the median evenly spaced,
// and the least value that some row is known not to exceed. Both are 0 if the family has no shift.
func (m *Model) roughShift() (shift, least float64) {
	if !m.family.Has(family.Shift) {
		return 0, 0
	}
	least = slices.Max(slices.Concat(m.y, m.design.End))
	for i, y := range m.y {
		if form := form(m.design, i); form == family.LogBetween {
			least = min(least, m.design.End[i])
		} else if form != family.LogAbove {
			least = min(least, y)
		}
	}
	q := posterior.Quantiles(slices.Clone(m.y), 0.5, 1)
	below, above := q[0]-least, q[1]-q[0]
	if below <= 0 || above <= below {
		return least / 2, least
	}
	return max(least-below*below/(above-below), least/10), least
}

// needsClimb reports whether the family's starts are too rough without a pilot fit.
func (m *Model) needsClimb() bool {
	return m.family.Kinked || m.family.Circular || m.family.Wide == family.Shares || slices.ContainsFunc(m.family.Parameters, func(a family.Parameter) bool { return a.Role > family.Scale })
}

// renewStarts finds starts for a new response, where those of the old one would not do:
// a shift must lie below it, and a mixture's parts must split it.
func (m *Model) renewStarts() {
	var p *pilot
	if m.family.Components != nil {
		for part := range m.sums {
			m.sums[part].blocks = nil // a pilot would alter them, and they are guided anew
		}
		p = m.splitPilot(context.Background())
		for part := range m.sums {
			m.sums[part].Rough = p.b[part]
		}
	}
	m.auxPrior = slices.Clone(m.auxPrior)
	for k, s := range m.auxPrior {
		if s == nil {
			continue
		}
		moved := *s
		if m.auxPrior[k] = &moved; p != nil {
			moved.Start = s.Within(p.aux[k])
		} else if m.family.Parameters[k].Role == family.Shift {
			start, least := m.roughShift()
			moved.Upper = min(s.Upper, least) // beyond which the likelihood is 0
			moved.Start = moved.Within(start)
		}
	}
}
