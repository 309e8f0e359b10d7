package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/occam-bayes/occam/internal/app/batch"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/spell"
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
	}), &activities{pool: memory.NewPool(threads, threads)}
	w.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(a.chunk, activity.RegisterOptions{Name: chunkName})
	w.RegisterActivityWithOptions(a.collect, activity.RegisterOptions{Name: collectName})
	w.RegisterActivityWithOptions(a.clear, activity.RegisterOptions{Name: clearName})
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
	pool *memory.Pool

	mu   sync.Mutex
	run  string // of the workflow
	work batch.Work
}

func (a *activities) open(ctx context.Context, s span) (batch.Work, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if run := activity.GetInfo(ctx).WorkflowExecution.RunID; a.run != run {
		work, err := batch.Open(ctx, s.Dir, s.Name)
		if err != nil {
			return nil, err
		}
		a.run, a.work = run, work
		a.pool.Widen()
	}
	return a.work, nil
}

func (a *activities) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.run, a.work = "", nil
}

// A pulse is what an activity's heartbeat carries, to its next attempt too.
type pulse struct {
	Done int // units
	// Declined counts the attempts that a worker handed back, as for want of the
	// folder or of room in it. The other failed attempts were deaths.
	Declined int
}

// with runs do while a heartbeat reports its count, and carries cancellation back.
func (a *activities) with(ctx context.Context, s span, do func(batch.Work, *atomic.Int64) error) error {
	var last pulse
	_ = activity.GetHeartbeatDetails(ctx, &last) // the first attempt has none
	if int(activity.GetInfo(ctx).Attempt)-last.Declined > maxAttempts {
		return lasting(fmt.Errorf("%d workers died in fits %d to %d; see their logs, and whether they have the memory", maxAttempts, s.First+1, s.End))
	}
	var done atomic.Int64
	stop := beat(ctx, func() pulse { return pulse{int(done.Load()), last.Declined} })
	defer stop()
	work, err := a.open(ctx, s)
	if err == nil {
		err = do(work, &done)
	}
	if _, faulty := errors.AsType[batch.Fault](err); faulty {
		return lasting(err)
	} else if err == nil {
		return nil
	}
	// Failing is quicker than fitting, so without a pause a broken worker would take most of the queue.
	a.forget()
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	stop()
	activity.RecordHeartbeat(ctx, pulse{int(done.Load()), last.Declined + 1})
	host, _ := os.Hostname()
	return temporal.NewApplicationError(fmt.Sprintf("on %s: %v", host, err), "worker")
}

func lasting(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), "fault", nil)
}

// beat sends heartbeats until stop returns.
func beat(ctx context.Context, state func() pulse) (stop func()) {
	quit := make(chan struct{})
	go func() {
		for {
			select {
			case <-quit:
				return
			case <-time.After(heartbeatEvery / 2):
				activity.RecordHeartbeat(ctx, state())
			}
		}
	}()
	return sync.OnceFunc(func() { quit <- struct{}{} })
}

func (a *activities) chunk(ctx context.Context, s span) error {
	return a.with(ctx, s, func(work batch.Work, done *atomic.Int64) error {
		for i := s.First; i < s.End; i++ {
			if err := cmp.Or(ctx.Err(), work.Do(ctx, i, a.pool)); err != nil {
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
	for _, named := range [][]batch.Failure{outcome.Failures, outcome.Unusables} {
		for i, f := range named { // a cell may be megabytes long, and a payload may not
			named[i] = batch.Failure{Key: spell.Shorten(f.Key, 600), Error: f.Error[:min(len(f.Error), 2000)]}
		}
	}
	return outcome, err
}

// clear removes a job's data, and its parts if it has finished. A worker that
// does not see them fails, so that another is asked.
func (a *activities) clear(_ context.Context, dir string, finished bool) error {
	a.forget()
	err := batch.Unstage(dir)
	if err == nil && finished {
		err = batch.DropParts(dir)
	}
	return err
}
