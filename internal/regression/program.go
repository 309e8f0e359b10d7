package regression

import (
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/subset"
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
	for _, name := range slices.Sorted(maps.Keys(m.tied)) {
		p.Derive("real", name, m.tied[name], "")
	}
	m.writeSimplex(p)
	m.writeOrder(p)
	summands := make([][]string, len(m.sums))
	for part := range m.sums {
		if summands[part] = m.sums[part].Write(p); m.sums[part].Thresholds {
			m.writeThresholds(p)
		}
	}
	for part := range m.sums { // a [marginal] needs the effects to be declared last
		if m.Parts[part].Of(m.design).Curve == nil {
			m.writePredictor(p, part, slices.Concat(summands[part], m.writeEffects(p, part), m.writeImputed(p, part)))
		}
	}
	m.writeCurves(p)
	m.writeHidden(p)
	m.writeLikelihood(p)
	return p
}

func (m *Model) writePredictor(p *code.Program, part int, summands []string) {
	if level := m.sums[part].AtMeans(); summands == nil {
		summands = []string{"rep_vector(" + level + ", N)"}
	} else if level != "0" {
		summands = append([]string{level}, summands...)
	}
	name, value := m.linked(part, strings.Join(summands, " + "))
	p.Predictors.Add("vector[N] %s = %s;", name, value)
}

// linked returns the variable that a part gives, and its value for some Stan of the predictor.
func (m *Model) linked(part int, predictor string) (name, value string) {
	for _, a := range m.family.Parameters {
		if m.predicted(a) == part {
			return a.Name, a.Link.Call(predictor)
		}
	}
	return "mu" + m.Parts[part].Suffix, predictor
}
