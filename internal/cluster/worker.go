package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/occam-bayes/occam/internal/batch"
	"github.com/occam-bayes/occam/internal/render"
)

// Work takes one chunk for each thread at a time, until the context ends.
func (t *Temporal) Work(ctx context.Context, threads int, started func(where string)) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	threads, fatal := cmp.Or(threads, runtime.GOMAXPROCS(0)), make(chan error, 1)
	w, a := worker.New(t.service, t.queue, worker.Options{
		MaxConcurrentActivityExecutionSize: threads,
		MaxHeartbeatThrottleInterval:       heartbeatEvery,
		DeadlockDetectionTimeout:           heartbeatTimeout, // the fits keep every core busy
		OnFatalError:                       func(err error) { fatal <- err },
	}), new(activities)
	w.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(a.chunk, activity.RegisterOptions{Name: chunkName})
	w.RegisterActivityWithOptions(a.collect, activity.RegisterOptions{Name: collectName})
	if err := w.Start(); err != nil {
		return fmt.Errorf("the Temporal server at %s refused the worker: %w", t.address, err)
	}
	defer w.Stop()
	started(fmt.Sprintf("the queue %q at %s, %d fits at a time", t.queue, t.address, threads))
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return fmt.Errorf("the worker was stopped by Temporal at %s: %w", t.address, err)
	}
}

// activities keeps the latest job open, so that its table is read once.
type activities struct {
	mu        sync.Mutex
	dir, name string
	work      batch.Work
}

func (a *activities) open(ctx context.Context, s span) (batch.Work, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.dir != s.Dir || a.name != s.Name {
		work, _, err := batch.Open(ctx, s.Dir, s.Name)
		if err != nil {
			return nil, err
		}
		a.dir, a.name, a.work = s.Dir, s.Name, work
	}
	return a.work, nil
}

// with runs do while a heartbeat reports its count, and carries cancellation back.
func (a *activities) with(ctx context.Context, s span, do func(batch.Work, *atomic.Int64) error) error {
	var done atomic.Int64
	stop, tick := make(chan struct{}), time.NewTicker(heartbeatEvery/2)
	defer close(stop)
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-tick.C:
				activity.RecordHeartbeat(ctx, done.Load())
			}
		}
	}()
	work, err := a.open(ctx, s)
	if err == nil {
		err = do(work, &done)
	}
	if _, lasting := errors.AsType[batch.Fault](err); lasting {
		return temporal.NewNonRetryableApplicationError(err.Error(), "fault", nil)
	}
	return err
}

func (a *activities) chunk(ctx context.Context, s span) error {
	return a.with(ctx, s, func(work batch.Work, done *atomic.Int64) error {
		for i := s.First; i < s.End; i++ {
			if err := cmp.Or(ctx.Err(), work.Do(ctx, i)); err != nil {
				return err
			}
			done.Add(1)
		}
		return nil
	})
}

func (a *activities) collect(ctx context.Context, s span) (outcome batch.Outcome, err error) {
	err = a.with(ctx, s, func(work batch.Work, _ *atomic.Int64) (err error) {
		outcome, err = work.Collect(ctx)
		return err
	})
	for i, f := range outcome.Failures { // a cell may be megabytes long, and a payload may not
		outcome.Failures[i] = batch.Failure{Key: render.Shorten(f.Key, 600), Error: f.Error[:min(len(f.Error), 2000)]}
	}
	return outcome, err
}
