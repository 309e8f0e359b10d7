package multilevel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/linalg"
	"github.com/occam-bayes/occam/internal/optimize"
	"github.com/occam-bayes/occam/internal/simd"
)

// setScales finds each part's centre and unit, on which the default priors rest.
func (m *Model) setScales(ctx context.Context) error {
	if len(m.design.Responses) == 0 {
		m.setScale(0, 1, 1)
		return nil
	}
	centre, unit, residual := m.responseScale()
	m.setScale(centre, unit, residual)
	if m.design.Censored != nil && slices.Contains(m.design.Censored, 0) {
		// What was recorded understates the spread, and misplaces the middle.
		p := newPilot(m)
		p.climb(ctx, false)
		if m.terms[0].level != nil {
			centre = p.b[0][0]
		}
		if len(m.family.aux) > 0 && m.family.aux[0].name == sigma.name {
			p.logLik(0, 0, 0)
			if residual = max(residual, p.row.aux[0]); m.link == identity {
				unit = max(unit, residual)
			}
		}
		m.setScale(centre, unit, residual)
	}
	// The response's spread bounds an effect only under the identity link.
	unbounded := func(part int) bool {
		return m.terms[part].rank > 0 && (part >= m.means() || m.link != identity || m.design.Censored != nil)
	}
	var p *pilot
	for part := range m.terms {
		if unbounded(part) {
			if p == nil {
				p = newPilot(m)
				p.climb(ctx, true)
			}
			m.terms[part].unit = max(m.terms[part].unit, p.signal(part))
		}
	}
	return ctx.Err()
}

func (m *Model) setScale(centre, unit, residual float64) {
	w, shares := m.rowShares(), []float64(nil)
	if m.family.outcome == unordered {
		shares = m.classShares()
	}
	for part := range m.means() {
		t := &m.terms[part]
		if t.centre, t.unit = centre, unit; shares != nil {
			t.centre = math.Log(shares[part+1] / shares[0])
		}
	}
	if m.terms[0].level == nil && m.link == identity {
		residual = math.Hypot(residual, centre)
	}
	for k, a := range m.family.aux {
		if a.name == sigma.name {
			a.start = residual
		}
		if part := m.predicted(a); part >= 0 {
			t := &m.terms[part]
			if t.centre, t.unit = a.link.apply(a.start), 1; m.Parts[part].of(m.design).Offset != nil {
				t.centre -= stat.Mean(m.Parts[part].of(m.design).Offset, w)
			}
		} else {
			m.auxPrior[k].start = a.start
		}
	}
	for part := range m.terms {
		if t := &m.terms[part]; t.level == nil { // the other terms must also reach the centre
			t.unit = math.Hypot(t.unit, t.centre)
		}
	}
}

// responseScale returns a typical value of the mean's linear predictor less its
// offset, a large change in it, and a large residual.
func (m *Model) responseScale() (centre, unit, residual float64) {
	d, o := m.design, m.family.outcome
	if o > binary {
		return 0, 1, 1
	}
	y, w, n := slices.Clone(m.y), m.rowShares(), floats.Sum(m.rowCounts())
	for i := range y {
		if o == logged {
			y[i] = math.Log(y[i])
		} else if o == successes {
			y[i] /= max(d.Trials[i], 1)
		}
		if d.Offset != nil && m.link == identity {
			y[i] -= d.Offset[i]
		}
	}
	mean, sd := stat.PopMeanStdDev(y, w)
	if !(sd > 1e-14*math.Abs(mean)) {
		sd = cmp.Or(math.Abs(mean), 1)
	}
	switch o {
	case binary, successes:
		mean, sd = (n*mean+0.5)/(max(n, 1)+1), 0.5
	case count:
		mean += 0.5 / n
	}
	if m.link == identity {
		return mean, sd, sd
	} else if m.link == logLink && mean <= 0 {
		mean = sd
	}
	if centre = m.link.apply(mean); d.Offset != nil {
		centre -= typicalOffset(d.Offset, w, m.link == logLink)
	}
	return centre, 1, sd
}

// typicalOffset returns the mean of x or, if logs is set, the log of the mean of its exponentials.
func typicalOffset(x, w []float64, logs bool) float64 {
	mean := stat.Mean(x, w)
	if !logs {
		return mean
	}
	sum := 0.0
	for i, v := range x {
		sum += w[i] * math.Exp(min(v-mean, 50))
	}
	return mean + math.Log(sum)
}

// classShares returns each class's share of the rows, after half a row more of each.
func (m *Model) classShares() []float64 {
	counts := slices.Repeat([]float64{0.5}, len(m.Classes))
	for i, n := range m.rowCounts() {
		counts[int(m.y[i])] += n
	}
	floats.Scale(1/floats.Sum(counts), counts)
	return counts
}

