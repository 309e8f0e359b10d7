package table

import (
	"fmt"
	"io"

	"github.com/occam-bayes/occam/internal/base/memory"
)

// The bytes that reading takes at its peak. A column doubles as it grows, and a
// model numbers the rows and copies what it uses.
const (
	cellCost  = 24
	rowCost   = 24
	labelCost = 200 // of each distinct label, beside its text
)

const smaller = "leave out the columns that are not needed, or take a sample of the rows"

// Afford refuses a table of that size if it is past [MaxColumns], [MaxCells] or
// the memory budget, with extra bytes for its text.
func Afford(rows, columns int, extra float64) error {
	return afford("of", float64(rows), columns, extra)
}

func afford(of string, rows float64, columns int, extra float64) error {
	what := fmt.Sprintf("a table %s %.0f rows and %s", of, rows, count(columns, "column"))
	if columns > MaxColumns {
		return tooWide(columns)
	}
	if err := memory.Afford((rows*(cellCost*float64(columns)+rowCost)+extra)/8, what, smaller); err != nil {
		return err
	}
	if rows*float64(columns) > MaxCells {
		return fmt.Errorf("%s has more than the limit of %d cells; %s", what, MaxCells, smaller)
	}
	return nil
}

// A gauge counts the bytes taken from a file, before they are unzipped.
type gauge struct {
	io.Reader
	taken, size int64 // size is 0 if unknown
}

func (g *gauge) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	g.taken += int64(n)
	return n, err
}

// afford checks the rows so far. Where the file's size is known it refuses early,
// though never on less than a quarter of the budget: the rest may be sparser.
func (a *assembler) afford() error {
	rows, width, text := float64(a.rows), len(a.builders), 0.0
	for _, b := range a.builders {
		text += float64(labelCost*len(b.words.labels) + 2*(b.text+len(b.spelt.log)))
	}
	if g := a.from.file; g != nil && g.size > g.taken {
		whole := float64(g.size) / float64(g.taken)
		if ahead := min(whole, 4); afford("", ahead*rows, width, text) != nil {
			return afford("of about", whole*rows, width, text)
		}
	}
	return afford("of at least", rows, width, text)
}
