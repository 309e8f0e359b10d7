package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// An assembler deals records' cells out to their columns.
type assembler struct {
	layout
	from      source
	builders  []*builder
	least     int // cells that a row must have
	origin    *origin
	rows      int
	line      int // of the last row
	unchecked int // cells since the budget was asked
}

func newAssembler(l layout, s Settings, from source) *assembler {
	a := &assembler{layout: l, from: from, origin: &origin{}, least: l.header.reach()}
	width := len(l.header.cells)
	switch {
	case from.sheet:
		a.least = 0
		for _, r := range l.body {
			width = max(width, len(r.cells))
		}
	case s.NoHeader:
		width, a.least = len(l.body[0].cells), l.body[0].reach()
	}
	for j := range width {
		b := newBuilder(strings.Join(strings.FieldsFunc(l.header.text(j), func(r rune) bool { return r == '\n' || r == '\r' }), " "), s)
		if s.NoHeader {
			b.name = fmt.Sprintf("V%d", j+1)
		}
		b.room = min(from.rows, MaxCells/10/width)
		b.verbatim = from.sheet || b.labelled || slices.ContainsFunc(l.body, func(r record) bool {
			r = l.data(r)
			return j < len(r.cells) && isWord(r.cells[j], s.NA)
		})
		a.builders = append(a.builders, b)
	}
	return a
}

// data returns a record without its row name.
func (l *layout) data(r record) record {
	if l.rowNames {
		r.cells, r.quoted = r.cells[1:], r.quoted[min(1, len(r.quoted)):]
	}
	return r
}

func isWord(cell []byte, marks Marks) bool {
	if _, _, _, ok := readPlain(cell); ok {
		return false
	}
	text := string(bytes.TrimSpace(cell))
	return !marks.missingValue(text) && !readNumber(text).ok()
}

func (a *assembler) add(rec record) error {
	if rec.reach() == 0 && (len(a.builders) > 1 || rec.blank()) {
		return nil
	}
	if a.rows++; rec.line != a.line+1 || a.rows == 1 {
		a.origin.jumps = append(a.origin.jumps, jump{a.rows, rec.line})
	}
	a.line = rec.line
	if a.repeatsHeader(rec) {
		return fmt.Errorf("%s repeats the header; remove it", a.origin.where(a.rows-1))
	}
	if rec = a.data(rec); len(rec.cells) > len(a.builders) && rec.reach() > len(a.builders) || len(rec.cells) < a.least {
		return a.ragged(rec)
	}
	if a.unchecked += len(a.builders); a.unchecked > 1<<18 {
		a.unchecked = 0
		if err := a.afford(); err != nil {
			return err
		}
	}
	for j := 0; !a.from.bare && j < len(rec.cells); j++ {
		a.from.bare = !rec.isQuoted(j) && rec.text(j) != ""
	}
	if rec.quoted == nil && len(rec.cells) == len(a.builders) { // as in nearly every file
		for j, b := range a.builders {
			b.add(rec.cells[j], false)
		}
		return nil
	}
	for j, b := range a.builders {
		switch {
		case j >= len(rec.cells):
			b.add(nil, false)
		case rec.typed == nil:
			b.add(rec.cells[j], rec.isQuoted(j))
		default:
			a.addTyped(b, rec.typed[j], rec.cells[j])
		}
	}
	return nil
}

func (a *assembler) addTyped(b *builder, cell Cell, text []byte) {
	if cell.Fault != nil && b.fault == nil {
		b.fault = fmt.Errorf("in column %q, %s %w", b.name, a.origin.where(a.rows-1), cell.Fault)
	}
	if !cell.Present || cell.Kind != Number {
		b.add(text, cell.Kind == Text)
		return
	}
	if len(b.values) == 0 || cell.Unit != "" { // a format is often missing from some cells
		b.unit = cell.Unit
	}
	if cell.Text != "" {
		logSpelling(b.spelt, b.rows, cell.Text)
	}
	b.addValue(cell.Value)
}

