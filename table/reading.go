package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// A Unit is what a column's numbers count: one of these, a currency sign, or "".
type Unit string

// The units. A column in per cent holds fractions: 50% is 0.5.
const (
	Percent      Unit = "%"
	Days         Unit = "days"
	Seconds      Unit = "seconds"
	Milliseconds Unit = "milliseconds"
	Microseconds Unit = "microseconds"
	Nanoseconds  Unit = "nanoseconds"
)

var durations = map[Unit]time.Duration{
	Days: 24 * time.Hour, Seconds: time.Second, Milliseconds: time.Millisecond, Microseconds: time.Microsecond, Nanoseconds: time.Nanosecond,
}

func (u Unit) currency() bool { return u != "" && u != Percent && durations[u] == 0 }

// A Reading says how a file's column was understood, so that [Column.ReadLike]
// can understand more rows alike. It is part of the fit file's format.
type Reading struct {
	Kind Kind `json:"kind"`
	Unit Unit `json:"unit,omitzero"`
	// These are as in [Settings]. The first two are also set if the file showed them.
	Decimal string `json:"decimal,omitzero"`
	Dates   string `json:"dates,omitzero"`
	Century int    `json:"century,omitzero"`
	NA      Marks  `json:"na,omitzero"`
	// Decade is the one in the middle of the dates, such as 1970.
	Decade int `json:"decade,omitzero"`
	// Quoted means that a mark such as "NA" is a label when it stands in quotes.
	Quoted bool `json:"quoted,omitzero"`
}

// Reading returns how the column was read, and false if a program built it.
func (c *Column) Reading() (Reading, bool) {
	r := c.how
	r.Quoted = c.kind == Text && slices.ContainsFunc(c.labels, Marks(nil).missing)
	if r.Kind = c.kind; c.kind == Date {
		first, last := math.Inf(1), math.Inf(-1)
		for _, x := range c.values {
			if !math.IsNaN(x) {
				first, last = min(first, x), max(last, x)
			}
		}
		if first <= last {
			r.Decade = instant((first+last)/2).Year() / 10 * 10
		}
	}
	return r, c.source != program
}

// StoredAsText reports whether the column is text because its file says so, as a
// workbook or a Parquet file can, and has no order of its own.
func (c *Column) StoredAsText() bool { return c.kind == Text && c.source == schema && !c.listed }

// A provenance is who gave a column its type.
type provenance uint8

const (
	program provenance = iota
	schema             // the file
	spelt              // the cells' text
)

// A certainty says what settled a question of reading, such as the decimal mark.
type certainty uint8

const (
	certain certainty = iota // a setting, or no cell has two readings
	hinted                   // other cells
	open                     // nothing
)

// ReadLike returns the column as it would have been read among the rows that r
// describes. Settings that it was read with still hold. Where the two files
// contradict each other, the column is [Doubtful], and says so when asked for numbers.
func (c *Column) ReadLike(r Reading) *Column {
	if c.fault != nil {
		return c
	}
	marks, newMarks := c.how.NA, c.how.NA == nil && r.NA != nil
	if newMarks {
		marks = r.NA
	}
	switch {
	case r.Kind == Doubtful:
		return c.asText(marks.missingValue, false).without(marks)
	case r.Kind == Text && (c.kind != Text || newMarks || r.Quoted):
		return c.asText(marks.missing, r.Quoted).without(marks)
	case r.Kind == Text:
		return c
	case c.kind == Text || newMarks && c.source == spelt:
		c = c.reread(marks, func(*Settings) {})
	}
	switch c = c.without(marks); {
	case c.source == program || c.unless != r.Kind:
		return c
	case r.Kind == Number:
		return c.withDecimal(r.Decimal).inUnit(r.Unit)
	case r.Kind == Date:
		return c.withOrder(r.Dates).withCentury(r)
	}
	return c
}

// reread types the column's text again, with some settings changed.
func (c *Column) reread(marks Marks, change func(*Settings)) *Column {
	s := Settings{NA: marks, Century: c.how.Century}
	if c.decimal != open {
		s.Decimal = c.how.Decimal
	}
	if c.order != open {
		s.Dates = c.how.Dates
	}
	change(&s)
	b := newBuilder(c.name, s)
	b.verbatim, b.unit = true, c.how.Unit
	for i := range c.Len() {
		if c.unless == Number && !math.IsNaN(c.values[i]) && c.spelling(i) == "" {
			b.addValue(c.values[i])
		} else {
			text, _ := c.written(i)
			b.add([]byte(text), false)
		}
	}
	again := finish([]*builder{b}, s, source{}, c.origin)[0]
	if c.decimal == hinted {
		again.decimal = hinted
	}
	if c.order == hinted {
		again.order = hinted
	}
	return again.without(marks)
}

