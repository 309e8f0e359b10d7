package regression

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// explain records the shares of the variance that the model and its groups account for.
func (m *Model) explain(f *fit.Fit, p *Posterior) {
	record := func(name, meaning string, draws []float64) {
		if mean := stat.Mean(draws, nil); !math.IsNaN(mean) {
			fitting.SetMetric(f, name, mean)
			f.AddShare(name, meaning, draws)
		}
	}
	record(m.name("r2"), "", m.r2(p))
	noise, scale := m.noiseVariance(p)
	names, variances := m.Parts[0].MeanVariances(m.design, p.seeded(0))
	if noise == nil || names == nil || len(m.Parts[0].Structured) > 0 || m.Parts[0].Bent() {
		return
	}
	between := make([]float64, p.draws)
	for _, variance := range variances {
		simd.Axpy(between, 1, variance)
	}
	simd.Axpy(noise, 1, between)
	simd.Div(between, between, noise)
	record(m.name("icc"), scale, between)
	for k := 0; k < len(names) && len(names) > 1; k++ {
		simd.Div(variances[k], variances[k], noise)
		record(m.name("icc")+"["+names[k]+"]", scale, variances[k])
	}
}

// latentVariances has, by link, that of the noise whose sign makes a binary response.
var latentVariances = map[string]float64{"logit": math.Pi * math.Pi / 3, "probit": 1, "cloglog": math.Pi * math.Pi / 6}

// noiseVariance returns that of a row about its linear predictor, in each draw, and
// names its scale. It is nil where there is no one such number.
func (m *Model) noiseVariance(p *Posterior) (variance []float64, scale string) {
	switch f := m.family; {
	case f == family.Bernoulli, f == family.Binomial, f.Outcome == family.Ordered && f.Sorted:
		if v, ok := latentVariances[m.Link]; ok {
			return slices.Repeat([]float64{v}, p.draws), "on the latent scale"
		}
	case (f == family.Gaussian || f == family.Lognormal) && m.link == family.Identity && len(m.Parts) == 1 && len(m.Parts[0].Specials) == 0:
		variance = slices.Clone(p.newCursor(m.design, 0).rows.Parameters[0])
		if simd.Mul(variance, variance, variance); f == family.Lognormal {
			scale = "on the log scale"
		}
	}
	return variance, scale
}

// r2 returns Var(fit) / (Var(fit) + Var(residual)) in some of the draws, as in Gelman,
// Goodrich, Gabry and Vehtari (2019), over a sample of many rows. It is nil for classes
// and for a censored response.
func (m *Model) r2(p *Posterior) (draws []float64) {
	const mostRows, mostCells = 20_000, 1 << 18
	if !m.family.Outcome.HasMean() || m.family.Circular || m.design.Censored != nil || len(m.y) < 2 {
		return nil
	}
	rows := subset.Sequence(len(m.y))
	if len(rows) > mostRows {
		rows = seeded.Rand(0, 0).Perm(len(rows))[:mostRows]
	}
	p = p.Thinned(min(1000, max(100, mostCells/len(rows))))
	c, n := p.newCursor(m.design, 0), len(rows)
	fitted, residual, weights := make([]float64, p.draws*n), make([]float64, n), []float64(nil)
	means := make([]float64, p.draws)
	for at, i := range rows {
		c.move(i)
		m.family.Means(means, &c.rows)
		for s, mean := range means {
			fitted[s*n+at] = mean
		}
	}
	if m.design.Weights != nil {
		weights = subset.Pick(m.design.Weights, rows)
	}
	y := subset.Pick(m.y, rows)
	for mean := range slices.Chunk(fitted, n) {
		simd.AddScaled(residual, y, -1, mean)
		explained := max(stat.PopVariance(mean, weights), 0)
		draws = append(draws, explained/cmp.Or(explained+stat.PopVariance(residual, weights), 1))
	}
	return draws
}
