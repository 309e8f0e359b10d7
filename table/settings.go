package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/spell"
)

// Settings says what a file leaves open. The zero value finds out all that can
// be known from the file; a column that stays ambiguous is [Doubtful].
type Settings struct {
	// Separator is one character, or "tab"; "" finds comma, semicolon, tab, bar or space.
	Separator string `json:"separator,omitzero" help:"the ‹character› between a table's cells, or tab (default: found)"`
	// Decimal is "point" or "comma"; "" goes by the numbers.
	Decimal string `json:"decimal,omitzero" help:"the table's decimal ‹mark›, point or comma (default: found)"`
	// Dates is "dmy" or "mdy", for dates such as 01/02/2024; "" goes by the dates.
	Dates string `json:"dates,omitzero" help:"the ‹order› of a date such as 01/02/2024, dmy or mdy (default: found)"`
	// Century is the first of the hundred years that two-digit years fall in; 0 goes by the dates.
	Century int `json:"century,omitzero" help:"the first ‹year› of the hundred that two-digit years fall in, such as 1900 or 1950"`
	// Encoding is a name such as "windows-1252"; "" means UTF-8, or what a byte-order mark says.
	Encoding string `json:"encoding,omitzero" help:"the table's ‹encoding›, such as windows-1252 (default: UTF-8, or as its byte-order mark says)"`
	// Skip is the number of lines above the header; 0 finds the header.
	Skip int `json:"skip,omitzero" help:"lines to skip above the table's header (default: found)"`
	// Header means that the first row names the columns, even if it looks like data.
	Header bool `json:"header,omitzero" help:"the table's first row names its columns, though it looks like data"`
	// NoHeader means that the first row is data, and the columns are named V1, V2, …
	NoHeader bool `json:"no-header,omitzero" help:"the table has no header; its columns are V1, V2 and so on"`

	// The rest apply to a table from any source, through [Table.Declare].

	// Text names columns whose cells are labels, whatever they look like.
	Text []string `json:"text,omitzero" help:"read this ‹column› as text; may be repeated"`
	// Levels ranks the labels of columns.
	Levels Orders `json:"levels,omitzero" help:"the order of a column's labels, as ‹'COLUMN=a,b,c'›; may be repeated"`
	// NA replaces the marks of a missing cell, unless it is nil. An empty cell is always missing.
	NA Marks `json:"na,omitzero" help:"the ‹marks› of a missing cell, such as 'NA,-999', in place of the usual ones"`
	// Missing is "drop" to let a model drop over a quarter of the rows for missing cells.
	Missing string `json:"missing,omitzero" help:"‹drop› lets over a quarter of the rows go for missing cells"`
}

// Marks are the spellings of a missing cell.
type Marks []string

// Set adds marks that commas separate, as a flag gives them.
func (m *Marks) Set(text string) error {
	marks, err := splitList(text)
	*m = append(append(Marks{}, *m...), marks...)
	return err
}

// Orders holds, by the name of a column, its labels from first to last.
type Orders map[string][]string

// Set adds an order written as "COLUMN=a,b,c".
func (o *Orders) Set(text string) error {
	name, list, _ := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	labels, err := splitList(list)
	switch {
	case err != nil:
		return err
	case name == "" || len(labels) == 0:
		return errors.New("give a column and its labels in order, as in 'rating=low,medium,high'")
	case (*o)[name] != nil:
		return fmt.Errorf("the order of %q is given twice", name)
	case *o == nil:
		*o = Orders{}
	}
	(*o)[name] = labels
	return nil
}

func splitList(text string) ([]string, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	r := csv.NewReader(strings.NewReader(text))
	r.TrimLeadingSpace, r.LazyQuotes = true, true
	items, err := r.Read()
	for k := range items {
		items[k] = strings.TrimSpace(items[k])
	}
	return items, err
}

var (
	decimalMarks = map[string]byte{"": 0, "point": '.', ".": '.', "comma": ',', ",": ','}
	separators   = map[string]string{"tab": "\t", `\t`: "\t", "comma": ",", "semicolon": ";", "space": " "}
)

