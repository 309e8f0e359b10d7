package cli

import (
	"context"
	"slices"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/posterior"
)

// loadFit reads one saved fit, or the chains of one run of CmdStan.
func loadFit(ctx context.Context, paths []string) (*fit.Fit, error) {
	notCSV := func(path string) bool { return !hasExtension(path, ".csv") }
	if slices.ContainsFunc(paths, notCSV) {
		if len(paths) > 1 {
			return nil, usagef("give one fit, or the CSV files of one run of CmdStan; occam compare takes several fits")
		}
		return occam.Load(paths[0])
	}
	draws, err := posterior.ReadStanCSV(paths...)
	if err != nil {
		return nil, err
	}
	f, err := occam.FromDraws(ctx, draws)
	if err != nil {
		return nil, err
	}
	f.Summary.Title = "Draws from CmdStan"
	return f, nil
}

// loadFits reads saved fits.
func loadFits(paths []string) ([]*fit.Fit, error) { return loadEach(paths, occam.Load) }

// loadBriefly reads what a comparison needs of each.
func loadBriefly(paths []string) ([]*fit.Fit, error) { return loadEach(paths, fit.ReadBrief) }

func loadEach(paths []string, load func(path string) (*fit.Fit, error)) ([]*fit.Fit, error) {
	fits := make([]*fit.Fit, len(paths))
	for i, path := range paths {
		var err error
		if fits[i], err = load(path); err != nil {
			return nil, err
		}
	}
	return fits, nil
}
