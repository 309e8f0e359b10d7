package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/stan"
)

func (a *app) checkCommand() *cobra.Command {
	var includes []string
	c := &cobra.Command{
		Use:   "check MODEL.stan [DATA.json]",
		Short: "Check a Stan program, and its data, without sampling",
		Long: `Check the syntax and types of a Stan program. With data, also check their shapes
and bounds, and every index that depends on them.`,
		Example: "  occam check model.stan data.json",
		Args:    between(1, 2, "a Stan program and, optionally, its data"),
	}
	includeFlag(c, &includes)
	a.jsonFlag(c)

	c.RunE = func(c *cobra.Command, args []string) error {
		program, err := stan.ParseFile(args[0], includes...)
		if err != nil {
			return err
		}
		result := struct {
			OK        bool     `json:"ok"`
			Data      []string `json:"data"`
			Dimension *int     `json:"dimension"` // null if the data that it needs were not given
			Warnings  []string `json:"warnings"`
		}{OK: true, Data: append([]string{}, program.DataNames()...), Warnings: append([]string{}, program.Notes()...)}
		verdict := args[0] + " is valid; give its data to check them too."
		if len(args) == 2 || len(result.Data) == 0 {
			model, err := a.bind(c.Context(), program, optional(args, 1))
			if err != nil {
				return err
			}
			if err := (*compiled.Model)(model).Prepare(c.Context()); err != nil {
				return err
			}
			result.Dimension, result.Warnings = new(model.Dim()), append([]string{}, model.Notes()...)
			verdict = fmt.Sprintf("%s is valid, with %s.", args[0], spell.Count(model.Dim(), "unconstrained parameter"))
		}
		a.warn(result.Warnings...)
		if a.json {
			return a.printJSON(result)
		}
		_, err = fmt.Fprintln(a.stdout, verdict)
		return err
	}
	return c
}

func includeFlag(c *cobra.Command, includes *[]string) {
	c.Flags().StringArrayVar(includes, "include-path", nil, "a `folder` in which to look for #include files; may be repeated")
}

// bind gives a program the data in a file, or none if the path is "".
func (a *app) bind(ctx context.Context, program *stan.Program, dataPath string) (*stan.Model, error) {
	data, err := readData(dataPath)
	if err != nil {
		return nil, err
	}
	return program.Bind(ctx, data, stan.Settings{Seed: 1, Output: a.stderr})
}

func readData(path string) (stan.Data, error) {
	if path == "" {
		return nil, nil
	}
	return stan.ReadData(path)
}
