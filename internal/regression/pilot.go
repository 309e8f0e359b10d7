package regression

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/frame"
)

// A pilot is a rough penalised fit, about which the guides expand the
// likelihood. It takes the derivatives by differences, so it serves every family.
type pilot struct {
	*Model
	eta  [][]float64 // by part and row
	b    [][]float64 // by part, the intercept first
	aux  []float64   // of those that have no formula
	cuts []float64

	all            []batch
	spare, scratch []float64 // a number for each row
}

func newPilot(m *Model) *pilot {
	p := &pilot{Model: m, aux: make([]float64, len(m.auxPrior)), all: m.batches(1), spare: make([]float64, len(m.y)), scratch: make([]float64, len(m.y))}
	if m.cutPrior != nil {
		p.cuts = m.pilotCuts()
	}
	for part, t := range m.sums {
		p.eta, p.b = append(p.eta, make([]float64, len(m.y))), append(p.b, make([]float64, 1+t.X.Cols))
		if t.Level != nil {
			p.b[part][0] = t.Centre
		}
		copy(p.b[part], t.Rough)
		p.setPredictor(part)
		for _, block := range t.blocks {
			block.effects = make([]float64, block.size())
			for _, s := range block.scales {
				block.variances = append(block.variances, s.Start*s.Start)
			}
		}
	}
	for k, s := range m.auxPrior {
		if s != nil {
			p.aux[k] = s.Start
		}
	}
	return p
}

// pilotCuts returns the thresholds that a pilot's predictor is measured against.
func (m *Model) pilotCuts() []float64 {
	if m.roughCuts != nil {
		return slices.Clone(m.roughCuts)
	}
	return m.marginalCuts()
}

// setPredictor computes a part's predictor from its offset and coefficients.
func (p *pilot) setPredictor(part int) {
	eta, b := p.eta[part], p.b[part]
	clear(eta)
	copy(eta, p.Parts[part].Of(p.design).Offset)
	if simd.Affine(eta, 1, eta, b[0]); len(b) > 1 {
		linalg.AddAx(eta, p.sums[part].X, b[1:])
	}
}

// priorWidth returns the default scale of a part's level, for j = 0, or of its j-th coefficient.
func (p *pilot) priorWidth(part, j int) float64 {
	switch t := &p.sums[part]; {
	case j > 0:
		return t.Width() / t.Sizes[j-1]
	case p.sums[part].HasLevel():
		return 4 * t.Widest() // its tails are heavy
	default:
		return 1e-9 * t.Width()
	}
}

// information returns the precision of a part's level and coefficients, under row weights w and a ridge.
func (p *pilot) information(part int, w []float64, width func(j int) float64) linalg.Matrix {
	g := frame.LevelGram(p.sums[part].X, w)
	for j := range g.Rows {
		g.Row(j)[j] += math.Pow(width(j), -2)
	}
	return g
}

