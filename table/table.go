// Package table holds data as named, typed columns, and reads it from
// delimited text as people and spreadsheets save it. Its subpackages read xlsx
// and Parquet files.
//
// Tables and columns are immutable, and so safe for concurrent use.
package table

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/occam-bayes/occam/internal/base/spell"
)

// MaxColumns is the most columns that a table may have.
const MaxColumns = 20_000

// A Table is a set of columns of equal length and distinct names.
type Table struct {
	columns []*Column
	index   map[string]int
	rows    int
	origin  *origin
	notes   []string
	source  Source
	part    bool
	whole   *Table
	mayDrop bool
}

// A Source is the file that a table was read from, and how to read it again.
type Source struct {
	Path  string `json:"path,omitzero"` // "" if there is no file
	Sheet string `json:"sheet,omitzero"`
	Settings
}

// Source returns the file that t, or the table that it is a part of, was read from.
func (t *Table) Source() Source { return t.source }

// From returns t with that source. A fit of it refers to the file.
func (t *Table) From(s Source) *Table {
	from := *t
	from.source = s
	return &from
}

// New returns a table of the given columns.
func New(columns ...*Column) (*Table, error) {
	if len(columns) == 0 {
		return nil, errors.New("a table needs at least one column")
	}
	if len(columns) > MaxColumns {
		return nil, tooWide(len(columns))
	}
	t := &Table{index: make(map[string]int, len(columns))}
	for j, c := range columns {
		if c == nil {
			return nil, fmt.Errorf("column %d is nil", j+1)
		}
		if j == 0 {
			t.rows, t.origin = c.Len(), c.origin
		}
		if k, ok := t.index[c.name]; ok {
			return nil, fmt.Errorf("columns %d and %d are both named %q; rename one", k+1, j+1, c.name)
		}
		if c.Len() != t.rows {
			return nil, fmt.Errorf("column %q has %d rows but column %q has %d", c.name, c.Len(), columns[0].name, t.rows)
		}
		own := *c
		own.origin = t.origin
		t.index[c.name] = j
		t.columns = append(t.columns, &own)
	}
	return t, nil
}

func tooWide(columns int) error {
	return fmt.Errorf("the table has %d columns and the limit is %d; if variables are in rows, transpose it", columns, MaxColumns)
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.rows }

// Columns returns the columns in order.
func (t *Table) Columns() []*Column { return slices.Clone(t.columns) }

// Names returns the columns' names in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for j, c := range t.columns {
		names[j] = c.name
	}
	return names
}

// Has reports whether there is a column of that name.
func (t *Table) Has(name string) bool {
	_, ok := t.index[name]
	return ok
}

// Column returns the column of that name, or an error that suggests another. A
// fault that spoils one column, such as bytes in another encoding, is an error
// only here, once the column is wanted.
func (t *Table) Column(name string) (*Column, error) {
	c, err := t.find(name)
	if err == nil && c.fault != nil {
		return nil, c.fault
	}
	return c, err
}

