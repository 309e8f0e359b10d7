package occam

import (
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/across"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

type shared across.Coding

func (s *shared) learn(f *formula.Formula, t *table.Table, everyLevel bool) (*formula.Coding, *formula.Design, error) {
	return (*across.Coding)(s).Learn(f, t, everyLevel)
}

func errConflict(a, b string) error { return fitting.Conflict(a, b) }

func (s Spec) run() fitting.Run {
	return fitting.Run{Formula: s.Formula, Seed: s.Seed, Threads: s.Threads, Progress: s.Progress, Output: s.Output, Shared: (*across.Coding)(s.shared)}
}
