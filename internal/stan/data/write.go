package data

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// JSON returns a variable that the set has, in Stan's JSON format.
func (s *Set) JSON(name string) ([]byte, error) {
	a := s.vars[name]
	if a.fault != "" {
		return nil, fmt.Errorf("%s: %s%s", s.file, name, a.fault)
	}
	return a.appendJSON(nil, 0, 0), nil
}

// appendJSON writes the part of a that starts at an element and spans the dims from dim on.
func (a *array) appendJSON(text []byte, dim, at int) []byte {
	switch {
	case dim == len(a.dims) && a.tuples != nil:
		return a.tuples[at].appendJSON(text)
	case dim == len(a.dims):
		return appendNumber(text, a.numbers[at])
	}
	faster, stride := a.dims[dim+1:], 1
	if a.firstIsFast {
		faster = a.dims[:dim]
	}
	for _, size := range faster {
		stride *= size
	}
	text = append(text, '[')
	for i := range a.dims[dim] {
		if i > 0 {
			text = append(text, ',')
		}
		text = a.appendJSON(text, dim+1, at+i*stride)
	}
	return append(text, ']')
}

func (r record) appendJSON(text []byte) []byte {
	text = append(text, '{')
	for i, key := range slices.Sorted(maps.Keys(r)) {
		if i > 0 {
			text = append(text, ',')
		}
		text = r[key].appendJSON(append(strconv.AppendQuote(text, key), ':'), 0, 0)
	}
	return append(text, '}')
}

func appendNumber(text []byte, x float64) []byte {
	switch {
	case !finite.Is(x):
		return strconv.AppendQuote(text, strings.TrimPrefix(fmt.Sprint(x), "+"))
	case x == math.Trunc(x) && math.Abs(x) <= math.MaxInt32:
		return strconv.AppendInt(text, int64(x), 10)
	}
	return strconv.AppendFloat(text, x, 'g', -1, 64)
}
