package regression

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
)

// setScales finds each part's centre and unit, on which the default priors rest.
func (m *Model) setScales(ctx context.Context) error {
	if len(m.design.Responses) == 0 {
		m.setScale(0, 1, 1)
		return nil
	}
	centre, unit, residual := m.responseScale()
	m.setScale(centre, unit, residual)
	if m.family.Components == nil && (m.design.Truncated() || slices.Contains(m.design.Censored, 0) || slices.Contains(m.design.Censored, formula.Interval)) {
		// What was recorded understates the spread, and misplaces the middle.
		p := newPilot(m)
		if m.design.Truncated() { // the likelihood may rise for ever as the middle leaves the bounds
			p.climb(ctx, false, 1)
		} else {
			p.climb(ctx, false, vague)
		}
		if m.sums[0].Level != nil {
			centre = p.b[0][0]
		}
		if len(m.auxPrior) > 0 && m.family.Parameters[0].Role == family.Scale {
			scale := p.aux[0]
			if a := m.family.Parameters[0]; m.auxPrior[0] == nil {
				scale = a.Link.Inverse(p.eta[m.predicted(a)][0])
			}
			if residual = max(residual, scale); m.link == family.Identity {
				unit = max(unit, residual)
			}
		}
		m.setScale(centre, unit, residual)
	}
	// The response's spread bounds an effect only under the identity link.
	unbounded := func(part int) bool {
		return m.sums[part].Rank > 0 && (part >= m.means() || m.link != family.Identity || m.design.Censored != nil || m.design.Truncated())
	}
	if !m.needsClimb() && !slices.ContainsFunc(subset.Sequence(len(m.sums)), unbounded) {
		return ctx.Err()
	}
	p, extreme := newPilot(m), false
	undoing := p.cancelOffset()
	if m.family.Components != nil {
		p = m.splitPilot(ctx)
	} else {
		p.climb(ctx, true, vague)
	}
	for part := range m.sums {
		if t := &m.sums[part]; unbounded(part) {
			white := p.b[part][1:][:t.Rank]
			// A column may cancel an offset, and with no events the data cannot show that.
			longer, shorter := p.established(part), undoing[part]
			if floats.Norm(shorter, 2) > floats.Norm(longer, 2) {
				longer, shorter = shorter, longer
			}
			t.Widen(longer, white, shorter)
			t.Widen(shorter, white)
			extreme = extreme || floats.Norm(white, 2) > t.Width()
		}
	}
	if extreme { // separated, so no place to start from
		p.climb(ctx, true, 1)
	}
	for part := range m.sums {
		m.sums[part].Rough = p.b[part]
	}
	m.roughCuts = p.cuts
	for k, s := range m.auxPrior {
		if s != nil {
			s.Start = s.Within(p.aux[k])
		}
	}
	return ctx.Err()
}

// scalePrior returns the slot of the residual's scale, or nil if it has a formula or the family has none.
func (m *Model) scalePrior() *prior.Slot {
	if !m.family.HasScale() {
		return nil
	}
	return m.auxPrior[0]
}

func (m *Model) setScale(centre, unit, residual float64) {
	w, shares := m.rowShares(), []float64(nil)
	if m.family.Outcome == family.Unordered {
		shares = m.classShares()
	}
	for part := range m.means() {
		t := &m.sums[part]
		if t.Centre, t.Unit = centre, unit; shares != nil {
			t.Centre = math.Log(shares[part+1] / shares[0])
		}
	}
	if m.sums[0].Level == nil && m.link == family.Identity {
		residual = math.Hypot(residual, centre)
	}
	m.residual = residual
	for k, a := range m.family.Parameters {
		m.suit(&a, m.auxPrior[k])
		if part := m.predicted(a); part >= 0 {
			t := &m.sums[part]
			if t.Centre, t.Unit = a.Link.Apply(a.Start), 1; m.Parts[part].Of(m.design).Offset != nil {
				t.Centre -= stat.Mean(m.Parts[part].Of(m.design).Offset, w)
			}
			if a.Lower >= 0 && a.Link != family.Log && !a.Link.CDF { // the predictor is in the parameter's own units
				t.Unit = a.Start
			}
		} else if s := m.auxPrior[k]; !m.isFixed(a.Name) {
			s.Start = a.Start
		}
	}
	for part := range m.sums {
		if t := &m.sums[part]; t.Level == nil { // the other terms must also reach the centre
			t.Unit = math.Hypot(t.Unit, t.Centre)
		}
	}
}

