package fitting

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/table"
)

// ErrOtherData is the error of giving a fit data that it was not fitted to.
var ErrOtherData = errors.New("these are not the data that were fitted")

// Refer records where a new fit's data are, and lets go of the rows that it
// is not to keep. The table is nil for a Stan program.
func Refer(f *fit.Fit, t *table.Table, keep fit.Keep) *fit.Fit {
	if t != nil {
		f.Input = fit.Input{File: t.Source(), Hash: hashRows(f.Data)}
	}
	if path := &f.Input.File.Path; *path == "" || safefile.Stream(*path) { // it cannot be read again
		*path = ""
	} else {
		*path = safefile.Absolute(*path)
	}
	switch f.Input.Keep = keep; {
	case keep == fit.KeepNothing:
		return f.WithoutData()
	case keep == fit.KeepPath && f.Data != nil:
		f.Data = Thin(*f.Data)
	}
	return f
}

// WithTable returns a fit with all the rows that it was fitted to, taken from their table.
func WithTable(f *fit.Fit, t *table.Table) (_ *fit.Fit, err error) {
	defer f.Guard(&err)
	if f.Data == nil || f.State == nil {
		return nil, fmt.Errorf("this %s fit has no use for a table", f.Summary.Kind)
	}
	if t, err = ownGroup(f, t); err != nil {
		return nil, err
	}
	if t = fittedRows(f.Data, t); f.Data.Task == fit.Several {
		data := new(*f.Data)
		if data.Sample, err = t.Select(slices.Concat(data.Inputs, data.Outcome)...); err != nil || hashRows(data) != f.Input.Hash {
			return nil, ErrOtherData
		}
		return f.WithRows(data), nil
	}
	var state struct {
		Coding *formula.Coding `json:"coding"`
	}
	if err := ReadState(f, &state, &state.Coding); err != nil {
		return nil, err
	}
	design, err := state.Coding.Design(t, formula.Use{Response: f.Data.Response != ""})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOtherData, err)
	}
	data, err := Observe(t, state.Coding, design, f.Data.Task)
	switch {
	case err != nil:
		return nil, err
	case data.Rows != f.Data.Rows, f.Input.Hash != "" && hashRows(data) != f.Input.Hash,
		f.Input.Hash == "" && data.ResponseHash != f.Data.ResponseHash: // all that format 1 knew
		return nil, ErrOtherData
	}
	return f.WithRows(data), nil
}

// ownGroup returns the rows of the group that f is of, if it is one of the fits of --by.
func ownGroup(f *fit.Fit, t *table.Table) (*table.Table, error) {
	g := f.Origin.Group
	if g == nil || !t.Has(g.Column) {
		return t, nil
	}
	groups, _ := t.GroupBy(g.Column)
	at := slices.IndexFunc(groups, func(group table.Group) bool { return group.Key == g.Key })
	if at < 0 {
		return nil, ErrOtherData
	}
	return t.Subset(groups[at].Rows), nil
}

// Locate returns the path of the data, or says why there is none. Its errors, and
// those of the next two functions, name no folder, so that a page can show them.
func Locate(in fit.Input) (path string, err error) {
	switch info, err := os.Stat(in.File.Path); {
	case in.Keep == fit.KeepNothing:
		return "", errors.New("the fit was saved with --no-data")
	case in.File.Path == "":
		return "", errors.New("the fit holds no data, and no path to them")
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the fit holds no data, and %s is no longer where it was, seen from the fit's folder", filepath.Base(in.File.Path))
	case err != nil || !info.Mode().IsRegular():
		return "", Unreadable(in)
	}
	return in.File.Path, nil
}

// Unreadable returns the error of a file that is there, but cannot be read.
func Unreadable(in fit.Input) error {
	return fmt.Errorf("the fit holds no data, and %s cannot be read", filepath.Base(in.File.Path))
}

// Changed returns the error of a file that no longer has the hash.
func Changed(in fit.Input) error {
	return fmt.Errorf("%s has changed since it was fitted", filepath.Base(in.File.Path))
}
