package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/app/batch"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

func (a *app) fitCommand() *cobra.Command {
	var (
		fitting          fitArgs
		view             display
		output           string
		keepData, noData bool
		showModel        bool
		by               string
		part             shard
	)
	c := &cobra.Command{
		Use:   "fit",
		Short: "Fit a model and print its summary",
		Long: `Fit a model and print its summary. A formula alone is a Bayesian regression.
A table is a CSV, xlsx or Parquet file, or - for standard input.`,
		Example: `  occam fit 'reaction ~ days + (days | subject)' sleepstudy.csv -o sleep.occam
  occam fit model.stan data.json --seed 2 --json
  occam fit gp 'accel ~ times' mcycle.csv --kernel matern52
  occam fit pca '~ .' measurements.csv`,
	}
	a.outputFlag(c, &output, "save the fit to this `file`, such as model.occam; with --by, to this folder")
	c.Flags().StringVar(&by, "by", "", "fit the rows of each value of this `column` apart; running again skips what is finished")
	c.Flags().Var(&part, "shard", "with --by: fit only the I-th of N shares of the groups, counted from 1")
	c.Flags().BoolVar(&keepData, "keep-data", false, "save the columns that the model uses in the fit (default: only the hash and path of the data)")
	c.Flags().BoolVar(&noData, "no-data", false, "save no path to the data")
	c.MarkFlagsMutuallyExclusive("keep-data", "no-data")
	c.Flags().BoolVar(&showModel, "show-model", false, "print a formula's Stan program instead of fitting it; with --json, its data too")
	a.displayFlags(c, &view)
	fitting.bind(c)

	c.RunE = func(c *cobra.Command, args []string) error {
		switch grouped := c.Flags().Changed("by"); {
		case grouped && showModel:
			return usagef("--show-model does not apply with --by")
		case grouped:
			spec, path, err := fitting.spec(c, args)
			if err != nil {
				return err
			}
			spec.KeepData, spec.NoData = keepData, noData
			return a.fitGroups(c.Context(), batch.Job{Spec: spec, Table: path, Reading: fitting.table.settings, By: by}, output, part, view)
		case a.cluster != nil || part != (shard{}):
			return usagef("give --by COLUMN: one fit cannot be shared out")
		}
		spec, t, err := a.parseFit(c, &fitting, args)
		if err != nil {
			return err
		}
		if showModel {
			return a.showModel(spec, t, output)
		}
		bar := a.progress()
		spec.KeepData, spec.NoData, spec.Progress, spec.Output = keepData, noData, bar.callback(), bar
		f, err := occam.Fit(c.Context(), t, spec)
		bar.stop()
		if err != nil {
			return err
		}
		return a.finish(c, f, output, view)
	}
	return c
}

// finish saves a new fit, if there is an output, and shows it.
func (a *app) finish(c *cobra.Command, f *fit.Fit, output string, view display) error {
	f.Origin.Command = a.commandOf(f, output)
	if err := c.Context().Err(); err != nil {
		return err
	}
	if output != "" {
		if info, err := os.Stat(output); err == nil && info.Mode()&os.ModeCharDevice == 0 && safefile.Standard(output) == os.Stdout {
			a.stdout = a.stderr // the summary would spoil the file
		}
		if err := f.Save(output, a.inputs...); err != nil {
			_ = a.show(f, view) // the work is not lost with the file
			return err
		}
	}
	return a.show(f, view)
}

func (a *app) showModel(spec occam.Spec, t *table.Table, output string) error {
	model, ok := spec.Model.(occam.Regression)
	if !ok {
		return usagef("--show-model applies to formula models, not to %s", spec.Model.Kind().Name)
	}
	if output != "" {
		return usagef("--show-model fits nothing, so there is nothing for -o to save")
	}
	source, data, err := model.Program(t, spec.Formula)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			Source string      `json:"source"`
			Data   stan.Values `json:"data"`
		}{source, data})
	}
	_, err = io.WriteString(a.stdout, source)
	return err
}
