package bayes

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// A Program is a user's Stan program with its data, as occam.Stan describes them.
type Program struct {
	File, Source string
	DataFile     string
	Data         stan.Data
	IncludePaths []string
	Init         []string
	Sampling     Sampling
}

// Fit fits the program. With keep, the fit holds the data that the program declares.
func (m Program) Fit(ctx context.Context, run fitting.Run, keep bool) (*fit.Fit, error) {
	model, dataText, err := m.bind(ctx, run)
	if err != nil {
		return nil, err
	}
	p := Problem{Model: model}
	if p.Init, err = m.starts(model, run.Seed); err != nil {
		return nil, err
	}
	f, err := Infer(ctx, p, m.Sampling, run)
	if err != nil {
		return nil, err
	}
	if f.Summary.Title = "Stan program"; m.File != "" {
		f.Summary.Title += " " + filepath.Base(m.File)
	}
	for _, path := range (*compiled.Model)(model).Program().Files() {
		f.Summary.Reword(path, filepath.Base(path))
	}
	data := m.Data
	if f.StanData = dataText; m.DataFile != "" {
		f.Input = fit.Input{File: table.Source{Path: m.DataFile}, Hash: hashText(dataText)}
	}
	if keep && dataText != nil {
		data, err = stan.ParseData(m.DataFile, dataText)
	}
	if keep && err == nil {
		f.StanData, err = model.Program().DataJSON(data)
	}
	return f, err
}

// bind also returns the text of the data file.
func (m Program) bind(ctx context.Context, run fitting.Run) (model *stan.Model, dataText []byte, err error) {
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
	model, err = program.Bind(ctx, data, stan.Settings{Seed: run.Seed, Output: run.Output})
	return model, dataText, err
}

// starts returns a point for each chain, or nil to leave them to the sampler.
// As in Stan, what a file leaves out starts within ±2.
func (m Program) starts(model *stan.Model, seed uint64) ([][]float64, error) {
	if len(m.Init) == 0 {
		return nil, nil
	}
	chains, files, radius := Chains(m.Sampling), m.Init, 2.0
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
