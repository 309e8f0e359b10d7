package stancsv

import (
	"math"
	"strconv"
	"strings"
)

// RenamedPrefix starts the comment that gives a renamed column's variable.
const RenamedPrefix = "occam_name_"

var columns = strings.NewReplacer(".real", ".real", ".imag", ".imag", ".", ":", "[", ".", ",", ".", "]", "")

// Column turns a[1,2] into a.1.2, and the tuple element t.1 into t:1.
func Column(variable string) string { return columns.Replace(variable) }

// AppendFloat writes a number with so many significant digits, or with -1 exactly.
func AppendFloat(line []byte, v float64, digits int) []byte {
	switch {
	case math.IsNaN(v):
		return append(line, "nan"...)
	case math.IsInf(v, 1):
		return append(line, "inf"...)
	case math.IsInf(v, -1):
		return append(line, "-inf"...)
	}
	return strconv.AppendFloat(line, v, 'g', digits, 64)
}
