package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

func (a *app) drawsCommand() *cobra.Command {
	var (
		output, folder, data string
		logLik               bool
		reading              tableArgs
	)
	c := &cobra.Command{
		Use:   "draws FIT",
		Short: "Write the draws of a fit as CSV",
		Long: `Write the draws of a fit as CSV: the columns chain and draw, counted from 1, and
then the variables. --stan-csv writes CmdStan's format instead, which ArviZ and
cmdstanpy read.`,
		Example: `  occam draws sleep.occam -o draws.csv
  occam draws sleep.occam --stan-csv chains`,
		Args: between(1, 1, "one saved fit"),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "write the CSV to this `file` (default: standard output)")
	c.Flags().StringVar(&folder, "stan-csv", "", "write chain_1.csv, chain_2.csv, … into this `folder`")
	c.Flags().BoolVar(&logLik, "log-lik", false, "add log_lik[i], the log likelihood of each fitted row")
	c.Flags().StringVar(&data, "data", "", "with --log-lik, read the fitted table from this `file` (default: where it was)")
	reading.bind(c)
	a.jsonFlag(c)
	c.MarkFlagsMutuallyExclusive("output", "stan-csv", "json")

	c.RunE = func(c *cobra.Command, args []string) error {
		if data == "" && reading.given != "" || data != "" && !logLik {
			return usagef("a table is read only by --log-lik with --data")
		}
		f, err := loadFit(c.Context(), args)
		switch {
		case err != nil:
			return err
		case f.Draws == nil || f.Summary.Sampler == nil:
			return fmt.Errorf("%s has no draws, as it was not fitted by a sampler; occam summary shows its estimates", args[0])
		case logLik:
			if err := a.addLogLik(c.Context(), f, data, reading); err != nil {
				return fmt.Errorf("--log-lik: %w", err)
			}
		}
		if folder != "" {
			return a.writeStanCSV(folder, f.Draws)
		}
		return a.printDraws(output, f.Draws)
	}
	return c
}

func (a *app) addLogLik(ctx context.Context, f *fit.Fit, data string, reading tableArgs) (err error) {
	var t *table.Table
	if data != "" {
		if t, err = a.readRows(f, data, reading); err != nil {
			return err
		}
	}
	f.Draws, err = analysis.WithLogLik(ctx, f, t)
	return err
}

// printDraws writes CSV to a file or standard output, or else JSON.
func (a *app) printDraws(output string, d *posterior.Draws) error {
	if !a.json || output != "" {
		if err := a.emit(output, a.harmless(output, func(w io.Writer) error { return writeDraws(w, d) })); err != nil || !a.json {
			return err
		}
	}
	type variable struct {
		Name   string       `json:"name"`
		Values []fit.Number `json:"values"` // chain after chain
	}
	variables := make([]variable, len(d.Variables))
	for j, v := range d.Variables {
		variables[j] = variable{v.Name, fit.Numbers(d.Column(j))}
	}
	return a.printJSON(struct {
		Chains    int        `json:"chains"`
		Draws     int        `json:"draws"`
		Variables []variable `json:"variables"`
	}{d.Chains, d.PerChain, variables})
}

func writeDraws(w io.Writer, d *posterior.Draws) error {
	header := []string{"chain", "draw"}
	for _, v := range d.Variables {
		header = append(header, v.Name)
	}
	if err := csv.NewWriter(w).WriteAll([][]string{header}); err != nil {
		return err
	}
	var line []byte
	for i, n := 0, d.Len(); i < n; i++ {
		line = fmt.Appendf(line[:0], "%d,%d", i/d.PerChain+1, i%d.PerChain+1)
		for j := range d.Variables {
			line = strconv.AppendFloat(append(line, ','), d.Values[j*n+i], 'g', -1, 64)
		}
		line = append(line, '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) writeStanCSV(folder string, d *posterior.Draws) error {
	path := func(chain int) string { return filepath.Join(folder, fmt.Sprintf("chain_%d.csv", chain+1)) }
	if _, err := os.Stat(path(d.Chains)); err == nil {
		return fmt.Errorf("%s is from a fit with more chains, and would be taken for one of these; remove it, or name another folder", path(d.Chains))
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for chain := range d.Chains {
		if err := a.checkFile(path(chain), resultsFile); err != nil {
			return err
		}
	}
	for chain := range d.Chains {
		if err := a.emit(path(chain), func(w io.Writer) error { return d.WriteStanCSV(w, chain) }); err != nil {
			return err
		}
	}
	return nil
}
