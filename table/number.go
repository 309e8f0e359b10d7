package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// readPlain quickly reads a number as programs write them: [-]1[.5][e-3], with
// a point or a comma, which it returns as mark. It declines a whole number whose
// spelling may matter, such as 007 or a long ID. The spelling is usual if the
// value gives it back, or is a measurement of about all the digits that it holds.
func readPlain(cell []byte) (x float64, mark byte, usual, ok bool) {
	if len(cell) == 0 {
		return 0, 0, false, false
	}
	start := 0
	if cell[0] == '-' {
		start = 1
	}
	var m uint64
	i := start
	for ; i < len(cell) && cell[i]-'0' <= 9; i++ {
		m = m*10 + uint64(cell[i]-'0')
	}
	digits, exponent := i-start, 0
	switch {
	case digits == 0 || digits > 1 && cell[start] == '0':
		return 0, 0, false, false
	case i == len(cell):
		return signed(float64(m), start), 0, m > 0 || start == 0, digits <= exactDigits
	case cell[i] == '.' || cell[i] == ',':
		mark = cell[i]
		i++
		first := i
		if m == 0 && digits == 1 {
			for digits = 0; i < len(cell) && cell[i] == '0'; digits-- {
				i++
			}
		}
		for ; i+8 <= len(cell); i += 8 {
			eight := binary.LittleEndian.Uint64(cell[i:]) ^ zeros
			if notDigits(eight) != 0 {
				break
			}
			m = m*1e8 + joinDigits(eight)
		}
		for ; i < len(cell) && cell[i]-'0' <= 9; i++ {
			m = m*10 + uint64(cell[i]-'0')
		}
		digits, exponent = digits+i-first, first-i
	}
	usual = cell[i-1] > '0' && digits <= exactDigits+2 && digits+exponent > -5
	if i < len(cell) {
		usual = mark != 0 && digits > exactDigits
		if cell[i]|0x20 != 'e' || len(cell)-i > 5 {
			return 0, 0, false, false
		}
		e, err := strconv.Atoi(string(cell[i+1:]))
		if err != nil {
			return 0, 0, false, false
		}
		exponent += e
	}
	if digits > 19 || exponent > 0 || exponent <= -len(powersOfFive) {
		if mark == ',' {
			cell = bytes.Replace(cell, []byte{','}, []byte{'.'}, 1)
		}
		x, err := strconv.ParseFloat(string(cell), 64)
		return x, mark, usual, err == nil
	}
	if digits <= exactDigits && -exponent < len(powersOfTen) { // both are exact, so one division rounds rightly
		return signed(float64(int64(m))/powersOfTen[-exponent], start), mark, usual, true
	}
	return signed(overPowerOfTen(m, -exponent), start), mark, usual, true
}

// exactDigits is how many digits any float64 holds.
const exactDigits = 15

func signed(x float64, negative int) float64 {
	return math.Float64frombits(math.Float64bits(x) | uint64(negative)<<63)
}

// notDigits sets the top bit of each byte that is over 9, and perhaps of the next.
func notDigits(bytes uint64) uint64 { return (bytes + 0x7676767676767676 | bytes) & 0x8080808080808080 }

// joinDigits reads eight bytes from 0 to 9 as a number, by adding neighbours in three steps.
func joinDigits(n uint64) uint64 {
	n = n * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	n = n * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return n * (10000<<32 + 1) >> 32
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// powersOfFive holds all that fit in 64 bits.
var powersOfFive = func() (p [28]uint64) {
	p[0] = 1
	for k := 1; k < len(p); k++ {
		p[k] = 5 * p[k-1]
	}
	return p
}()

// overPowerOfTen returns m/10ᵏ, correctly rounded: it divides by 5ᵏ to 62 bits or
// more, and keeps any remainder as a last bit that breaks ties.
func overPowerOfTen(m uint64, k int) float64 {
	d := powersOfFive[k]
	up, down := bits.LeadingZeros64(m), bits.LeadingZeros64(d)
	m <<= up & 63
	q, r := bits.Div64(m>>2, m<<62, d<<(down&63))
	return float64(int64(q|min(r, 1))) * math.Float64frombits(uint64(1023-62-up+down-k)<<52)
}

// grouped reports whether a plain number's mark could also group thousands.
func grouped(cell []byte, mark byte) bool {
	cell = bytes.TrimPrefix(cell, []byte{'-'})
	at := bytes.IndexByte(cell, mark)
	return at <= 3 && len(cell) == at+4 && cell[0] != '0' && !bytes.ContainsAny(cell, "eE")
}

// A number is a cell read with each decimal mark.
type number struct {
	point, comma reading
	unit         Unit
}

type reading struct {
	value float64
	ok    bool
}

func (n number) ok() bool { return n.point.ok || n.comma.ok }

func (n number) ambiguous() bool { return n.point.ok && n.comma.ok && n.point.value != n.comma.value }

func (n number) with(mark byte) reading {
	if mark == ',' {
		return n.comma
	}
	return n.point
}

// shows returns the only decimal mark with which the cell is a number, or 0.
func (n number) shows() byte {
	switch {
	case n.point.ok == n.comma.ok:
		return 0
	case n.point.ok:
		return '.'
	}
	return ','
}

var (
	// Signs and units, around digits.
	dressed   = regexp.MustCompile(`^([-+]?) ?([$€£¥₹]?) ?([-+]?)([\d.,][\d.,' ]*?(?:[eE][-+]?\d+)?) ?([%$€£¥₹]?)$`)
	withPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([,' ]\d{2,3})*[,' ]\d{3})(\.\d*)?([eE].*)?$`)
	withComma = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?([eE].*)?$`)

	typography = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'")
	barePoint  = strings.NewReplacer(",", "", "'", "", " ", "")
	commaAsDot = strings.NewReplacer(".", "", "'", "", " ", "", ",", ".")
	infinities = map[string]float64{"inf": math.Inf(1), "+inf": math.Inf(1), "-inf": math.Inf(-1), "infinity": math.Inf(1), "-infinity": math.Inf(-1)}
)

// readNumber reads a number as people and spreadsheets write them, with grouped
// thousands, a currency sign, a per cent sign, or parentheses for a negative.
func readNumber(cell string) (n number) {
	if x, mark, _, ok := readPlain([]byte(cell)); ok && (mark == 0 || !grouped([]byte(cell), mark)) {
		return number{point: reading{x, mark != ','}, comma: reading{x, mark != '.'}}
	}
	if x, ok := infinities[strings.ToLower(cell)]; ok {
		return number{point: reading{x, true}, comma: reading{x, true}}
	}
	if cell == "" || len(cell) > 400 || cell[0]|0x20 >= 'a' && cell[0]|0x20 <= 'z' {
		return n
	}
	if cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell = "-" + cell[1:len(cell)-1]
	}
	m := dressed.FindStringSubmatch(typography.Replace(width.Fold.String(cell)))
	if m == nil || m[2] != "" && m[5] != "" {
		return n
	}
	sign, digits := m[1]+m[3], m[4]
	n.unit = Unit(m[2] + m[5])
	read := func(form *regexp.Regexp, plain *strings.Replacer) reading {
		text := sign + plain.Replace(digits)
		if n.unit == Percent {
			text += "e-2" // rounds once, as dividing would not
		}
		x, err := strconv.ParseFloat(text, 64)
		return reading{x, err == nil && form.MatchString(digits)}
	}
	n.point, n.comma = read(withPoint, barePoint), read(withComma, commaAsDot)
	return n
}
