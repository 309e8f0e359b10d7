package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/parallel"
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
	filling   *batch
}

func newAssembler(l layout, s Settings, from source) *assembler {
	a := &assembler{layout: l, from: from, origin: &origin{}, least: l.header.reach(), filling: &batch{}}
	a.filling.reset()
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
		b.spelt.room = b.room
		b.verbatim = from.sheet || b.labelled || slices.ContainsFunc(l.body, func(r record) bool {
			r = l.data(r)
			return j < len(r.cells) && isWord(r.cells[j], s.NA)
		})
		a.builders = append(a.builders, b)
	}
	return a
}

// addAll adds the records that next gives. While the columns take one batch of
// them, each on any thread, the next batch is read.
func (a *assembler) addAll(next func() (record, error)) error {
	const shares = 16 // of the columns
	width, taking := len(a.builders), &batch{}
	for more := true; more || a.filling.cells() > 0; {
		a.filling, taking = taking, a.filling
		a.filling.reset()
		tasks := min(width, shares)
		err := parallel.Each(context.Background(), tasks+1, 0, func(task int) (err error) {
			if task == 0 && more {
				more, err = a.fill(next)
			}
			for j := (task - 1) * width / tasks; task > 0 && j < task*width/tasks; j++ {
				a.builders[j].addColumn(taking, j, width)
			}
			return err
		})
		if err == nil && a.unchecked >= checkedCells {
			a.unchecked, err = 0, a.afford()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkedCells is how many cells pass before the budget is asked again.
const checkedCells = 1 << 18

// fill adds records until the batch is full, and reports whether more may follow.
func (a *assembler) fill(next func() (record, error)) (more bool, err error) {
	for !a.filling.full() && a.unchecked < checkedCells {
		if a.from.lines != nil && a.from.bare && !a.rowNames && a.from.lines.offer(a.addPlain) {
			continue
		}
		rec, err := next()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err == nil {
			err = a.add(rec)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// addPlain adds a line with no quotes if it is plainly a row, as nearly all are.
func (a *assembler) addPlain(line []byte, number int) bool {
	t, width := a.filling, len(a.builders)
	if !t.addLine(line, a.from.separator, width) {
		return false
	}
	first, last := t.cell(t.cells()-width), t.cell(t.cells()-1)
	if len(bytes.TrimSpace(first)) == 0 && len(bytes.TrimSpace(last)) == 0 ||
		width <= len(a.header.cells) && bytes.HasSuffix(last, a.header.cells[width-1]) {
		t.dropRow(width)
		return false
	}
	a.count(number)
	return true
}

// count numbers a row that starts on that line.
func (a *assembler) count(line int) {
	if a.rows++; line != a.line+1 || a.rows == 1 {
		a.origin.jumps = append(a.origin.jumps, jump{a.rows, line})
	}
	a.line, a.unchecked = line, a.unchecked+len(a.builders)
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
	a.count(rec.line)
	if a.repeatsHeader(rec) {
		return fmt.Errorf("%s repeats the header; remove it", a.origin.where(a.rows-1))
	}
	if rec = a.data(rec); len(rec.cells) > len(a.builders) && rec.reach() > len(a.builders) || len(rec.cells) < a.least {
		return a.ragged(rec)
	}
	for j := 0; !a.from.bare && j < len(rec.cells); j++ {
		a.from.bare = !rec.isQuoted(j) && rec.text(j) != ""
	}
	if !a.from.sheet {
		a.filling.addRecord(rec, len(a.builders))
		return nil
	}
	for j, b := range a.builders {
		if j < len(rec.cells) {
			a.addTyped(b, rec.typed[j], rec.cells[j])
		} else {
			b.add(nil, false)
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
