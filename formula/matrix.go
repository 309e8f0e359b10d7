package formula

import (
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// A column of a design matrix is the product of its pieces.
type column struct {
	name   string
	pieces []piece
}

// A piece is a column of numbers, or the indicator of a factor's level.
type piece struct {
	values []float64
	index  []int
	level  int
	term   int // the number of the term that it serves
	// shares, if unseen levels are averaged, has each level's share of the training rows.
	shares []float64
}

// unseen reports whether a row has a level that no training row had.
func (p piece) unseen(level int) bool {
	return p.shares != nil && (level >= len(p.shares) || p.shares[level] == 0)
}

func (e *coder) predictor(m *model, groups bool) (Predictor, error) {
	p := Predictor{Intercept: m.intercept}
	columns, err := e.columns(&p, m)
	if err != nil {
		return p, err
	}
	if p.X, p.Names, err = e.matrix(columns); err != nil {
		return p, err
	}
	p.Sources, p.Averaged = sources(columns)
	if err := e.products(&p, m, columns); err != nil {
		return p, err
	}
	for _, n := range m.offsets {
		x, err := e.finite(n)
		if err != nil {
			return p, err
		}
		if p.Offset == nil {
			p.Offset = e.repeat(0)
		}
		floats.Add(p.Offset, x)
	}
	if groups {
		err = e.groupTerms(&p, m.bars)
	}
	return p, err
}

// sources says what the columns are made of, and in which rows a level is averaged.
func sources(columns []column) (all []Source, averaged []int) {
	for j, c := range columns {
		source := Source{Term: c.pieces[0].term}
		for _, p := range c.pieces {
			if p.index == nil {
				source.Numbers++
			} else {
				source.Factors++
			}
			if p.shares == nil || j > 0 && all[j-1].Term == p.term {
				continue
			}
			for i, level := range p.index {
				if p.unseen(level) {
					averaged = append(averaged, i)
				}
			}
		}
		all = append(all, source)
	}
	return all, averaged
}

// columns lists the columns of a model's terms, without computing them, and adds
// its special calls to p.
func (e *coder) columns(p *Predictor, m *model) (all []column, err error) {
	variables := map[int]variable{}
	spanned := m.intercept || e.coding.hasOnes(m) // without one, the first factor keeps all its levels
	for i, t := range m.terms {
		if s, ok := apart(m.variables[t[0]]); ok {
			lines, err := e.special(p, m.variables[t[0]], s)
			if err != nil {
				return nil, err
			}
			all = append(all, ofTerm(i, lines, nil)...)
			continue
		}
		product := []column{{}}
		for _, k := range t {
			v, ok := variables[k]
			if !ok {
				if v, err = e.term(m.variables[k]); err != nil {
					return nil, err
				}
				variables[k] = v
			}
			// One column treats two levels alike, unless it is multiplied by another.
			every := e.coding.saved.EveryLevel && (len(v.levels) > 2 || len(t) > 1)
			var own []column
			if v.levels != nil && spanned && !every && m.contrasted(i, k) {
				own = v.contrasted(m.variables[k])
			} else {
				own = v.expand(false)
			}
			own = ofTerm(i, own, e.shares(m.variables[k], v))
			spanned = spanned || v.levels != nil
			if len(all)+len(product)*len(own) > maxColumns {
				return nil, fmt.Errorf("with %s the design has more than %d columns, which is the limit; use fewer interactions, or a group term such as (1 | g) for a factor of many levels", v.name, maxColumns)
			}
			product = interact(product, own)
		}
		all = append(all, product...)
	}
	return all, nil
}

// ofTerm marks the columns of one variable.
func ofTerm(term int, columns []column, shares []float64) []column {
	for _, c := range columns {
		c.pieces[0].term, c.pieces[0].shares = term, shares
	}
	return columns
}

// shares learns each level's share of the rows, and returns them if unseen
// levels are averaged. In file format 1, which lacks them, they are equal.
func (e *coder) shares(n *expr.Node, v variable) []float64 {
	if v.levels == nil {
		return nil
	}
	key := "shares " + n.String()
	l := e.coding.saved.Learnt[key]
	if e.learning && l == nil {
		l = &learnt{Numbers: make([]float64, len(v.levels))}
		for _, level := range v.index {
			l.Numbers[level]++
		}
		floats.Scale(1/float64(len(v.index)), l.Numbers)
		e.coding.saved.Learnt[key] = l
	}
	switch {
	case !e.averageUnseen:
		return nil
	case l == nil || len(l.Numbers) != len(v.levels):
		return slices.Repeat([]float64{1 / float64(len(v.levels))}, len(v.levels))
	}
	return l.Numbers
}

// term evaluates a variable of a term, and judges its levels.
func (e *coder) term(n *expr.Node) (variable, error) {
	v, err := e.variable(n)
	// A fold may lack a level that the formula lists, even the baseline.
	if l := e.coding.saved.Learnt["levels "+n.String()]; err == nil && e.learning && e.table.IsPart() && l != nil && !l.Logical {
		l.Levels = subset.Pick(v.levels, slices.Compact(slices.Sorted(slices.Values(v.index))))
		v, err = e.variable(n)
	}
	switch count := len(v.levels); {
	case err != nil || v.levels == nil:
	case count == 1 && e.learning && !e.table.IsPart(): // a fold may lack a rare level
		err = fmt.Errorf("%s has the one level %q, which cannot be compared with another; leave it out", describe(n), v.levels[0])
	case count > maxLevels:
		err = fmt.Errorf("%s has %d levels, such as %q, and the limit for a predictor is %d; leave it out, or make it a group term: (1 | %s)", describe(n), count, v.levels[0], maxLevels, n)
	case e.learning && count > 10 && count > e.table.Len()/2:
		*e.notes = append(*e.notes, fmt.Sprintf("%s has %d levels in %d rows, such as %q, and each gets a coefficient; leave it out if it only names the rows", describe(n), count, e.table.Len(), v.levels[0]))
	}
	return v, err
}

// expand returns a variable's own columns; contrasted leaves out a factor's first.
func (v variable) expand(contrasted bool) []column {
	var columns []column
	for j, x := range v.columns {
		name := v.name
		if v.wide {
			name += strconv.Itoa(j + 1)
		}
		columns = append(columns, column{name: name, pieces: []piece{{values: x}}})
	}
	for k, level := range v.levels {
		if k > 0 || !contrasted {
			columns = append(columns, column{name: v.name + "=" + level, pieces: []piece{{index: v.index, level: k}}})
		}
	}
	return columns
}

// interact returns all products, with the left side running fastest.
func interact(left, right []column) []column {
	var product []column
	for _, r := range right {
		for _, l := range left {
			c := r
			if l.pieces != nil {
				c = column{name: l.name + ":" + r.name, pieces: slices.Concat(l.pieces, r.pieces)}
			}
			product = append(product, c)
		}
	}
	return product
}

func checkCells(rows, columns int) error {
	if rows*columns > maxCells {
		return fmt.Errorf("the design would have %d rows × %d columns, and the limit is %d cells; use fewer terms, or a group term such as (1 | g) for a factor of many levels", rows, columns, maxCells)
	}
	// Most models copy the design once.
	return memory.Afford(2*float64(rows)*float64(columns), fmt.Sprintf("a design of %d rows × %d columns", rows, columns), "use fewer terms, or a group term such as (1 | g) for a factor of many levels")
}

func (e *coder) matrix(columns []column) (*mat.Dense, []string, error) {
	rows, width := e.table.Len(), len(columns)
	names := make([]string, width)
	seen := make(map[string]bool, width)
	for j, c := range columns {
		for names[j] = c.name; seen[names[j]]; { // labels that hold ":" or "=" can coincide
			names[j] += "'"
		}
		seen[names[j]] = true
	}
	if err := checkCells(rows, width); err != nil || rows*width == 0 {
		return nil, names, err
	}
	// A band of rows and eight columns at a time fill whole lines of the cache.
	const band = 128
	x, tile := linalg.New(rows, width), linalg.New(min(8, width), min(band, rows))
	for start := 0; start < rows; start += band {
		end := min(start+band, rows)
		for first := 0; first < width; first += tile.Rows {
			part := tile.Slice(0, min(tile.Rows, width-first), 0, end-start)
			for j, c := range columns[first:][:part.Rows] {
				cells := part.Row(j)
				if copy(cells, c.compute(cells, start)); !finite.All(cells) {
					return nil, nil, fmt.Errorf("%s overflows at %s; rescale its columns", c.name, e.table.Where(start+slices.IndexFunc(cells, finite.Not)))
				}
			}
			linalg.Transpose(x.Slice(start, end, first, first+part.Rows), part)
		}
	}
	return x.Dense(), names, nil
}

// compute returns len(dst) cells from row start on, in dst if it needs room.
func (c column) compute(dst []float64, start int) []float64 {
	if len(c.pieces) == 1 && c.pieces[0].index == nil {
		return c.pieces[0].values[start:][:len(dst)]
	}
	for i := range dst {
		dst[i] = 1
	}
	for _, p := range c.pieces {
		if p.index == nil {
			floats.Mul(dst, p.values[start:][:len(dst)])
			continue
		}
		for i, k := range p.index[start:][:len(dst)] {
			if p.unseen(k) {
				dst[i] *= p.shares[p.level]
			} else if k != p.level {
				dst[i] = 0
			}
		}
	}
	return dst
}
