package memory

import (
	"errors"
	"sync"
	"sync/atomic"
)

// A Pool lets fits that run at once share the budget. Each may afford an equal
// part. One that needs more is started again with fewer beside it, so what is
// refused does not depend on the threads.
type Pool struct {
	changed        *sync.Cond
	width, running int
}

// parts is the number of fits that may be running, over all pools.
var parts atomic.Int64

func sharers() int { return max(int(parts.Load()), 1) }

// NewPool returns a pool for up to that many fits at once.
func NewPool(width int) *Pool { return &Pool{changed: sync.NewCond(new(sync.Mutex)), width: width} }

// Do calls fit when there is room for it, and perhaps again.
func (p *Pool) Do(fit func() error) error {
	for {
		width, err := p.try(fit)
		s, short := errors.AsType[*Shortfall](err)
		if !short || !(s.need <= s.limit.bytes) || width == 1 {
			return err
		}
		p.update(func() { p.width = min(p.width, width-1, int(s.limit.bytes/s.need)) })
	}
}

func (p *Pool) try(fit func() error) (width int, err error) {
	p.changed.L.Lock()
	for p.running >= p.width {
		p.changed.Wait()
	}
	width = p.width
	p.apply(func() { p.running++ })
	p.changed.L.Unlock()
	defer p.update(func() { p.running-- })
	return width, fit()
}

func (p *Pool) update(change func()) {
	p.changed.L.Lock()
	defer p.changed.L.Unlock()
	p.apply(change)
	p.changed.Broadcast()
}

// apply makes a change, and keeps parts in step with it.
func (p *Pool) apply(change func()) {
	claim := func() int {
		if p.running == 0 {
			return 0
		}
		return max(p.running, p.width)
	}
	before := claim()
	change()
	parts.Add(int64(claim() - before))
}