// responseScale returns a typical value of the mean's linear predictor less its
// offset, a large change in it, and a large residual.
func (m *Model) responseScale() (centre, unit, residual float64) {
	d, o := m.design, m.family.Outcome
	if !o.HasMean() || m.family.Circular {
		return 0, 1, 1
	}
	y, w := m.linearResponse()
	n := floats.Sum(m.rowCounts())
	if d.Exposure != nil {
		n = floats.Dot(m.rowCounts(), d.Exposure)
	}
	mean, sd := stat.PopMeanStdDev(y, w)
	if m.family.Typical != nil {
		mean = m.family.Typical(mean)
	}
	if d.SE != nil { // studies may agree by chance
		sd = max(sd, stat.Mean(d.SE, w))
	}
	if !(sd > 1e-14*math.Abs(mean)) {
		sd = cmp.Or(math.Abs(mean), 1)
	}
	if m.family.Has(family.Shift) { // the shift trades against the size of every effect
		sd = max(sd, 1)
	}
	switch o {
	case family.Binary, family.Successes:
		mean, sd = (n*mean+0.5)/(max(n, 1)+1), 0.5
	case family.Count:
		mean += 0.5 / n
	}
	if m.link == family.Identity {
		return mean, sd, sd
	} else if finite.Not(m.link.Apply(mean)) {
		mean = sd
	}
	if centre = m.link.Apply(mean); d.Offset != nil {
		centre -= typicalOffset(d.Offset, w, m.link == family.Log)
	}
	if m.link.Slope != nil {
		return centre, sd * m.link.Slope(mean), sd
	}
	return centre, 1, sd
}

// linearResponse returns the response as the mean's predictor sees it, but for the link, and each row's share in that.
func (m *Model) linearResponse() (y, w []float64) {
	d, f := m.design, m.family
	y, w = slices.Clone(m.y), m.rowShares()
	shift, least := m.roughShift()
	for i := range y {
		if form(d, i) == family.LogBetween {
			y[i] = (y[i] + d.End[i]) / 2
		}
		if f.Apart != nil && f.Apart(y[i]) || !f.Outcome.IsDiscrete() && !f.Support.Allows(y[i]) {
			y[i], w[i] = 0.5, 0
		}
		switch {
		case f.Outcome == family.Logged:
			y[i] = math.Log(max(y[i]-shift, (least-shift)/2))
		case f.Outcome == family.Successes:
			y[i] /= max(d.Trials[i], 1)
		case d.Exposure != nil:
			y[i], w[i] = y[i]/d.Exposure[i], w[i]*d.Exposure[i]
		}
		if d.Offset != nil && m.link == family.Identity {
			y[i] -= d.Offset[i]
		}
	}
	if sum := floats.Sum(w); sum == 0 {
		w = m.rowShares()
	} else if math.Abs(sum-1) > 1e-9 {
		floats.Scale(1/sum, w)
	}
	return y, w
}

// typicalOffset returns the mean of x or, if logs is set, the log of the mean of its exponentials.
func typicalOffset(x, w []float64, logs bool) float64 {
	mean := stat.Mean(x, w)
	if !logs {
		return mean
	}
	sum := 0.0
	for i, v := range x {
		sum += w[i] * math.Exp(min(v-mean, 600))
	}
	return mean + math.Log(sum)
}

// classShares returns each class's share of the rows, after half a row more of each.
func (m *Model) classShares() []float64 {
	counts := slices.Repeat([]float64{0.5}, len(m.Classes))
	for i, n := range m.rowCounts() {
		if m.family.Wide == family.Narrow {
			counts[int(m.y[i])] += n
		} else if row := wideRow(m.design, i); floats.Sum(row) > 0 {
			floats.AddScaled(counts, n/floats.Sum(row), row)
		}
	}
	floats.Scale(1/floats.Sum(counts), counts)
	return counts
}

// marginalCuts returns the thresholds that give each class its share of the rows.
func (m *Model) marginalCuts() []float64 {
	shares, cuts := m.classShares(), make([]float64, m.thresholds())
	for k := range cuts {
		cuts[k] = m.family.Cut(m.link, shares, k)
	}
	return cuts
}
