package cluster

import (
	"strconv"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/occam-bayes/occam/internal/batch"
)

// The names that the server keeps in a job's history.
const (
	workflowName = "occam.job"
	chunkName    = "occam.chunk"
	collectName  = "occam.collect"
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
)

// A span is the units from First up to End of a job that [batch.Stage] named.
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
	options := workflow.ActivityOptions{
		StartToCloseTimeout: 30 * 24 * time.Hour, // the heartbeat is what finds a dead worker
		HeartbeatTimeout:    heartbeatTimeout,
		// About half an hour of a full disk or a lost mount, and then the job fails.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: time.Minute, MaximumAttempts: 35},
	}
	chunks, selector := job.chunks(), workflow.NewSelector(ctx)
	for _, chunk := range chunks {
		// The ID gives the chunk's size to whoever asks how far the job has got.
		options.ActivityID = strconv.Itoa(chunk.First) + "-" + strconv.Itoa(chunk.End)
		future := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), chunkName, chunk)
		selector.AddFuture(future, func(f workflow.Future) { err = f.Get(ctx, nil) })
	}
	for range chunks {
		if selector.Select(ctx); err != nil {
			return outcome, err
		}
	}
	options.ActivityID = "collect"
	err = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), collectName, job).Get(ctx, &outcome)
	return outcome, err
}
