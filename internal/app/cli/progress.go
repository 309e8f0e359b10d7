package cli

import (
	"io"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// patience is how long work may last before it gets a progress bar.
const patience = 400 * time.Millisecond

// A progress shows one bar at a time on a terminal, and leaves nothing behind.
// What is written to it appears above the bar.
type progress struct {
	out      io.Writer
	terminal bool
	start    time.Time

	mu    sync.Mutex
	stage string
	bars  *mpb.Progress
	bar   *mpb.Bar
}

// progress returns a display for work that starts now. Stop it before printing.
func (a *app) progress() *progress {
	return &progress{out: a.stderr, terminal: isTerminal(a.stderr), start: time.Now()}
}

// callback returns the function that moves the bar, or nil if there is no terminal.
func (p *progress) callback() func(stage string, done, total int) {
	if !p.terminal {
		return nil
	}
	return p.update
}

func (p *progress) update(stage string, done, total int) {
	if time.Since(p.start) < patience {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil || stage != p.stage {
		p.clear()
		p.stage, p.bars = stage, mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
		p.bar = p.bars.AddBar(0,
			mpb.PrependDecorators(decor.Name(stage)),
			mpb.AppendDecorators(decor.Percentage(), decor.Name("  "), decor.NewElapsed(decor.ET_STYLE_GO, p.start)))
	}
	p.bar.SetTotal(int64(total), false)
	p.bar.SetCurrent(int64(done))
}

func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bars != nil {
		return p.bars.Write(text)
	}
	return p.out.Write(text)
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

func (p *progress) clear() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.bars.Wait()
		p.bars, p.bar = nil, nil
	}
}
