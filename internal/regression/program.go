package regression

import (
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// Program returns the model as Stan, and its data for the given rows of the
// design: all if nil. The parameters mean the same whatever the rows, so with
// none the program is the normalised prior.
func (m *Model) Program(rows []int) (source string, data stan.Values) {
	p := m.write(rows)
	return p.Source(m.Title()), p.Values
}

func (m *Model) write(rows []int) *code.Program {
	if rows == nil {
		rows = subset.Sequence(len(m.y))
	} else if len(rows) > 0 && m.series() != nil {
		return m.scoring(rows).write(nil)
	}
	p := code.New(rows)
	m.writeResponse(p)
	for _, name := range slices.Sorted(maps.Keys(m.Fixed)) {
		p.Datum("real", name, stan.Real(m.Fixed[name]), " // fixed")
	}
	for name, s := range m.freeParameters {
		prior.Scalar(p, name, s, "")
	}
	m.writeSimplex(p)
	m.writeOrder(p)
	summands := make([][]string, len(m.sums))
	for part := range m.sums {
		if summands[part] = m.sums[part].Write(p); m.sums[part].Thresholds {
			m.writeThresholds(p, m.sums[part].Shift(p)+m.specificShift(p))
		}
	}
	for part := range m.sums { // a [marginal] needs the effects to be declared last
		if part > 0 || m.Curve == nil {
			m.writePredictor(p, part, slices.Concat(summands[part], m.writeEffects(p, part), m.writeImputed(p, part)))
		}
	}
	m.writeCurve(p)
	m.writeHidden(p)
	m.writeLikelihood(p)
	return p
}

func (m *Model) writeThresholds(p *code.Program, shift string) {
	n := m.thresholds()
	kind, orderings := "vector", ""
	if m.family.Sorted { // one ordering of n holds 1/n! of the mass
		kind, orderings = "ordered", " + "+code.Number(special.LogFactorial(float64(n)))
	}
	p.Parameters.Add("%s[%d] cuts; // the thresholds at the means", kind, n)
	p.Transformed.Add("vector[%d] threshold = cuts + %s;", n, shift)
	variate := "cuts"
	if m.cutPrior.Given() && shift != "0" {
		variate = "threshold"
	}
	p.Priors.Add("target += %s%s;", m.cutPrior.Increment(variate, n), orderings)
}

func (m *Model) writePredictor(p *code.Program, part int, summands []string) {
	if level := m.sums[part].AtMeans(); summands == nil {
		summands = []string{"rep_vector(" + level + ", N)"}
	} else if level != "0" {
		summands = append([]string{level}, summands...)
	}
	name, value := "mu"+m.Parts[part].Suffix, strings.Join(summands, " + ")
	for _, a := range m.family.Parameters {
		if m.predicted(a) == part {
			name, value = a.Name, a.Link.Call(value)
		}
	}
	p.Predictors.Add("vector[N] %s = %s;", name, value)
}
