// Package parquet reads a table from a Parquet file.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/occam-bayes/occam/table"
)

// Read reads a file of the given size. Columns of lists, maps or structures are
// left out, as a table's cells are single values.
func Read(r io.ReaderAt, size int64) (t *table.Table, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the decoder trusts its input in places
			t, err = nil, fmt.Errorf("the Parquet file is damaged (%v); write it again", cause)
		}
	}()
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("it cannot be opened as a Parquet file: %w", err)
	}
	fields := file.Root().Columns()
	if float64(file.NumRows())*float64(len(fields)) > table.MaxCells {
		return nil, fmt.Errorf("the table has more than %d cells, which is the limit; leave out the columns that are not needed", table.MaxCells)
	}
	var columns []*table.Column
	for _, field := range fields {
		if !field.Leaf() || field.Repeated() {
			continue
		}
		c, err := readColumn(field, int(file.NumRows()))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name(), err)
		}
		columns = append(columns, c)
	}
	return table.New(columns...)
}

func readColumn(field *parquet.Column, rows int) (*table.Column, error) {
	kind, number := decoder(field.Type())
	var (
		numbers []float64
		texts   []string
		// Whole numbers beyond 2⁵³ are identifiers, which a float64 would merge.
		exact = map[int]string{}
	)
	err := eachValue(field, func(v parquet.Value) bool {
		switch {
		case kind == table.Text && v.IsNull():
			texts = append(texts, "")
		case kind == table.Text:
			texts = append(texts, string(v.ByteArray()))
		case v.IsNull():
			numbers = append(numbers, math.NaN())
		default:
			x := number(v)
			if kind == table.Number && v.Kind() == parquet.Int64 && math.Abs(x) >= 1<<53 {
				exact[len(numbers)] = v.String()
			}
			numbers = append(numbers, x)
		}
		return len(numbers)+len(texts) <= rows
	})
	switch {
	case err != nil:
		return nil, err
	case kind == table.Text:
		return table.Strings(field.Name(), texts), nil
	case len(exact) == 0:
		return table.Values(field.Name(), kind, numbers), nil
	}
	for i, x := range numbers {
		if texts = append(texts, exact[i]); texts[i] == "" && x == x {
			texts[i] = strconv.FormatFloat(x, 'f', -1, 64)
		}
	}
	return table.Parse(field.Name(), texts, table.Settings{})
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

// decoder returns the kind of a column and, unless that is text, what turns its values into numbers.
func decoder(t parquet.Type) (table.Kind, func(parquet.Value) float64) {
	const secondsPerDay, julianEpoch = 86400, 2440588
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		return table.Date, plain
	case *format.TimestampType:
		perDay := secondsPerDay / l.Unit.Value.Duration().Seconds()
		return table.Date, func(v parquet.Value) float64 { return plain(v) / perDay }
	case *format.DecimalType:
		return table.Number, func(v parquet.Value) float64 { return plain(v) / math.Pow10(int(l.Scale)) }
	case *format.Float16Type:
		return table.Number, half
	case *format.IntType:
		if !l.IsSigned && t.Kind() == parquet.Int32 {
			return table.Number, func(v parquet.Value) float64 { return float64(v.Uint32()) }
		} else if !l.IsSigned {
			return table.Number, func(v parquet.Value) float64 { return float64(v.Uint64()) }
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return table.Bool, plain
	case parquet.Int96:
		return table.Date, func(v parquet.Value) float64 {
			w := v.Int96()
			return float64(w[2]) - julianEpoch + float64(uint64(w[1])<<32|uint64(w[0]))/(secondsPerDay*1e9)
		}
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return table.Text, nil
	}
	return table.Number, plain
}

func plain(v parquet.Value) float64 {
	switch v.Kind() {
	case parquet.Boolean:
		return float64(v.Byte())
	case parquet.Int32:
		return float64(v.Int32())
	case parquet.Int64:
		return float64(v.Int64())
	case parquet.Float:
		return float64(v.Float())
	case parquet.Double:
		return v.Double()
	}
	// A decimal's digits, in big-endian two's complement.
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	x, _ := n.Float64()
	return x
}

// half decodes an IEEE 754 binary16.
func half(v parquet.Value) float64 {
	b := v.ByteArray()
	sign, exponent, fraction := 1-2*float64(b[1]>>7), int(b[1]>>2&31), float64(int(b[1]&3)<<8|int(b[0]))
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return sign * math.Inf(1) * (1 - min(fraction, 1)) // NaN unless the fraction is 0
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}
