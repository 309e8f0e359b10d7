package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
)

func set(words ...string) map[string]bool {
	s := map[string]bool{}
	for _, w := range words {
		s[w] = true
	}
	return s
}

var (
	missingAnywhere = set("", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "NAN", "NaT", "NULL", "null", `\N`)
	// These are missing among numbers and dates, but labels among text.
	missingNumber = set(".", "..", "-", "--", "–", "—", "?", "na", "n.a.", "N.A.", "N/a", "None", "Null", "nil", "missing", "Missing", "#NV")

	truths = map[string]float64{
		"true": 1, "false": 0, "t": 1, "f": 0, "yes": 1, "no": 0, "y": 1, "n": 0,
		"wahr": 1, "falsch": 0, "vrai": 1, "faux": 0, "verdadero": 1, "falso": 0, // as spreadsheets translate them
	}
)

func isMissing(cell string) bool { return missingAnywhere[cell] }

// A builder collects a column's cells. A plain number costs only its value; any
// other cell goes into a dictionary, to be understood when all have been seen.
type builder struct {
	name     string
	verbatim bool // the column has words, so keep every cell's spelling
	room     int  // rows expected

	rows   int
	values []float64 // NaN where the cell is not a plain number; may stop early
	codes  []int32   // -1 where it is not in the dictionary; may stop early
	words  dictionary

	mark    byte // the decimal mark, once a cell has shown it
	markRow int
}

func (b *builder) add(cell []byte) {
	if len(cell) > 0 && (cell[0]-'!' > '~'-'!' || cell[len(cell)-1]-'!' > '~'-'!') {
		cell = bytes.TrimSpace(cell)
	}
	if !b.verbatim {
		x, mark, ok := readPlain(cell)
		if ok && b.mark == 0 && mark != 0 && !grouped(cell, mark) {
			b.mark, b.markRow = mark, b.rows
		}
		if ok && (mark == b.mark || mark == 0) {
			if len(b.values) < b.rows || len(b.values) == cap(b.values) {
				b.values = padded(b.values, b.rows, max(b.room, 2*b.rows), math.NaN())
			}
			b.values = append(b.values, x)
			b.rows++
			return
		}
	}
	code, known := b.words.index[string(cell)]
	if !known && missingAnywhere[string(cell)] {
		b.rows++
		return
	}
	if !known {
		code = b.words.code(string(cell))
	}
	b.codes = append(padded(b.codes, b.rows, 2*b.rows, -1), code)
	b.rows++
}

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

// A draft is a column whose dictionary is being understood.
type draft struct {
	*builder
	*Column
	counts  []int // of each label's cells
	numbers []number
	plain   int // cells that are plain numbers
	present int // cells that could not be a missing number
	numeric int // cells that are numbers in some way
}

// finish types the columns. They are typed together because one column's numbers
// can show the decimal mark of another's.
func finish(builders []*builder, s Settings, separator byte, o *origin) (columns []*Column, notes []string, err error) {
	var drafts []*draft
	shown := map[byte]bool{}
	for _, b := range builders {
		d, err := newDraft(b, o)
		if err != nil {
			return nil, nil, err
		}
		if drafts = append(drafts, d); d.mostlyNumbers() {
			shown[d.mark] = true
		}
	}
	for _, d := range drafts {
		switch {
		case len(d.words.labels) == 0:
		case d.mostlyNumbers():
			notes = append(notes, d.asNumbers(s, separator, shown)...)
		case !d.asBools() && !d.asDates(s.Dates):
			d.label()
			d.kind, d.Column.values = Text, nil
		}
		columns = append(columns, d.Column)
	}
	return columns, notes, nil
}

func newDraft(b *builder, o *origin) (*draft, error) {
	d := &draft{builder: b, Column: Numbers(b.name, padded(b.values, b.rows, 0, math.NaN()))}
	if d.origin = o; len(b.words.labels) == 0 {
		return d, nil
	}
	b.codes = padded(b.codes, b.rows, 0, -1)
	d.counts, d.numbers = make([]int, len(b.words.labels)), make([]number, len(b.words.labels))
	for i, code := range b.codes {
		if code >= 0 {
			d.counts[code]++
		} else if !math.IsNaN(d.Column.values[i]) {
			d.plain++
		}
	}
	d.present, d.numeric = d.plain, d.plain
	for k, label := range b.words.labels {
		if err := checkText(label); err != nil {
			return nil, fmt.Errorf("%s: %w", o.where(d.firstRow(k)), err)
		}
		if d.numbers[k] = readNumber(label); d.numbers[k].ok() {
			d.numeric += d.counts[k]
		}
		if mark := d.numbers[k].shows(); b.mark == 0 && mark != 0 {
			b.mark, b.markRow = mark, d.firstRow(k)
		}
		if !missingNumber[label] {
			d.present += d.counts[k]
		}
	}
	return d, nil
}

func (d *draft) firstRow(label int) int { return slices.Index(d.builder.codes, int32(label)) }

// cell names a label's first cell.
func (d *draft) cell(label int) string {
	return fmt.Sprintf("%s is %q", d.origin.where(d.firstRow(label)), d.words.labels[label])
}

func (d *draft) mostlyNumbers() bool {
	return len(d.words.labels) == 0 || d.numeric > 0 && 2*d.numeric >= d.present
}

