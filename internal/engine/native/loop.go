//go:build !purego && unix && (amd64 || arm64)

package native

import (
	"iter"
	"math"
	"slices"
)

const (
	maxPeriod = 512 // statements
	minRolled = 96  // shorter repetitions stay unrolled
	minBody   = 96  // state passes between turns through memory, so a turn must be long
	skip      = 16  // statements between searches for a loop
)

// A loop is statements that repeat, with each slot moving by a stride of its own.
type loop struct {
	start, period, turns int
	strides              []int32 // the distinct ones but 0, each of which takes a register
}

// loops yields the loops among statements, in order.
func loops(statements []statement) iter.Seq[loop] {
	return func(yield func(loop) bool) {
		for at := 0; at+minRolled <= len(statements); {
			period, length := repetition(statements[at:])
			if period == 0 {
				at += max(skip, length)
				continue
			}
			period *= (min(minBody, length/8) + period - 1) / period
			l := loop{start: at, period: period, turns: length / period}
			if l.turns < 2 || !l.fit(statements[at:]) {
				at += max(skip, period)
				continue
			}
			if !yield(l) {
				return
			}
			at += l.period * l.turns
		}
	}
}

// repetition returns the shortest period with which s starts, and for how many
// statements that holds. If there is none, the length is that of the best try.
func repetition(s []statement) (period, length int) {
	for p := 1; p <= maxPeriod && 3*p <= len(s); p++ {
		n := 0
		for n+2*p < len(s) && progress(&s[n], &s[n+p], &s[n+2*p]) {
			n++
		}
		if n >= p && n+2*p >= minRolled {
			return p, n + 2*p
		}
		length = max(length, n)
	}
	return 0, length
}

// progress reports whether three statements are alike, with evenly spaced slots.
func progress(a, b, c *statement) bool {
	if a.shape != b.shape || b.shape != c.shape {
		return false
	}
	for i := range a.slots {
		if b.slots[i]-a.slots[i] != c.slots[i]-b.slots[i] {
			return false
		}
	}
	return true
}

// A track is the slots that one operand has in successive turns.
type track struct{ slot, stride int32 }

// track returns that of a role in statement i of a loop that starts s.
func (l *loop) track(s []statement, i, role int) track {
	return track{s[i].slots[role], s[i+l.period].slots[role] - s[i].slots[role]}
}

// fit finds the strides, and reports whether the loop can be compiled. A turn
// keeps each track in a register of its own, so the loop must end before one that
// is written meets another.
func (l *loop) fit(s []statement) bool {
	var all, written []track
	for i := range l.period {
		for role, slot := range s[i].slots {
			if slot == none {
				continue
			}
			t := l.track(s, i, role)
			if t.stride != 0 && !slices.Contains(l.strides, t.stride) {
				l.strides = append(l.strides, t.stride)
			}
			all = append(all, t)
			switch role {
			case result:
				written = append(written, t)
			case slopes:
				written = append(written, t, track{t.slot + 1, t.stride})
			}
		}
	}
	if len(l.strides) > len(strideBases) {
		return false
	}
	for _, a := range written {
		for _, b := range all {
			if gap, gain := b.slot-a.slot, a.stride-b.stride; gain != 0 && gap%gain == 0 && gap/gain >= 0 {
				l.turns = min(l.turns, int(gap/gain))
			}
		}
	}
	return l.turns >= 2
}

// varies reports whether the factor of statement i differs between turns.
func (l *loop) varies(s []statement, i int) bool {
	for turn := 1; turn < l.turns; turn++ {
		if math.Float64bits(s[i+turn*l.period].k) != math.Float64bits(s[i].k) {
			return true
		}
	}
	return false
}

// loop writes the loop that starts s. Factors that vary are read from a table,
// which has a row for each turn.
func (w *writer) loop(s []statement, l loop) {
	b := w.newBlock()
	var columns []int
	for i := range l.period {
		var at [5]address
		for role := range at {
			t := l.track(s, i, role)
			if at[role] = (address{memoryBase, t.slot}); t.stride != 0 {
				at[role].base = strideBases[slices.Index(l.strides, t.stride)]
			}
		}
		if l.varies(s, i) {
			b.expand(s[i].shape, address{tableBase, int32(len(columns))}, at)
			columns = append(columns, i)
		} else {
			b.expand(s[i].shape, w.factor(&s[i]), at)
		}
	}
	w.point(tableBase, address{poolBase, int32(len(w.pool))})
	for turn := range l.turns {
		for _, i := range columns {
			w.pool = append(w.pool, s[turn*l.period+i].k)
		}
	}
	for i := range l.strides {
		w.point(strideBases[i], address{memoryBase, 0})
	}
	top := w.repeat(l.turns)
	b.encode()
	w.point(tableBase, address{tableBase, int32(len(columns))})
	for i, stride := range l.strides {
		w.point(strideBases[i], address{strideBases[i], stride})
	}
	w.again(top)
}

// straight writes statements one after another.
func (w *writer) straight(statements []statement) {
	for chunk := range slices.Chunk(statements, 2*maxPeriod) {
		b := w.newBlock()
		for i := range chunk {
			var at [5]address
			for role, slot := range chunk[i].slots {
				at[role] = address{memoryBase, slot}
			}
			b.expand(chunk[i].shape, w.factor(&chunk[i]), at)
		}
		b.encode()
	}
}

// factor returns where a statement's k is kept, if its code reads that.
func (w *writer) factor(s *statement) address {
	if s.sign != 0 || s.form > product {
		return address{}
	}
	return w.constant(math.Float64bits(s.k))
}

func (w *writer) constant(bits uint64) address {
	at, ok := w.pooled[bits]
	if !ok {
		at = int32(len(w.pool))
		w.pool, w.pooled[bits] = append(w.pool, math.Float64frombits(bits)), at
	}
	return address{poolBase, at}
}
