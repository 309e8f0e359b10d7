package occam

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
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
	return Kind{Name: "stan", About: "a Stan program", Example: "model.stan data.json", Input: NoTable}
}

func (Stan) predictor(*fit.Fit) (fit.Predictor, error) { return nil, errors.ErrUnsupported }

func (m Stan) fit(ctx context.Context, _ *table.Table, spec Spec) (*fit.Fit, error) {
	model, dataText, err := m.bind(ctx, spec)
	if err != nil {
		return nil, err
	}
	job := bayesian{model: model}
	if job.init, err = m.starts(model, spec.Seed); err != nil {
		return nil, err
	}
	f, err := m.infer(ctx, job, spec)
	if err != nil {
		return nil, err
	}
	if f.Summary.Title = "Stan program"; m.File != "" {
		f.Summary.Title += " " + filepath.Base(m.File)
	}
	for _, path := range model.Program().Files() {
		f.Summary.Reword(path, filepath.Base(path))
	}
	data := m.Data
	if f.StanData = dataText; m.DataFile != "" {
		f.Input = fit.Input{File: table.Source{Path: m.DataFile}, Hash: hashText(dataText)}
	}
	if spec.KeepData && dataText != nil {
		data, err = stan.ParseData(m.DataFile, dataText)
	}
	if spec.KeepData && err == nil {
		f.StanData, err = model.Program().DataJSON(data)
	}
	return f, err
}

// bind also returns the text of the data file.
func (m Stan) bind(ctx context.Context, spec Spec) (model *stan.Model, dataText []byte, err error) {
	var program *stan.Program
	switch {
	case (m.File == "") == (m.Source == ""):
		err = errors.New("give a Stan model either a File or a Source")
	case m.DataFile != "" && m.Data != nil:
		err = errors.New("give a Stan model a DataFile or Data, not both")
	case m.File != "":
		program, err = stan.ParseFile(m.File, m.IncludePaths...)
	default:
		program, err = stan.Parse("model.stan", m.Source)
	}
	if err != nil {
		return nil, nil, err
	}
	data := m.Data
	if m.DataFile != "" {
		if dataText, err = memory.ReadFile(m.DataFile); err != nil {
			return nil, nil, err
		}
		if data, err = stan.ParseData(m.DataFile, dataText); err != nil {
			return nil, nil, err
		}
	}
	model, err = program.Bind(ctx, data, stan.Settings{Seed: spec.Seed, Output: spec.Output})
	return model, dataText, err
}

// starts returns a point for each chain, or nil to leave them to the sampler.
// As in Stan, what a file leaves out starts within ±2.
func (m Stan) starts(model *stan.Model, seed uint64) ([][]float64, error) {
	if len(m.Init) == 0 {
		return nil, nil
	}
	chains, files, radius := m.chains(), m.Init, 2.0
	if r, err := strconv.ParseFloat(files[0], 64); err == nil && len(files) == 1 {
		if !(r >= 0 && r <= 1e6) {
			return nil, fmt.Errorf("--init %s: give a radius from 0 to 1e6, or a file", files[0])
		}
		files, radius = nil, r
	}
	if len(files) > 1 && len(files) != chains {
		return nil, fmt.Errorf("--init names %d files for %d chains; give one for all, or one for each", len(files), chains)
	}
	values := make([]stan.Data, len(files))
	for i, file := range files {
		var err error
		if values[i], err = stan.ReadData(file); err != nil {
			return nil, err
		}
	}
	rng := rand.New(rand.NewPCG(seed, 0x1417))
	points := make([][]float64, chains)
	for c := range points {
		points[c] = make([]float64, model.Dim())
		for i := range points[c] {
			points[c][i] = radius * (2*rng.Float64() - 1)
		}
		if len(files) > 0 {
			if err := model.Unconstrain(points[c], values[c%len(files)]); err != nil {
				return nil, fmt.Errorf("--init: %w", err)
			}
		}
	}
	return points, nil
}
