package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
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
	missingAnywhere = set("", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "NAN", "NaT", "NULL", "null", `\N`,
		"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
	// These are missing among numbers and dates, but labels among text.
	missingNumber = set(".", "..", "-", "--", "–", "—", "?", "na", "n.a.", "N.A.", "N/a", "None", "Null", "nil", "missing", "Missing", "#NV")

	truths = map[string]float64{
		"true": 1, "false": 0, "t": 1, "f": 0, "yes": 1, "no": 0, "y": 1, "n": 0,
		"wahr": 1, "falsch": 0, "vrai": 1, "faux": 0, "verdadero": 1, "falso": 0, // as spreadsheets translate them
	}
)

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

// finish types the columns. They are typed together because one column can show
// another's decimal mark, or that the file quotes its missing cells.
func finish(builders []*builder, s Settings, from source, o *origin) []*Column {
	var drafts []*draft
	shown := map[byte]bool{}
	for _, b := range builders {
		d := newDraft(b, o)
		if drafts = append(drafts, d); !b.labelled && d.mostlyNumbers() {
			shown[d.mark] = true
		}
	}
	columns, quotesTell := make([]*Column, len(drafts)), from.bare
	for j, d := range drafts {
		switch numbers := !d.labelled && d.mostlyNumbers(); {
		case numbers && (!from.sheet || !from.bare || !d.textIsLabels()):
			d.asNumbers(s, from, shown, len(drafts) == 1)
		case numbers || d.labelled || !d.asBools() && !d.asDates(s):
			d.label()
			if d.kind, d.unless, d.Column.values = Text, Text, nil; numbers {
				d.source = schema
			}
		}
		if len(d.builder.spelt.log) == 0 {
			d.Column.spelt = nil
		}
		columns[j], quotesTell = d.Column, quotesTell && (!d.quotedMark || d.kind == Text || d.empty())
	}
	for j, d := range drafts {
		if d.quotedMark && quotesTell {
			columns[j] = d.asText(d.marks.missing, true)
			columns[j].notes = []string{fmt.Sprintf("column %q has a word such as NA stored as text, so that is a label; if it marks a missing cell, say so, as in --na NA", d.builder.name)}
		}
	}
	return columns
}

func newDraft(b *builder, o *origin) *draft {
	d := &draft{builder: b, Column: Numbers(b.name, padded(b.values, b.rows, 0, math.NaN()))}
	d.origin, d.source, d.Column.spelt, d.Column.fault, d.how.NA = o, spelt, b.spelt, b.fault, b.marks
	d.comma = b.mark == ',' && !b.verbatim
	for _, mark := range b.marks.numbers() {
		for i, x := range d.Column.values {
			if x == mark {
				d.Column.values[i] = math.NaN()
			}
		}
	}
	if len(b.words.labels) == 0 {
		return d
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
		if err := checkText(label); err != nil && d.Column.fault == nil {
			d.Column.fault = fmt.Errorf("in column %q, at %s, %w", b.name, o.where(d.firstRow(k)), err)
		}
		if d.numbers[k] = readNumber(label); d.numbers[k].ok() {
			d.numeric += d.counts[k]
		}
		if mark := d.numbers[k].shows(); b.mark == 0 && mark != 0 {
			b.mark, b.markRow = mark, d.firstRow(k)
		}
		if !b.marks.missingValue(label) {
			d.present += d.counts[k]
		}
	}
	return d
}

func (d *draft) firstRow(label int) int { return slices.Index(d.builder.codes, int32(label)) }

// cell names a label's first cell.
func (d *draft) cell(label int) string {
	return fmt.Sprintf("%s is %q", d.origin.where(d.firstRow(label)), d.words.labels[label])
}

func (d *draft) mostlyNumbers() bool {
	return len(d.words.labels) == 0 || d.numeric > 0 && (2*d.numeric >= d.present || d.measurements())
}

var bound = regexp.MustCompile(`^[<>≤≥]`)

// measurements reports whether a few numbers among many words are still what the
// column is about: the words are bounds, such as <5, or stand in for a number, as
// ND does when the numbers are many different ones.
func (d *draft) measurements() bool {
	const many = 5
	words, bounds, distinct := 0, 0, map[float64]bool{}
	for k, label := range d.words.labels {
		switch n := d.numbers[k]; {
		case n.ok():
			distinct[n.with(n.shows()).value] = true
		case bound.MatchString(label):
			bounds++
		case !d.marks.missingValue(label):
			words++
		}
	}
	for _, x := range d.Column.values {
		if !math.IsNaN(x) && len(distinct) <= many+2*words {
			distinct[x] = true
		}
	}
	return words == 0 || len(distinct) >= many && len(distinct) > 2*words || bounds > words && len(distinct) > words
}

