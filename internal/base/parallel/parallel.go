// Package parallel runs the iterations of a loop on several threads.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls a function for each of 0 to n−1 on up to that many threads; 0 means
// GOMAXPROCS. Each thread gets its function from newWorker. The first error
// stops the rest, and a panic is raised again on the caller's goroutine.
func For(ctx context.Context, n, threads int, newWorker func() func(i int) error) error {
	inner, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next atomic.Int64
	work := func() {
		do := newWorker()
		for i := int(next.Add(1)) - 1; i < n && inner.Err() == nil; i = int(next.Add(1)) - 1 {
			if err := do(i); err != nil {
				cancel(err)
			}
		}
	}
	if threads = min(n, cmp.Or(threads, runtime.GOMAXPROCS(0))); threads == 1 {
		work()
		return cmp.Or(ctx.Err(), context.Cause(inner))
	}
	var group sync.WaitGroup
	var panicked atomic.Pointer[any]
	for range threads {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.CompareAndSwap(nil, &cause)
					cancel(nil)
				}
			}()
			work()
		})
	}
	group.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return cmp.Or(ctx.Err(), context.Cause(inner))
}

// Each is [For] with one function for all threads.
func Each(ctx context.Context, n, threads int, do func(i int) error) error {
	return For(ctx, n, threads, func() func(int) error { return do })
}
