package multilevel

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/linalg"
	"github.com/occam-bayes/occam/internal/simd"
)

// A pilot is a rough penalised fit, about which the guides expand the
// likelihood. It takes the derivatives by differences, so it serves every family.
type pilot struct {
	*Model
	eta [][]float64 // by part and row
	b   [][]float64 // by part, the intercept first
	aux [2]float64
	row row
}

func newPilot(m *Model) *pilot {
	p := &pilot{Model: m, row: row{link: m.link, eta: make([]float64, m.means()), trials: 1}}
	if m.cutPrior != nil {
		p.row.cuts = m.marginalCuts()
	}
	for i, t := range m.terms {
		eta, b := make([]float64, len(m.y)), make([]float64, 1+len(t.b))
		if copy(eta, m.Parts[i].of(m.design).Offset); t.intercept != nil {
			simd.Affine(eta, 1, eta, t.intercept.start)
		}
		for _, block := range t.blocks {
			block.effects = make([]float64, block.size())
			if block.index == nil {
				block.variances = []float64{t.unit * t.unit}
			}
			for _, n := range block.groups {
				for _, sd := range t.sd[n] {
					block.variances = append(block.variances, sd.start*sd.start)
				}
			}
		}
		p.eta, p.b = append(p.eta, eta), append(p.b, b)
	}
	for k, s := range m.auxPrior {
		if s != nil {
			p.aux[k] = s.start
		}
	}
	return p
}

// logLik returns row i's log likelihood, with one part's predictor shifted.
func (p *pilot) logLik(i, part int, shift float64) float64 {
	r, saved := &p.row, p.eta[part][i]
	p.eta[part][i] += shift
	for k := range r.eta {
		r.eta[k] = p.eta[k][i]
	}
	r.aux = p.aux
	for k, a := range p.family.aux {
		if p.auxPrior[k] == nil {
			r.aux[k] = a.link.inverse(p.eta[p.predicted(a)][i])
		}
	}
	p.eta[part][i] = saved
	return p.family.observe(p.design, i, p.y[i], r)
}

// working returns each row's weight, and the change in its predictor that it asks for.
func (p *pilot) working(part int) (w, change []float64) {
	w, change = make([]float64, len(p.y)), make([]float64, len(p.y))
	h := p.terms[part].unit / 1000
	if p.scaledGuide(part) && p.link == identity {
		h = p.aux[0] / 100
	}
	for i := range w {
		below, at, above := p.logLik(i, part, -h), p.logLik(i, part, 0), p.logLik(i, part, h)
		if curve := (2*at - below - above) / (h * h); curve-curve == 0 {
			w[i], change[i] = max(curve, 0), (above-below)/(2*h)
		}
	}
	// Where the likelihood is flat or convex, Newton's step would have no bound.
	floor := max(simd.Sum(w)/float64(len(w))/50, 1e-100)
	if part >= p.means() || p.family.heavyTails {
		// Here the curvature swings with each residual, and a guide built on it suits
		// only the pilot's own residuals. Fisher scoring takes its mean.
		floor *= 50
		clear(w)
	}
	if part >= p.means() {
		floor = max(floor, 0.1) // for a Gaussian's log scale the mean is 2
	}
	for i := range w {
		w[i] = max(w[i], floor)
		change[i] /= w[i]
	}
	return w, change
}

func (p *pilot) fit() {
	rounds := 15
	if p.family == families[0] && p.link == identity && len(p.terms) == 1 && p.design.Censored == nil {
		// The guide of a single Gaussian block does not depend on the pilot.
		if rounds = 6; len(p.terms[0].blocks) == 1 {
			return
		}
	}
	for range rounds {
		for part := range p.terms {
			p.improve(part)
		}
		p.fitAuxiliaries()
	}
}

// improve takes one step of backfitting, and one of EM for the variances.
func (p *pilot) improve(part int) {
	t := &p.terms[part]
	w, left := p.working(part)
	if p.link != identity || !p.scaledGuide(part) {
		for i := range left {
			left[i] = min(max(left[i], -4*t.unit), 4*t.unit)
		}
	}
	asked := slices.Clone(left)
	p.improveCoefficients(part, w, left)
	for _, b := range t.blocks {
		for i := range left {
			left[i] += b.sum(i, b.effects)
		}
		b.gather(w, left)
		b.shrink()
		for i := range left {
			left[i] -= b.sum(i, b.effects)
		}
	}
	for i := range left {
		p.eta[part][i] += asked[i] - left[i]
	}
}

func (p *pilot) improveCoefficients(part int, w, left []float64) {
	const chunk, affordable = 256, 1e9
	t, x, b := &p.terms[part], p.Parts[part].of(p.design).X, p.b[part]
	k := len(b)
	if float64(k*k)*float64(len(w)) > affordable {
		k = 1
	}
	fill := func(dst []float64, i int) {
		if dst[0] = 1; k > 1 {
			simd.AddScaled(dst[1:], x.RawRowView(i), -1, t.means)
		}
	}
	gram, step, rows := linalg.New(k, k), make([]float64, k), linalg.New(chunk, k)
	for from := 0; from < len(w); from += chunk {
		n := min(chunk, len(w)-from)
		for i := range n {
			r := rows.Row(i)
			fill(r, from+i)
			simd.Axpy(step, w[from+i]*left[from+i], r)
			simd.Affine(r, math.Sqrt(w[from+i]), r, 0)
		}
		linalg.AddAtA(gram, 1, rows.RowRange(0, n))
	}
	for j := range k {
		width := defaultWidth * t.unit
		if j > 0 {
			width = 2 * defaultWidth * t.b[j-1].reach * float64(len(t.b))
		} else if t.intercept == nil {
			width *= 1e-9
		}
		gram.Row(j)[j] += 1 / (width * width)
		step[j] -= b[j] / (width * width)
	}
	if !linalg.Cholesky(gram) {
		return
	}
	linalg.CholeskySolveVec(gram, step)
	simd.Axpy(b[:k], 1, step)
	for i := range left {
		fill(rows.Row(0), i)
		left[i] -= simd.Dot(rows.Row(0), step)
	}
}

// shrink sets the effects to their conditional means, and the variances to
// their mean squares.
func (b *block) shrink() {
	q := b.width
	precision, mean, squares := linalg.New(q, q), make([]float64, q), make([]float64, q)
	for j := range b.levels {
		copy(precision.Data, b.information[j*q*q:])
		for k := range q {
			precision.Row(k)[k] += 1 / b.variances[k]
			mean[k] = b.score[k*b.levels+j]
		}
		if !linalg.Cholesky(precision) {
			continue
		}
		linalg.CholeskySolveVec(precision, mean)
		linalg.CholeskyInvert(precision)
		for k, x := range mean {
			b.effects[k*b.levels+j] = x
			squares[k] += (x*x + precision.At(k, k)) / float64(b.levels)
		}
	}
	for k, square := range squares {
		b.variances[k] = max(square, b.variances[k]/100)
	}
}

func (p *pilot) fitAuxiliaries() {
	const sample = 500
	for k, s := range p.auxPrior {
		if s == nil {
			continue
		}
		l := p.family.aux[k].link
		at := l.apply(p.aux[k])
		best, _ := learn.Maximise(func(x float64) (sum float64) {
			p.aux[k] = s.within(l.inverse(x))
			for i := 0; i < len(p.y); i += 1 + len(p.y)/sample {
				sum += p.logLik(i, 0, 0)
			}
			return sum
		}, at-1, at+1, 2, 0.05)
		p.aux[k] = s.within(l.inverse(best))
	}
}
