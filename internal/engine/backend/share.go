package backend

import (
	"sync"
	"sync/atomic"
)

// A Task is work on a frame that writes only memory of its own.
type Task func(*Frame)

// Share runs tasks on up to f.Threads cores, and waits for them. Its goroutines
// end with the call, so a frame needs no closing.
func (f *Frame) Share(tasks []Task) {
	c := &f.crew
	c.tasks = tasks
	c.next.Store(0)
	if c.help == nil {
		c.help = func() { c.work(f); c.done.Done() }
	}
	for range min(f.Threads, len(tasks)) - 1 {
		c.done.Add(1)
		go c.help()
	}
	c.work(f)
	c.done.Wait()
}

// A crew hands out tasks.
type crew struct {
	tasks []Task
	next  atomic.Int32
	done  sync.WaitGroup
	help  func() // made once, so that starting a goroutine allocates nothing
}

func (c *crew) work(f *Frame) {
	for i := c.next.Add(1); int(i) <= len(c.tasks); i = c.next.Add(1) {
		c.tasks[i-1](f)
	}
}
