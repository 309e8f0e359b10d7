package table

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// FromStructs returns a table with a row for each element and a column for each
// exported field, embedded ones included. T is a struct or a pointer to one.
//
// A column is named by the field's `table:"name"` tag, or else by the field;
// `table:"-"` leaves a field out. Fields may be numbers, strings, bools,
// time.Time, or pointers to these, where nil is missing.
func FromStructs[T any](rows []T) (*Table, error) {
	typ := pointee(reflect.TypeFor[T]())
	if typ.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a table's rows must be structs, not %s", typ)
	}
	all := reflect.ValueOf(rows)
	var columns []*Column
	for _, f := range reflect.VisibleFields(typ) {
		name, cell := cmp.Or(f.Tag.Get("table"), f.Name), pointee(f.Type)
		if !f.IsExported() || name == "-" || f.Anonymous && cell.Kind() == reflect.Struct && cell != timeType {
			continue
		}
		c := fieldColumn(name, cell, len(rows), func(i int) reflect.Value {
			row := reflect.Indirect(all.Index(i))
			if !row.IsValid() {
				return row
			}
			v, _ := row.FieldByIndexErr(f.Index) // a nil embedded pointer leaves v invalid: missing
			return reflect.Indirect(v)
		})
		if c == nil {
			return nil, fmt.Errorf("field %s is a %s, which no column can hold; tag it `table:\"-\"` to leave it out", f.Name, f.Type)
		}
		columns = append(columns, c)
	}
	return New(columns...)
}

var timeType = reflect.TypeFor[time.Time]()

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// fieldColumn returns nil for a type that no column holds.
func fieldColumn(name string, typ reflect.Type, n int, cell func(int) reflect.Value) *Column {
	nan := math.NaN()
	switch zero := reflect.Zero(typ); {
	case typ == timeType:
		return Dates(name, collect(n, cell, time.Time{}, func(v reflect.Value) time.Time { return v.Interface().(time.Time) }))
	case typ.Kind() == reflect.String:
		return Strings(name, collect(n, cell, "", reflect.Value.String))
	case typ.Kind() == reflect.Bool:
		return Values(name, Bool, collect(n, cell, nan, func(v reflect.Value) float64 {
			if v.Bool() {
				return 1
			}
			return 0
		}))
	case zero.CanFloat():
		return Numbers(name, collect(n, cell, nan, reflect.Value.Float))
	case zero.CanInt():
		return integers(name, collect(n, cell, nan, func(v reflect.Value) float64 { return float64(v.Int()) }),
			func(i int) string { return strconv.FormatInt(cell(i).Int(), 10) })
	case zero.CanUint():
		return integers(name, collect(n, cell, nan, func(v reflect.Value) float64 { return float64(v.Uint()) }),
			func(i int) string { return strconv.FormatUint(cell(i).Uint(), 10) })
	}
	return nil
}

func collect[T any](n int, cell func(int) reflect.Value, missing T, get func(reflect.Value) T) []T {
	cells := make([]T, n)
	for i := range cells {
		cells[i] = missing
		if v := cell(i); v.IsValid() {
			cells[i] = get(v)
		}
	}
	return cells
}

// integers keeps the digits of whole numbers too long for a float64, so that
// identifiers stay distinct as labels.
func integers(name string, values []float64, digits func(int) string) *Column {
	c := Numbers(name, values)
	for i, x := range values {
		if math.Abs(x) >= 1<<53 {
			c.spelt = cmp.Or(c.spelt, &spellings{})
			logSpelling(c.spelt, i, digits(i))
		}
	}
	return c
}
