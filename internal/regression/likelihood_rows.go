package regression

import (
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// A batch is some rows of the design that one compiled form of the family scores.
type batch struct {
	form family.Form
	y    []float64 // of all rows, or the batch's one class
	rows []int
}

// batches sorts every so many of the rows that have any weight.
func (m *Model) batches(every int) (all []batch) {
	type kind struct {
		form  family.Form
		class float64
	}
	places := map[kind]int{}
	for i := 0; i < len(m.y); i += every {
		if m.design.Weights != nil && m.design.Weights[i] == 0 {
			continue
		}
		k, y := kind{form: form(m.design, i)}, m.y
		if m.family.Outcome.IsClass() {
			k.class, y = m.y[i], m.y[i:i+1]
		}
		at, ok := places[k]
		if !ok {
			at, places[k], all = len(all), len(all), append(all, batch{form: k.form, y: y})
		}
		all[at].rows = append(all[at].rows, i)
	}
	return all
}

// score stores in their places the weighted log likelihoods of some rows under
// linear predictors eta, and returns their sum.
func (p *pilot) score(dst []float64, batches []batch, eta [][]float64) (sum float64) {
	r := p.blankRows()
	r.Known = known(p.design)
	copy(r.Eta, eta)
	for k := range r.Cuts {
		r.Cuts[k] = p.cuts[k : k+1]
	}
	for k, a := range p.family.Parameters {
		r.Parameters[k] = p.aux[k : k+1]
		if part := p.predicted(a); part >= 0 {
			r.Parameters[k] = make([]float64, len(p.y))
			for _, b := range batches {
				for _, i := range b.rows {
					r.Parameters[k][i] = a.Link.Inverse(eta[part][i])
				}
			}
		}
	}
	for _, b := range batches {
		logLik := p.scratch[:len(b.rows)]
		r.Y, r.Pick = b.y, b.rows
		p.family.Log(logLik, b.form, &r)
		for k, i := range b.rows {
			if dst[i] = logLik[k]; p.design.Weights != nil {
				dst[i] *= p.design.Weights[i]
			}
			sum += dst[i]
		}
	}
	return sum
}

// total returns the log likelihood of all rows.
func (p *pilot) total() float64 { return p.score(p.spare, p.all, p.eta) }

// logLiks returns each row's log likelihood, with moved in place of one part's predictor.
func (p *pilot) logLiks(part int, moved []float64) []float64 {
	dst, eta := make([]float64, len(p.y)), slices.Clone(p.eta)
	eta[part] = moved
	p.score(dst, p.all, eta)
	return dst
}

// shifted is logLiks with the same shift in every row.
func (p *pilot) shifted(part int, shift float64) []float64 {
	simd.Affine(p.spare, 1, p.eta[part], shift)
	return p.logLiks(part, p.spare)
}

// derivatives returns each row's curvature, or 0 where that is convex, and its slope.
func (p *pilot) derivatives(part int, h float64) (w, slope []float64) {
	w, slope = make([]float64, len(p.y)), make([]float64, len(p.y))
	below, at, above := p.shifted(part, -h), p.shifted(part, 0), p.shifted(part, h)
	for i := range w {
		if curve := (2*at[i] - below[i] - above[i]) / (h * h); finite.Is(curve) {
			w[i], slope[i] = max(curve, 0), (above[i]-below[i])/(2*h)
		}
	}
	return w, slope
}
