package graph

import (
	"slices"
	"sync"
	"sync/atomic"
)

// minShared is the least work, in nanoseconds, that repays waking other cores.
const minShared = 40e3

// A sharedStep is independent steps that several cores may run. Each writes
// only its own memory, and what they add to common adjoints is added in one
// order, so the results do not depend on the number of cores.
type sharedStep struct{ steps []step }

// A preparer is a step whose backward starts with a part that can run beside others.
type preparer interface {
	prepare(m *Machine)
	finish(m *Machine)
}

// share merges the steps of one batch, from first on, if they are heavy enough.
func (e *emitter) share(first int) {
	var shared, rest []step
	var cost float64
	for i, s := range e.p.steps[first:] {
		switch s.(type) {
		case *scalarStep, *callStep: // these use the Machine's scratch and random numbers
			rest = append(rest, s)
		default:
			shared, cost = append(shared, s), cost+e.costs[first+i]
		}
	}
	if len(shared) < 2 || cost < minShared {
		return
	}
	// Scalar code goes first, since it may compute products that the others read.
	e.p.steps = slices.Concat(e.p.steps[:first], rest, []step{&sharedStep{shared}})
	e.costs, e.scalars = e.costs[:len(e.p.steps)], nil
}

func (s *sharedStep) forward(m *Machine) { m.crew.run(m, s.steps, false) }

func (s *sharedStep) backward(m *Machine) {
	if _, ok := s.steps[0].(preparer); ok && m.Threads > 1 {
		m.crew.run(m, s.steps, true)
		for _, one := range slices.Backward(s.steps) {
			if p, ok := one.(preparer); ok {
				p.finish(m)
			} else {
				one.backward(m)
			}
		}
		return
	}
	for _, one := range slices.Backward(s.steps) {
		one.backward(m)
	}
}

// A crew hands out the steps of a sharedStep. Its goroutines end with each
// step, so a Machine needs no closing.
type crew struct {
	m       *Machine
	steps   []step
	prepare bool
	next    atomic.Int32
	done    sync.WaitGroup
	help    func() // made once, so that starting a goroutine allocates nothing
}

func (c *crew) run(m *Machine, steps []step, prepare bool) {
	c.m, c.steps, c.prepare = m, steps, prepare
	c.next.Store(0)
	if c.help == nil {
		c.help = func() { c.work(); c.done.Done() }
	}
	for range min(m.Threads, len(steps)) - 1 {
		c.done.Add(1)
		go c.help()
	}
	c.work()
	c.done.Wait()
}

func (c *crew) work() {
	for i := c.next.Add(1); int(i) <= len(c.steps); i = c.next.Add(1) {
		if !c.prepare {
			c.steps[i-1].forward(c.m)
		} else if p, ok := c.steps[i-1].(preparer); ok {
			p.prepare(c.m)
		}
	}
}
