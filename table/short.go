package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// addColumn adds every width-th cell of a batch, starting with cell k. Most columns
// of numbers keep to one count of decimals, and runs of those are read together.
func (b *builder) addColumn(t *batch, k, width int) {
	for k < t.cells() {
		run := 0
		if b.shape.scale != nil && len(b.values) == b.rows {
			var odd uint64
			run, odd = b.shape.read(b.values[b.rows:min(b.rows+maxRun, cap(b.values))], t, k, width)
			for ; odd != 0; odd &= odd - 1 {
				i := bits.TrailingZeros64(odd)
				logSpelling(b.spelt, b.rows+i, t.cell(k+i*width))
			}
			b.values, b.rows, k = b.values[:b.rows+run], b.rows+run, k+run*width
		}
		if run == maxRun || k >= t.cells() {
			continue
		}
		cell := t.cell(k)
		b.add(cell, k < len(t.quoted) && t.quoted[k])
		if k += width; run == 0 && !b.verbatim {
			b.shape = shapeOf(cell, b.mark)
		}
	}
}

// A shape is how numbers with one count of decimals, up to seven, end. Its words stand
// for a cell's last eight characters. The zero value fits no cell.
type shape struct {
	zero   uint64 // the characters of 0
	limits uint64 // what takes a byte to 128 if it is more than a digit, or any but the mark, off zero
	whole  uint64 // masks what precedes the mark
	least  int    // characters, without a sign
	scale  *[maxRun]float64
	shift  uint64 // the worth of a digit before these eight characters
	odd    uint64 // 1 if the value does not give back a last zero
	floors *[window]int64
}

// maxRun is the most cells that are read together: one for each bit of a word.
const maxRun = 64

// scales repeats each power of ten.
var scales = func() (s [8][maxRun]float64) {
	for places := range s {
		simd.Fill(s[places][:], powersOfTen[places])
	}
	return s
}()

const zeros = 0x3030303030303030

// shapeOf returns the shape that a cell would have as a number with that decimal mark.
func shapeOf(cell []byte, mark byte) shape {
	if len(cell) > exactDigits {
		return shape{}
	}
	s := shape{zero: zeros, limits: 0x7676767676767676, least: 1, scale: &scales[0], shift: 1e8, floors: &floors[0]}
	at := bytes.LastIndexByte(cell, mark)
	if places := len(cell) - 1 - at; mark != 0 && at >= 0 && places > 0 && places < 8 {
		one := uint64(1) << (56 - 8*places)
		s = shape{s.zero ^ one*uint64(mark^'0'), s.limits + 9*one, one - 1, places + 2, &scales[places], 1e7, 1, &floors[places]}
	}
	return s
}

// floors holds, by decimals and characters, the least digits that have no needless
// zero in front, as 007 does, and are not usually written with an exponent.
var floors = func() (f [8][window]int64) {
	for places := range f {
		least := places + 1 + min(places, 1)
		for size := least + 1; size < window; size++ {
			f[places][size] = int64(powersOfTen[size-least+places])
		}
		if places > 5 {
			f[places][least] = int64(powersOfTen[places-5])
		}
	}
	return f
}()

// read fills dst from cell k and every width-th after it, for as long as they have
// the shape. It returns how many did, and a bit for each whose spelling is unusual.
// No branch depends on a sign or a digit, since those cannot be foreseen.
func (s *shape) read(dst []float64, t *batch, k, width int) (n int, odd uint64) {
	const tops = 0x8080808080808080
	text, starts := t.text, t.starts
	dst = dst[:min(len(dst), (len(starts)-2-k)/width+1)]
	for ; n < len(dst); n, k = n+1, k+width {
		bounds := (*[2]int32)(starts[k : k+2])
		end := int(bounds[1])
		chars, size, negative := (*[window + 1]byte)(text[end-window-1:end]), end-1-int(bounds[0]), 0
		if chars[-size&15] == '-' {
			negative = 1
		}
		if size >= window || size-negative < s.least {
			break
		}
		size -= negative
		low := (binary.LittleEndian.Uint64(chars[8:]) ^ s.zero) & lastBytes[size&15]
		if (low+s.limits|low)&tops != 0 {
			break
		}
		digits := joinDigits(low&s.whole<<8 | low&^s.whole)
		if size > 8 {
			high := (binary.LittleEndian.Uint64(chars[:]) ^ zeros) & lastBytes[(size-8)&15]
			if digits += s.shift * joinDigits(high); notDigits(high) != 0 {
				break
			}
		}
		if int64(digits)-int64(negative) < s.floors[size&15] { // -0 too
			break
		}
		odd |= (low>>56 - 1) >> 63 & s.odd << (n & 63)
		dst[n] = float64(int64(digits) ^ -int64(negative) + int64(negative))
	}
	simd.Div(dst[:n], dst[:n], s.scale[:n]) // both are exact, so it rounds rightly
	return n, odd
}

// lastBytes masks the last n characters of eight.
var lastBytes = func() (masks [window]uint64) {
	for n := range masks {
		masks[n] = ^(math.MaxUint64 >> (8 * n))
	}
	return masks
}()
