package cli

import (
	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
)

func (a *app) scoreCommand() *cobra.Command {
	var (
		settings fit.PredictSettings
		reading  tableArgs
		view     display
		force    bool
	)
	c := &cobra.Command{
		Use:   "score FIT TABLE",
		Short: "Score a saved fit on a table that it has not seen",
		Long: `Predict the rows of a table that has the response, and give the scores of occam cv.
Rows count by their weights, and a level that the fit never saw gets the average effect.`,
		Example: `  occam score model.occam held-out.csv`,
		Args:    between(2, 2, "a saved fit and a table"),
	}
	flags := c.Flags()
	flags.BoolVar(&settings.Population, "population", false, "leave out the effects of groups")
	flags.Uint64Var(&settings.Seed, "seed", 1, "seed `N` of the random numbers")
	threadsFlag(c, &settings.Threads)
	forceFlag(c, &force)
	a.verdictFlags(c, &view)
	reading.bind(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		if err := limitThreads(settings.Threads); err != nil {
			return err
		}
		fits, err := loadFits(args[:1])
		if err != nil {
			return err
		}
		if err := usable(args, fits, force); err != nil {
			return err
		}
		t, err := a.readTable(args[1], &reading)
		if err != nil {
			return err
		}
		scores, err := occam.Score(c.Context(), fits[0], t, settings)
		if err != nil {
			return err
		}
		return a.show(scores, view)
	}
	return c
}
