package occam

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// ErrOtherData is the error of giving a fit data that it was not fitted to.
var ErrOtherData = errors.New("these are not the data that were fitted")

// refer records where a new fit's data are, and lets go of the rows that the
// spec does not keep. The table is nil for a Stan program.
func refer(f *fit.Fit, t *table.Table, spec Spec) *fit.Fit {
	if t != nil {
		f.Input = fit.Input{File: t.Source(), Hash: f.Data.Hash()}
	}
	if path := &f.Input.File.Path; *path == "" || safefile.Stream(*path) { // it cannot be read again
		*path = ""
	} else {
		*path = safefile.Absolute(*path)
	}
	switch f.Input.Keep = fit.KeepPath; {
	case spec.NoData:
		f.Input.Keep = fit.KeepNothing
		return f.WithoutData()
	case spec.KeepData:
		f.Input.Keep = fit.KeepRows
	case f.Data != nil:
		f.Data = f.Data.Thin()
	}
	return f
}

// WithTable returns a fit that shares all of f, and has in [fit.Data.Sample] all
// the rows that f was fitted to, taken from their table. If any cell that the
// model used has changed, the error is [ErrOtherData].
func WithTable(f *fit.Fit, t *table.Table) (_ *fit.Fit, err error) {
	defer f.Guard(&err)
	if f.Data == nil || f.State == nil {
		return nil, fmt.Errorf("this %s fit has no use for a table", f.Summary.Kind)
	}
	var state struct {
		Coding *formula.Coding `json:"coding"`
	}
	if err := readState(f, &state, &state.Coding); err != nil {
		return nil, err
	}
	if g := f.Origin.Group; g != nil && t.Has(g.Column) {
		groups, _ := t.GroupBy(g.Column)
		at := slices.IndexFunc(groups, func(group table.Group) bool { return group.Key == g.Key })
		if at < 0 {
			return nil, ErrOtherData
		}
		t = t.Subset(groups[at].Rows)
	}
	t = f.Data.Fitted(t)
	design, err := state.Coding.Design(t, formula.Use{Response: f.Data.Response != ""})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOtherData, err)
	}
	data, err := observe(t, state.Coding, design, f.Data.Task)
	switch {
	case err != nil:
		return nil, err
	case data.Rows != f.Data.Rows, f.Input.Hash != "" && data.Hash() != f.Input.Hash,
		f.Input.Hash == "" && data.ResponseHash != f.Data.ResponseHash: // all that format 1 knew
		return nil, ErrOtherData
	}
	return f.WithRows(data), nil
}

// WithStanData is [WithTable] for a Stan program and its data file. An empty path
// means the file that the fit refers to.
func WithStanData(ctx context.Context, f *fit.Fit, path string) (_ *fit.Fit, err error) {
	defer f.Guard(&err)
	whole := *f
	if whole.StanData, err = stanDataText(f, path); err != nil {
		return nil, err
	}
	if f.Data == nil || f.Data.Observed != nil {
		return &whole, nil
	}
	program, err := stan.Parse("model.stan", f.Source)
	if err != nil {
		return nil, err
	}
	data, err := fittedData(&whole)
	if err != nil {
		return nil, err
	}
	var seed uint64 // which repeats any random transformed data
	if f.Draws != nil {
		seed = f.Draws.Run.Seed
	}
	model, err := program.Bind(ctx, data, stan.Settings{Seed: seed})
	if err != nil {
		return nil, err
	}
	parts, err := anatomy.Of(ctx, model)
	if err != nil {
		return nil, err
	}
	values, name, _ := parts.Observed()
	response := table.Numbers(name, values)
	t, err := table.New(response)
	if err != nil {
		return nil, err
	}
	var observed fit.Data
	if err := observed.Observe(t, nil, response); err != nil {
		return nil, err
	} else if f.Input.Hash == "" && observed.ResponseHash != f.Data.ResponseHash { // there was no file to hash
		return nil, ErrOtherData
	}
	return whole.WithRows(&observed), nil
}

// stanDataText returns the text of the data that f was fitted to, which is nil
// if there were none.
func stanDataText(f *fit.Fit, path string) (text []byte, err error) {
	given := path != ""
	if !given && (f.StanData != nil || !declaresData(f)) {
		return f.StanData, nil
	} else if !given {
		if path, err = f.Input.Locate(); err != nil {
			return nil, err
		}
	}
	switch text, err = memory.ReadFile(path); {
	case given && err != nil:
		return nil, err
	case err != nil:
		return nil, f.Input.Unreadable()
	case f.Input.Hash == "" || f.Input.Hash == hashText(text):
		return text, nil
	case given:
		return nil, ErrOtherData
	}
	return nil, f.Input.Changed()
}

func declaresData(f *fit.Fit) bool {
	program, err := stan.Parse("model.stan", f.Source)
	return err == nil && len(program.DataNames()) > 0
}

// fittedData returns the data of a Stan fit, from the fit or from their file.
func fittedData(f *fit.Fit) (stan.Data, error) {
	text, err := stanDataText(f, "")
	if err != nil {
		return nil, fmt.Errorf("%w; give the data after the fit", err)
	} else if text == nil {
		return nil, nil
	}
	return stan.ParseData("the fitted data", text)
}

func hashText(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// recorded returns a spec as a fit records it, with no folder in it.
func (s Spec) recorded() Spec {
	m, ok := s.Model.(Stan)
	if pointer, is := s.Model.(*Stan); is {
		m, ok = *pointer, true
	}
	if !ok {
		return s
	}
	name := func(path string) string { _, name := filepath.Split(path); return name }
	m.File, m.DataFile, m.IncludePaths, m.Init = name(m.File), name(m.DataFile), nil, slices.Clone(m.Init)
	for i, path := range m.Init {
		m.Init[i] = name(path)
	}
	if s.NoData {
		m.DataFile = ""
	}
	s.Model = m
	return s
}
