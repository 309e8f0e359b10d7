package parquet

import (
	"cmp"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/occam-bayes/occam/table"
)

func TestValuesMeanWhatTheirTypesSay(t *testing.T) {
	for name, c := range map[string]struct {
		node  parquet.Node
		value parquet.Value
		kind  table.Kind
		x     float64
		spelt string
	}{
		"date":            {parquet.Date(), parquet.Int32Value(19723), table.Date, 19723, ""},
		"before 1970":     {parquet.Timestamp(parquet.Millisecond), parquet.Int64Value(-43_200_000), table.Date, -0.5, ""},
		"Spark's instant": {parquet.Leaf(parquet.Int96Type), parquet.Int96Value(deprecated.Int96{0, 0, 2440589}), table.Date, 1, ""},
		"truth":           {parquet.Leaf(parquet.BooleanType), parquet.BooleanValue(true), table.Bool, 1, ""},
		"unsigned":        {parquet.Uint(32), parquet.Int32Value(-1), table.Number, 1<<32 - 1, ""},
		"identifier":      {parquet.Int(64), parquet.Int64Value(1<<53 + 1), table.Number, 1 << 53, "9007199254740993"},
		"small decimal":   {parquet.Decimal(3, 9, parquet.Int32Type), parquet.Int32Value(-5), table.Number, -0.005, "-0.005"},
		"decimal bytes":   {parquet.Decimal(2, 4, parquet.FixedLenByteArrayType(2)), parquet.FixedLenByteArrayValue([]byte{0xfb, 0x2e}), table.Number, -12.34, "-12.34"},
		"text":            {parquet.String(), parquet.ByteArrayValue([]byte("Zoë")), table.Text, 0, "Zoë"},
		"other bytes":     {parquet.Leaf(parquet.ByteArrayType), parquet.ByteArrayValue([]byte{0xff, 0}), table.Text, 0, "0xff00"},
	} {
		d := decoderOf(c.node.Type())
		if x, spelt := d.read(c.value); d.kind != c.kind || x != c.x || spelt != c.spelt {
			t.Errorf("%s reads as %v: %v, spelt %q", name, d.kind, x, spelt)
		}
	}
}

func TestHalfPrecision(t *testing.T) {
	for bits, want := range map[uint16]float64{0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 0x0001: 0x1p-24, 0xfc00: math.Inf(-1), 0x7e00: math.NaN()} {
		if got := half(parquet.FixedLenByteArrayValue([]byte{byte(bits), byte(bits >> 8)})); cmp.Compare(got, want) != 0 {
			t.Errorf("%#x is %g, want %g", bits, got, want)
		}
	}
}
