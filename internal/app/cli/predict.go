package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/app/batch"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// predictArgs are the flags of predict.
type predictArgs struct {
	fit.PredictSettings
	table     tableArgs
	output    string
	keep      []string
	eachDraw  bool
	force     bool
	odds      []float64
	weighting string
}

func (a *app) predictCommand() *cobra.Command {
	var p predictArgs
	c := &cobra.Command{
		Use:   "predict FIT... TABLE",
		Short: "Predict the rows of a table, or rerun a Stan program's generated quantities",
		Long: `Write CSV with a row for each row of the table: prediction and, where the model has
them, sd, q5, q50, q95 and p[CLASS]. The interval is of a new observation, noise included.
Several fits of the same data are averaged. A folder from occam fit --by predicts each
row by the fit of its group.

A Stan fit takes a data file in place of the table, and gives a row for each of its
generated quantities. So do a program and CmdStan's draws of it.`,
		Example: `  occam predict sleep.occam new.csv --keep subject -o predictions.csv
  occam predict model.occam new.json
  occam predict model.stan output_1.csv output_2.csv new.json --each-draw`,
		Args: between(1, -1, "a saved fit and a table"),
	}
	flags := c.Flags()
	flags.StringVarP(&p.output, "output", "o", "", "write the CSV to this `file` (default: standard output)")
	flags.BoolVar(&p.Mean, "mean", false, "give the interval of the mean, without the noise")
	flags.BoolVar(&p.Population, "population", false, "leave out the effects of groups")
	flags.StringArrayVar(&p.keep, "keep", nil, "copy this `column` of the table to the output; may be repeated")
	flags.BoolVar(&p.eachDraw, "each-draw", false, "for a Stan program, write every draw as occam draws does")
	flags.IntVar(&p.Replicates, "draws", 0, "add `N` columns of simulated responses or, with --mean, of draws of the function")
	flags.Uint64Var(&p.Seed, "seed", 1, "seed `N` of the random numbers")
	flags.StringVar(&p.weighting, "weights", "", "average several fits by this `measure`: evidence or stacking (default: evidence if all have it)")
	intervalFlags(c, &p.Interval)
	oddsFlag(c, &p.odds)
	forceFlag(c, &p.force)
	threadsFlag(c, &p.Threads)
	p.table.bind(c)
	a.jsonFlag(c)

	c.RunE = func(c *cobra.Command, args []string) error {
		if err := limitThreads(p.Threads); err != nil {
			return err
		}
		if (p.odds != nil || p.weighting != "") && (len(args) < 3 || hasExtension(args[0], ".stan")) {
			return usagef("--weights and --prior-odds apply to several fits")
		}
		if hasExtension(args[0], ".stan") {
			return a.generateFromCSV(c, args, p)
		}
		if info, err := os.Stat(args[0]); err == nil && info.IsDir() && len(args) == 2 {
			groups, err := batch.Predictor(args[0])
			if err != nil {
				return err
			}
			groups.Force = p.force
			return a.predict(c, groups, args[1], p)
		}
		fits, err := loadFits(args[:max(1, len(args)-1)])
		if err == nil {
			err = usable(args, fits, p.force)
		}
		switch {
		case err != nil:
			return err
		case fits[0].Traits.Program && len(fits) == 1:
			return a.generate(c, fits[0], optional(args, 1), p)
		case len(args) == 1:
			return usagef("occam predict needs a table after the fit")
		case len(fits) > 1:
			models, err := candidates(args, fits, p.odds)
			if err != nil {
				return err
			}
			average, err := analysis.Average(analysis.Weighting(p.weighting), models...)
			if err != nil {
				return err
			}
			return a.predict(c, average, args[len(args)-1], p)
		}
		return a.predict(c, fits[0], args[len(args)-1], p)
	}
	return c
}

func (a *app) predict(c *cobra.Command, predictor fit.Predictor, tablePath string, p predictArgs) error {
	if p.eachDraw {
		return usagef("--each-draw applies only to a Stan program")
	}
	t, err := a.readTable(tablePath, &p.table)
	if err != nil {
		return err
	}
	var kept []*table.Column
	for _, name := range p.keep {
		column, err := t.Column(name)
		if err != nil {
			return fmt.Errorf("--keep: %w", err)
		}
		kept = append(kept, column)
	}
	prediction, err := fit.PredictWithin(c.Context(), predictor, t, p.PredictSettings)
	if err != nil {
		return err
	}
	if p.Replicates > 0 && prediction.Replicates == nil {
		return errors.New("--draws does not apply: this fit cannot simulate")
	}
	if p.Mean {
		prediction.LeadWithMedian()
	}
	return a.printPrediction(p.output, kept, prediction)
}