// marginalCuts returns the thresholds that give each class its share of the rows.
func (m *Model) marginalCuts() []float64 {
	cuts := m.classShares()[:m.thresholds()]
	for k, below := range floats.CumSum(cuts, cuts) {
		cuts[k] = m.link.apply(below)
	}
	return cuts
}

// vague is the scale, in a part's units, of the ridge that keeps a separated likelihood from rising for ever.
const vague = 1000

// climb maximises the likelihood over the levels and the auxiliaries, and if asked
// over the coefficients. It leaves out the effects. Where it cannot start, it stays.
func (p *pilot) climb(ctx context.Context, coefficients bool) {
	// A knob is one unknown: how to set it, where its ridge lies, and a fair step.
	type knob struct {
		set               func(float64)
		home, step, ridge float64
	}
	var knobs []knob
	firsts := make([]int, len(p.terms)+1)
	for part, t := range p.terms {
		for j := range p.b[part] {
			if j == 0 || coefficients {
				step := t.unit
				if j > 0 {
					step /= t.sizes[j-1]
				}
				knobs = append(knobs, knob{func(x float64) { p.b[part][j] = x }, p.b[part][j], step, vague * step})
			}
		}
		firsts[part+1] = len(knobs)
	}
	for k, s := range p.auxPrior {
		if s != nil {
			l := p.family.aux[k].link
			knobs = append(knobs, knob{func(x float64) { p.aux[k] = l.inverse(x) }, l.apply(s.start), 1, 5})
		}
	}
	if cuts := slices.Clone(p.row.cuts); len(cuts) > 1 {
		knobs = append(knobs, knob{func(x float64) { floats.ScaleTo(p.row.cuts, math.Exp(x), cuts) }, 0, 1, 5})
	}
	place := func(x []float64) {
		for j, k := range knobs {
			k.set(x[j])
		}
		for part := range p.terms {
			p.setPredictor(part)
		}
	}
	const h = 1e-4
	slope := make([]float64, len(p.y))
	objective := func(grad, x []float64) (loss float64) {
		place(x)
		clear(grad)
		for part, t := range p.terms {
			loss = 0
			for i := range slope {
				below, above := p.logLik(i, part, -h*t.unit), p.logLik(i, part, h*t.unit)
				slope[i], loss = (below-above)/(2*h*t.unit), loss-(below+above)/2
			}
			if p.hasLevel(part) {
				grad[firsts[part]] = simd.Sum(slope)
			}
			if coefficients && t.x.Cols > 0 {
				linalg.AddAtx(grad[firsts[part]+1:firsts[part+1]], t.x, slope)
			}
		}
		for j, k := range knobs {
			for side := -1.0; side <= 1 && j >= firsts[len(p.terms)]; side += 2 {
				k.set(x[j] + side*h)
				for i := range p.y {
					grad[j] -= side * p.logLik(i, 0, 0) / (2 * h)
				}
			}
			k.set(x[j])
			z := (x[j] - k.home) / k.ridge
			loss, grad[j] = loss+z*z/2, grad[j]+z/k.ridge
		}
		return loss
	}
	last, slow := math.Inf(1), 0
	search := optimize.LBFGS{MaxIterations: 200, Observe: func(_ []float64, loss float64) bool {
		if slow++; last-loss > 1e-4 {
			slow = 0
		}
		last = loss
		return slow < 3
	}}
	var x []float64
	for _, k := range knobs {
		x, search.Scale = append(x, k.home), append(search.Scale, k.step)
	}
	_, _ = search.Minimize(ctx, objective, x)
	place(x)
}

// signal returns the size of the effects that the data establish for a part's
// whitened columns: along each axis of their error, the estimate less its
// standard error. An axis of separation has no estimate, and adds nothing.
func (p *pilot) signal(part int) (size float64) {
	t := &p.terms[part]
	estimate := p.b[part][1:][:t.rank]
	if floats.Norm(estimate, 2) <= t.unit {
		return 0
	}
	w, _ := p.derivatives(part, t.unit/1000)
	covariance := p.information(part, w, func(j int) float64 { return vague * p.priorWidth(part, j) })
	var e linalg.Eigen
	if !linalg.Cholesky(covariance) {
		return 0
	}
	linalg.CholeskyInvert(covariance)
	e.Factorize(covariance.Slice(1, 1+t.rank, 1, 1+t.rank))
	for j, variance := range e.Values {
		if se := math.Sqrt(max(variance, 0)); se < vague*t.unit/10 {
			size = math.Hypot(size, max(0, math.Abs(simd.Dot(e.Vectors.Row(j), estimate))-se))
		}
	}
	return size
}
