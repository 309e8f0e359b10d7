package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Kind is the type of a column's cells.
type Kind uint8

// The kinds of column.
const (
	Number Kind = iota
	Text
	Bool
	Date // an instant, held as days since 1970-01-01 UTC

	// Doubtful is a column that looks like numbers or dates but cannot be read
	// as such with certainty: it has a stray word, or separators with two
	// meanings. Its cells serve as labels; [Column.Numbers] says what is wrong.
	Doubtful
)

var (
	kindNames = [...]string{"numbers", "text", "true or false", "dates", "doubtful"}
	kindKeys  = [...]string{"number", "text", "bool", "date", "doubtful"}
)

// String says what a column of this kind holds.
func (k Kind) String() string { return kindNames[k] }

// MarshalText implements [encoding.TextMarshaler].
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindKeys[k]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindKeys[:], string(text))
	if i < 0 {
		return fmt.Errorf("there is no kind of column %q", text)
	}
	*k = Kind(i)
	return nil
}

// A Column is a named, typed sequence of cells, any of which may be missing.
// It is immutable.
type Column struct {
	name string
	kind Kind

	// values is nil for Text. NaN marks a missing cell, or a stray one.
	values []float64

	// codes indexes labels, with -1 for a missing cell. A column of values has
	// them too if it holds "yes", or a stray word.
	codes   []int32
	labels  []string
	listed  bool // labels is in the order of levels
	ordered bool // and that order ranks them

	spelt  *spellings
	taken  []int32 // each cell's row in spelt; nil means its own
	comma  bool    // numbers of usual spelling had a decimal comma
	single bool    // they were float32

	source                  provenance
	how                     Reading
	decimal, order, century certainty
	notes                   []string

	fault  error // why the column cannot be used at all
	doubt  error // why it gives no numbers, whichever rows are taken
	unless Kind  // what a Doubtful column is without its stray cells
	origin *origin
}

// Numbers returns a column of numbers, in which NaN is missing. The column
// keeps the slice, which must not change afterwards.
func Numbers(name string, values []float64) *Column {
	if values == nil {
		values = []float64{}
	}
	return &Column{name: name, kind: Number, values: values}
}

// Strings returns a column of text, in which the empty string is missing.
func Strings(name string, cells []string) *Column { return listedStrings(name, nil, cells) }

// listedStrings is [Strings] with the levels in a given order, if there is one.
func listedStrings(name string, order, cells []string) *Column {
	var d dictionary
	for _, label := range order {
		d.code(label)
	}
	codes := make([]int32, len(cells))
	for i, cell := range cells {
		codes[i] = -1
		if cell != "" {
			codes[i] = d.code(cell)
		}
	}
	return &Column{name: name, kind: Text, unless: Text, codes: codes, labels: d.labels, listed: order != nil}
}

// Bools returns a column of truth values.
func Bools(name string, cells []bool) *Column {
	values := make([]float64, len(cells))
	for i, cell := range cells {
		if cell {
			values[i] = 1
		}
	}
	return Values(name, Bool, values)
}

// Dates returns a column of instants, in which the zero time is missing.
func Dates(name string, cells []time.Time) *Column {
	values := make([]float64, len(cells))
	for i, cell := range cells {
		values[i] = math.NaN()
		if !cell.IsZero() {
			values[i] = days(cell)
		}
	}
	return Values(name, Date, values)
}

// Values returns a column of kind Number, Bool (0 or 1) or Date (days since
// 1970-01-01 UTC), in which NaN is missing. The column keeps the slice. Any
// other kind is taken as Number.
func Values(name string, kind Kind, values []float64) *Column {
	c := Numbers(name, values)
	if kind == Bool || kind == Date {
		c.kind, c.unless = kind, kind
	}
	return c
}

const secondsPerDay = 24 * 60 * 60

func days(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}

// instant is the inverse of days, to the millisecond.
func instant(days float64) time.Time {
	return time.UnixMilli(int64(math.Round(days * secondsPerDay * 1000))).UTC()
}

// Name returns the column's header.
func (c *Column) Name() string { return c.name }

// Kind returns the type of the column's cells.
func (c *Column) Kind() Kind { return c.kind }

// Ordered reports whether a setting or the file ranked the column's labels.
func (c *Column) Ordered() bool { return c.ordered }

// Len returns the number of cells.
func (c *Column) Len() int { return max(len(c.values), len(c.codes)) }

// Missing reports whether cell i has no value.
func (c *Column) Missing(i int) bool {
	if c.codes != nil {
		return c.codes[i] < 0
	}
	return math.IsNaN(c.values[i])
}

// Complete reports whether no cell is missing.
func (c *Column) Complete() bool {
	if c.codes != nil {
		return !slices.Contains(c.codes, -1)
	}
	return simd.InRange(c.values, math.Inf(-1), math.Inf(1))
}

