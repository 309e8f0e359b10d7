package regression

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// A Posterior is a layout with draws of its variables. It is safe for concurrent use.
type Posterior struct {
	Layout
	draws  int
	values []float64 // the draws of one variable, then of the next
}

// NewPosterior returns the posterior of a layout that may come from a file.
func NewPosterior(l Layout, values []float64, draws int) (*Posterior, error) {
	if draws < 1 {
		return nil, errLayout
	}
	if err := l.revive(len(values) / draws); err != nil {
		return nil, err
	}
	return &Posterior{l, draws, values}, nil
}

// Posterior returns the model with draws that [Model.Present] gave.
func (m *Model) Posterior(values []float64) *Posterior {
	return &Posterior{m.Layout, len(values) / len(m.variables), values}
}

func (p *Posterior) column(j int) []float64 { return p.values[j*p.draws:][:p.draws] }

// Thinned returns the posterior with at most n of its draws, evenly spaced.
func (p *Posterior) Thinned(n int) *Posterior {
	if n >= p.draws {
		return p
	}
	thin := &Posterior{Layout: p.Layout, draws: n}
	for column := range slices.Chunk(p.values, p.draws) {
		for s := range n {
			thin.values = append(thin.values, column[s*p.draws/n])
		}
	}
	return thin
}

// A cursor gives the distribution of one row of a design under each draw. It
// serves one goroutine.
type cursor struct {
	*Posterior
	design *formula.Design
	seed   uint64

	eta  [][]float64 // by part and draw
	rows family.Rows // the present row, one for each draw
	// The effects of the latest new level of each group, as rows of one level are often together.
	fresh map[*Group]freshLevel
}

type freshLevel struct {
	label   string
	effects []float64
}

func (p *Posterior) newCursor(d *formula.Design, seed uint64) *cursor {
	c := &cursor{Posterior: p, design: d, seed: seed, fresh: map[*Group]freshLevel{}}
	c.rows = p.blankRows()
	for range p.Parts {
		c.eta = append(c.eta, make([]float64, p.draws))
	}
	copy(c.rows.Eta, c.eta)
	for k := range c.rows.Cuts {
		c.rows.Cuts[k] = p.column(p.cuts + k)
	}
	for k, a := range p.family.Parameters {
		if part := p.predicted(a); part >= 0 {
			c.rows.Parameters[k] = c.eta[part]
		} else {
			c.rows.Parameters[k] = p.column(p.aux[k])
		}
	}
	return c
}

// move computes the linear predictors of row i.
func (c *cursor) move(i int) {
	for k := range c.Parts {
		part, eta := &c.Parts[k], c.eta[k]
		d := part.of(c.design)
		if clear(eta); part.Intercept {
			copy(eta, c.column(part.intercept))
		}
		add := func(first int, x []float64) {
			for j, v := range x {
				if v != 0 {
					simd.Axpy(eta, v, c.column(first+j))
				}
			}
		}
		if d.X != nil {
			add(part.b, d.X.RawRowView(i))
		}
		if d.Offset != nil {
			simd.Affine(eta, 1, eta, d.Offset[i])
		}
		for n, s := range d.Smooths {
			add(part.Smooths[n].u, s.Z.RawRowView(i))
		}
		for n, g := range d.Groups {
			group, level := &part.Groups[n], g.Index[i]
			for e, z := range g.Z.RawRowView(i) {
				if level < group.Levels {
					simd.Axpy(eta, z, c.column(group.r+e*group.Levels+level))
				} else {
					simd.Axpy(eta, z, c.newEffects(group, g.New[level-group.Levels])[e*c.draws:][:c.draws])
				}
			}
		}
	}
	for k, a := range c.family.Parameters {
		if c.predicted(a) >= 0 {
			for s, eta := range c.rows.Parameters[k] {
				c.rows.Parameters[k][s] = a.Link.Inverse(eta)
			}
		}
	}
	if c.design.Trials != nil {
		c.rows.Trials = c.design.Trials[i : i+1]
	}
}

// newEffects draws the effects of a level that was not fitted, one set for each
// draw. They depend on the seed and the label alone.
func (c *cursor) newEffects(g *Group, label string) []float64 {
	if f, ok := c.fresh[g]; ok && f.label == label {
		return f.effects
	}
	key := fnv.New64a()
	_, _ = key.Write([]byte(label))
	rng, q := seeded.Rand(c.seed^key.Sum64(), uint64(g.sd)), len(g.Effects)
	effects, z, root := make([]float64, q*c.draws), make([]float64, q), linalg.New(q, q)
	for s := 0; s < c.draws && c.draws > 1; s++ { // a point estimate has only the mean
		at := g.cor
		for k := range q {
			if z[k] = -z[k]; s%2 == 0 { // opposite pairs keep the noise out of the mean
				z[k] = rng.NormFloat64()
			}
			for j := range k {
				root.Set(j, k, c.column(at)[s])
				at++
			}
			root.Set(k, k, 1+1e-12)
		}
		linalg.Cholesky(root)
		for k := range q {
			for j := range k + 1 {
				effects[k*c.draws+s] += c.column(g.sd + k)[s] * root.At(j, k) * z[j]
			}
		}
	}
	c.fresh[g] = freshLevel{label, effects}
	return effects
}

// Simulate returns a response for the model's design under one draw of p, or
// nil if some row's is beyond what the family can take.
func (m *Model) Simulate(p *Posterior, draw int, rng *rand.Rand) []float64 {
	one := &Posterior{Layout: p.Layout, draws: 1}
	for j := range m.variables {
		one.values = append(one.values, p.column(j)[draw])
	}
	c, y := one.newCursor(m.design, 0), make([]float64, len(m.y))
	for i := range y {
		c.move(i)
		if m.family.Draw(y[i:i+1], &c.rows, rng); !finite.Is(y[i]) || !m.family.Support.Allows(y[i]) {
			return nil
		}
	}
	return y
}

// R2 returns the posterior mean of Var(fit) / (Var(fit) + Var(residual)), as in
// Gelman, Goodrich, Gabry and Vehtari (2019), over a sample of many rows. It is NaN for classes
// and for a censored response.
func (m *Model) R2(p *Posterior) float64 {
	const mostRows, mostCells = 20_000, 1 << 17
	if !m.family.Outcome.HasMean() || m.design.Censored != nil || len(m.y) < 2 {
		return math.NaN()
	}
	rows := subset.Sequence(len(m.y))
	if len(rows) > mostRows {
		rows = seeded.Rand(0, 0).Perm(len(rows))[:mostRows]
	}
	p = p.Thinned(min(1000, max(50, mostCells/len(rows))))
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
	y, r2 := subset.Pick(m.y, rows), 0.0
	for mean := range slices.Chunk(fitted, n) {
		simd.AddScaled(residual, y, -1, mean)
		explained := stat.PopVariance(mean, weights)
		r2 += explained / cmp.Or(explained+stat.PopVariance(residual, weights), 1) / float64(p.draws)
	}
	return max(r2, 0)
}
