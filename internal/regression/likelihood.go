package regression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// form returns which function of the family scores row i of a design.
func form(d *formula.Design, i int) family.Form {
	switch {
	case !censored(d, i):
		return family.LogLik
	case d.Censored[i] == formula.Interval:
		return family.LogBetween
	case d.Censored[i] > 0:
		return family.LogAbove
	}
	return family.LogBelow
}

func censored(d *formula.Design, i int) bool { return d.Censored != nil && d.Censored[i] != 0 }

// known returns what a design says of all its rows, beside their response.
func known(d *formula.Design) family.Known {
	k := family.Known{Trials: d.Trials, SE: d.SE, Exposure: d.Exposure, Lower: d.Lower, Upper: d.Upper, End: d.End}
	for class := 0; class < len(d.Responses) && len(d.Responses) > 1; class++ {
		k.Wide = append(k.Wide, d.Responses[class].Values)
	}
	return k
}

// knowsAny reports whether [known] has anything.
func knowsAny(d *formula.Design) bool {
	k := known(d)
	columns := k.Columns()
	return k.Wide != nil || slices.ContainsFunc(columns[:], func(column *[]float64) bool { return *column != nil })
}

// knownOf is [known] of one row.
func knownOf(d *formula.Design, i int) family.Known {
	k := known(d)
	for _, column := range k.Columns() {
		if *column != nil {
			*column = (*column)[i : i+1]
		}
	}
	for class, column := range k.Wide {
		k.Wide[class] = column[i : i+1]
	}
	return k
}

// writeResponse declares the response, and what is known of each row beside it.
func (m *Model) writeResponse(p *code.Program) {
	d := m.design
	name := ""
	if len(d.Responses) > 0 {
		name = code.Comment(d.Responses[0].Name)
	}
	switch o := m.family.Outcome; {
	case m.family.Wide != family.Narrow:
		m.writeWide(p)
	case !o.IsDiscrete():
		p.Datum("vector[N]", "y", p.Reals(m.y), name)
	case !o.HasMean():
		p.Datum("array[N] int<lower=1>", "y", code.Ints(m.y, p.Rows, 1), name)
	default:
		p.Datum("array[N] int<lower=0>", "y", code.Ints(m.y, p.Rows, 0), name)
	}
	k := known(d)
	for j, column := range k.Columns() {
		if name := family.KnownNames[j]; *column != nil && m.family.IsWhole(name) {
			p.Datum("array[N] int<lower=0>", name, code.Ints(*column, p.Rows, 0), "")
		} else if *column != nil {
			p.Column(name, *column, "")
		}
	}
	if d.Weights != nil {
		p.Datum("vector<lower=0>[N]", "weights", p.Reals(d.Weights), "")
	}
	if d.Censored != nil {
		p.Datum("array[N] int<lower=-1, upper=2>", "censored", code.Ints(d.Censored, p.Rows, 0), " // -1 on the left, 1 on the right, 2 from y to end")
	}
}

func (m *Model) writeLikelihood(p *code.Program) {
	f, d := m.family, m.design
	if functions := f.Definitions(m.link); functions != "" {
		p.Define(strings.TrimSpace(functions))
	}
	cuts := m.writeCuts(p)
	byRow := !f.Vectorised(m.link) || cuts != "" || d.Weights != nil || d.Censored != nil
	at := ""
	if byRow {
		at = "[n]"
	}
	v := family.Variables{Y: "y" + at, Row: at, Cuts: cuts}
	for part := range m.means() {
		v.Eta = append(v.Eta, "mu"+m.Parts[part].Suffix+at)
	}
	for k, a := range f.Parameters {
		if v.Parameters = append(v.Parameters, a.Name); m.spreads() {
			v.Parameters[k] = term.SigmaGiven + at
		} else if m.auxPrior[k] == nil {
			v.Parameters[k] += at
		}
	}
	increment := func(form family.Form) string {
		text := f.Expression(form, m.link, v)
		if d.Weights != nil && d.Truncated() {
			text = "(" + text + ")"
		}
		if d.Weights != nil {
			text = "weights[n] * " + text
		}
		return fmt.Sprintf("target += %s;", text)
	}
	switch observed := increment(family.LogLik); {
	case d.Censored != nil:
		interval := ""
		if d.End != nil {
			interval = "\n  else if (censored[n] == 2) " + increment(family.LogBetween)
		}
		p.Likelihood.Add("for (n in 1:N) {\n  if (censored[n] == 0) %s\n  else if (censored[n] == 1) %s%s\n  else %s\n}",
			observed, increment(family.LogAbove), interval, increment(family.LogBelow))
	case byRow:
		p.Likelihood.Add("for (n in 1:N) %s", observed)
	default:
		p.Likelihood.Add("%s", observed)
	}
}
