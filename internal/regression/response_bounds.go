package regression

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// checkKnown checks the columns beside the response against the family.
func (m *Model) checkKnown(t *table.Table) error {
	d := m.design
	if i := slices.Index(d.SE, 0); i >= 0 && !d.Sigma {
		return fmt.Errorf("the standard error is 0 at %s, and se() alone leaves no other noise; correct it, or write se(…, sigma = TRUE)", t.Where(d.Rows[i]))
	}
	if d.SE != nil && !d.Sigma && hasFormula(d, "sigma") {
		return errors.New("se() alone leaves no sigma to predict; write se(…, sigma = TRUE)")
	}
	for _, bounds := range [][]float64{d.Lower, d.Upper, d.End} {
		for i, x := range bounds {
			if !m.family.Support.Bounds(x) {
				return fmt.Errorf("the bound %g at %s does not suit the %s family, whose values are %s; correct it, or leave it out", x, t.Where(d.Rows[i]), m.Family, m.family.Support.Rule)
			}
		}
	}
	return nil
}

// checkWithin refuses a response that its truncation makes impossible.
func (m *Model) checkWithin(t *table.Table) error {
	d := m.design
	for i, y := range m.y {
		top, form := y, form(d, i)
		if form == family.LogBetween {
			top = d.End[i]
		}
		if d.Lower != nil && (y < d.Lower[i] || y == d.Lower[i] && form == family.LogBelow && !m.Discrete()) ||
			d.Upper != nil && (top > d.Upper[i] || y == d.Upper[i] && form == family.LogAbove) {
			return fmt.Errorf("%s is %g at %s, which leaves it outside the bounds of trunc(); those say which values can be in the table at all, and cens() marks values known only to pass a limit", d.Responses[0].Name, y, t.Where(d.Rows[i]))
		}
	}
	return nil
}

// checkDirection refuses angles that point at the seam of their link. The posterior would
// lie at both ends of the line, and chains would find one.
func (m *Model) checkDirection() error {
	if !m.family.Circular {
		return nil
	}
	counts := m.rowCounts()
	mean, along, across := stat.CircularMean(m.y, counts), 0.0, 0.0
	for i, y := range m.y {
		sin, cos := math.Sincos(y - mean)
		along, across = along+counts[i]*cos, across+counts[i]*sin*sin
	}
	if reach := 4 * math.Sqrt(across) / along; reach < math.Pi/2 && math.Abs(mean)+reach >= math.Pi {
		return fmt.Errorf("the mean direction of %s is %.3g, too near pi, which the %s link cannot cross; turn the circle by half, as in I(ifelse(%[1]s > 0, %[1]s - pi, %[1]s + pi))", m.design.Responses[0].Name, mean, m.Link)
	}
	return nil
}

// edge returns advice for trajectories that diverge under a link which bounds the predictor, or "".
func (m *Model) edge() string {
	if !m.link.Reciprocal || m.family.Support.Rule == "" {
		return ""
	}
	return fmt.Sprintf("the %s link needs a predictor above 0 in every row, and trajectories diverge where they meet that edge; use --link log, which has none", m.Link)
}
