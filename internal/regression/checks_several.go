package regression

import (
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// withGaps returns the table with a value for the k-th gap of each imputed column.
func (j *joint) withGaps(value func(g *gaps, k int) float64) *table.Table {
	return j.table.Map(func(c *table.Column) *table.Column {
		at := gapsOf(j.gaps, c.Name())
		if at < 0 {
			return c
		}
		x, _ := c.Numbers()
		x = slices.Clone(x)
		for k, i := range j.gaps[at].rows {
			x[j.design().Rows[i]] = value(j.gaps[at], k)
		}
		return table.Numbers(c.Name(), x)
	})
}

// vet is [Model.vet] for each response. One with imputed values is checked under one draw, on
// the table as that draw completes it: the complete rows alone would be a biased sample.
func (j *joint) vet(f *fit.Fit, s formula.Several, values []float64) (all []fit.Check) {
	for k, p := range j.posteriors(values) {
		m, t := *j.models[k], j.table
		c := checker{Model: &m, amend: j.amender(s, k)}
		if m.imputed != nil {
			t = j.withGaps(func(g *gaps, k int) float64 { return values[(g.First+k)*p.draws] })
			d, err := j.codings[k].Design(t, formula.Use{Response: true})
			if err != nil || len(d.Rows) != len(m.y) {
				continue
			}
			if m.design, c.oneDraw = d, true; j.gaps[k] != nil {
				m.y = d.Responses[0].Values
			}
		}
		unlimited, usable := m.doubt(f, p, t)
		if !usable {
			return nil
		}
		for _, check := range c.run(p, t, j.codings[k], unlimited) {
			check.Message = "for " + m.Response + ", " + check.Message
			all = append(all, check)
		}
	}
	return all
}

const correlated = "rescor = TRUE"

// amender returns that of the k-th response, among the formulas of the others.
func (j *joint) amender(s formula.Several, k int) amender {
	var texts []string
	for at, one := range s.Responses {
		text := j.codings[at].Formula().String()
		if one.Imputed != "" {
			_, right, _ := strings.Cut(strings.TrimPrefix(text, expr.Backtick(one.Imputed)), "~")
			text = expr.Backtick(one.Imputed) + " | mi() ~" + right
		}
		texts = append(texts, text)
	}
	if j.rescor != nil {
		texts = append(texts, correlated)
	}
	return amender{texts[k], texts[:k], texts[k+1:]}
}
