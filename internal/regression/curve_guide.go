package regression

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
)

// guideCurve is [Model.guide] for a non-linear model. Backfitting cannot follow a
// curve, so its pilot is a short run without guides. If that fails the effects stay
// unguided, as they do in one of several responses, which cannot run alone.
func (m *Model) guideCurve(ctx context.Context) {
	wanted := !m.unguided && m.Response == "" && m.series() == nil
	m.unguided = true
	if m.guide(); !wanted || !m.HasEffects() {
		return
	}
	p, err := m.quickest(ctx, nil, nil, bayes.Sampling{Chains: 1}, 0)
	if err != nil {
		return
	}
	d, err := mcmc.Sample(ctx, p.Target(), mcmc.Settings{Chains: 1, Draws: 30, Warmup: 120, Thin: 1, Init: p.Init, Threads: 1})
	if err == nil {
		d, err = p.Generated.Present(d)
	}
	if err != nil {
		return
	}
	pilot := m.Posterior(d.Values)
	for part, s := range m.sums {
		if s.blocks == nil {
			continue
		}
		w, y := m.linearise(pilot, part)
		for k, b := range s.blocks {
			b.effects = make([]float64, b.size())
			b.align(w)
			b.gather(w, y)
			b.setPull(w, s.X, s.blocks[:k])
		}
	}
	m.unguided = false
}

// linearise returns each row's weight and working response in a part, less its offset, on average over some draws.
func (m *Model) linearise(p *Posterior, part int) (w, y []float64) {
	c, shift := m.newScorer(p), 0.0
	own, eta, logLik := c.parts[part], make(draws, p.draws), make(draws, p.draws)
	c.parts[part] = func(eta []float64, i int) {
		own(eta, i)
		simd.Affine(eta, 1, eta, shift)
	}
	w, y = make([]float64, len(m.y)), make([]float64, len(m.y))
	slopes, rows := make([]float64, len(m.y)), m.Rows(p)
	for i := range w {
		own(eta, i)
		mean, sd := stat.MeanStdDev(eta, nil)
		h, heights := sd/10, [3]float64{}
		weight, _ := rows.weight(i)
		for side := range heights {
			shift = h * float64(side-1)
			c.move(i)
			c.logLik(logLik, 0, i, weight)
			heights[side] = stat.Mean(logLik, nil)
		}
		if curvature := (2*heights[1] - heights[0] - heights[2]) / (h * h); finite.Is(curvature) {
			y[i], w[i], slopes[i] = mean, max(curvature, 0), (heights[2]-heights[0])/(2*h)
		}
	}
	floor := max(stat.Mean(w, nil)/1000, 1e-100)
	if !slices.Contains(m.curveParts(), part) { // as in [pilot.working]
		floor *= 1000
		clear(w)
	}
	for i := range w {
		w[i] = max(w[i], floor)
		y[i] += slopes[i] / w[i]
	}
	if offset := m.Parts[part].Of(m.design).Offset; offset != nil {
		simd.Axpy(y, -1, offset)
	}
	return w, y
}
