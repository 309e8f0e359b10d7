package regression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// gaps is the missing values of a response that mi() marks. Each is a parameter, whose
// prior is the response's own model. Designs hold a stand-in, and a predictor that
// has mi(w) adds its slope in w times the true value less the stand-in.
type gaps struct {
	Column  string  `json:"column"`
	StandIn float64 `json:"stand_in"`
	// Seen is the [term.Fingerprint] of the fitted column, with its stand-ins. A table that has it is the
	// fitted one. Its imputed values are of the rows Places, and start at the joint's variable First.
	Seen   string `json:"seen,omitempty"`
	Places []int  `json:"places,omitempty"`
	First  int    `json:"first,omitempty"`

	missing []bool // in each row of the table
	rows    []int  // those of the design, ascending
	fitted  bool   // the table is the fitted one
	scope   string
	support *prior.Slot

	// A simulation keeps the designs. It has how far each row's known value lies from theirs, and the gaps' true values.
	moved, hidden []float64
}

// fillGaps returns the gaps of a column, if one is named, and t with its mean in them.
func fillGaps(t *table.Table, column string) (*gaps, *table.Table, error) {
	if column == "" {
		return nil, t, nil
	}
	c, err := t.Column(column)
	if err != nil {
		return nil, nil, err
	}
	x, err := c.Numbers()
	if err != nil {
		return nil, nil, fmt.Errorf("mi() imputes numbers: %w", err)
	}
	seen := slices.DeleteFunc(slices.Clone(x), math.IsNaN)
	if len(seen) < 2 {
		return nil, nil, fmt.Errorf("%s has under two values, too few to impute the others from", column)
	}
	g := &gaps{Column: column, StandIn: stat.Mean(seen, nil)}
	return g.filled(t, x)
}

// filled returns the gaps in x, and t with that as the column and the stand-in in them.
func (g gaps) filled(t *table.Table, x []float64) (*gaps, *table.Table, error) {
	x, g.missing = slices.Clone(x), make([]bool, len(x))
	for i := range x {
		if g.missing[i] = math.IsNaN(x[i]); g.missing[i] {
			x[i] = g.StandIn
		}
	}
	seen := term.Fingerprint(x)
	g.fitted, g.Seen = g.Seen == seen, cmp.Or(g.Seen, seen)
	column := table.Numbers(g.Column, x)
	if !t.Has(g.Column) {
		t, err := table.New(append(slices.Clone(t.Columns()), column)...)
		return &g, t, err
	}
	return &g, t.Map(func(c *table.Column) *table.Column {
		if c.Name() == g.Column {
			return column
		}
		return c
	}), nil
}

// imputedIn lists the columns that a design has under mi().
func imputedIn(d *formula.Design) (columns []string) {
	for _, p := range append([]formula.Predictor{d.Predictor}, d.Others...) {
		for _, w := range p.Imputed {
			columns = append(columns, w.Column)
		}
	}
	return columns
}

func gapsOf(all []*gaps, column string) int {
	return slices.IndexFunc(all, func(g *gaps) bool { return g != nil && g.Column == column })
}

// placeGaps finds the gaps among the fitted rows, and gives each model those that it reads.
func (j *joint) placeGaps() error {
	for k, m := range j.models {
		read := imputedIn(m.design)
		if j.gaps[k] != nil || read != nil {
			if m.series() != nil {
				return fmt.Errorf("%s: mi() cannot share a formula with a series such as ar()", m.Response)
			}
			m.imputed = j.gaps
		}
		g := j.gaps[k]
		if g == nil {
			continue
		}
		allows := m.family.Support.Allows
		if m.family.Outcome > family.Logged || !allows(-1) && allows(0) || allows(-1) && !allows(1e9) {
			return fmt.Errorf("mi() imputes a continuous response, and %s has the %s family; drop its missing rows instead", m.Response, m.Family)
		}
		if g.scope, g.support = code.Scope(k), prior.Free(""); !allows(-1) {
			if g.support.Lower = 0; !allows(2) {
				g.support.Upper = 1
			}
		}
		for i, row := range m.design.Rows {
			if g.missing[row] {
				g.rows, g.Places = append(g.rows, i), append(g.Places, row)
			}
		}
		m.Notes = append(m.Notes, fmt.Sprintf("%s is imputed in %d of %d rows, which assumes that they are missing at random, given the model's other columns", g.Column, len(g.rows), len(m.y)))
		for next, steps := read, 0; next != nil; steps++ {
			if steps > len(j.models) {
				return errors.New("the imputed responses predict each other in a circle; order them so that each uses only those before it")
			}
			read, next = next, nil
			for _, column := range slices.Compact(slices.Sorted(slices.Values(read))) {
				next = append(next, imputedIn(j.models[gapsOf(j.gaps, column)].design)...)
			}
		}
	}
	return nil
}

