package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/internal/app/cmdstan"
)

func (a *app) cmdstanCommand() *cobra.Command {
	c := &cobra.Command{Use: "cmdstan", Short: "Stand in for CmdStan under brms, cmdstanr and cmdstanpy"}
	c.Args, c.RunE = cobra.NoArgs, func(c *cobra.Command, _ []string) error { return c.Help() }
	c.AddCommand(&cobra.Command{
		Use:   "install [DIR]",
		Short: "Lay out a folder that they take for CmdStan, with no compiler",
		Long: `Lays out a folder that brms, cmdstanr and cmdstanpy take for CmdStan 2.39, and prints
its path. DIR must be new, empty, or an earlier such folder, which is renewed.
The default is .occam/cmdstan in the home folder.`,
		Example: `  export CMDSTAN=$(occam cmdstan install)`,
		Args:    between(0, 1, "at most a folder"),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := cmdstan.Install(append(args, "")[0])
			if err != nil {
				return err
			}
			fmt.Fprint(a.stderr, cmdstan.Advice(dir))
			_, err = fmt.Fprintln(a.stdout, dir)
			return err
		},
	})
	return c
}
