package occam

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// Stan is a Stan program with its data.
type Stan struct {
	// The program is in File, or else in Source.
	File   string `json:"file,omitzero"`
	Source string `json:"source,omitzero"`
	// The data are in DataFile (JSON or R dump), or else in Data, which JSON
	// does not keep. A program may need neither.
	DataFile string    `json:"data-file,omitzero"`
	Data     stan.Data `json:"-"`

	IncludePaths []string `json:"include-path,omitzero" help:"a ‹folder› in which to look for #include files; may be repeated"`
	// Init names files of initial values, or holds one number R, which starts
	// the unconstrained parameters uniformly within ±R.
	Init []string `json:"init,omitzero" help:"a ‹file› of initial values, for all chains or repeated for each; or a number R, to start within ±R on the unconstrained scale"`

	Sampling
}

// Kind implements [Model].
func (Stan) Kind() Kind {
	return Kind{Name: "stan", About: "a Stan program", Example: "model.stan data.json", Input: NoTable, Traits: fit.Traits{Program: true}}
}

func (Stan) predictor(*fit.Fit) (fit.Predictor, error) { return nil, errors.ErrUnsupported }

func (m Stan) program() bayes.Program {
	return bayes.Program{File: m.File, Source: m.Source, DataFile: m.DataFile, Data: m.Data, IncludePaths: m.IncludePaths, Init: m.Init, Sampling: m.Sampling}
}

func (m Stan) fit(ctx context.Context, _ *table.Table, spec Spec) (*fit.Fit, error) {
	return m.program().Fit(ctx, spec.run(), spec.KeepData)
}

func (m Stan) simulate(ctx context.Context, _ *table.Table, run fitting.Run, n int) (bayes.Simulator, error) {
	return m.program().Simulator(ctx, run, n)
}

func (m Stan) sampling() Sampling { return m.Sampling }

func (m Stan) with(s Sampling) Model {
	m.Sampling = s
	return m
}

func (m Stan) withoutFolders(noData bool) Model {
	name := func(path string) string { _, name := filepath.Split(path); return name }
	m.File, m.DataFile, m.IncludePaths, m.Init = name(m.File), name(m.DataFile), nil, slices.Clone(m.Init)
	for i, path := range m.Init {
		m.Init[i] = name(path)
	}
	if noData {
		m.DataFile = ""
	}
	return m
}

// Generate reruns the generated quantities of f's Stan program for each of its
// draws, and returns a fit of those quantities alone. Nil data means the data
// that were fitted, from f or their file. The fit must be [fit.Fit.Usable].
func Generate(ctx context.Context, f *fit.Fit, data stan.Data, seed uint64) (*fit.Fit, error) {
	return asStan(bayes.Generate(ctx, f, data, seed))
}

// FromDraws returns a fit of draws that were made elsewhere, such as by package
// mcmc or CmdStan. If they have a variable log_lik, it is cross-validated.
func FromDraws(ctx context.Context, d *posterior.Draws) (*fit.Fit, error) {
	return asStan(bayes.FromDraws(ctx, d))
}

func asStan(f *fit.Fit, err error) (*fit.Fit, error) {
	if err != nil {
		return nil, err
	}
	attach(f, Stan{})
	return f, nil
}
