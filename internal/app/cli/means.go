package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/fitting/tablefile"
	"github.com/occam-bayes/occam/internal/show/render"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

func (a *app) meansCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "means FIT",
		Short: "Average what a model expects over rows: adjusted means, risks, survival",
		Long: `Average the expected response over all the fitted rows, within each draw. A binomial's is
its probability, and a response such as log(y) is taken back to y. It serves Bayesian
formula models, and ols and glm by the delta method.`,
		Example: `  occam means trial.occam --at arm=placebo,drug
  occam means trial.occam --by sex --at age=40:80:10 -o risk.pdf
  occam means kidney.occam --at sex=female,male --survival-at 30,90,365`,
	}
	a.question(c, analysis.Means)
	return c
}

func (a *app) effectsCommand() *cobra.Command {
	var changes analysis.Changes
	c := &cobra.Command{
		Use:   "effects FIT",
		Short: "Average the change that a column makes: slopes, contrasts and ratios",
		Long: `Average the change in the expected response that one column makes, the others staying as
they are: the slope for a number, 0 to 1 for a column of only those, and each level against
the first for a factor. A ratio is of the averages. See also occam means.`,
		Example: `  occam effects trial.occam
  occam effects trial.occam --of arm --as ratio --prob 0.95 --format latex
  occam effects trial.occam --of age=50,70 --by sex --compare-by
  occam effects trial.occam --contrast 'treated = (low + high) / 2 - placebo'`,
	}
	flags := c.Flags()
	flags.Func("of", "change this `column`, or 'COLUMN=FROM,TO'; may be repeated (default: every predictor)", addSetting(&changes.Of))
	flags.StringVar((*string)(&changes.As), "as", "", "compare means by this `measure`: difference, ratio or odds-ratio (default difference)")
	flags.BoolVar(&changes.Pairwise, "pairwise", false, "compare every pair of levels")
	flags.StringArrayVar(&changes.Contrasts, "contrast", nil, "an `expression` in a factor's levels, such as 'NAME = (b + c) / 2 - a'; may be repeated")
	flags.BoolVar(&changes.CompareBy, "compare-by", false, "give the differences between the lines of --by, or the ratios of ratios")
	a.question(c, func(ctx context.Context, f *fit.Fit, q analysis.Question) (*analysis.Answer, error) {
		return analysis.Effects(ctx, f, q, changes)
	})
	return c
}

// addSetting reads COLUMN, or COLUMN=a,b with the values as in a line of CSV.
func addSetting(settings *[]analysis.Setting) func(string) error {
	return func(text string) (err error) {
		column, values, hasValues := strings.Cut(text, "=")
		if quoted, rest, ok := strings.Cut(strings.TrimPrefix(text, "`"), "`"); ok && text[0] == '`' {
			column = quoted
			_, values, hasValues = strings.Cut(rest, "=")
		}
		s := analysis.Setting{Column: strings.TrimSpace(column)}
		if hasValues {
			line := csv.NewReader(strings.NewReader(strings.TrimSpace(values)))
			line.TrimLeadingSpace, line.LazyQuotes = true, true
			if s.Values, err = line.Read(); err != nil {
				return fmt.Errorf("give values after the =, as in '%s=a,b'", s.Column)
			}
		}
		*settings = append(*settings, s)
		return nil
	}
}

// questionArgs are the flags that means and effects share.
type questionArgs struct {
	analysis.Question
	scale, data     string
	output, drawsTo string
	force           bool
	format          format
	table           tableArgs
	picture         pictureArgs
}

func (q *questionArgs) bind(a *app, c *cobra.Command) {
	flags := c.Flags()
	flags.StringArrayVar(&q.By, "by", nil, "average within each value of this `column`; may be repeated")
	flags.Func("at", "set a column in every row, with a line for each value: `'COLUMN=V1,V2'`, =FROM:TO:STEP or =range; may be repeated", addSetting(&q.At))
	flags.StringVar(&q.data, "data", "", "average over the rows of this `table` (default: the fitted rows)")
	flags.StringVar(&q.RowWeights, "row-weights", "", "weight the rows by this `column`")
	flags.BoolVar(&q.Balanced, "balanced", false, "take every combination of the factors once, with numbers at their means")
	flags.StringVar((*string)(&q.Groups), "groups", "", "`which` group effects: fitted (each row's own), zero (the typical group), or average (over new groups) (default: fitted; with --balanced, zero)")
	flags.StringVar(&q.scale, "scale", "response", "the `scale` of what is averaged: response or link")
	flags.Float64SliceVar(&q.SurvivalAt, "survival-at", nil, "average the probability of lasting beyond these `times`; may be repeated")
	flags.Lookup("survival-at").DefValue = ""
	flags.Float64Var(&q.RestrictedMean, "restricted-mean", 0, "average the expected time, counted up to this `time`")
	intervalFlags(c, &q.Interval)
	a.jsonFlag(c)
	q.format.bind(c)
	flags.StringVarP(&q.output, "output", "o", "", "draw the picture in this `file`, whose extension is png, svg or pdf")
	flags.StringVar(&q.drawsTo, "draws-to", "", "write each line's draws to this CSV `file`")
	q.picture.bind(c)
	forceFlag(c, &q.force)
	threadsFlag(c, &q.Threads)
	q.table.bind(c)
}