func (a *assembler) ragged(rec record) error {
	cure := fmt.Sprintf("put quotes around a cell that holds %q, or name the extra column", a.from.separator)
	if len(rec.cells) < a.least {
		cure = "give each column a cell, which may be empty, or remove the row"
	}
	return fmt.Errorf("%s has %s but the table has %s (it starts %.30q); %s",
		a.origin.where(a.rows-1), count(len(rec.cells), "cell"), count(len(a.builders), "column"), rec.text(rec.first()), cure)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (a *assembler) repeatsHeader(rec record) bool {
	if len(a.header.cells) < 2 || len(rec.cells) < 2 {
		return false
	}
	for j := range slices.Backward(a.header.cells[:min(len(rec.cells), len(a.header.cells))]) {
		if !bytes.Equal(bytes.TrimPrefix(rec.cells[j], []byte("\ufeff")), a.header.cells[j]) {
			return false
		}
	}
	filled, values := a.header.census()
	return values < filled
}

func (a *assembler) table(s Settings) (*Table, error) {
	for _, b := range a.builders { // they may have overwritten rows, so it matters not where they are
		if k := slices.IndexFunc(b.words.labels, func(label string) bool { return strings.Contains(label, "\x00") }); k >= 0 {
			return nil, fmt.Errorf("%s holds zero bytes, so the file is damaged; save or copy it again", a.origin.where(slices.Index(b.codes, int32(k))))
		}
	}
	all, notes := finish(a.builders, s, a.from, a.origin), a.notes
	var columns []*Column
	for j, c := range all {
		if err := checkText(c.name); err != nil {
			c.name = fmt.Sprintf("%s (%d)", strings.ToValidUTF8(c.name, unreadable), j+1)
			c.fault = fmt.Errorf("in the header, on line %d, %w", a.header.line, err)
		}
		if c.name == "" {
			switch c.name = fmt.Sprintf("V%d", j+1); {
			case a.builders[j].empty():
				continue
			case j == 0 && len(all) > 1 && numbersRows(c):
				notes = append(notes, "left out the unnamed first column, which only numbers the rows")
				continue
			default:
				notes = append(notes, fmt.Sprintf("column %d has no name, and is called %s", j+1, c.name))
			}
		}
		columns = append(columns, c)
	}
	t, err := New(columns...)
	if err != nil && !s.NoHeader {
		err = fmt.Errorf("the header, on line %d: %w", a.header.line, err)
	}
	if err != nil {
		return nil, err
	}
	t.notes = notes
	if err := t.checkTotal(); err != nil {
		return nil, err
	}
	return t.declare(s)
}

func numbersRows(c *Column) bool {
	for i, x := range c.values {
		if x != math.Floor(x) || x < 0 || i > 0 && x <= c.values[i-1] {
			return false
		}
	}
	return c.kind == Number && c.Len() > 0 && (c.values[0] <= 1 || c.Len() > 10)
}

var totalLabel = regexp.MustCompile(`(?i)^(grand )?(totals?|sum|summe|gesamt):?$`)

// checkTotal refuses a last row that sums up the others, as sheets often have.
// It would be fitted as one more observation.
func (t *Table) checkTotal() error {
	last := t.rows - 1
	if last < 2 || !slices.ContainsFunc(t.columns, func(c *Column) bool { return c.codes != nil && totalLabel.MatchString(c.Label(last)) }) {
		return nil
	}
	for _, c := range t.columns {
		sum := 0.0
		for i := 0; i < last && c.kind == Number; i++ {
			if !c.Missing(i) {
				sum += c.values[i]
			}
		}
		if sum != 0 && math.Abs(c.values[last]-sum) <= 1e-4*math.Abs(sum) {
			return fmt.Errorf("%s is the total of the rows above, not an observation; remove it", t.Where(last))
		}
	}
	return nil
}
