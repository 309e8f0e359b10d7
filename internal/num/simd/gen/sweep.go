package main

import "fmt"

// pointers holds the registers of a sweep's slices, in the order of the
// parameters. CX counts the elements left, and AX the bytes done.
var pointers = []string{"DI", "SI", "BX", "R8", "R9", "R10"}

// elementwise returns a kernel whose slices are all at least as long as the one
// named by length.
func elementwise(name, params, result, length string, body func(*emitter)) kernel {
	return kernel{name, params, result, func(e *emitter) {
		if e.neon {
			e.neonSlices(length)
			return
		}
		e.ins("MOVQ %s, CX", e.length(length))
		for _, p := range e.params {
			if p.isSlice() {
				if p.name != length {
					e.ins("CMPQ %s, CX; JCS portable", e.length(p.name))
				}
				e.ins("MOVQ %s, %s", e.arg(p.name), e.pointer(p.name))
			}
		}
		e.ins("XORL AX, AX; LEAQ constants<>(SB), R13")
	}, body}
}

func (e *emitter) pointer(slice string) string {
	i := 0
	for _, p := range e.params {
		if p.name == slice {
			break
		} else if p.isSlice() {
			i++
		}
	}
	return e.either(pointers[i], neonPointers[i])
}

// A step is one vector's worth of a sweep.
type step struct {
	*emitter
	copy   int // its place in the unrolled loop
	masked bool
	totals []*value
}

func (s step) address(slice string) string {
	return fmt.Sprintf(s.either("%d(%s)(AX*1)", "%d(%s)"), 8*s.lanes()*s.copy, s.pointer(slice))
}

// in loads from a slice; once is the same for a value that is used once, before
// any store.
func (s step) in(slice string) *value   { return s.load(s.address(slice), s.masked) }
func (s step) once(slice string) *value { return s.operand(s.address(slice), s.masked) }

func (s step) out(slice string, v *value) { s.store(s.address(slice), s.masked, v) }

// update replaces total i with v, the result just defined, in the lanes that
// hold data.
func (s step) update(i int, v *value) {
	if s.masked {
		v = s.choose(s.partialMask(), v, s.totals[i])
	}
	s.set(s.totals[i], v)
}

// A sweep is a loop over the elements of an elementwise kernel.
type sweep struct {
	unroll256, unroll512 int
	start                []float64           // the first value of each running total
	merge                func(a, b []*value) // sets totals a to a combined with b
	body                 func(step)
}

// run emits an unrolled loop, a loop of single vectors and a partial vector,
// and returns the totals.
func (e *emitter) run(w sweep) []*value {
	begin := func() []*value {
		totals := make([]*value, len(w.start))
		for i, x := range w.start {
			if x == 0 {
				totals[i] = e.zeros(1)[0]
			} else {
				totals[i] = e.pin()
				e.set(totals[i], e.inRegister(e.c(x)))
			}
		}
		e.flush()
		return totals
	}
	totals := [][]*value{begin()}
	count := e.either("CX", "R3")
	loop := func(copies int) {
		e.stride(count, copies*e.lanes(), func() {
			e.interleave(copies, func(i int) { w.body(step{e, i, false, totals[i]}) })
			if bytes := 8 * copies * e.lanes(); e.neon {
				e.neonAdvance(bytes)
			} else {
				e.ins("ADDQ $%d, AX", bytes)
			}
		})
	}

	copies := w.unroll256
	if e.wide {
		copies = w.unroll512
	} else if e.neon {
		copies = max(copies, min(2, w.unroll512))
	}
	if copies > 1 {
		short := e.newLabel("short")
		e.ins(e.either("CMPQ CX, $%d; JCS %s", "CMP $%d, R3; BLO %s"), copies*e.lanes(), short)
		for len(totals) < copies {
			totals = append(totals, begin())
		}
		loop(copies)
		for _, other := range totals[1:] {
			if w.merge != nil {
				w.merge(totals[0], other)
				e.flush()
			}
			e.release(other...)
		}
		e.label(short)
	}
	loop(1)

	done := e.newLabel("done")
	e.ins(e.either("JEQ %s", "BEQ %s"), done) // on the flags that stride left
	e.setMask(count)
	w.body(step{e, 0, true, totals[0]})
	e.flush()
	e.label(done)
	return totals[0]
}

// addTotals merges sums.
func (e *emitter) addTotals(a, b []*value) {
	for i := range a {
		e.set(a[i], e.add(a[i], b[i]))
	}
}
