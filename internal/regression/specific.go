package regression

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
)

// layOutSpecifics gives each cs() the number of thresholds, if the model has any that it may move.
func (m *Model) layOutSpecifics() error {
	for k := range m.Parts {
		for _, s := range m.Parts[k].Specifics() {
			if s.Thresholds = m.thresholds(); k > 0 || s.Thresholds == 0 || m.family.Sorted {
				return errors.New("cs() is for the main formula of the families sratio, cratio and acat; in a cumulative one it could give a class a chance below 0")
			}
			m.variables = m.walk(math.MaxInt)
		}
	}
	return nil
}

// specificShift returns the Stan that the thresholds add for cs(), beside those at the means.
func (m *Model) specificShift(p *code.Program) (shift string) {
	for _, s := range m.Parts[0].Specifics() {
		shift += " + " + s.AtMeans(p)
	}
	return shift
}

// writeSpecifics returns the Stan of row n's thresholds, or "" if all rows have the same.
func (m *Model) writeSpecifics(p *code.Program) string {
	var sum []string
	for _, s := range m.Parts[0].Specifics() {
		sum = append(sum, s.Centred(p))
	}
	if sum == nil {
		return ""
	}
	p.Predictors.Add("matrix[N, %d] specific = %s;", m.thresholds(), strings.Join(sum, " + "))
	return "cuts - specific[n]'"
}

// bindSpecifics returns what sets the thresholds of the cursor's row, or nil if all rows have the same.
func (c *cursor) bindSpecifics() func(row int) {
	all, shared := c.Parts[0].Specifics(), slices.Clone(c.rows.Cuts)
	if all == nil {
		return nil
	}
	for k := range shared {
		c.rows.Cuts[k] = make([]float64, c.draws)
	}
	return func(row int) {
		for _, cut := range c.rows.Cuts {
			clear(cut)
		}
		for _, s := range all {
			s.Add(c.rows.Cuts, &c.design.Predictor, row, c.seeded(0))
		}
		for k, cut := range c.rows.Cuts {
			simd.AddScaled(cut, shared[k], -1, cut)
		}
	}
}
