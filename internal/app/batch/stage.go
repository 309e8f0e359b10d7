package batch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// jobFolder holds, within a job's folder and while it runs, all that a worker needs.
const jobFolder = ".occam-job"

func staged(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, jobFolder))
	return err == nil
}

func digest(contents []byte) string {
	sum := sha256.Sum256(contents)
	return hex.EncodeToString(sum[:12])
}

// A Parcel is a job with as much of its data as its model uses.
type Parcel struct {
	// Name is that of the job for [Open]. It changes with anything in the parcel.
	Name  string
	Units int

	dir    string
	inputs []string
	files  map[string][]byte
}

// Pack checks a job whose table is t, and readies it for workers. It changes nothing in dir.
func Pack(ctx context.Context, job Job, t *table.Table, dir string) (p *Parcel, err error) {
	p = &Parcel{dir: dir, inputs: job.inputs(), files: map[string][]byte{}}
	if t != nil {
		if t, err = job.trim(t); err != nil {
			return nil, err
		}
	}
	work, err := job.work(ctx, t, dir, "")
	if err == nil {
		err = work.Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	if t != nil {
		err = p.addTable(&job, t)
	} else {
		err = p.addProgram(&job)
	}
	if err != nil {
		return nil, err
	}
	job.Version, p.Units = occam.Version(), work.Len()
	p.Name, err = p.add(json.Marshal(job))
	return p, err
}

func (p *Parcel) add(contents []byte, err error) (string, error) {
	name := digest(contents)
	p.files[name] = contents
	return name, err
}

// trim returns the columns that the job reads, and a blank for each that its formula only names.
func (j Job) trim(t *table.Table) (*table.Table, error) {
	modelled, err := j.modelled(t)
	if err != nil {
		return nil, err
	}
	read, named, err := j.columns(modelled)
	if err != nil {
		return nil, err
	}
	if read = append(read, j.By); j.Folds != nil {
		read = append(read, j.Folds.Group, j.Folds.Time)
	}
	for _, name := range read {
		if _, err := t.Column(name); err != nil && name != "" {
			return nil, err
		}
	}
	t, err = t.Select(slices.DeleteFunc(t.Names(), func(name string) bool { return !slices.Contains(read, name) && !slices.Contains(named, name) })...)
	if err != nil {
		return nil, err
	}
	blank := slices.Repeat([]float64{math.NaN()}, t.Len())
	return t.Map(func(c *table.Column) *table.Column {
		if slices.Contains(read, c.Name()) {
			return c
		}
		return table.Numbers(c.Name(), blank)
	}), nil
}

func (p *Parcel) addTable(job *Job, t *table.Table) (err error) {
	if job.Source = t.Source(); job.Source.Path != "" {
		if job.Source.Path, err = filepath.Abs(job.Source.Path); err != nil {
			return err
		}
	}
	job.Table, err = p.add(t.MarshalBinary())
	return err
}

func (p *Parcel) addProgram(job *Job) error {
	m := job.Spec.Model.(occam.Stan)
	program, err := stan.ParseFile(m.File, m.IncludePaths...)
	if err != nil {
		return err
	}
	m.File, m.IncludePaths, m.Source, m.Init = "", nil, program.Source(), slices.Clone(m.Init)
	if m.DataFile != "" {
		data, err := stan.ReadData(m.DataFile)
		if err == nil {
			m.DataFile, err = p.add(program.DataJSON(data))
		}
		if err != nil {
			return err
		}
	}
	for _, path := range initFiles(m) {
		if *path, err = p.add(memory.ReadFile(*path)); err != nil {
			return err
		}
	}
	job.Spec.Model = m
	return nil
}

func initFiles(m occam.Stan) (paths []*string) {
	for i := range m.Init {
		if !json.Valid([]byte(m.Init[i])) { // a number is a radius
			paths = append(paths, &m.Init[i])
		}
	}
	return paths
}

// Stage writes the parcel into its folder, where it keeps out other runs until
// [Unstage], and calls start. idle must first confirm that no job runs there.
func (p *Parcel) Stage(idle, start func() error) error {
	release, err := claim(p.dir, p.Name, Shard{}, p.inputs)
	if err != nil {
		return err
	}
	defer release()
	if err := idle(); err != nil {
		return err
	}
	if err = p.write(); err == nil {
		err = start()
	}
	if err != nil {
		_ = Unstage(p.dir)
	}
	return err
}

func (p *Parcel) write() error {
	within := filepath.Join(p.dir, jobFolder)
	if err := errors.Join(os.RemoveAll(within), safefile.MkdirAll(within, p.inputs...)); err != nil {
		return err
	}
	for name, contents := range p.files {
		if err := writeFile(filepath.Join(within, name), contents, p.inputs); err != nil {
			return err
		}
	}
	return nil
}

// Unstage removes a job's copy of its data. If there is none, the error is [fs.ErrNotExist].
func Unstage(dir string) error {
	if !staged(dir) {
		return fmt.Errorf("%s: %w", filepath.Join(dir, jobFolder), fs.ErrNotExist)
	}
	return os.RemoveAll(filepath.Join(dir, jobFolder))
}

// Open returns the work of a job that [Parcel.Stage] left in dir. [Pack] has
// checked the job, so an error is this machine's.
func Open(ctx context.Context, dir, name string) (Work, error) {
	within := func(name string) string { return filepath.Join(dir, jobFolder, filepath.Base(name)) }
	text, err := os.ReadFile(within(name))
	if err != nil {
		return nil, fmt.Errorf("%w; every worker must see the job's folder at the same path", err)
	}
	var job Job
	if err := json.Unmarshal(text, &job); err != nil {
		return nil, fmt.Errorf("%s: %w", within(name), err)
	}
	if job.Version != occam.Version() {
		return nil, fmt.Errorf("the job is for version %s of occam, and this worker has %s", job.Version, occam.Version())
	}
	if m, ok := job.Spec.Model.(occam.Stan); ok {
		for _, path := range append(initFiles(m), &m.DataFile) {
			if *path != "" {
				*path = within(*path)
			}
		}
		job.Spec.Model = m
		return job.work(ctx, nil, dir, name)
	}
	job.Table = within(job.Table)
	t := new(table.Table)
	if text, err = os.ReadFile(job.Table); err == nil {
		err = t.UnmarshalBinary(text)
	}
	if err != nil {
		return nil, err
	}
	return job.work(ctx, t.From(job.Source), dir, name)
}
