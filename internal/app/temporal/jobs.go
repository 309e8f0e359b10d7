package temporal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/occam-bayes/occam/internal/app/batch"
)

// workflowID lets a folder have one job at a time.
func workflowID(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return fmt.Sprintf("occam-%x", sum[:12])
}

const unitsMemo = "units"

// Submit starts a job.
func (t *Temporal) Submit(ctx context.Context, dir, name string, units int) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	_, err := t.service.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID(dir), TaskQueue: t.queue, StaticSummary: dir, Memo: map[string]any{unitsMemo: units},
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowName, span{dir, name, 0, units})
	return t.blame(err)
}

func (t *Temporal) blame(err error) error {
	if err != nil {
		err = fmt.Errorf("at the Temporal server %s: %w", t.address, err)
	}
	return err
}

// Wait returns when a job ends. It outlasts a restart of the server.
func (t *Temporal) Wait(ctx context.Context, dir string, progress func(batch.Status)) (batch.Outcome, error) {
	const patience, grace = 10 * time.Minute, time.Second
	began := time.Now()
	for heard, pause := time.Now(), 50*time.Millisecond; ; pause = min(pause*5/4, time.Second) {
		s, err := t.Status(ctx, dir)
		switch {
		case err != nil && time.Since(heard) > patience:
			return batch.Outcome{}, err
		case err != nil:
		case s.State == batch.Running:
			heard = time.Now()
			if time.Since(began) < grace { // its workers may have been started with it
				s.Unserved = ""
			}
			progress(s)
		case s.Outcome != nil:
			return *s.Outcome, nil
		case s.State == batch.Failed:
			return batch.Outcome{}, errors.New(s.Error)
		default:
			return batch.Outcome{}, fmt.Errorf("the job is %s; submit it again to go on from what is finished", s.State)
		}
		select {
		case <-ctx.Done():
			return batch.Outcome{}, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Status asks the server alone, so it needs no worker.
func (t *Temporal) Status(ctx context.Context, dir string) (s batch.Status, err error) {
	if err := t.connect(ctx); err != nil {
		return s, err
	}
	described, err := t.service.DescribeWorkflow(ctx, workflowID(dir), "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return batch.Status{State: batch.Unknown}, nil
	} else if err != nil {
		return s, t.blame(err)
	}
	d := described.RawResponse
	info, decoder := d.GetWorkflowExecutionInfo(), converter.GetDefaultDataConverter()
	if err := decoder.FromPayload(info.GetMemo().GetFields()[unitsMemo], &s.Units); err != nil {
		return s, t.blame(err)
	}
	// What is not pending is done, once a worker has scheduled it all.
	if len(d.GetPendingActivities()) > 0 {
		s.Done = s.Units
	}
	for _, pending := range d.GetPendingActivities() {
		var first, end int
		var p pulse
		_, _ = fmt.Sscanf(pending.GetActivityId(), "%d-%d", &first, &end) // collect has no units
		_ = decoder.FromPayloads(pending.GetHeartbeatDetails(), &p)
		if s.Done -= end - first - p.Done; pending.GetLastFailure() != nil {
			s.Error = "being tried again: " + pending.GetLastFailure().GetMessage()
		}
	}
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		if s.State = batch.Running; t.unserved(ctx, info.GetTaskQueue()) {
			s.Unserved = info.GetTaskQueue()
		}
		return s, nil
	}
	var outcome batch.Outcome
	err = t.service.GetWorkflow(ctx, workflowID(dir), info.GetExecution().GetRunId()).Get(ctx, &outcome)
	cause, isOurs := errors.AsType[*temporal.ApplicationError](err)
	switch _, ended := errors.AsType[*temporal.WorkflowExecutionError](err); {
	case err == nil:
		s.State, s.Done, s.Outcome = batch.Finished, s.Units, &outcome
	case !ended:
		return s, t.blame(err)
	case temporal.IsCanceledError(err) || temporal.IsTerminatedError(err):
		s.State, s.Error = batch.Cancelled, ""
	case isOurs:
		s.State, s.Error = batch.Failed, cause.Message()
	default:
		s.State, s.Error = batch.Failed, err.Error()
	}
	return s, nil
}

// unserved reports whether the server knows that no worker polls a queue. A worker
// polls for workflow tasks even when all its threads are busy.
func (t *Temporal) unserved(ctx context.Context, queue string) bool {
	const longestPoll = 75 * time.Second // the server lists a poller for some minutes after its last
	described, err := t.service.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	return err == nil && !slices.ContainsFunc(described.GetPollers(), func(p *taskqueue.PollerInfo) bool {
		return time.Since(p.GetLastAccessTime().AsTime()) < longestPoll
	})
}

// Cancel ends a job at once, whether or not a worker is there to be asked, and
// removes its data. Its activities stop at their next heartbeat.
func (t *Temporal) Cancel(ctx context.Context, dir string) error {
	if err := t.connect(ctx); err != nil {
		return err
	}
	err := t.service.TerminateWorkflow(ctx, workflowID(dir), "", "occam-cluster cancel")
	if _, over := errors.AsType[*serviceerror.NotFound](err); err != nil && !over {
		return t.blame(err)
	}
	if err := batch.Unstage(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
