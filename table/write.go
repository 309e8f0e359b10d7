package table

import (
	"encoding/csv"
	"io"
	"strings"
)

// WriteCSV writes the table as comma-separated UTF-8, with numbers at full
// precision and missing cells empty. Text that a spreadsheet would run as a
// formula, such as =1+1, gets an apostrophe before it.
func (t *Table) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	cells := t.Names()
	for j, name := range cells {
		cells[j] = inert(name)
	}
	err := out.Write(cells)
	for i := 0; i < t.rows && err == nil; i++ {
		for j, c := range t.columns {
			if cells[j] = c.Label(i); c.codes != nil {
				cells[j] = inert(cells[j])
			}
		}
		if len(cells) == 1 && cells[0] == "" {
			cells[0] = "NA" // readers skip a blank line
		}
		err = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

func inert(text string) string {
	if bare := strings.TrimSpace(text); len(bare) > 1 && strings.IndexByte("=+-@", bare[0]) >= 0 && !readNumber(bare).ok() {
		return "'" + text
	}
	return text
}
