package bayes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// WithData returns a Stan program's fit with its data, from a file or, if the path
// is empty, from where the fit says.
func WithData(ctx context.Context, f *fit.Fit, path string) (_ *fit.Fit, err error) {
	defer f.Guard(&err)
	whole := *f
	if whole.StanData, err = stanDataText(f, path); err != nil {
		return nil, err
	}
	if f.Data == nil || f.Data.Observed != nil {
		return &whole, nil
	}
	model, err := rebind(ctx, &whole, nil)
	if err != nil {
		return nil, err
	}
	parts, err := (*compiled.Model)(model).Anatomy(ctx)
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
	if err := fitting.Describe(&observed, t, nil, response); err != nil {
		return nil, err
	} else if f.Input.Hash == "" && observed.ResponseHash != f.Data.ResponseHash { // there was no file to hash
		return nil, fitting.ErrOtherData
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
		if path, err = fitting.Locate(f.Input); err != nil {
			return nil, err
		}
	}
	switch text, err = memory.ReadFile(path); {
	case given && err != nil:
		return nil, err
	case err != nil:
		return nil, fitting.Unreadable(f.Input)
	case f.Input.Hash == "" || f.Input.Hash == hashText(text):
		return text, nil
	case given:
		return nil, fitting.ErrOtherData
	}
	return nil, fitting.Changed(f.Input)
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

// rebind binds the program of a fit to some data. Nil means those that were fitted.
func rebind(ctx context.Context, f *fit.Fit, data stan.Data) (*stan.Model, error) {
	program, err := stan.Parse("model.stan", f.Source)
	if err == nil && data == nil {
		data, err = fittedData(f)
	}
	if err != nil {
		return nil, err
	}
	var seed uint64 // which repeats any random transformed data
	if f.Draws != nil {
		seed = f.Draws.Run.Seed
	}
	return program.Bind(ctx, data, stan.Settings{Seed: seed})
}
