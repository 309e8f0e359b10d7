package batch

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"github.com/occam-bayes/occam"
)

// parts is the work of folds or simulations, with a file for each.
type parts struct {
	*occam.Batch
	dir, folder string
}

func (p parts) path(i int) string { return filepath.Join(p.folder, strconv.Itoa(i)) }

func (p parts) Do(ctx context.Context, i int) error {
	if _, err := os.Stat(p.path(i)); err == nil {
		return nil
	}
	part, err := p.Part(ctx, i)
	if err != nil {
		return fault(ctx, err)
	}
	if err := os.MkdirAll(p.folder, 0o777); err != nil {
		return err
	}
	return writeFile(p.path(i), part)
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
	o = Outcome{Units: len(all), Finished: len(all), Result: "result.occam"}
	return o, f.Save(filepath.Join(p.dir, o.Result))
}
