package data

import (
	"encoding/json"
	"fmt"
	"slices"
)

// jsonFile reads Stan's dialect, which has bare NaN and Infinity. Numbers go
// straight into flat arrays, several times faster than through encoding/json.
func (s *scanner) jsonFile() record {
	if s.peek() != '{' {
		s.fail(`the data must be one JSON object, such as {"N": 2, "y": [0, 1]}`)
	}
	vars := s.object(1)
	if !s.done() {
		s.unexpected("nothing after the closing '}'")
	}
	return vars
}

func (s *scanner) object(depth int) record {
	r := record{}
	s.expect('{')
	s.list('}', func() {
		if s.peek() != '"' {
			s.unexpected("a name in double quotes")
			return
		}
		var name string
		if start := s.at; json.Unmarshal(s.quoted(), &name) != nil {
			s.at = start
			s.fail("this name is not a valid JSON string")
		}
		s.expect(':')
		b := arrayBuilder{scanner: s, array: &array{}, rank: -1}
		b.element(depth + 1)
		r.add(name, b.array)
	})
	return r
}

// An arrayBuilder flattens nested lists and sees that they are rectangular.
type arrayBuilder struct {
	*scanner
	array *array
	index []int // of the element being read
	rank  int   // the number of indices of a scalar, or -1 until one is met
}

func (b *arrayBuilder) spoil(format string, args ...any) {
	if b.array.fault == "" {
		b.array.fault = subscript(b.index) + " " + fmt.Sprintf(format, args...)
	}
}

func (b *arrayBuilder) element(depth int) {
	b.checkDepth(depth)
	a, next := b.array, b.peek()
	if next == '[' {
		b.sublist(depth)
		return
	}
	if b.rank < 0 {
		b.rank = len(a.dims)
	}
	if len(b.index) < b.rank {
		b.spoil("is a single value, but what comes before it is a list; an array must be rectangular")
	}
	if next == '{' {
		a.tuples = append(a.tuples, b.object(depth))
	} else {
		a.numbers = append(a.numbers, b.number())
	}
	if a.tuples != nil && a.numbers != nil {
		b.spoil("is not of the same type as what comes before it: tuples and numbers are mixed")
	}
}

func (b *arrayBuilder) sublist(depth int) {
	a, level := b.array, len(b.index)
	if level == b.rank {
		b.spoil("is a list, but what comes before it is a single value; an array must be rectangular")
	}
	first := level == len(a.dims)
	if first {
		a.dims = append(a.dims, 0)
	}
	b.expect('[')
	b.index = append(b.index, 0)
	b.list(']', func() {
		b.element(depth + 1)
		b.index[level]++
	})
	n := b.index[level]
	b.index = b.index[:level]
	if first {
		a.dims[level] = n
	} else if n != a.dims[level] {
		b.spoil("has %d elements, but those before it have %d; an array must be rectangular", n, a.dims[level])
	}
}

func (b *arrayBuilder) number() float64 {
	quoted := b.peek() == '"'
	start := b.at
	var text []byte
	if quoted {
		text = b.quoted()
		text = text[1 : len(text)-1]
	} else {
		text = b.word()
	}
	if x, ok := parseNumber(text); ok {
		return x
	}
	switch word := string(text); {
	case word == "true" && !quoted:
		return 1
	case word == "false" && !quoted:
	case slices.Contains([]string{"null", "NA"}, word):
		b.spoil("is %s; %s", word, missingAdvice)
	case quoted:
		b.spoil("is the text %s, but must be a number", excerpt(text))
	case word == "":
		b.unexpected("a number, a list or a tuple")
	default:
		b.at = start
		b.fail("%s is not a number", excerpt(text))
	}
	return 0
}
