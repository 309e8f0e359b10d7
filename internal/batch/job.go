// Package batch runs many fits, by group, fold or simulation, with their results
// in a folder. One machine and a cluster go through the same code.
package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/safefile"
	"github.com/occam-bayes/occam/internal/tablefile"
	"github.com/occam-bayes/occam/stan"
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
	// Do makes unit i, unless it is done. An error is a [Fault], or else may pass.
	Do(ctx context.Context, i int) error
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
	Untrusted int       `json:"untrusted"` // of those, how many failed their checks
	Failed    int       `json:"failed"`
	Failures  []Failure `json:"failures"` // the first of them
	Result    string    `json:"result"`   // the file, in the folder, that draws them together
}

// A Status says how far a job on a cluster has got.
type Status struct {
	State   State    `json:"state"`
	Units   int      `json:"units"`
	Done    int      `json:"done"`
	Error   string   `json:"error,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"` // once it is finished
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

// A Failure is a group that has no fit.
type Failure struct {
	Key   string `json:"group"`
	Error string `json:"error"`
}

// jobFolder holds, within a job's folder, all that a worker needs.
const jobFolder = "job"

// Stage copies a job and its input files into dir, so that a worker needs no
// other, and returns its name there. The name changes with any of their contents.
func Stage(job Job, dir string) (name string, err error) {
	if err := os.MkdirAll(filepath.Join(dir, jobFolder), 0o777); err != nil {
		return "", err
	}
	keep := func(contents []byte) (string, error) {
		sum := sha256.Sum256(contents)
		name := hex.EncodeToString(sum[:12])
		return name, writeFile(filepath.Join(dir, jobFolder, name), contents)
	}
	if m, ok := job.Spec.Model.(occam.Stan); ok {
		program, err := stan.ParseFile(m.File, m.IncludePaths...)
		if err != nil {
			return "", err
		}
		m.File, m.IncludePaths, m.Source = "", nil, program.Source()
		job.Spec.Model = m
	}
	err = job.rename(func(path string) (string, error) {
		contents, err := readInput(path)
		if err != nil {
			return "", err
		}
		return keep(contents)
	})
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(job)
	if err != nil {
		return "", err
	}
	return keep(text)
}

func readInput(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(path)
}

// rename replaces the path of each of the job's input files.
func (j *Job) rename(to func(path string) (string, error)) (err error) {
	paths := []*string{&j.Table}
	if m, ok := j.Spec.Model.(occam.Stan); ok {
		defer func() { j.Spec.Model = m }()
		paths = append(paths, &m.DataFile)
		for i := range m.Init {
			if !json.Valid([]byte(m.Init[i])) { // a number is a radius
				paths = append(paths, &m.Init[i])
			}
		}
	}
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = to(*path)
		}
	}
	return err
}

// Open returns the work of a job that [Stage] left in dir, and what the reader
// of its table had to decide.
func Open(ctx context.Context, dir, name string) (work Work, notes []string, err error) {
	within := func(name string) (string, error) { return filepath.Join(dir, jobFolder, filepath.Base(name)), nil }
	path, _ := within(name)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; every worker must see the job's folder at the same path", err)
	}
	var job Job
	if err := json.Unmarshal(text, &job); err != nil {
		return nil, nil, Fault{fmt.Errorf("%s: %w", path, err)}
	}
	_ = job.rename(within)
	var t *table.Table
	if job.Table != "" {
		if t, err = tablefile.Read(job.Table, job.Reading); err != nil {
			return nil, nil, err
		}
		notes = t.Notes()
	}
	if job.By != "" {
		work, err = NewGroups(ctx, t, job.Spec, job.By, dir)
		return work, notes, err
	}
	b, err := job.Batch(ctx, t)
	if err != nil {
		return nil, nil, fault(ctx, err)
	}
	return parts{b, dir, path + ".parts"}, notes, nil
}

// fault marks an error as lasting, unless the work was merely cancelled.
func fault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return Fault{err}
}

func writeFile(path string, contents []byte) error {
	return safefile.Write(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}
