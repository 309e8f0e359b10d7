package parquet

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/occam-bayes/occam/table"
)

// A decoder says what the values of a Parquet type mean.
type decoder struct {
	kind table.Kind
	unit table.Unit
	// read returns a number, and its spelling unless that is the usual one; or a text.
	read func(parquet.Value) (float64, string)
}

func decoderOf(t parquet.Type) decoder {
	const secondsPerDay, julianEpoch = 86400, 2440588
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch l := logical.(type) {
	case *format.DateType:
		return decoder{kind: table.Date, read: plain}
	case *format.TimestampType:
		perSecond := int64(time.Second / l.Unit.Value.Duration())
		return decoder{kind: table.Date, read: func(v parquet.Value) (float64, string) {
			return (float64(v.Int64()/perSecond) + float64(v.Int64()%perSecond)/float64(perSecond)) / secondsPerDay, ""
		}}
	case *format.TimeType:
		units := map[time.Duration]table.Unit{time.Millisecond: table.Milliseconds, time.Microsecond: table.Microseconds, time.Nanosecond: table.Nanoseconds}
		return decoder{unit: units[l.Unit.Value.Duration()], read: plain}
	case *format.DecimalType:
		return decoder{read: func(v parquet.Value) (float64, string) { return decimal(v, int(l.Scale)) }}
	case *format.Float16Type:
		return decoder{read: func(v parquet.Value) (float64, string) { return half(v), "" }}
	case *format.UUIDType:
		return decoder{kind: table.Text, read: func(v parquet.Value) (float64, string) {
			b := v.ByteArray()
			return 0, fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}}
	case *format.IntType:
		if !l.IsSigned {
			return decoder{read: unsigned}
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return decoder{kind: table.Bool, read: plain}
	case parquet.Int96:
		return decoder{kind: table.Date, read: func(v parquet.Value) (float64, string) {
			w := v.Int96()
			return float64(w[2]) - julianEpoch + float64(uint64(w[1])<<32|uint64(w[0]))/(secondsPerDay*1e9), ""
		}}
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return decoder{kind: table.Text, read: text}
	}
	return decoder{read: plain}
}

// Whole numbers from here on are identifiers, which a float64 would merge.
const inexact = 1 << 53

func plain(v parquet.Value) (float64, string) {
	switch v.Kind() {
	case parquet.Boolean:
		return float64(v.Byte()), ""
	case parquet.Int32:
		return float64(v.Int32()), ""
	case parquet.Float:
		return float64(v.Float()), ""
	case parquet.Double:
		return v.Double(), ""
	}
	if n := v.Int64(); n >= inexact || n <= -inexact {
		return float64(n), strconv.FormatInt(n, 10)
	}
	return float64(v.Int64()), ""
}

func unsigned(v parquet.Value) (float64, string) {
	switch n := v.Uint64(); {
	case v.Kind() == parquet.Int32:
		return float64(v.Uint32()), ""
	case n >= inexact:
		return float64(n), strconv.FormatUint(n, 10)
	default:
		return float64(n), ""
	}
}

// text gives bytes that are no text in hexadecimal.
func text(v parquet.Value) (float64, string) {
	s := string(v.ByteArray())
	if !utf8.ValidString(s) || strings.Contains(s, "\x00") {
		return 0, "0x" + hex.EncodeToString(v.ByteArray())
	}
	return 0, s
}

// decimal reads a whole number of units of 10⁻ˢᶜᵃˡᵉ.
func decimal(v parquet.Value, scale int) (float64, string) {
	n := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		n.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		n.SetInt64(v.Int64())
	default: // big-endian two's complement
		b := v.ByteArray()
		if n.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	spelt := fmt.Sprintf("%0*d", scale+1-min(n.Sign(), 0), n)
	if point := len(spelt) - scale; scale > 0 {
		spelt = spelt[:point] + "." + spelt[point:]
	}
	x, _ := strconv.ParseFloat(spelt, 64) // digits, and a point
	return x, spelt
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
