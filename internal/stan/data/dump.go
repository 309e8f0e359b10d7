package data

import (
	"bytes"
	"fmt"
	"math"
)

// maxExpanded limits the numbers that ranges such as 1:9 and integer(9) may
// stand for in one file, since a few bytes could otherwise ask for all memory.
const maxExpanded = 10_000_000

// dumpFile reads what rstan's stan_rdump writes, and the numeric part of what
// R's own dump does.
func (s *scanner) dumpFile() record {
	s.comments = true
	vars := record{}
	for !s.done() {
		name := s.dumpName()
		if s.peek(); name != "" && bytes.HasPrefix(s.src[s.at:], []byte("<-")) {
			s.at += 2
		} else if name == "" || !s.accept('=') {
			s.fail(`the data must be JSON, such as {"N": 2}, or an R dump, such as N <- 2`)
		}
		a := &array{firstIsFast: true}
		s.dumpValue(a, 1)
		vars[name] = a // as in R, the last assignment holds
		s.accept(';')
	}
	return vars
}

func isQuote(ch byte) bool { return ch == '"' || ch == '\'' || ch == '`' }

func (s *scanner) dumpName() string {
	if !isQuote(s.peek()) {
		return string(s.word())
	}
	text := s.quoted()
	return string(text[1 : len(text)-1])
}

// label skips and returns the "name =" before an argument, if it has one.
func (s *scanner) label() string {
	if next := s.peek(); next-'0' <= 9 || next == '-' {
		return ""
	}
	start := s.at
	name := s.dumpName()
	if s.accept('=') || s.fault != "" {
		return name
	}
	s.at = start
	return ""
}

func (a *array) spoil(what string) {
	if a.fault == "" {
		a.fault = what
	}
}

// dumpValue appends the numbers of one expression to a, and sets its dims.
func (s *scanner) dumpValue(a *array, depth int) {
	s.checkDepth(depth)
	if isQuote(s.peek()) {
		a.spoil(fmt.Sprintf(" holds the text %s, but must hold numbers", excerpt([]byte(s.dumpName()))))
		return
	}
	start := s.at
	word := s.word()
	if !s.accept('(') {
		s.at = start
		x := s.dumpNumber(a)
		if s.accept(':') {
			s.sequence(a, x, s.dumpNumber(a))
		} else {
			a.numbers = append(a.numbers, x)
		}
		return
	}

	var dims *array
	switch call := string(word); call {
	case "integer", "double", "numeric", "logical":
		size := &array{}
		s.list(')', func() { s.dumpValue(size, depth+1) })
		for _, n := range size.numbers {
			a.numbers = append(a.numbers, make([]float64, s.expand(n))...)
		}
	case "c":
		s.list(')', func() { s.label(); s.dumpValue(a, depth+1) })
	case "structure":
		s.list(')', func() {
			switch s.label() {
			case "", ".Data":
				s.dumpValue(a, depth+1)
			case ".Dim", "dim":
				dims = &array{}
				s.dumpValue(dims, depth+1)
			default: // names, levels and the like
				s.dumpValue(&array{}, depth+1)
			}
		})
	default:
		a.spoil(fmt.Sprintf(" calls %s, which a data file cannot; write it with rstan's stan_rdump, or as JSON", excerpt(word)))
		s.list(')', func() { s.label(); s.dumpValue(&array{}, depth+1) })
	}
	a.dims = []int{len(a.numbers)}
	if dims != nil {
		a.reshape(dims)
	}
}

func (a *array) reshape(dims *array) {
	count := 1.0
	a.dims = nil
	for _, n := range dims.numbers {
		if !(n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n)) {
			a.spoil(fmt.Sprintf(" has the size %v in its .Dim", n))
			return
		}
		count *= n
		a.dims = append(a.dims, int(n))
	}
	if dims.fault != "" || len(a.dims) > maxDepth {
		a.spoil(" has a .Dim that is not a list of sizes")
	} else if count != float64(len(a.numbers)) {
		a.spoil(fmt.Sprintf(" has %d numbers, but its .Dim is %s", len(a.numbers), brackets(a.dims)))
	}
}

func (s *scanner) dumpNumber(a *array) float64 {
	s.peek()
	start := s.at
	text := s.word()
	if x, ok := parseNumber(bytes.TrimRight(text, "Ll")); ok {
		return x
	}
	switch string(text) {
	case "TRUE", "T":
		return 1
	case "FALSE", "F":
	case "NA", "NA_real_", "NA_integer_", "NULL":
		a.spoil(fmt.Sprintf(" has %s as its value number %d; %s", text, len(a.numbers)+1, missingAdvice))
	case "":
		s.unexpected("a number, c(…) or structure(…)")
	default:
		s.at = start
		s.fail("%s is not a number", excerpt(text))
	}
	return 0
}

// sequence appends from:to, which may run down.
func (s *scanner) sequence(a *array, from, to float64) {
	step := math.Copysign(1, to-from)
	for i := range s.expand(math.Floor(math.Abs(to-from)) + 1) {
		a.numbers = append(a.numbers, from+step*float64(i))
	}
	a.dims = []int{len(a.numbers)}
}

func (s *scanner) expand(n float64) int {
	if !(n >= 0 && n <= float64(maxExpanded-s.expanded)) {
		s.fail("a sequence has length %v, but the sequences of a file may hold from 0 to %d numbers in all", n, maxExpanded)
		return 0
	}
	s.expanded += int(n)
	return int(n)
}
