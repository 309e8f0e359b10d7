package temporal

import (
	"strconv"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/occam-bayes/occam/internal/app/batch"
)

// The names that the server keeps in a job's history.
const (
	workflowName = "occam.job"
	chunkName    = "occam.chunk"
	collectName  = "occam.collect"
	clearName    = "occam.clear"
)

const (
	// maxChunks bounds a job's activities, whatever its size. Temporal allows 2,000
	// to be pending, and warns of a history of 10,240 events; each takes at most six.
	maxChunks = 1000
	// leastChunks is how many a job has before its units are bundled to save round trips.
	leastChunks = 64
	bundle      = 16

	// A worker that is silent for heartbeatTimeout is taken for dead.
	heartbeatTimeout = 10 * time.Second
	heartbeatEvery   = 2 * time.Second
	// maxAttempts is how many workers may die in one activity before the job fails.
	maxAttempts = 35
)

// A span is the units from First up to End of a job that a [batch.Parcel] named.
type span struct {
	Dir, Name  string
	First, End int
}

// chunks divides the units of a job.
func (s span) chunks() []span {
	n := s.End
	parts := make([]span, min(n, maxChunks, max(leastChunks, n/bundle)))
	for i := range parts {
		parts[i] = span{s.Dir, s.Name, i * n / len(parts), (i + 1) * n / len(parts)}
	}
	return parts
}

func runJob(ctx workflow.Context, job span) (outcome batch.Outcome, err error) {
	err = runUnits(ctx, job, &outcome)
	// Not even a cancellation may leave the data behind. If no worker can remove
	// them, the job's own result still stands.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	options := activityOptions("clear")
	options.RetryPolicy.MaximumAttempts = maxAttempts
	_ = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), clearName, job.Dir, err == nil).Get(ctx, nil)
	return outcome, err
}

// activityOptions sets no limit on attempts, which one broken worker could use
// up. The activity counts those that matter; see [pulse].
func activityOptions(id string) workflow.ActivityOptions {
	return workflow.ActivityOptions{
		ActivityID:          id,
		StartToCloseTimeout: 30 * 24 * time.Hour, // the heartbeat is what finds a dead worker
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1},
	}
}

func runUnits(ctx workflow.Context, job span, outcome *batch.Outcome) (err error) {
	ctx, cancel := workflow.WithCancel(ctx)
	defer cancel()
	chunks, selector := job.chunks(), workflow.NewSelector(ctx)
	for _, chunk := range chunks {
		// The ID gives the chunk's size to whoever asks how far the job has got.
		options := activityOptions(strconv.Itoa(chunk.First) + "-" + strconv.Itoa(chunk.End))
		future := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), chunkName, chunk)
		selector.AddFuture(future, func(f workflow.Future) { err = f.Get(ctx, nil) })
	}
	for range chunks {
		if selector.Select(ctx); err != nil {
			return err
		}
	}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, activityOptions("collect")), collectName, job).Get(ctx, outcome)
}
