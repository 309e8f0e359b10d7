package occam

import "github.com/occam-bayes/occam/internal/fitting"

func (s Spec) run() fitting.Run {
	return fitting.Run{Formula: s.Formula, Seed: s.Seed, Threads: s.Threads, Progress: s.Progress, Output: s.Output}
}
