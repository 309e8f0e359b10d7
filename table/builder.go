package table

import (
	"bytes"
	"math"
	"slices"
)

// A builder collects a column's cells. A plain number costs only its value; any
// other cell goes into a dictionary, to be understood when all have been seen.
type builder struct {
	name     string
	marks    Marks
	labelled bool // a setting says that it is text
	verbatim bool // the column has words, so put every cell in the dictionary
	room     int  // rows expected

	rows   int
	values []float64 // NaN where the cell is not a plain number; may stop early
	codes  []int32   // -1 where it is not in the dictionary; may stop early
	words  dictionary
	text   int // bytes in the dictionary
	spelt  *spellings
	shape  shape // that the next cell is likely to have

	mark       byte // the decimal mark, once a cell has shown it
	markRow    int
	unit       Unit // of a sheet's number cells
	quotedMark bool // a mark of a missing cell stood in quotes
	fault      error
}

func newBuilder(name string, s Settings) *builder {
	return &builder{name: name, marks: s.NA, labelled: slices.Contains(s.Text, name), mark: decimalMarks[s.Decimal], spelt: &spellings{}}
}

func (b *builder) add(cell []byte, quoted bool) {
	if len(cell) > 0 && (cell[0]-'!' > '~'-'!' || cell[len(cell)-1]-'!' > '~'-'!') {
		cell = bytes.TrimSpace(cell)
	}
	if !b.verbatim {
		x, mark, usual, ok := readPlain(cell)
		if ok && b.mark == 0 && mark != 0 && !grouped(cell, mark) {
			b.mark, b.markRow = mark, b.rows
		}
		if ok && (mark == b.mark || mark == 0) {
			if !usual {
				logSpelling(b.spelt, b.rows, cell)
			}
			b.addValue(x)
			return
		}
	}
	code, known := b.words.index[string(cell)]
	switch {
	case len(cell) == 0:
	case known:
		b.codes = append(padded(b.codes, b.rows, 2*b.rows, -1), code)
	case !b.marks.missing(string(cell)):
		b.text += len(cell)
		b.codes = append(padded(b.codes, b.rows, 2*b.rows, -1), b.words.code(string(cell)))
	case quoted && b.marks == nil:
		b.quotedMark = true
		logSpelling(b.spelt, b.rows, quotedMark+string(cell))
	default:
		logSpelling(b.spelt, b.rows, cell)
	}
	b.rows++
}

func (b *builder) addValue(x float64) {
	if len(b.values) < b.rows || len(b.values) == cap(b.values) {
		b.grow()
	}
	b.values = append(b.values, x)
	b.rows++
}

func (b *builder) grow() { b.values = padded(b.values, b.rows, max(b.room, 2*b.rows), math.NaN()) }

// padded fills s up to length n. If it must grow to take one more, it grows to room.
func padded[T any](s []T, n, room int, filler T) []T {
	if cap(s) <= n && room > n {
		s = append(make([]T, 0, room), s...)
	}
	for len(s) < n {
		s = append(s, filler)
	}
	return s
}

func (b *builder) empty() bool { return len(b.values) == 0 && len(b.codes) == 0 }
