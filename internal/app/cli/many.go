package cli

import (
	"reflect"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/app/batch"
	"github.com/occam-bayes/occam/table"
)

func (a *app) cvCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "cv",
		Short: "Score a model on rows that its fit has not seen",
		Long: `Divide the rows into folds, and predict each fold by a fit to the others. Coding,
scaling and every automatic choice are learnt afresh in each fit.`,
		Example: `  occam cv 'mpg ~ wt + hp' mtcars.csv --folds 10
  occam cv svm 'diagnosis ~ .' breast_cancer.csv --probabilities
  occam cv 'reaction ~ days + (days | subject)' sleepstudy.csv --group subject`,
	}
	job := batch.Job{Folds: &occam.Folds{}}
	bindStruct(c, reflect.ValueOf(job.Folds).Elem(), nil)
	return a.batchCommand(c, job)
}

func (a *app) calibrateCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "calibrate",
		Short: "Check a Bayesian model's inference on data simulated from its prior",
		Long: `Draw parameters from the prior, simulate data, fit them, and test that each true value
has a uniform rank among its posterior draws. A Stan program's data y are simulated by
its generated quantity y_sim or y_rep if it has one, and otherwise from its model block.`,
		Example: `  occam calibrate 'count ~ dose' trial.csv --family poisson --prior 'b ~ normal(0, 0.5)'
  occam calibrate model.stan data.json --simulations 1000 -o calibration.occam`,
	}
	return a.batchCommand(c, batch.Job{Simulations: c.Flags().Int("simulations", 200, "the `number` of data sets to simulate and fit")})
}

// batchCommand completes a command whose many fits have one conclusion.
func (a *app) batchCommand(c *cobra.Command, job batch.Job) *cobra.Command {
	var (
		fitting fitArgs
		view    display
		output  string
	)
	a.outputFlag(c, &output, "save the result to this `file`, for occam report and occam plot")
	a.verdictFlags(c, &view)
	fitting.bind(c)
	c.RunE = func(c *cobra.Command, args []string) (err error) {
		if job.Spec, job.Table, err = fitting.spec(c, args); err != nil {
			return err
		}
		if job.Reading = fitting.table.settings; a.cluster != nil {
			return a.submit(c.Context(), job, output, view)
		}
		var t *table.Table
		if job.Table != "" {
			if t, err = a.readTable(job.Table, &fitting.table); err != nil {
				return err
			}
		}
		bar := a.progress()
		defer bar.stop()
		job.Spec.Progress = bar.callback()
		b, err := job.Batch(c.Context(), t)
		if err != nil {
			return err
		}
		f, err := b.Run(c.Context())
		if bar.stop(); err != nil {
			return err
		}
		return a.finish(c, f, output, view)
	}
	return c
}

// outputFlag adds -o, which on a cluster is always the job's folder.
func (a *app) outputFlag(c *cobra.Command, output *string, help string) {
	if a.cluster != nil {
		help = "the `folder` of the job and its results, which every worker must see at this path"
		c.Flags().BoolVar(&a.detach, "detach", false, "return at once, and leave the job running")
	}
	c.Flags().StringVarP(output, "output", "o", "", help)
}
