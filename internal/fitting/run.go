// Package fitting holds what fits of every kind are given, and how they record
// what they find.
package fitting

import (
	"errors"
	"io"

	"github.com/occam-bayes/occam/internal/fitting/across"
)

// A Run is what a fit is given beside its table and its kind's settings.
type Run struct {
	Formula string
	Seed    uint64
	Threads int // 0 means GOMAXPROCS

	Progress func(stage string, done, total int) // or nil
	Output   io.Writer                           // for what a Stan program prints, or nil

	Shared *across.Coding // the coding of the whole table, if the rows are one group of it
}

// Stage returns the callback of one stage's progress, or nil if nobody listens.
func (r Run) Stage(name string) func(done, total int) {
	if r.Progress == nil {
		return nil
	}
	return func(done, total int) { r.Progress(name, done, total) }
}

// Conflict is the error of two flags that cannot both be honoured.
func Conflict(a, b string) error { return errors.New(a + " does not apply " + b) }