// label gives every cell that is not missing a label.
func (d *draft) label() {
	codes := d.builder.codes
	for i, x := range d.Column.values {
		if codes[i] < 0 && !math.IsNaN(x) {
			codes[i] = d.words.code(format(Number, x))
		}
	}
	d.Column.codes, d.labels = codes, d.words.labels
}

// settle gives each label its value, where NaN means missing or a stray.
func (d *draft) settle(kind Kind, values []float64, spelled bool) {
	d.kind, d.unless = kind, kind
	if d.doubt != nil {
		d.kind = Doubtful
	}
	for i, code := range d.builder.codes {
		switch {
		case code < 0:
		case !math.IsNaN(values[code]):
			d.Column.values[i] = values[code]
		case missingNumber[d.words.labels[code]]:
			d.builder.codes[i] = -1
		default:
			d.kind = Doubtful
		}
	}
	if spelled || d.kind == Doubtful {
		d.label()
	}
}

var markNames = map[byte]string{'.': "point", ',': "comma"}

func (d *draft) asNumbers(s Settings, separator byte, shown map[byte]bool) (notes []string) {
	name := d.builder.name
	if k := slices.IndexFunc(d.numbers, number.ambiguous); k >= 0 && d.mark == 0 {
		n, hasComma := d.numbers[k], slices.ContainsFunc(d.words.labels, func(l string) bool { return strings.Contains(l, ",") })
		switch {
		case shown['.'] != shown[',']:
			if d.mark = '.'; shown[','] {
				d.mark = ','
			}
			if x := n.with(d.mark).value; math.Abs(x) == max(math.Abs(n.point.value), math.Abs(n.comma.value)) {
				notes = append(notes, fmt.Sprintf("in column %q, %s, which was read as %s because the other columns have a decimal %s", name, d.cell(k), format(Number, x), markNames[d.mark]))
			}
		case !hasComma && (separator == ',' || separator != ';' && d.plain == 0 && !shown[',']):
			d.mark = '.' // where commas separate cells, or every number has three decimals
		default:
			d.doubt = fmt.Errorf("in column %q, %s, which could be %s or %s; say which with --decimal point or --decimal comma",
				name, d.cell(k), format(Number, n.point.value), format(Number, n.comma.value))
		}
	}
	values, spelled, unit := make([]float64, len(d.numbers)), false, -1
	for k, n := range d.numbers {
		r := n.with(d.mark)
		if values[k] = r.value; !r.ok {
			values[k] = math.NaN()
		}
		if spelled = spelled || n.spelled; unit < 0 && n.unit != "" {
			unit = k
		}
		if n.ok() && !r.ok && s.Decimal == "" && d.doubt == nil {
			d.doubt = fmt.Errorf("column %q has a decimal %s at %s, but %s; write all its numbers one way", name, markNames[d.mark], d.origin.where(d.markRow), d.cell(k))
		}
	}
	if unit >= 0 && d.doubt == nil {
		// 5 among percentages could be 5% or 500%.
		sign := d.numbers[unit].unit
		if sign == "%" && d.plain > 0 || slices.ContainsFunc(d.numbers, func(n number) bool { return n.ok() && n.unit != sign && (sign == "%" || n.unit != "") }) {
			d.doubt = fmt.Errorf("in column %q, %s, but other numbers have another unit or none; write them all one way", name, d.cell(unit))
		} else if sign == "%" {
			notes = append(notes, fmt.Sprintf("column %q holds percentages, which were read as fractions: 50%% is 0.5", name))
		}
	}
	d.settle(Number, values, spelled)
	return notes
}

func (d *draft) asBools() bool {
	labels := d.words.labels
	values, initials := make([]float64, len(labels)), ""
	for k, label := range labels {
		word := strings.ToLower(label)
		x, ok := truths[word]
		if !ok || d.plain > 0 {
			return false
		}
		if values[k] = x; len(word) == 1 {
			initials += word
		}
	}
	if strings.ContainsAny(initials, "tf") && strings.ContainsAny(initials, "yn") {
		return false // just letters
	}
	for i, code := range d.builder.codes { // one label for each value
		if code >= 0 {
			d.builder.codes[i] = int32(slices.Index(values, values[code]))
		}
	}
	d.settle(Bool, values, true)
	return true
}

func (d *draft) asDates(order string) bool {
	labels := d.words.labels
	if d.plain > 0 && 2*d.plain >= d.present || !slices.ContainsFunc(labels[:min(len(labels), 20)], looksLikeDate) {
		return false
	}
	values, found := readDates(labels, dayFirst)
	others, otherFound := readDates(labels, monthFirst)
	switch {
	case order == "mdy" || order == "" && otherFound > found:
		values, others = others, values
	case order == "" && otherFound == found:
		for k := range values {
			if values[k] != others[k] && !math.IsNaN(values[k]) {
				d.doubt = fmt.Errorf("in column %q, %s, which could have the day or the month first; say which with --dates dmy or --dates mdy", d.builder.name, d.cell(k))
				break
			}
		}
	}
	dates := 0
	for k := range values {
		if !math.IsNaN(values[k]) || !math.IsNaN(others[k]) {
			dates += d.counts[k]
		}
	}
	if 2*dates < d.present {
		d.doubt = nil
		return false
	}
	if d.plain > 0 { // a number among dates is a stray
		d.label()
		values = padded(values, len(d.words.labels), 0, math.NaN())
		d.Column.values = slices.Repeat([]float64{math.NaN()}, d.rows)
	}
	d.settle(Date, values, false)
	return true
}