// printPrediction writes CSV to a file or standard output, or else JSON.
func (a *app) printPrediction(output string, first []*table.Column, p *fit.Prediction) error {
	t, err := p.Table()
	if err != nil {
		return err
	}
	if t, err = table.New(slices.Concat(first, t.Columns())...); err != nil {
		return err
	}
	a.warn(p.Warnings...)
	if !a.json || output != "" {
		if err := a.emit(output, a.harmless(output, t.WriteCSV)); err != nil || !a.json {
			return err
		}
	}
	return a.printJSON(struct {
		Predictions records  `json:"predictions"`
		Warnings    []string `json:"warnings"`
	}{records{t}, append([]string{}, p.Warnings...)})
}

// records is a table as JSON: an object for each row, in the columns' order.
type records struct{ *table.Table }

func (r records) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	out, columns := json.NewEncoder(&b), r.Columns()
	coded := make([]bool, len(columns)) // as JSON's numbers, 1.10 and 1.1 would merge
	for j, c := range columns {
		coded[j] = c.Kind() == table.Number && c.Coded()
	}
	b.WriteByte('[')
	for i := range r.Len() {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteByte('{')
		for j, c := range columns {
			if j > 0 {
				b.WriteByte(',')
			}
			_ = out.Encode(c.Name())
			b.WriteByte(':')
			_ = out.Encode(cellValue(c, i, coded[j]))
		}
		b.WriteByte('}')
	}
	return append(b.Bytes(), ']'), nil
}

func cellValue(c *table.Column, i int, coded bool) any {
	if c.Missing(i) {
		return nil
	}
	if coded {
		return c.Label(i)
	}
	switch values, _ := c.Numbers(); c.Kind() {
	case table.Number:
		return fit.Number(values[i])
	case table.Bool:
		return values[i] != 0
	}
	return c.Label(i)
}

// generateFromCSV takes a program, CmdStan's draws of it, and perhaps data.
func (a *app) generateFromCSV(c *cobra.Command, args []string, p predictArgs) error {
	chains, dataPath := args[1:], ""
	if last := len(args) - 1; last > 0 && !hasExtension(args[last], ".csv") {
		chains, dataPath = args[1:last], args[last]
	}
	if len(chains) == 0 {
		return usagef("give the draws of %s after it: CmdStan's CSV files, or a saved fit", args[0])
	}
	program, err := stan.ParseFile(args[0])
	if err != nil {
		return err
	}
	f, err := loadFit(c.Context(), chains)
	if err != nil {
		return err
	}
	if f.Source = program.Source(); p.force {
		f = f.Force()
	}
	return a.generate(c, f, dataPath, p)
}

func (a *app) generate(c *cobra.Command, f *fit.Fit, dataPath string, p predictArgs) error {
	for _, flag := range []string{"mean", "population", "keep", "draws"} {
		if c.Flags().Changed(flag) {
			return usagef("--%s does not apply to a Stan program", flag)
		}
	}
	if err := p.table.refuse(); err != nil {
		return err
	}
	if hasExtension(dataPath, ".csv", ".xlsx", ".parquet") {
		return fmt.Errorf("a Stan fit predicts from a data file in Stan's JSON format, not from the table %s", dataPath)
	}
	data, err := readData(dataPath)
	if err != nil {
		return err
	}
	generated, err := occam.Generate(c.Context(), f, data, p.Seed)
	if err != nil {
		return err
	}
	s := generated.Summary
	if p.eachDraw && p.Interval.Asked() {
		return usagef("--prob and --hdi do not apply with --each-draw")
	} else if p.eachDraw {
		a.warn(s.Warnings...)
		return a.printDraws(p.output, generated.Draws)
	}
	var names []string
	prediction := &fit.Prediction{Warnings: s.Warnings}
	for j, v := range s.Parameters {
		if p.Interval.Asked() {
			lower, upper := p.Interval.Of(generated.Draws.Column(j))
			prediction.Lower, prediction.Upper = append(prediction.Lower, lower), append(prediction.Upper, upper)
		}
		names, prediction.Value = append(names, v.Name), append(prediction.Value, v.Mean)
		prediction.SD, prediction.Q50 = append(prediction.SD, v.SD), append(prediction.Q50, v.Q50)
		prediction.Q5, prediction.Q95 = append(prediction.Q5, v.Q5), append(prediction.Q95, v.Q95)
	}
	return a.printPrediction(p.output, []*table.Column{table.Strings("variable", names)}, prediction)
}
