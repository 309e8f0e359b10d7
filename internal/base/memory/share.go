package memory

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// A Pool lets fits that run at once share the budget. Each may afford an equal
// part. One that needs more is started again with fewer beside it, so what is
// refused does not depend on the threads.
type Pool struct {
	changed              *sync.Cond
	most, width, running int
}

// parts is the number of fits that may be running, over all pools.
var parts atomic.Int64

func sharers() int { return max(int(parts.Load()), 1) }

// NewPool returns a pool for that many fits on that many threads; 0 means GOMAXPROCS.
func NewPool(fits, threads int) *Pool {
	most := min(fits, cmp.Or(threads, runtime.GOMAXPROCS(0)))
	return &Pool{changed: sync.NewCond(new(sync.Mutex)), most: most, width: most}
}

// Widen undoes the narrowing that large fits have caused, for work of another kind.
func (p *Pool) Widen() { p.update(func() { p.width = p.most }) }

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
