package batch

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/safefile"
)

// parts is the work of folds or simulations, with a file for each.
type parts struct {
	*occam.Batch
	dir, folder string
	inputs      []string
}

// The parts of a job lie in a folder that is named for it, until they are collected.
const partsPrefix, resultFile = ".occam-parts-", "result.occam"

func (p parts) Check(context.Context) error {
	if _, err := os.Stat(p.dir); err != nil {
		return nil // making it tells what is wrong, if anything
	}
	return safefile.Check(filepath.Join(p.dir, resultFile), p.inputs...)
}

// DropParts removes the folds and simulations that the jobs in dir have left.
func DropParts(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), partsPrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	return err
}

func (p parts) path(i int) string { return filepath.Join(p.folder, strconv.Itoa(i)) }

func (p parts) Do(ctx context.Context, i int, pool *memory.Pool) error {
	if _, err := os.Stat(p.path(i)); err == nil {
		return nil
	}
	var part []byte
	err := pool.Do(func() (err error) {
		part, err = p.Part(ctx, i)
		return err
	})
	if err != nil {
		return fault(ctx, err)
	}
	if err := safefile.MkdirAll(p.folder, p.inputs...); err != nil {
		return err
	}
	return writeFile(p.path(i), part, p.inputs)
}

func (p parts) Collect(ctx context.Context) (o Outcome, err error) {
	all := make([][]byte, p.Len())
	for i := range all {
		if all[i], err = os.ReadFile(p.path(i)); err != nil {
			return o, err
		}
	}
	f, err := p.Combine(all)
	if err != nil {
		return o, fault(ctx, err)
	}
	o = Outcome{Units: len(all), Finished: len(all), Result: resultFile}
	return o, f.Save(filepath.Join(p.dir, o.Result), p.inputs...)
}
