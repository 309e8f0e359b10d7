package data

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// A scanner walks the text of either format. After its first fault it stands at
// the end, so that every loop over it stops.
type scanner struct {
	src []byte
	at  int

	fault   string
	faultAt int

	comments bool // whether # starts one
	expanded int  // numbers that an R dump's ranges have stood for
}

func (s *scanner) fail(format string, args ...any) {
	if s.fault == "" {
		s.fault, s.faultAt = fmt.Sprintf(format, args...), s.at
	}
	s.at = len(s.src)
}

func (s *scanner) unexpected(want string) {
	if s.peek(); s.at == len(s.src) {
		s.fail("expected %s, but the file ends; is it cut short?", want)
		return
	}
	r, _ := utf8.DecodeRune(s.src[s.at:])
	s.fail("expected %s, but found %q", want, r)
}

func (s *scanner) position() (line, column int) {
	before := s.src[:s.faultAt]
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
}

// peek skips space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for s.at < len(s.src) {
		switch ch := s.src[s.at]; {
		case ch == ' ' || ch == '\n' || ch == '\r' || ch == '\t':
			s.at++
		case ch == '#' && s.comments:
			for s.at < len(s.src) && s.src[s.at] != '\n' && s.src[s.at] != '\r' {
				s.at++
			}
		default:
			return ch
		}
	}
	return 0
}

func (s *scanner) done() bool { return s.peek() == 0 && s.at == len(s.src) }

func (s *scanner) accept(ch byte) bool {
	if s.peek() != ch {
		return false
	}
	s.at++
	return true
}

func (s *scanner) expect(ch byte) {
	if !s.accept(ch) {
		s.unexpected(strconv.QuoteRune(rune(ch)))
	}
}

// list calls item for each comma-separated item before the closing bracket.
func (s *scanner) list(closing byte, item func()) {
	if s.accept(closing) {
		return
	}
	for item(); s.accept(','); {
		item()
	}
	if !s.accept(closing) {
		s.unexpected(fmt.Sprintf("',' or %q", closing))
	}
}

func (s *scanner) checkDepth(depth int) {
	if depth > maxDepth {
		s.fail("brackets are nested more than %d deep", maxDepth)
	}
}

// word returns the next number or name, which may be empty.
func (s *scanner) word() []byte {
	s.peek()
	start, end := s.at, s.at
	for ; end < len(s.src); end++ {
		ch := s.src[end]
		if ch-'0' <= 9 || ch == '.' || ch|0x20-'a' <= 'z'-'a' || ch == '_' {
			continue
		}
		if sign := ch == '-' || ch == '+'; !sign || end > start && s.src[end-1]|0x20 != 'e' {
			break
		}
	}
	s.at = end
	return s.src[start:end]
}

// quoted returns the next string with its quotes, whatever they are.
func (s *scanner) quoted() []byte {
	start, quote := s.at, s.src[s.at]
	for i := start + 1; i < len(s.src); i++ {
		switch s.src[i] {
		case '\\':
			i++
		case quote:
			s.at = i + 1
			return s.src[start:s.at]
		}
	}
	s.fail("this quote is never closed; is the file cut short?")
	return []byte{quote, quote}
}

// parseNumber also reads Inf, Infinity and NaN in any case. A number too large
// for a float64 is infinite.
func parseNumber(text []byte) (float64, bool) {
	if len(text) == 1 { // indicators fill many large files
		return float64(text[0] - '0'), text[0]-'0' <= 9
	}
	x, err := strconv.ParseFloat(string(text), 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// excerpt shortens a file's text for a message.
func excerpt(text []byte) string {
	return strconv.Quote(string(text[:min(len(text), 40)]))
}

const missingAdvice = "Stan has no missing values, so drop it or model it as a parameter"
