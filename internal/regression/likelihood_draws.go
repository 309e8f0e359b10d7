package regression

import (
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// A scorer is a cursor that gives the log likelihood under many draws at once.
type scorer struct {
	*cursor
	y []float64
}

func (m *Model) newScorer(p *Posterior) *scorer { return &scorer{p.newCursor(m.design, 0), m.y} }

// logLik stores the log likelihood of the present row, i, times a weight, under
// the draws that start at from.
func (c *scorer) logLik(dst draws, from, i int, weight float64) {
	if weight == 0 {
		clear(dst)
		return
	}
	c.rows.Y, c.rows.From = c.y[i:i+1], from
	if c.family.Log(dst, form(c.design, i), &c.rows); weight != 1 {
		simd.Affine(dst, weight, dst, 0)
	}
}

// rowCost is roughly the nanoseconds of row i's log likelihood under one draw.
func (c *scorer) rowCost(i int) float64 {
	const scalar, series = 60, 400
	switch {
	case !censored(c.design, i):
		c.rows.Y = c.y[i : i+1]
		return c.family.Cost(&c.rows)
	case c.family.Normal:
		return scalar
	}
	return series
}

// blankRows returns rows of the layout's family that still lack their values.
func (l *Layout) blankRows() family.Rows {
	return family.Rows{Link: l.link, Eta: make([][]float64, l.means()),
		Parameters: make([][]float64, len(l.family.Parameters)), Cuts: make([][]float64, l.thresholds())}
}
