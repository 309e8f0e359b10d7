// Package parquet reads a table from a Parquet file.
package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/occam-bayes/occam/table"
)

// Read reads a file of the given size, with the types, orders and units that it
// states. The fields of a structure v are the columns v.a and v.b. A column of
// lists or maps is an error once it is used. An unnamed index of pandas is left out.
func Read(r io.ReaderAt, size int64) (t *table.Table, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the decoder trusts its input in places
			t, err = nil, damaged(fmt.Errorf("%v", cause))
		}
	}()
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	fields, rows, unpacked := flatten("", file.Root()), int(file.NumRows()), 0.0
	for _, group := range file.Metadata().RowGroups {
		unpacked += float64(group.TotalByteSize)
	}
	if err := table.Afford(rows, len(fields), unpacked); err != nil {
		return nil, err
	}
	arrow := arrowFields(file)
	columns := make([]*table.Column, len(fields))
	for j, f := range fields {
		stored, err := f.read(rows, arrow[f.name])
		if err != nil {
			return nil, damaged(fmt.Errorf("column %q: %w", f.name, err))
		}
		columns[j] = stored.Column()
	}
	return table.New(columns...)
}

func damaged(cause error) error {
	return fmt.Errorf("the Parquet file is damaged (%w); write it again", cause)
}

// A field is a column, with the names of the structures that it is in.
type field struct {
	name string
	*parquet.Column
}

var pandasIndex = regexp.MustCompile(`^__(index_level_\d+|null_dask_index)__$`)

func flatten(prefix string, parent *parquet.Column) (fields []field) {
	for _, c := range parent.Columns() {
		switch name := prefix + c.Name(); {
		case isStruct(c):
			fields = append(fields, flatten(name+".", c)...)
		case !pandasIndex.MatchString(name):
			fields = append(fields, field{name, c})
		}
	}
	return fields
}

// isStruct tells a structure from a list or a map, whose one child is repeated.
func isStruct(c *parquet.Column) bool {
	return !c.Leaf() && !c.Repeated() && (len(c.Columns()) != 1 || !c.Columns()[0].Repeated())
}

func (f field) read(rows int, arrow arrowField) (table.Stored, error) {
	if !f.Leaf() || f.Repeated() {
		fault := fmt.Errorf("column %q holds lists or maps, where a table has one value in a cell; leave it out", f.name)
		return table.Stored{Name: f.name, Values: slices.Repeat([]float64{math.NaN()}, rows), Fault: fault}, nil
	}
	d := decoderOf(f.Type())
	s := table.Stored{Name: f.name, Kind: d.kind, Unit: cmp.Or(arrow.duration, d.unit), Single: f.Type().Kind() == parquet.Float}
	if d.kind == table.Text {
		s.Texts = make([]string, rows)
	} else {
		s.Values = make([]float64, rows)
	}
	i, seen := 0, map[string]string{} // one copy of each label
	err := eachValue(f.Column, func(v parquet.Value) bool {
		x, text := math.NaN(), ""
		if i == rows {
			return false
		} else if !v.IsNull() {
			x, text = d.read(v)
		}
		if known, ok := seen[text]; ok {
			text = known
		} else if d.kind == table.Text {
			seen[text] = text
		}
		if text != "" {
			if s.Texts == nil {
				s.Texts = make([]string, rows)
			}
			s.Texts[i] = text
		}
		if s.Values != nil {
			s.Values[i] = x
		}
		i++
		return true
	})
	if err == nil && i < rows {
		err = fmt.Errorf("it has %d values for %d rows", i, rows)
	}
	if err == nil && arrow.categories && d.kind == table.Text {
		s.Order, err = f.categories(d)
		s.Ordered = arrow.ordered && s.Order != nil
	}
	return s, err
}

// categories returns the dictionary that Arrow wrote a factor's levels to. It is
// nil if some page has another or none, as then the order is lost.
func (f field) categories(d decoder) (labels []string, err error) {
	pages := f.Pages()
	defer func() { _ = pages.Close() }()
	var last parquet.Dictionary
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return labels, nil
		} else if err != nil || page.Dictionary() == nil {
			return nil, err
		}
		if dictionary := page.Dictionary(); dictionary != last {
			own := make([]string, dictionary.Len())
			for k := range own {
				_, own[k] = d.read(dictionary.Index(int32(k)))
			}
			if labels != nil && !slices.Equal(labels, own) {
				return nil, nil
			}
			labels, last = own, dictionary
		}
		parquet.Release(page)
	}
}

func eachValue(field *parquet.Column, visit func(parquet.Value) bool) error {
	pages, buffer := field.Pages(), make([]parquet.Value, 1024)
	defer func() { _ = pages.Close() }()
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for values := page.Values(); err == nil; {
			var n int
			n, err = values.ReadValues(buffer)
			for _, v := range buffer[:n] {
				if !visit(v) {
					return errors.New("it has more values than the file has rows")
				}
			}
		}
		if parquet.Release(page); !errors.Is(err, io.EOF) {
			return err
		}
	}
}
