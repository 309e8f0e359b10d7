package xlsx

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/table"
)

func TestAFormatSaysWhatANumberMeans(t *testing.T) {
	date, clock := style{kind: table.Date}, style{unit: table.Days, clock: true}
	for code, want := range map[string]style{
		"General": {}, "#,##0.00": {}, `0.0 "days"`: {}, `0\m`: {}, `0"%"`: {}, "[Red]0;0": {}, "0.00E+00": {},
		"0.0%":     {unit: table.Percent},
		"d/m/yyyy": date, "[$-409]mmmm": date, "yyyy-mm-dd hh:mm": date, builtIn(14): date, builtIn(22): date,
		"h:mm AM/PM": clock, "mm:ss": clock, builtIn(21): clock,
		"[h]:mm": {unit: table.Days}, builtIn(46): {unit: table.Days},
	} {
		if got := styleOf(code); got != want {
			t.Errorf("%s means %+v, want %+v", code, got, want)
		}
	}
}

func TestSerialNumbersAreDates(t *testing.T) {
	for _, c := range []struct {
		from1904 bool
		serial   float64
		want     string
	}{
		{false, 1, "1900-01-01"}, {false, 59, "1900-02-28"}, {false, 61, "1900-03-01"}, {false, 45292, "2024-01-01"},
		{true, 0, "1904-01-01"}, {true, 43830, "2024-01-01"},
	} {
		days := (&book{from1904: c.from1904}).date(c.serial)
		if got := table.Values("", table.Date, []float64{days}).Label(0); got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

func TestCellsKeepTheirTypes(t *testing.T) {
	b := &book{texts: []string{"low", "high"}}
	for _, c := range []struct {
		raw  rawCell
		want table.Cell
	}{
		{rawCell{}, table.Cell{}},
		{rawCell{kind: "s", value: "1"}, table.Cell{Kind: table.Text, Text: "high", Present: true}},
		{rawCell{kind: "str", value: "a_x000A_b"}, table.Cell{Kind: table.Text, Text: "a\nb", Present: true}},
		{rawCell{kind: "b", value: "1"}, table.Cell{Kind: table.Bool, Value: 1, Present: true}},
		{rawCell{value: "9007199254740993"}, table.Cell{Value: 1 << 53, Text: "9007199254740993", Present: true}},
		{rawCell{formula: true}, table.Cell{Fault: errUncalculated}},
	} {
		if got, err := b.meaning(c.raw); err != nil || got != c.want {
			t.Errorf("%+v is %+v, with the error %v", c.raw, got, err)
		}
	}
	if got, err := b.meaning(rawCell{kind: "e", value: "#DIV/0!"}); err != nil || !math.IsNaN(got.Value) {
		t.Errorf("an error cell is %+v, with the error %v", got, err)
	}
	for _, raw := range []rawCell{{kind: "s", value: "2"}, {kind: "s", value: "-1"}, {value: "twelve"}} {
		if _, err := b.meaning(raw); err == nil {
			t.Errorf("%+v was taken", raw)
		}
	}
}

func TestReferences(t *testing.T) {
	for ref, want := range map[string]place{"A1": {1, 1}, "AB12": {12, 28}, "XFD1048576": {1048576, 16384}, "A0": {}, "12": {}, "AAAA1": {}, "B": {}} {
		if got, err := placeOf(ref); got != want || (err == nil) == (want == place{}) {
			t.Errorf("%s is %v, with the error %v", ref, got, err)
		}
	}
}