func (s *Settings) check() error {
	if named, ok := separators[s.Separator]; ok {
		s.Separator = named
	}
	_, knownMark := decimalMarks[s.Decimal]
	switch {
	case len(s.Separator) > 1 || strings.ContainsAny(s.Separator, "\"\r\n"):
		return fmt.Errorf("the separator %q cannot be used; give one ASCII character, or tab", s.Separator)
	case !knownMark:
		return fmt.Errorf("the decimal mark is point or comma, not %q", s.Decimal)
	case s.Dates != "" && s.Dates != "dmy" && s.Dates != "mdy":
		return fmt.Errorf("the order of dates is dmy or mdy, not %q", s.Dates)
	case s.Century != 0 && (s.Century < 1000 || s.Century > 9000):
		return fmt.Errorf("--century takes the first of a hundred years, such as 1900 or 1950, not %d", s.Century)
	case s.Skip < 0:
		return fmt.Errorf("%d lines cannot be skipped", s.Skip)
	case s.Header && s.NoHeader:
		return errors.New("--header contradicts --no-header; give one of them")
	case s.Missing != "" && s.Missing != "drop":
		return fmt.Errorf("--missing takes drop, not %q; the marks of a missing cell go in --na", s.Missing)
	}
	return nil
}

// Declare applies the Text, Levels, NA and Missing of s, as the readers do, to a
// table from any source. The other settings are for text, and are an error here.
func (t *Table) Declare(s Settings) (*Table, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if s.Separator+s.Decimal+s.Dates+s.Encoding != "" || s.Century+s.Skip > 0 || s.Header || s.NoHeader {
		return nil, errors.New("the table states its own layout and types, so of the flags for a table only --text, --levels, --na and --missing apply")
	}
	return t.declare(s)
}

func (t *Table) declare(s Settings) (*Table, error) {
	d := t.Map(func(c *Column) *Column { return c.without(s.NA) })
	d.mayDrop = t.mayDrop || s.Missing == "drop"
	for _, name := range s.Text {
		c, err := d.Column(name)
		if err != nil {
			return nil, fmt.Errorf("--text: %w", err)
		}
		text := c.asText(c.how.NA.missing, false)
		d.columns[d.index[name]], text.source = text, spelt
	}
	for _, name := range slices.Sorted(maps.Keys(s.Levels)) {
		c, err := d.Column(name)
		if err == nil {
			d.columns[d.index[name]], err = c.ranked(s.Levels[name])
		}
		if err != nil {
			return nil, fmt.Errorf("--levels: %w", err)
		}
	}
	return d, nil
}

// MayDrop reports whether a model may drop any share of the rows for missing cells.
func (t *Table) MayDrop() bool { return t.mayDrop || t.part }

// ranked returns the column as text whose labels have the given order.
func (c *Column) ranked(order []string) (*Column, error) {
	if len(slices.Compact(slices.Sorted(slices.Values(order)))) < len(order) || slices.Contains(order, "") {
		return nil, fmt.Errorf("the order of %q has a label twice, or an empty one", c.name)
	}
	// A label that is listed is no mark of a missing cell, as "None" may be.
	text := c.asText(func(cell string) bool { return !slices.Contains(order, cell) }, false)
	index, unseen := text.Match(order, text.Coded())
	if len(unseen) > 0 {
		i := slices.IndexFunc(index, func(k int) bool { return k >= len(order) })
		return nil, fmt.Errorf("column %q is %q at %s, which is not among %s; list every label",
			c.name, text.Label(i), c.origin.where(i), spell.List(order))
	}
	for i, k := range index {
		text.codes[i] = int32(k)
	}
	text.labels, text.spelt, text.listed, text.ordered = slices.Clone(order), nil, true, true
	return text, nil
}

// missing reports whether a cell is missing in a column of any kind.
func (m Marks) missing(cell string) bool {
	if m == nil {
		return missingAnywhere[cell]
	}
	return cell == "" || slices.Contains(m, cell)
}

// missingValue reports whether a cell is missing among numbers or dates.
func (m Marks) missingValue(cell string) bool {
	return m.missing(cell) || m == nil && missingNumber[cell]
}

// numbers returns the marks that are numbers, such as -999, which -999.0 also is.
func (m Marks) numbers() (values []float64) {
	for _, mark := range m {
		if x, ok := valueOf(mark); ok {
			values = append(values, x)
		}
	}
	return values
}

// without returns the column with the cells that bear a mark missing.
func (c *Column) without(marks Marks) *Column {
	if marks == nil {
		return c
	}
	w, numbers := *c, marks.numbers()
	w.how.NA, w.values, w.codes = marks, slices.Clone(c.values), slices.Clone(c.codes)
	for i := range c.Len() {
		if c.codes != nil && marks.missing(c.Label(i)) || c.unless == Number && c.values != nil && slices.Contains(numbers, c.values[i]) {
			if w.values != nil {
				w.values[i] = math.NaN()
			}
			if w.codes != nil {
				w.codes[i] = -1
			}
		}
	}
	return &w
}