// doubted returns the column with a reason why it gives no numbers.
func (c *Column) doubted(format string, args ...any) *Column {
	first := 0
	for first < c.Len() && c.Missing(first) {
		first++
	}
	if c.doubt != nil || first == c.Len() {
		return c
	}
	d := *c.asText(func(string) bool { return true }, false)
	text, _ := c.written(first)
	d.kind, d.doubt = Doubtful, fmt.Errorf("in column %q, %s is %q, but %s", c.name, c.origin.where(first), text, fmt.Sprintf(format, args...))
	return &d
}

func (c *Column) withDecimal(mark string) *Column {
	switch {
	case mark == "" || c.decimal == certain:
	case c.decimal == open:
		return c.reread(c.how.NA, func(s *Settings) { s.Decimal = mark })
	case c.how.Decimal != mark:
		return c.doubted("the fitted table had a decimal %s and this one seems not to; say which it has with --decimal point or --decimal comma", mark)
	}
	return c
}

func (c *Column) inUnit(fitted Unit) *Column {
	switch own := c.how.Unit; {
	case own == fitted || own == "" && fitted.currency() || fitted == "" && own.currency() || c.kind != Number:
		return c
	case durations[own] != 0 && durations[fitted] != 0:
		scaled := *c
		scaled.values, scaled.how.Unit, scaled.spelt, scaled.codes = slices.Clone(c.values), fitted, nil, nil
		for i, x := range c.values {
			scaled.values[i] = x * float64(durations[own]) / float64(durations[fitted])
		}
		return &scaled
	case fitted == Percent:
		return c.doubted("the fitted column was in percent; write the new values so too, as in 20%%")
	case fitted == "":
		return c.doubted("this column is in %s and the fitted one held plain numbers; write the new values as those were", own.name())
	}
	return c.doubted("the fitted column was in %s and this one is in %s; write the new values as those were", fitted.name(), c.how.Unit.name())
}

func (u Unit) name() string {
	if u == Percent {
		return "percent"
	}
	return cmp.Or(string(u), "no unit")
}

func (c *Column) withOrder(order string) *Column {
	switch {
	case order == "" || c.order == certain:
	case c.order == open:
		return c.reread(c.how.NA, func(s *Settings) { s.Dates = order })
	case c.how.Dates != order:
		return c.doubted("the fitted table's dates were %s and these seem to be %s; say which they are with --dates dmy or --dates mdy", order, c.how.Dates)
	}
	return c
}

// withCentury puts two-digit years in the century that the fit was given. If it
// was given none, their usual reading must be the one nearest its dates.
func (c *Column) withCentury(r Reading) *Column {
	if c.century == certain || r.Century+r.Decade == 0 {
		return c
	}
	near := c.reread(c.how.NA, func(s *Settings) { s.Century = cmp.Or(r.Century, r.Decade-45) })
	if r.Century != 0 || c.century == open || slices.EqualFunc(c.values, near.values, func(a, b float64) bool { return cmp.Compare(a, b) == 0 }) {
		return near
	}
	return c.doubted("the fitted dates were around %d, so the century of these is in doubt; give it, as in --century 1900 or --century 2000", r.Decade)
}

// Stored is a column of a file that states its own types, as Parquet does.
type Stored struct {
	Name string
	Kind Kind
	// Values is as for [Values], and nil for text.
	Values []float64
	// Texts holds the cells of text. For numbers it is nil, or has the spelling
	// of each, with "" for the usual one.
	Texts []string

	Unit   Unit
	Single bool // the values were float32, and are labelled as such
	// Order lists labels as the file does, and Ordered says that this ranks them.
	Order   []string
	Ordered bool
	// Fault is why the column cannot be used, if it cannot.
	Fault error
}

// Column returns the stored column, which keeps the slices.
func (s Stored) Column() *Column {
	c := Values(s.Name, s.Kind, s.Values)
	if s.Kind == Text {
		c = listedStrings(s.Name, s.Order, s.Texts)
	} else {
		c.spelt = spellingsOf(s.Texts)
	}
	c.source, c.how.Unit, c.single, c.ordered, c.fault = schema, s.Unit, s.Single, s.Ordered, s.Fault
	c.noteUnit()
	return c
}

func (c *Column) noteUnit() {
	switch unit := c.how.Unit; {
	case unit == Percent:
		c.notes = append(c.notes, fmt.Sprintf("column %q holds percentages, which were read as fractions: 50%% is 0.5", c.name))
	case durations[unit] != 0:
		c.notes = append(c.notes, fmt.Sprintf("column %q holds times, which count in %s", c.name, unit))
	}
}