// working returns each row's weight, and the change in its predictor that it asks for.
func (p *pilot) working(part int) (w, change []float64) {
	h := p.sums[part].Unit / 1000
	if p.scaledGuide(part) && p.link == family.Identity {
		h = p.aux[0] / 100
	}
	if p.family.Kinked && part == 0 { // the differences must span many rows' kinks
		h = p.sums[part].Unit / 2
		if p.scaledGuide(part) && p.link == family.Identity {
			h = 2 * p.aux[0]
		}
	}
	w, change = p.derivatives(part, h)
	// Where the likelihood is flat or convex, Newton's step would have no bound.
	floor := max(simd.Sum(w)/float64(len(w))/50, 1e-100)
	if part >= p.means() || p.family.HeavyTails {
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
	if p.family.Normal && p.family.Outcome == family.Continuous && p.link == family.Identity && len(p.sums) == 1 && p.design.Censored == nil {
		// The guide of a single Gaussian block does not depend on the pilot.
		if rounds = 6; len(p.sums[0].blocks) == 1 && !p.sums[0].blocks[0].isFew() {
			return
		}
	}
	for range rounds {
		for part := range p.sums {
			p.improve(part)
		}
		p.fitAuxiliaries()
	}
}

// improve takes one step of backfitting, and one of EM for the variances.
func (p *pilot) improve(part int) {
	t := &p.sums[part]
	w, left := p.working(part)
	unknowns := [][]float64{p.b[part]}
	for _, b := range t.blocks {
		b.align(w)
		unknowns = append(unknowns, b.effects)
	}
	floor := p.total() - float64(len(slices.Concat(unknowns...))) // shrinking an effect may cost a little fit
	unknowns = append(unknowns, p.eta[part])
	before := slices.Concat(unknowns...)
	asked := slices.Clone(left)
	p.improveCoefficients(part, w, left)
	for _, b := range t.blocks {
		b.add(left, 1, b.effects)
		b.gather(w, left)
		b.shrink()
		b.add(left, -1, b.effects)
	}
	for i := range left {
		p.eta[part][i] += asked[i] - left[i]
	}
	for halvings := 0; halvings < 30 && !(p.total() >= floor); halvings++ { // Newton's step overshot
		was := before
		for _, x := range unknowns {
			floats.Scale(0.5, x)
			floats.AddScaled(x, 0.5, was[:len(x)])
			was = was[len(x):]
		}
	}
}

func (p *pilot) improveCoefficients(part int, w, left []float64) {
	const affordable = 2e10
	x, b := p.sums[part].X, p.b[part]
	if float64(len(b)*len(b))*float64(max(len(w), len(b))) > affordable {
		return
	}
	precision := p.information(part, w, func(j int) float64 { return p.priorWidth(part, j) })
	if !linalg.Cholesky(precision) {
		return
	}
	step, weighted := make([]float64, len(b)), make([]float64, len(w))
	simd.Mul(weighted, w, left)
	if step[0] = simd.Sum(weighted); len(b) > 1 {
		linalg.AddAtx(step[1:], x, weighted)
	}
	for j := 1; j < len(b); j++ {
		step[j] -= b[j] * math.Pow(p.priorWidth(part, j), -2)
	}
	linalg.CholeskySolveVec(precision, step)
	simd.Axpy(b, 1, step)
	simd.Affine(step, -1, step, 0)
	if simd.Affine(left, 1, left, step[0]); len(b) > 1 {
		linalg.AddAx(left, x, step[1:])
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
	const sampled = 500
	sample := p.batches(1 + len(p.y)/sampled)
	for k, s := range p.auxPrior {
		if s == nil {
			continue
		}
		l := p.family.Parameters[k].Link
		at := l.Apply(p.aux[k])
		best, _ := optimize.Maximise(func(x float64) float64 {
			p.aux[k] = s.Within(l.Inverse(x))
			return p.score(p.spare, sample, p.eta)
		}, at-1, at+1, 2, 0.05)
		p.aux[k] = s.Within(l.Inverse(best))
	}
}

// temper lowers the weights of a group's level whose likelihood falls more slowly
// than its curvature says, or on one side not at all, as with no events. A guide
// that trusted that curvature would make a funnel where the scale is large.
func (p *pilot) temper(part int, w, change []float64) {
	if part >= p.means() || p.scaledGuide(part) && p.design.Censored == nil {
		return
	}
	const reach = 3 // standard errors
	trust := slices.Repeat([]float64{1}, len(w))
	for _, b := range p.sums[part].blocks {
		if b.index == nil || b.members[0].Measure != nil { // whose levels pool their information
			continue
		}
		information, score, heights := make([]float64, b.levels), make([]float64, b.levels), make([][3]float64, b.levels)
		for i, j := range b.index {
			information[j], score[j] = information[j]+w[i], score[j]+w[i]*change[i]
		}
		for side := range 3 {
			moved := slices.Clone(p.eta[part])
			for i, j := range b.index {
				moved[i] += score[j]/information[j] + reach*float64(side-1)/math.Sqrt(information[j])
			}
			for i, logLik := range p.logLiks(part, moved) {
				heights[b.index[i]][side] += logLik
			}
		}
		for i, j := range b.index {
			if fall := heights[j][1] - max(heights[j][0], heights[j][2]); fall < reach {
				trust[i] = min(trust[i], max(fall/reach, 0.01))
			}
		}
	}
	simd.Mul(w, w, trust)
}
