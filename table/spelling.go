package table

import (
	"encoding/binary"
	"math"
	"strings"
	"sync"
)

// spellings keeps the text of the cells whose values do not give it back, such
// as 1.10, 007 or NA. Few columns are ever asked for it, so it is logged in a few
// bytes a cell, and indexed on first use.
type spellings struct {
	log  []byte // for each cell: its row less the last one's, its length, its text
	last int
	rows int
	room int // rows expected

	once  sync.Once
	texts []string // by row
}

// quotedMark starts the spelling of a missing cell's mark that stood in quotes.
// No cell holds it.
const quotedMark = "\x00"

func logSpelling[T string | []byte](s *spellings, row int, text T) {
	if cap(s.log)-len(s.log) < len(text)+2*binary.MaxVarintLen32 {
		size := 2 * len(s.log)
		if row >= 1000 { // enough to tell what the whole column will take
			size = max(size, int(1.2*float64(len(s.log))*float64(s.room)/float64(row)))
		}
		s.log = append(make([]byte, 0, size+len(text)+64), s.log...)
	}
	s.log = binary.AppendVarint(s.log, int64(row-s.last))
	s.log = append(binary.AppendUvarint(s.log, uint64(len(text))), text...)
	s.last, s.rows = row, max(s.rows, row+1)
}

// spellingsOf logs each row's text that is not empty. It returns nil for none.
func spellingsOf(texts []string) *spellings {
	s := &spellings{}
	for i, text := range texts {
		if text != "" {
			logSpelling(s, i, text)
		}
	}
	if s.rows == 0 {
		return nil
	}
	return s
}

func (s *spellings) at(row int) string {
	if row >= s.rows {
		return ""
	}
	s.once.Do(func() {
		s.texts = make([]string, s.rows)
		for all, at, row := string(s.log), 0, 0; at < len(all); {
			step, n := binary.Varint(s.log[at:])
			length, m := binary.Uvarint(s.log[at+n:])
			row, at = row+int(step), at+n+m+int(length)
			s.texts[row] = all[at-int(length) : at]
		}
	})
	return s.texts[row]
}

// spelling returns the logged text of cell i, or "".
func (c *Column) spelling(i int) string {
	switch {
	case c.spelt == nil:
		return ""
	case c.taken != nil:
		return c.spelt.at(int(c.taken[i]))
	}
	return c.spelt.at(i)
}

// written returns cell i as the file had it, even if that was a mark of a
// missing cell, and whether such a mark stood in quotes.
func (c *Column) written(i int) (text string, quoted bool) {
	if text := c.spelling(i); text != "" {
		return strings.CutPrefix(text, quotedMark)
	}
	return c.Label(i), false
}

// asText returns the cells as they were written. A missing cell stays so if its
// text is a mark, unless that stood in quotes and quotes make it a label.
func (c *Column) asText(isMark func(string) bool, quotes bool) *Column {
	t := *c
	t.kind, t.unless, t.values, t.doubt, t.notes, t.codes = Text, Text, nil, nil, nil, make([]int32, c.Len())
	t.how = Reading{NA: c.how.NA}
	var d dictionary
	if c.listed {
		for _, label := range c.labels {
			d.code(label)
		}
	}
	for i := range t.codes {
		text, quoted := c.written(i)
		if t.codes[i] = -1; !c.Missing(i) || text != "" && (!isMark(text) || quoted && quotes) {
			t.codes[i] = d.code(text)
		}
	}
	t.labels = d.labels
	return &t
}

// valueOf returns the number that a label spells, unless it could be two.
func valueOf(label string) (float64, bool) {
	switch n := readNumber(label); {
	case n.ambiguous() && strings.Contains(label, ","):
		return 0, false
	case n.point.ok:
		return n.point.value, true
	default:
		return n.comma.value, n.comma.ok
	}
}

// isCode reports whether a number's label says more than its value does, as 007
// and one of 18 digits do.
func isCode(label string) bool {
	digits := strings.TrimPrefix(label, "-")
	return len(digits) > 1 && (digits[0] == '0' || len(digits) > exactDigits) && strings.Trim(digits, "0123456789") == ""
}

// Twins returns two labels that spell one number, such as 1.1 and 1.10, or else
// empty strings.
func Twins(labels []string) (a, b string) {
	seen := map[float64]string{}
	for _, label := range labels {
		if x, ok := valueOf(label); ok && !isCode(label) {
			if other, again := seen[x]; again {
				return other, label
			}
			seen[x] = label
		}
	}
	return "", ""
}

// Coded reports whether the column has labels that numbers could not stand for:
// 007, one of 18 digits, or 1.10 beside 1.1.
func (c *Column) Coded() bool {
	if c.spelt == nil && c.codes == nil || c.kind == Date || c.kind == Bool {
		return false
	}
	levels, _ := c.Levels()
	return areCodes(levels)
}

func areCodes(labels []string) bool {
	for _, label := range labels {
		if isCode(label) {
			return true
		}
	}
	a, _ := Twins(labels)
	return a != ""
}

// Match returns each cell's position among the known labels followed by the
// unseen ones, or -1 if it is missing. No cell's place depends on the others.
//
// Programs respell numbers, so a number that matches no label finds the only one
// of its value: 6.0 finds 6, and 7 finds 007, though 007 does not find 7. With
// exact, which is for labels such as 1.1 and 1.10, only a whole number does so.
func (c *Column) Match(known []string, exact bool) (index []int, unseen []string) {
	position := make(map[string]int, len(known))
	for k, label := range known {
		position[label] = k
	}
	byValue := sync.OnceValue(func() map[float64]int { return positionsByValue(known) })
	labels, codes := c.Levels()
	places := make([]int, len(labels)) // from 1
	index = make([]int, len(codes))
	for i, code := range codes {
		if code < 0 {
			index[i] = -1
			continue
		}
		if label := labels[code]; places[code] == 0 {
			k, ok := position[label]
			if x, is := c.numberAt(i, label); !ok && is && (!exact || x == math.Floor(x) && !strings.ContainsAny(label, "eE")) {
				k, ok = byValue()[x]
			}
			if !ok || k < 0 {
				k, unseen = len(known)+len(unseen), append(unseen, label)
			}
			places[code] = k + 1
		}
		index[i] = places[code] - 1
	}
	return index, unseen
}

// numberAt returns the value by which cell i may find a label.
func (c *Column) numberAt(i int, label string) (float64, bool) {
	switch {
	case isCode(label) || c.kind == Date || c.kind == Bool:
		return 0, false
	case c.kind == Number:
		return c.values[i], true
	}
	return valueOf(label)
}

// positionsByValue maps the numbers that labels spell to their positions, or to
// -1 where two spell the same and neither plainly.
func positionsByValue(labels []string) map[float64]int {
	byValue := map[float64]int{}
	for k, label := range labels {
		if x, ok := valueOf(label); ok && math.Abs(x) < 1<<53 {
			switch other, again := byValue[x]; {
			case !again || label == format(Number, x):
				byValue[x] = k
			case other >= 0 && labels[other] != format(Number, x):
				byValue[x] = -1
			}
		}
	}
	return byValue
}