// Numbers returns the cells as numbers, with NaN where one is missing: 0 and 1
// for Bool, days since 1970 for Date. The slice is the column's own and must
// not be changed. For Text and Doubtful it returns an error that names a cell.
func (c *Column) Numbers() ([]float64, error) {
	if err := cmp.Or(c.fault, c.doubt); err != nil {
		return nil, err
	}
	if c.kind != Text && c.kind != Doubtful {
		return c.values, nil
	}
	first, strays := c.strays()
	switch {
	case strays == 0:
		return slices.Repeat([]float64{math.NaN()}, c.Len()), nil
	case c.kind == Text:
		return nil, fmt.Errorf("column %q holds text, not numbers: %s is %q", c.name, c.origin.where(first), c.Label(first))
	}
	others := ""
	if strays > 1 {
		others = fmt.Sprintf(" (one of %d such cells)", strays)
	}
	return nil, fmt.Errorf("column %q holds %s, but %s is %q%s; correct the cell, or give --na if it marks a missing one, or --text if the column holds labels",
		c.name, c.unless, c.origin.where(first), c.Label(first), others)
}

// strays finds the cells that are present but have no value.
func (c *Column) strays() (first, count int) {
	for i, code := range c.codes {
		if code >= 0 && (c.values == nil || math.IsNaN(c.values[i])) {
			if count++; count == 1 {
				first = i
			}
		}
	}
	return first, count
}

// Label returns cell i as text, or "" if it is missing. A number from a file is
// as it was written there, and a date is as in 2024-12-31.
func (c *Column) Label(i int) string {
	switch {
	case c.Missing(i):
		return ""
	case c.codes != nil:
		return c.labels[c.codes[i]]
	case c.kind == Number:
		return c.numberLabel(i)
	}
	return format(c.kind, c.values[i])
}

func (c *Column) numberLabel(i int) string {
	x := c.values[i]
	switch text := c.spelling(i); {
	case text != "":
		return text
	case c.comma:
		return strings.Replace(format(Number, x), ".", ",", 1)
	case c.single:
		x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', -1, 32), 64)
	}
	return format(Number, x)
}

func format(kind Kind, x float64) string {
	switch {
	case kind == Bool && x == 0:
		return "FALSE"
	case kind == Bool:
		return "TRUE"
	case kind == Date:
		t := instant(x)
		if x == math.Floor(x) {
			return t.Format(time.DateOnly)
		}
		return t.Format("2006-01-02 15:04:05.999")
	case x == 0:
		return "0" // also for -0
	case math.Abs(x) >= 1e-5 && math.Abs(x) < 1e21:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Levels returns the distinct labels that occur, and for each cell the index
// of its label, or -1 if it is missing. Text sorts by bytes, unless
// it was given an order; numbers and dates
// sort by value, and false comes before true.
func (c *Column) Levels() (levels []string, codes []int32) {
	// Number the distinct cells as they come, remembering where each first was.
	var firsts []int
	codes = make([]int32, c.Len())
	byCode, byValue := map[int32]int32{}, map[float64]int32{}
	byText := map[string]int32{}
	for i := range codes {
		switch {
		case c.Missing(i):
			codes[i] = -1
			continue
		case c.codes != nil:
			codes[i] = ordinal(byCode, c.codes[i])
		case c.kind != Number || c.spelt == nil:
			codes[i] = ordinal(byValue, c.values[i])
		case c.spelling(i) != "":
			codes[i] = ordinal(byText, c.spelling(i))
		default:
			var known bool
			if codes[i], known = byValue[c.values[i]]; !known {
				codes[i] = ordinal(byText, c.Label(i))
				byValue[c.values[i]] = codes[i]
			}
		}
		if int(codes[i]) == len(firsts) {
			firsts = append(firsts, i)
		}
	}
	slices.SortFunc(firsts, func(i, j int) int {
		if c.listed {
			return cmp.Compare(c.codes[i], c.codes[j])
		}
		if c.kind != Text && c.kind != Doubtful && c.values[i] != c.values[j] {
			return cmp.Compare(c.values[i], c.values[j])
		}
		return cmp.Compare(c.Label(i), c.Label(j))
	})
	levels = make([]string, len(firsts))
	rank := make([]int32, len(firsts))
	for k, i := range firsts {
		levels[k], rank[codes[i]] = c.Label(i), int32(k)
	}
	for i, code := range codes {
		if code >= 0 {
			codes[i] = rank[code]
		}
	}
	return levels, codes
}

// ordinal returns the order in which key first came.
func ordinal[K comparable](seen map[K]int32, key K) int32 {
	n, ok := seen[key]
	if !ok {
		n = int32(len(seen))
		seen[key] = n
	}
	return n
}

func (c *Column) subset(rows []int, narrow []int32, o *origin) *Column {
	s := *c
	s.values, s.codes, s.origin = gather(c.values, rows), gather(c.codes, rows), o
	if s.taken = narrow; c.taken != nil && c.spelt != nil {
		s.taken = gather(c.taken, rows)
	}
	if s.kind == Doubtful && s.doubt == nil {
		if _, strays := s.strays(); strays == 0 {
			s.kind = s.unless
		}
	}
	return &s
}

func gather[T any](all []T, rows []int) []T {
	if all == nil {
		return nil
	}
	some := make([]T, len(rows))
	for i, r := range rows {
		some[i] = all[r]
	}
	return some
}

// A dictionary numbers distinct labels in order of arrival.
type dictionary struct {
	labels []string
	index  map[string]int32
}

func (d *dictionary) code(label string) int32 {
	if d.index == nil {
		d.index = map[string]int32{}
	}
	code := ordinal(d.index, label)
	if int(code) == len(d.labels) {
		d.labels = append(d.labels, label)
	}
	return code
}