func (t *Table) find(name string) (*Column, error) {
	if j, ok := t.index[name]; ok {
		return t.columns[j], nil
	}
	if j := slices.IndexFunc(t.columns, func(c *Column) bool { return c.fault != nil && strings.Contains(c.name, unreadable) }); j >= 0 {
		return nil, fmt.Errorf("there is no column %q, but %w", name, t.columns[j].fault)
	}
	if near := spell.Nearest(name, t.Names()); near != "" {
		return nil, fmt.Errorf("there is no column %q; did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("there is no column %q; the columns are %s", name, spell.List(t.Names()))
}

// Notes returns what the reader decided and a user should hear of, such as
// lines skipped above the header.
func (t *Table) Notes() []string {
	notes := slices.Clone(t.notes)
	for _, c := range t.columns {
		notes = append(notes, c.notes...)
	}
	return notes
}

// Row returns the number, from 1, that row i had in the table as first read or
// built, however often it has been subset since.
func (t *Table) Row(i int) int { return t.origin.row(i) }

// Where names row i for a message: "row 5", or "row 5 (line 6)" if the table
// came from a file with lines.
func (t *Table) Where(i int) string { return t.origin.where(i) }

// Subset returns a copy of the given rows, counted from 0, in the given order.
// They keep their source row numbers. It panics if a row is out of range.
func (t *Table) Subset(rows []int) *Table {
	o := &origin{rows: make([]int32, len(rows))}
	if t.origin != nil {
		o.jumps = t.origin.jumps
	}
	for i, r := range rows {
		o.rows[i] = int32(t.Row(r))
	}
	narrow := make([]int32, len(rows))
	for i, r := range rows {
		narrow[i] = int32(r)
	}
	s := *t
	s.columns, s.rows, s.origin = make([]*Column, len(t.columns)), len(rows), o
	for j, c := range t.columns {
		s.columns[j] = c.subset(rows, narrow, o)
	}
	return &s
}

// Part is [Table.Subset] for rows that stand in for the whole table, as a fold's
// do. What was checked of the whole, such as the share of incomplete rows, is not
// held against a part.
func (t *Table) Part(rows []int) *Table {
	s := t.Subset(rows)
	s.part, s.whole = true, t
	return s
}

// IsPart reports whether t, or a table that it was taken from, came from [Table.Part].
func (t *Table) IsPart() bool { return t.part }

// Whole returns the table that [Table.Part] took t from, or nil.
func (t *Table) Whole() *Table { return t.whole }

// Select returns a table of the named columns, which shares their cells.
func (t *Table) Select(names ...string) (*Table, error) {
	s := *t
	s.columns, s.index = nil, make(map[string]int, len(names))
	for _, name := range names {
		c, err := t.find(name)
		if err != nil {
			return nil, err
		}
		if !s.Has(name) {
			s.index[name] = len(s.columns)
			s.columns = append(s.columns, c)
		}
	}
	return &s, nil
}

// Map returns the table with each column replaced by f of it, which must keep
// its name and length.
func (t *Table) Map(f func(*Column) *Column) *Table {
	m := *t
	m.columns = make([]*Column, len(t.columns))
	for j, c := range t.columns {
		m.columns[j] = f(c)
	}
	return &m
}

// A Group is the rows that share a value of a column.
type Group struct {
	Key  string // the value's label; "" for the rows in which it is missing
	Rows []int  // ascending, for [Table.Subset]
}

// GroupBy splits the rows by a column, in the order of [Column.Levels]. Rows in
// which it is missing come last, under the empty key.
func (t *Table) GroupBy(name string) ([]Group, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	levels, codes := c.Levels()
	groups := make([]Group, len(levels)+1)
	for k, level := range levels {
		groups[k].Key = level
	}
	for i, code := range codes {
		if code < 0 {
			code = int32(len(levels))
		}
		groups[code].Rows = append(groups[code].Rows, i)
	}
	if groups[len(levels)].Rows == nil {
		groups = groups[:len(levels)]
	}
	return groups, nil
}

// An origin traces rows back to their source. Nil stands for rows 1, 2, ... of
// no file.
type origin struct {
	rows  []int32 // nil means 1, 2, ...
	jumps []jump  // ascending
}

// A jump says that a source row starts on a line, and the rows up to the next
// jump on the lines that follow.
type jump struct{ row, line int }

func (o *origin) row(i int) int {
	if o == nil || o.rows == nil {
		return i + 1
	}
	return int(o.rows[i])
}

func (o *origin) where(i int) string {
	row := o.row(i)
	if o == nil || len(o.jumps) == 0 {
		return fmt.Sprintf("row %d", row)
	}
	j := o.jumps[sort.Search(len(o.jumps), func(k int) bool { return o.jumps[k].row > row })-1]
	return fmt.Sprintf("row %d (line %d)", row, j.line+row-j.row)
}