// question completes a command that asks something of a fit.
func (a *app) question(c *cobra.Command, ask func(context.Context, *fit.Fit, analysis.Question) (*analysis.Answer, error)) {
	var q questionArgs
	q.bind(a, c)
	c.Args = between(1, 1, "one saved fit; another table goes after --data")
	c.RunE = func(c *cobra.Command, args []string) error {
		f, err := a.prepareQuestion(c, args[0], &q)
		if err != nil {
			return err
		}
		answer, err := ask(c.Context(), f, q.Question)
		if err != nil {
			return err
		}
		if q.drawsTo != "" {
			if err := a.emit(q.drawsTo, a.harmless(q.drawsTo, func(w io.Writer) error { return writeDraws(w, drawsOf(answer)) })); err != nil {
				return err
			}
		}
		if q.output != "" {
			if err := a.drawAnswer(c.Context(), f, q.Question, answer, q.output, q.picture); err != nil {
				return err
			}
		}
		switch a.warn(answer.Warnings...); {
		case a.json:
			return a.printJSON(answer)
		case q.format != "":
			return a.printTable(q.format, render.AnswerGrid(answer), render.AnswerColumns(answer))
		}
		_, err = io.WriteString(a.stdout, render.Answer(answer, a.style(a.stdout)))
		return err
	}
}

// prepareQuestion checks the flags, and reads the fit and any table.
func (a *app) prepareQuestion(c *cobra.Command, path string, q *questionArgs) (*fit.Fit, error) {
	switch q.Link = q.scale == "link"; {
	case !q.Link && q.scale != "response":
		return nil, usagef("there is no --scale %q; choose response or link", q.scale)
	case c.Flags().Changed("restricted-mean") && q.RestrictedMean == 0:
		return nil, usagef("--restricted-mean takes a time above 0")
	case q.data == "" && q.table.given != "":
		return nil, usagef("--%s applies with --data; the fit remembers how its own table was read", q.table.given)
	case c.Flags().Changed("draws-to") && (q.drawsTo == "" || q.drawsTo == "-" || filepath.Clean(q.drawsTo) == filepath.Clean(q.output) || filepath.Clean(q.drawsTo) == filepath.Clean(q.picture.dataTo)):
		return nil, usagef("--draws-to needs a file of its own")
	}
	if err := cmp.Or(limitThreads(q.Threads), q.picture.check(q.output)); err != nil {
		return nil, err
	}
	f, err := occam.Load(path)
	if err != nil {
		return nil, err
	}
	fits := []*fit.Fit{f}
	if err := usable([]string{path}, fits, q.force); err != nil {
		return nil, err
	}
	if f.Input.File.Path != "" {
		a.inputs = append(a.inputs, f.Input.File.Path)
	}
	if q.drawsTo != "" {
		if f.Draws == nil {
			return nil, fmt.Errorf("--draws-to does not apply: %s has estimates, and no draws", path)
		} else if err := a.checkFile(q.drawsTo, resultsFile); err != nil {
			return nil, err
		}
	}
	if q.data != "" {
		q.Rows, err = a.readRows(f, q.data, q.table)
	}
	return fits[0], err
}

func drawsOf(answer *analysis.Answer) *posterior.Draws {
	d := &posterior.Draws{Chains: answer.Chains}
	for _, l := range answer.Lines() {
		d.Variables, d.Values = append(d.Variables, density.Variable{Name: l.Name}), append(d.Values, l.Draws...)
		d.PerChain = len(l.Draws) / d.Chains
	}
	return d
}

// readRows reads the table of --data. The fitted table is read as it was then, and any
// other as predict would read it.
func (a *app) readRows(f *fit.Fit, path string, args tableArgs) (*table.Table, error) {
	if saved := f.Input.File; args.given == "" && path != "-" && !safefile.Stream(path) {
		if t, err := tablefile.Read(path, tablefile.Settings{Sheet: saved.Sheet, Settings: saved.Settings}); err == nil {
			if _, err := fitting.WithTable(f, t); err == nil {
				return t, nil
			}
		}
	}
	return a.readTable(path, &args)
}
