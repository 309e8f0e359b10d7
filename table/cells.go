package table

import (
	"io"
	"iter"
)

// A Cell is one of a sheet, in which each has a type of its own. The zero value is empty.
type Cell struct {
	Kind  Kind    // Number, Text, Bool or Date
	Text  string  // a text, or the digits of a number too long for its value
	Value float64 // as for [Values]
	Unit  Unit
	// Present is false for an empty cell.
	Present bool
	// Fault, if set, says why the cell has no value. Its column cannot be used.
	Fault error
}

// FromCells makes a table of a sheet's rows, each with its number from 1, which
// messages call its line. It finds the header as [Read] does. Text that spells a
// number is read as one only if the column's other cells are numbers, or if its
// cells are too many different ones to be labels.
func FromCells(rows iter.Seq2[int, []Cell], s Settings) (*Table, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	pull, stop := iter.Pull2(rows)
	defer stop()
	var rec record
	return assemble(func() (record, error) {
		for ok := true; ok; {
			if rec.line, rec.typed, ok = pull(); !ok || rec.line <= s.Skip {
				continue
			}
			rec.cells, rec.quoted = rec.cells[:0], rec.quoted[:0]
			for _, cell := range rec.typed {
				rec.cells, rec.quoted = append(rec.cells, []byte(cell.text())), append(rec.quoted, cell.Kind == Text)
			}
			return rec, nil
		}
		return rec, io.EOF
	}, s, source{separator: ',', sheet: true})
}

func (c Cell) text() string {
	switch {
	case c.Fault != nil:
		return "#N/A"
	case !c.Present || c.Text != "":
		return c.Text
	}
	return format(c.Kind, c.Value)
}
