package table

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// batchBytes keeps a batch in the processor's second cache while each column passes over it.
const batchBytes = 1 << 18

// A batch holds rows of text that have a cell for each column, until the columns take them.
type batch struct {
	text   []byte  // the cells, each followed by one byte that is not part of it
	starts []int32 // of each cell, and of the one to come
	quoted []bool  // of each cell; may stop early
}

// window is how far before its end a cell is looked at, and so the blank start of a batch's text.
const window = 16

func (t *batch) reset() {
	t.text, t.starts, t.quoted = append(t.text[:0], make([]byte, window)...), append(t.starts[:0], window), t.quoted[:0]
}

func (t *batch) full() bool { return len(t.text) >= batchBytes }

func (t *batch) cells() int { return len(t.starts) - 1 }

func (t *batch) cell(k int) []byte { return t.text[t.starts[k] : t.starts[k+1]-1] }

// addRecord adds a row, cut or filled up to that width.
func (t *batch) addRecord(r record, width int) {
	for j := range width {
		if j < len(r.cells) {
			t.text = append(t.text, r.cells[j]...)
		}
		if r.isQuoted(j) {
			t.quoted = append(padded(t.quoted, t.cells(), 0, false), true)
		}
		t.text = append(t.text, 0)
		t.starts = append(t.starts, int32(len(t.text)))
	}
}

// addLine adds a line with no quotes, if it has that many cells.
func (t *batch) addLine(line []byte, separator byte, width int) bool {
	const ones, chunk = 0x0101010101010101, 64
	from, end := len(t.text), len(t.text)+len(line)+1
	text := append(append(t.text, line...), separator)
	text = slices.Grow(text, chunk)[:end+chunk]
	starts, n := slices.Grow(t.starts, width+chunk), len(t.starts)
	starts, last := starts[:n+width+chunk], n+width
	// One bit for each byte of a chunk spares the guess, word by word, of where cells end.
	for at, pattern := from, uint64(separator)*ones; at < end && n <= last; at += chunk {
		c := (*[chunk]byte)(text[at:])
		found := matches(c[:], pattern) | matches(c[8:], pattern)<<8 | matches(c[16:], pattern)<<16 | matches(c[24:], pattern)<<24
		if end-at > 32 {
			found |= matches(c[32:], pattern)<<32 | matches(c[40:], pattern)<<40 | matches(c[48:], pattern)<<48 | matches(c[56:], pattern)<<56
		}
		for found &= 1<<uint(end-at) - 1; found != 0; found &= found - 1 {
			starts[n] = int32(at + bits.TrailingZeros64(found) + 1)
			n++
		}
	}
	if n != last || int(starts[n-1]) != end {
		return false
	}
	t.text, t.starts = text[:end], starts[:n]
	return true
}

// matches has a bit for each of eight characters that is the pattern's.
func matches(chars []byte, pattern uint64) uint64 {
	const low, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	x := binary.LittleEndian.Uint64(chars) ^ pattern
	return ^((x&low + low) | x | low) * gather >> 56
}

// dropRow takes back the last row, which has no quotes.
func (t *batch) dropRow(width int) {
	t.starts = t.starts[:len(t.starts)-width]
	t.text = t.text[:t.starts[t.cells()]]
}
