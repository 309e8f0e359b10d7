package regression

import (
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// A Posterior is a layout with draws of its variables. It is safe for concurrent use.
type Posterior struct {
	Layout
	draws  int
	values []float64 // the draws of one variable, then of the next
}

// newPosterior returns the posterior of a layout that may come from a file.
func newPosterior(l Layout, values []float64, draws int) (*Posterior, error) {
	if draws < 1 {
		return nil, term.ErrShape
	}
	if err := l.revive(len(values) / draws); err != nil {
		return nil, err
	}
	return &Posterior{l, draws, values}, nil
}

// Posterior returns the model with draws that [Model.Present] gave.
func (m *Model) Posterior(values []float64) *Posterior {
	p, _ := m.followFitted(&Posterior{m.Layout, len(values) / len(m.variables), values})
	return p
}

func (p *Posterior) column(j int) []float64 { return p.seeded(0).Column(j) }

// Thinned returns the posterior with at most n of its draws, evenly spaced.
func (p *Posterior) Thinned(n int) *Posterior {
	if n >= p.draws {
		return p
	}
	thin := &Posterior{Layout: p.Layout, draws: n, values: make([]float64, 0, len(p.values)/p.draws*n)}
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
	knows  bool // see [knowsAny]
	design *formula.Design
	parts  []func(eta []float64, row int)

	bend func(eta [][]float64, row int) // gives a non-linear mean from the other parts
	cut  func(row int)                  // sets the thresholds, if they vary

	eta   [][]float64 // by part and draw
	sigma []float64   // before a series spreads it, if it has no formula
	rows  family.Rows // the present row, one for each draw
}

// seeded returns the draws as terms take them.
func (p *Posterior) seeded(seed uint64) term.Draws {
	return term.Draws{Len: p.draws, Values: p.values, Seed: seed, Earlier: p.earlier}
}

// bind returns what computes each part in a row of a design.
func (p *Posterior) bind(d *formula.Design, seed uint64) (parts []func(eta []float64, row int), err error) {
	for k := range p.Parts {
		part, err := p.Parts[k].Predictor(d, p.seeded(seed))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if d.Sets != nil && len(d.Sets.Levels) != len(p.Sets) || d.Sets == nil && p.Sets != nil {
		return nil, term.ErrShape
	}
	_, err = p.bindCurve(d)
	return parts, err
}

// newCursor takes a design that the posterior is known to [Posterior.bind] to.
func (p *Posterior) newCursor(d *formula.Design, seed uint64) *cursor {
	parts, err := p.bind(d, seed)
	if err != nil {
		panic(err)
	}
	c := &cursor{Posterior: p, design: d, parts: parts, knows: knowsAny(d)}
	c.bend, _ = p.bindCurve(d)
	c.rows = p.blankRows()
	for range p.Parts {
		c.eta = append(c.eta, newColumn(p.draws))
	}
	copy(c.rows.Eta, c.eta)
	for k := range c.rows.Cuts {
		c.rows.Cuts[k] = p.column(p.cuts + k)
	}
	for k, a := range p.family.Parameters {
		if part := p.predicted(a); part >= 0 {
			c.rows.Parameters[k] = c.eta[part]
		} else if x, fixed := p.Fixed[a.Name]; fixed {
			c.rows.Parameters[k] = slices.Repeat([]float64{x}, p.draws)
		} else {
			c.rows.Parameters[k] = p.column(p.aux[k])
		}
	}
	if c.cut = c.bindCuts(seed); p.spreads() && p.predicted(p.family.Parameters[0]) < 0 {
		c.sigma, c.rows.Parameters[0] = c.rows.Parameters[0], make([]float64, p.draws)
	} else if c.cut == nil {
		c.rows.Hold(func(k int) bool { return p.predicted(p.family.Parameters[k]) < 0 })
	}
	return c
}

// move computes the linear predictors of row i.
func (c *cursor) move(i int) {
	if c.cut != nil {
		c.cut(i)
	}
	for k, part := range c.parts {
		part(c.eta[k], i)
	}
	if c.bend != nil {
		c.bend(c.eta, i)
	}

	for k, a := range c.family.Parameters {
		if c.predicted(a) >= 0 {
			for s, eta := range c.rows.Parameters[k] {
				c.rows.Parameters[k][s] = a.Link.Inverse(eta)
			}
		}
	}
	c.carry(i)
	if c.knows {
		c.rows.Known = knownOf(c.design, i)
	}
}

// Simulate returns a response for the model's design under one draw of p, or
// nil if some row's is beyond what the family can take.
func (m *Model) Simulate(p *Posterior, draw int, rng *rand.Rand) []float64 {
	one := &Posterior{Layout: m.Layout, draws: 1}
	for j := range m.variables {
		one.values = append(one.values, p.column(j)[draw])
	}
	if m.series() != nil {
		return m.simulateSeries(one, rng)
	}
	return m.simulateRows(one.newCursor(m.design, 0), rng)
}

// simulateRows is [Model.Simulate] by a cursor of one draw.
func (m *Model) simulateRows(c *cursor, rng *rand.Rand) []float64 {
	y := make([]float64, len(m.y))
	if m.family.Wide != family.Narrow {
		return m.simulateWide(c, rng)
	}
	for i := range y {
		c.move(i)
		if m.family.Draw(y[i:i+1], &c.rows, rng); !finite.Is(y[i]) || !m.family.Support.Allows(y[i]) {
			return nil
		}
	}
	return y
}
