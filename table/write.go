package table

import (
	"bufio"
	"io"
	"strings"
)

// WriteCSV writes the table as comma-separated UTF-8: each cell's label, with
// computed numbers at full precision and missing cells empty. Text that a
// spreadsheet would run as a formula, such as =1+1, gets an apostrophe before it.
func (t *Table) WriteCSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	cells := t.Names()
	for j, name := range cells {
		cells[j] = quote(inert(name))
	}
	_, err := out.WriteString(strings.Join(cells, ",") + "\n")
	for i := 0; i < t.rows && err == nil; i++ {
		for j, c := range t.columns {
			if cells[j] = c.Label(i); c.codes != nil || c.spelt != nil || c.comma {
				cells[j] = quote(inert(cells[j]))
			}
		}
		if len(cells) == 1 && cells[0] == "" {
			cells[0] = "NA" // readers skip a blank line
		}
		_, err = out.WriteString(strings.Join(cells, ",") + "\n")
	}
	return out.Flush()
}

// quote differs from encoding/csv in quoting a label such as NA, which bare would be missing.
func quote(text string) string {
	if text != "" && (strings.ContainsAny(text, ",\"\r\n") || text != strings.TrimSpace(text) || missingAnywhere[text]) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func inert(text string) string {
	if bare := strings.TrimSpace(text); len(bare) > 1 && strings.IndexByte("=+-@", bare[0]) >= 0 && !readNumber(bare).ok() {
		return "'" + text
	}
	return text
}