// textIsLabels reports whether a sheet's column of text that spells numbers holds
// labels, as its type says. Measurements that were pasted as text seldom repeat.
func (d *draft) textIsLabels() bool {
	labels := d.words.labels
	return d.plain == 0 && len(labels) > 0 && (2*len(labels) <= d.present || areCodes(labels))
}

// label gives every cell that is not missing a label.
func (d *draft) label() {
	codes := padded(d.builder.codes, d.rows, 0, -1)
	// The log is still being written, so it is read through a copy.
	plain := Column{values: d.Column.values, comma: d.comma, spelt: &spellings{log: d.builder.spelt.log, rows: d.builder.spelt.rows}}
	for i, x := range d.Column.values {
		if codes[i] < 0 && !math.IsNaN(x) {
			codes[i] = d.words.code(plain.numberLabel(i))
		}
	}
	d.Column.codes, d.labels = codes, d.words.labels
}

// settle gives each label its value, where NaN means missing or a stray.
func (d *draft) settle(kind Kind, values []float64) {
	d.kind, d.unless = kind, kind
	if d.doubt != nil {
		d.kind = Doubtful
	}
	for i, code := range d.builder.codes {
		if code < 0 {
			continue
		}
		label := d.words.labels[code]
		switch {
		case !math.IsNaN(values[code]):
			d.Column.values[i] = values[code]
		case d.marks.missingValue(label):
			d.builder.codes[i] = -1
		default:
			d.kind = Doubtful
		}
		if kind != Bool {
			logSpelling(d.builder.spelt, i, label)
		}
	}
	if kind == Bool || d.kind == Doubtful {
		d.label()
	}
}

var markNames = map[byte]string{'.': "point", ',': "comma"}

// chooseMark settles the decimal mark of a column whose own cells do not show it.
func (d *draft) chooseMark(separator byte, shown map[byte]bool, alone bool) {
	if shown['.'] != shown[','] {
		if d.mark = '.'; shown[','] {
			d.mark = ','
		}
	}
	k := slices.IndexFunc(d.numbers, number.ambiguous)
	if k < 0 {
		return
	}
	name, n := d.builder.name, d.numbers[k]
	hasComma := slices.ContainsFunc(d.words.labels, func(l string) bool { return strings.Contains(l, ",") })
	switch d.decimal = open; {
	case d.mark != 0:
		d.decimal = hinted
		if x := n.with(d.mark).value; math.Abs(x) == max(math.Abs(n.point.value), math.Abs(n.comma.value)) {
			d.notes = append(d.notes, fmt.Sprintf("in column %q, %s, which was read as %s because the other columns have a decimal %s", name, d.cell(k), format(Number, x), markNames[d.mark]))
		}
	case !hasComma && (separator == ',' || separator != ';' && d.plain == 0 && !shown[',']):
		if d.mark = '.'; separator == ',' && !alone { // commas separate cells, or every number has three decimals
			d.decimal = hinted
		}
	default:
		d.doubt = fmt.Errorf("in column %q, %s, which could be %s or %s; say which with --decimal point or --decimal comma",
			name, d.cell(k), format(Number, n.point.value), format(Number, n.comma.value))
	}
}

func (d *draft) asNumbers(s Settings, from source, shown map[byte]bool, alone bool) {
	name := d.builder.name
	if d.mark == 0 {
		d.chooseMark(from.separator, shown, alone)
	}
	values, unit := make([]float64, len(d.numbers)), -1
	for k, n := range d.numbers {
		r := n.with(d.mark)
		if values[k] = r.value; !r.ok {
			values[k] = math.NaN()
		}
		if unit < 0 && n.ok() && n.unit != "" {
			unit = k
		}
		if n.ok() && !r.ok && s.Decimal == "" && d.doubt == nil {
			d.doubt = fmt.Errorf("column %q has a decimal %s at %s, but %s; write all its numbers one way", name, markNames[d.mark], d.origin.where(d.markRow), d.cell(k))
		}
	}
	if d.how.Decimal, d.how.Unit = markNames[d.mark], d.unit; unit >= 0 {
		// 5 among percentages could be 5% or 500%.
		sign := d.numbers[unit].unit
		if d.how.Unit = sign; sign == Percent && d.plain > 0 && d.unit != Percent ||
			slices.ContainsFunc(d.numbers, func(n number) bool { return n.ok() && n.unit != sign && (sign == Percent || n.unit != "") }) {
			d.doubt = cmp.Or(d.doubt, fmt.Errorf("in column %q, %s, but other numbers have another unit or none; write them all one way", name, d.cell(unit)))
		}
	}
	if d.doubt == nil {
		d.noteUnit()
	}
	d.settle(Number, values)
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
		if code < 0 {
			continue
		}
		if d.builder.codes[i] = int32(slices.Index(values, values[code])); d.builder.codes[i] != code {
			logSpelling(d.builder.spelt, i, labels[code])
		}
	}
	d.settle(Bool, values)
	return true
}
