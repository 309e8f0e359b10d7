// Package batch runs many fits, by group, fold or simulation, with their results
// in a folder. One machine and a cluster go through the same code.
package batch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting/tablefile"
	"github.com/occam-bayes/occam/table"
)

// A Job describes many fits. One of By, Folds and Simulations is set.
type Job struct {
	Spec    occam.Spec         `json:"spec"`
	Table   string             `json:"table,omitempty"` // a path, or "" for a Stan program
	Reading tablefile.Settings `json:"reading"`

	By          string       `json:"by,omitempty"`
	Folds       *occam.Folds `json:"folds,omitempty"`
	Simulations *int         `json:"simulations,omitempty"`

	// A staged job also has the version that made it, and the file that its table is a copy of.
	Version string       `json:"version,omitempty"`
	Source  table.Source `json:"source,omitzero"`
}

// inputs returns the files that hold the job's data.
func (j Job) inputs() []string {
	if m, ok := j.Spec.Model.(occam.Stan); ok {
		return []string{m.DataFile}
	}
	return []string{j.Table}
}

func (j Job) columns(t *table.Table) (read, named []string, err error) {
	f, err := j.Spec.Parsed(t)
	if err != nil {
		return nil, nil, err
	}
	read, named, err = f.Columns(t)
	if m, ok := j.Spec.Model.(occam.Regression); ok && m.PriorOnly { // it needs no response
		read = slices.DeleteFunc(read, func(name string) bool { return !t.Has(name) })
	}
	return read, named, err
}

func (j Job) work(ctx context.Context, t *table.Table, dir, name string) (Work, error) {
	if j.By != "" {
		return NewGroups(ctx, j, t, dir)
	}
	b, err := j.Batch(ctx, t)
	return parts{b, dir, filepath.Join(dir, partsPrefix+name), j.inputs()}, err
}

// Batch returns the folds or simulations of a job whose table is t.
func (j Job) Batch(ctx context.Context, t *table.Table) (*occam.Batch, error) {
	if j.Folds != nil {
		return occam.CrossValidation(t, j.Spec, *j.Folds)
	}
	return occam.Calibration(ctx, t, j.Spec, *j.Simulations)
}

// A Work is a job whose results go to a folder. Its units are independent, and
// may be done in any order, on any machine, and more than once.
type Work interface {
	Len() int
	// Check finds what faults it can before the folder is touched.
	Check(ctx context.Context) error
	// Do makes unit i, unless it is done. An error is a [Fault], or else may pass.
	Do(ctx context.Context, i int, pool *memory.Pool) error
	// Collect draws the results together.
	Collect(ctx context.Context) (Outcome, error)
}

// A Fault is an error of the model or the data, which trying again cannot cure.
type Fault struct{ error }

func (f Fault) Unwrap() error { return f.error }

// An Outcome counts the units of a [Work]. It is small whatever their number.
type Outcome struct {
	Units     int       `json:"units"`
	Finished  int       `json:"finished"`
	Untrusted int       `json:"untrusted"`           // of those, how many failed their checks
	Unusable  int       `json:"unusable"`            // of those, how many have unusable draws
	Unusables []Failure `json:"unusables,omitempty"` // the first of them
	Failed    int       `json:"failed"`
	Failures  []Failure `json:"failures"` // the first of them
	Result    string    `json:"result"`   // the file, in the folder, that draws them together; "" if the folder is unchanged
}

// Pending is the number of units that are neither finished nor failed.
func (o Outcome) Pending() int { return o.Units - o.Finished - o.Failed }

// A Status says how far a job on a cluster has got.
type Status struct {
	State State  `json:"state"`
	Units int    `json:"units"`
	Done  int    `json:"done"`
	Error string `json:"error,omitempty"`
	// Unserved is the job's task queue, if the job runs and no worker polls that.
	Unserved string   `json:"unserved_queue,omitempty"`
	Outcome  *Outcome `json:"outcome,omitempty"` // once it is finished
}

// A State is a stage in a job's life.
type State string

// The states of a job.
const (
	Unknown   State = "unknown"
	Running   State = "running"
	Finished  State = "finished"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// A Failure is a group that has no fit, or none to use.
type Failure struct {
	Key   string `json:"group"`
	Error string `json:"error"`
}

// Describe has a line for each cause of failure, with its groups.
func Describe(failures []Failure) string {
	var causes []string
	keys := map[string][]string{}
	for _, f := range failures {
		if keys[f.Error] = append(keys[f.Error], strconv.Quote(spell.Shorten(f.Key, 60))); len(keys[f.Error]) == 1 {
			causes = append(causes, f.Error)
		}
	}
	var b strings.Builder
	for _, cause := range causes {
		fmt.Fprintf(&b, "group %s: %s\n", strings.Join(keys[cause], ", "), spell.Lines(cause))
	}
	return b.String()
}

// fault marks an error as lasting, unless the work was merely cancelled.
func fault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return Fault{err}
}
