package regression

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// readWide checks a response that has a column for each class.
func (m *Model) readWide(t *table.Table) error {
	const rounding = 0.02 // of shares that were saved to two decimals
	d, f := m.design, m.family
	switch {
	case len(d.Responses) < 2 || len(d.Responses) > maxClasses:
		return fmt.Errorf("the %s family takes a column for each of 2 to %d classes, as in cbind(a, b, c) ~ …; for one column of labels, use --family categorical", m.Family, maxClasses)
	case d.Censored != nil || d.Trials != nil && f.Wide != family.Counts:
		return fmt.Errorf("the %s family takes no cens(), and only counts take trials()", m.Family)
	}
	for _, r := range d.Responses {
		if slices.Contains(m.Classes, r.Name) || r.Levels != nil {
			return fmt.Errorf("%s is given twice or holds labels, and the %s family needs a column of numbers for each class", r.Name, m.Family)
		}
		if i := slices.IndexFunc(r.Values, func(y float64) bool { return !f.Support.Allows(y) }); i >= 0 {
			return fmt.Errorf("%s is %g at %s, but the values of the %s family are %s; correct it, or merge classes", r.Name, r.Values[i], t.Where(d.Rows[i]), m.Family, f.Support.Rule)
		}
		m.Classes = append(m.Classes, r.Name)
	}
	for i, row := range d.Rows {
		switch sum := floats.Sum(wideRow(d, i)); {
		case f.Wide == family.Shares && math.Abs(sum-1) > rounding:
			return fmt.Errorf("the shares at %s add up to %g, and not to 1; divide each by their sum, or for counts use --family multinomial", t.Where(row), sum)
		case d.Trials != nil && sum != d.Trials[i]:
			return fmt.Errorf("the counts at %s add up to %g, but it has %g trials; give every class a column", t.Where(row), sum, d.Trials[i])
		}
	}
	m.setWide(slices.Concat(known(d).Wide...))
	m.Notes = append(m.Notes, fmt.Sprintf("each class is set against %q", m.Classes[0]))
	return nil
}

func wideRow(d *formula.Design, i int) []float64 { return slices.Concat(knownOf(d, i).Wide...) }

// setWide takes the values of one class, then of the next, into a design of the model's own.
// Shares are made to add up exactly, and y is each row's greatest class.
func (m *Model) setWide(values []float64) {
	d, n := *m.design, len(m.design.Rows)
	d.Responses = slices.Clone(d.Responses)
	for class := range d.Responses {
		d.Responses[class].Values = values[class*n:][:n]
	}
	m.design, m.y = &d, make([]float64, n)
	for i := range n {
		row := wideRow(&d, i)
		m.y[i] = float64(floats.MaxIdx(row))
		for class := 0; class < len(row) && m.family.Wide == family.Shares; class++ {
			values[class*n+i] /= floats.Sum(row)
		}
	}
}

func (m *Model) writeWide(p *code.Program) {
	var cells []float64
	for _, i := range p.Rows {
		cells = append(cells, wideRow(m.design, i)...)
	}
	classes, remark := len(m.Classes), code.Comment(m.Classes...)
	if m.family.Wide == family.Shares {
		p.Datum(fmt.Sprintf("array[N] vector[%d]", classes), "y", stan.Reals(cells, len(p.Rows), classes), remark)
		return
	}
	counts := make([]int, len(cells))
	for j, x := range cells {
		counts[j] = int(x)
	}
	p.Datum(fmt.Sprintf("array[N, %d] int<lower=0>", classes), "y", stan.Ints(counts, len(p.Rows), classes), remark)
}

// simulateWide returns what [Model.setWide] takes, or nil if a share rounds to 0 or 1.
func (m *Model) simulateWide(c *cursor, rng *rand.Rand) []float64 {
	values, row := make([]float64, len(m.y)*len(m.Classes)), make([]float64, len(m.Classes))
	for i := range m.y {
		c.move(i)
		m.family.DrawWide(row, &c.rows, rng)
		for class, y := range row {
			if values[class*len(m.y)+i] = y; !m.family.Support.Allows(y) {
				return nil
			}
		}
	}
	return values
}

// addCounts gives a prediction the expected count of each class, if rows have trials.
// A row of a wide response is no one class, so it has no replicates.
func (l *Layout) addCounts(out *fit.Prediction, d *formula.Design) {
	if l.family.Wide != family.Narrow {
		out.Replicates = nil
	}
	if l.family.Wide != family.Counts || d.Trials == nil {
		return
	}
	for class, p := range out.Probabilities {
		counts := slices.Clone(p)
		for i, row := range d.Rows {
			counts[row] *= d.Trials[i]
		}
		out.Extra = append(out.Extra, table.Numbers("count["+l.Classes[class]+"]", counts))
	}
}
