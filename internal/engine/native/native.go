//go:build !purego && unix && (amd64 || arm64)

package native

import (
	"runtime"
	"slices"
	"sync"

	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/interp"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

const (
	maxCall  = 1 << 15  // statements in one call, which then lasts under a millisecond
	minCall  = 4        // fewer are not worth a call between interpreted functions
	maxCode  = 32 << 20 // bytes, after which a plan's other steps are interpreted
	maxSlots = 1 << 27  // so that every offset fits 31 bits
)

// Best returns the machine-code back end if this processor and system allow it,
// and otherwise the interpreter.
var Best = sync.OnceValue(func() backend.Backend {
	if !supported() {
		return interp.Backend{}
	}
	probe, err := mapCode([]byte{0})
	if err != nil {
		return interp.Backend{}
	}
	unmapCode(probe)
	return compiler{mapCode, maxCode}
})

// A compiler is the back end.
type compiler struct {
	mapCode func([]byte) ([]byte, error) // into executable memory
	maxCode int
}

// Grain implements [backend.Backend].
func (compiler) Grain() plan.Grain { return plan.Grain{Batch: 24, Gather: 96, Terms: 32, Cost: 0.5} }

// An image is the code and constants of one plan. Its routines keep it mapped.
type image struct {
	code  []byte
	pool  []float64
	slots int // of values and adjoints
}

// Load implements [backend.Backend].
func (c compiler) Load(p *plan.Plan) backend.Routine {
	if p.Slots+p.Nodes > maxSlots {
		return interp.Backend{}.Load(p)
	}
	im, w := &image{slots: p.Slots + p.Nodes}, &writer{maxCode: c.maxCode, pool: []float64{0}, pooled: map[uint64]int32{0: 0}}
	all := interp.Around(p.Steps, func(steps []plan.Step) (backend.Routine, int) {
		s, ok := steps[0].(*plan.Scalar)
		if !ok || w.isFull() {
			return nil, 0
		}
		return &routine{im, w.forward(p, s), w.backward(p, s), interpreted(s)}, 1
	})
	if len(w.code) == 0 {
		return all
	}
	var err error
	if im.code, err = c.mapCode(w.code); err != nil {
		return interp.Backend{}.Load(p)
	}
	im.pool = w.pool
	runtime.AddCleanup(im, unmapCode, im.code)
	return all
}

func interpreted(s *plan.Scalar) backend.Routine {
	return interp.Backend{}.Load(&plan.Plan{Steps: []plan.Step{s}})
}

// A routine runs one scalar step.
type routine struct {
	*image
	forward, backward []part
	careful           backend.Routine // the interpreter, for the rare pass that tests for zeros
}

// A part is a call of the code at entry, unless the interpreter has it.
type part struct {
	entry       int
	interpreted backend.Routine
}

func (r *routine) Forward(f *backend.Frame) {
	memory := f.Memory[:r.slots]
	for _, p := range r.forward {
		if p.interpreted != nil {
			p.interpreted.Forward(f)
		} else {
			call(&r.code[p.entry], &memory[0], &r.pool[0])
		}
	}
	runtime.KeepAlive(r.image)
}

func (r *routine) Backward(f *backend.Frame) {
	if f.Careful {
		r.careful.Backward(f)
		return
	}
	memory := f.Memory[:r.slots]
	for _, p := range r.backward {
		if p.interpreted != nil {
			p.interpreted.Backward(f)
		} else {
			call(&r.code[p.entry], &memory[0], &r.pool[0])
		}
	}
	runtime.KeepAlive(r.image)
}

// A writer compiles the steps of one plan.
type writer struct {
	assembler
	pool    []float64
	pooled  map[uint64]int32 // the place in pool of each constant's bits
	block   block
	maxCode int
}

func (w *writer) isFull() bool { return len(w.code) > w.maxCode }

// forward compiles each run of instructions that have machine code.
func (w *writer) forward(p *plan.Plan, s *plan.Scalar) (parts []part) {
	done := 0
	interpretTo := func(end int) {
		if done < end {
			parts = append(parts, part{interpreted: interpreted(&plan.Scalar{Code: s.Code[done:end], Uses: s.Uses})})
		}
	}
	var run []statement
	for at := 0; at < len(s.Code) && !w.isFull(); at += max(1, len(run)) {
		run = run[:0]
		for _, in := range s.Code[at:min(at+maxCall, len(s.Code))] {
			st, ok := statementOf(p, s, in)
			if !ok {
				break
			}
			run = append(run, st)
		}
		if len(run) >= min(minCall, len(s.Code)) {
			interpretTo(at)
			divideAtOnce(p, run)
			parts, done = append(parts, w.function(run)), at+len(run)
		}
	}
	interpretTo(len(s.Code))
	return parts
}

func (w *writer) backward(p *plan.Plan, s *plan.Scalar) (parts []part) {
	for run := range slices.Chunk(reverse(p, s), maxCall) {
		if w.isFull() {
			return []part{{interpreted: interpreted(s)}}
		}
		parts = append(parts, w.function(run))
	}
	return parts
}

// function writes the code of one call.
func (w *writer) function(statements []statement) part {
	entry, done := w.begin(), 0
	for l := range loops(statements) {
		w.straight(statements[done:l.start])
		w.loop(statements[l.start:], l)
		done = l.start + l.period*l.turns
	}
	w.straight(statements[done:])
	w.ret()
	return part{entry: entry}
}
