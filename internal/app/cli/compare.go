package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/show/render"
)

func (a *app) compareCommand() *cobra.Command {
	var (
		odds  []float64
		force bool
		as    format
	)
	c := &cobra.Command{
		Use:   "compare FIT FIT...",
		Short: "Say which of several fits of the same data the data support",
		Long: `Weigh saved fits against each other: by their evidence, which gives Bayes factors and
model probabilities, and by leave-one-out cross-validation, which gives differences in
elpd and stacking weights. Fits of different rows or responses are refused.`,
		Example: `  occam compare intercepts.occam slopes.occam
  occam compare null.occam effect.occam --prior-odds 9,1`,
		Args: between(2, -1, "at least two saved fits"),
	}
	oddsFlag(c, &odds)
	forceFlag(c, &force)
	a.jsonFlag(c)
	as.bind(c)
	c.RunE = func(_ *cobra.Command, args []string) error {
		fits, err := loadBriefly(args)
		if err == nil {
			err = usable(args, fits, force)
		}
		if err != nil {
			return err
		}
		models, err := candidates(args, fits, odds)
		if err != nil {
			return err
		}
		comparison, err := analysis.Compare(models...)
		if err != nil {
			return err
		}
		if a.warn(comparison.Warnings...); a.json {
			return a.printJSON(comparison)
		} else if as != "" {
			grid, columns := render.ComparisonTable(comparison)
			return a.printTable(as, grid, columns)
		}
		_, err = io.WriteString(a.stdout, render.Comparison(comparison, a.style(a.stdout)))
		return err
	}
	return c
}

func oddsFlag(c *cobra.Command, odds *[]float64) {
	c.Flags().Float64SliceVar(odds, "prior-odds", nil, "the fits' prior `odds`, in their order, such as 9,1 (default: equal)")
	c.Flags().Lookup("prior-odds").DefValue = ""
}

func candidates(names []string, fits []*fit.Fit, odds []float64) ([]analysis.Candidate, error) {
	if odds != nil && len(odds) != len(fits) {
		return nil, usagef("--prior-odds has %d numbers for %d fits", len(odds), len(fits))
	}
	all := make([]analysis.Candidate, len(fits))
	for i, f := range fits {
		if all[i] = (analysis.Candidate{Name: names[i], Fit: f}); odds == nil {
			continue
		}
		if all[i].Odds = odds[i]; !(odds[i] > 0) {
			return nil, usagef("--prior-odds takes numbers above 0")
		}
	}
	return all, nil
}
