package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) summaryCommand() *cobra.Command {
	view := display{saved: true}
	c := &cobra.Command{
		Use:   "summary FIT | STAN.csv...",
		Short: "Print the summary of a saved fit, or of CmdStan's draws",
		Example: `  occam summary sleep.occam --test 'b[days] > 0'
  occam summary sleep.occam --only r
  occam summary trial.occam --exp --prob 0.95 --format latex
  occam summary output_1.csv output_2.csv --strict`,
		Args: between(1, -1, "a saved fit, or CmdStan's CSV files"),
	}
	a.displayFlags(c, &view)
	onlyFlag(c, &view.only)
	view.format.bind(c)
	c.MarkFlagsMutuallyExclusive("format", "test")

	c.RunE = func(c *cobra.Command, args []string) error {
		f, err := loadFit(c.Context(), args)
		if err != nil {
			return err
		}
		return a.show(f, view)
	}
	return c
}

func onlyFlag(c *cobra.Command, only *[]string) {
	c.Flags().StringArrayVar(only, "only", nil, "take only this `parameter`, such as b[days], or all of b; may be repeated")
}