// write returns the program of the response's model. The rows with gaps are always
// in it, since they hold the priors of the imputed values. g may be nil.
func (g *gaps) write(m *Model, rows []int) *code.Program {
	if g == nil || g.rows == nil {
		return m.write(rows)
	}
	p := m.write(slices.Compact(slices.Sorted(slices.Values(slices.Concat(rows, g.rows)))))
	bounds := prior.Bounds(g.support)
	if bounds == "" {
		bounds = fmt.Sprintf("<offset=%s, multiplier=%s>", code.Number(g.StandIn), code.Number(prior.ThreeDigits(m.residual)))
	}
	p.Parameters.Add("vector%s[%d] imputed;", bounds, len(g.rows))
	at, _ := g.among(p.Rows)
	p.Predictors.Add("vector[N] completed = y;\ncompleted[%s] = imputed;", p.Datum(fmt.Sprintf("array[%d] int", len(at)), "gaps", stan.Ints(at), " // the rows in which y is a stand-in"))
	p.Likelihood = p.Likelihood.Renamed(func(name string, _ bool) string {
		if name == "y" {
			return "completed"
		}
		return name
	})
	return p
}

// among returns the positions of the gaps among some rows, and which gaps they are, both from 1.
func (g *gaps) among(rows []int) (at, which []int) {
	for i, row := range rows {
		if k, found := slices.BinarySearch(g.rows, row); found {
			at, which = append(at, i+1), append(which, k+1)
		}
	}
	return at, which
}

// writeImputed returns what the true values of imputed columns add to a part.
func (m *Model) writeImputed(p *code.Program, part int) (summands []string) {
	s := &m.sums[part]
	for _, w := range m.Parts[part].Of(m.design).Imputed {
		k := gapsOf(m.imputed, w.Column)
		g := m.imputed[k]
		at, which := g.among(p.Rows)
		if at == nil && g.moved == nil {
			continue
		}
		name, indices := fmt.Sprint("beyond", m.Parts[part].Suffix, "_", k+1), fmt.Sprintf("array[%d] int", len(at))
		known := "rep_vector(0, N)"
		if g.moved != nil {
			known = p.Datum("vector[N]", name+"_known", p.Reals(g.moved), "")
		}
		if p.Predictors.Add("vector[N] %s = %s;%s, less what X holds in its place", name, known, code.Comment(w.Column)); at != nil {
			p.Predictors.Add("%s[%s] = %simputed[%s] - (%s);", name, p.Datum(indices, name+"_rows", stan.Ints(at), ""),
				g.scope, p.Datum(indices, name+"_gaps", stan.Ints(which), ""), code.Number(g.StandIn))
		}
		summands = append(summands, "("+s.Times(p, name+"_slopes", linalg.Of(w.Slopes))+") .* "+name)
	}
	return summands
}

// A truth returns the draws of an imputed column in a row of the table, or nil if it is known there.
type truth func(row int) []float64

// impute makes the cursor add what the true values of imputed columns add.
func (c *cursor) impute(all []*gaps, truths []truth) {
	beyond, slope := make([]float64, c.draws), make([]float64, c.draws)
	for k := range c.parts {
		part := &c.Parts[k]
		for _, w := range part.Of(c.design).Imputed {
			inner, at := c.parts[k], gapsOf(all, w.Column)
			c.parts[k] = func(eta []float64, i int) {
				inner(eta, i)
				if x := truths[at](c.design.Rows[i]); x != nil {
					clear(slope)
					part.AddTimes(slope, w.Slopes.RawRowView(i), c.seeded(0))
					simd.Affine(beyond, 1, x, -all[at].StandIn)
					simd.MulAdd(eta, beyond, slope, eta)
				}
			}
		}
	}
}
