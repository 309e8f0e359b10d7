package cli

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/show/render"
	"github.com/occam-bayes/occam/table"
)

// A format is the value of --format, or "".
type format string

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "string" }

func (f *format) Set(text string) error {
	if *f = format(text); !slices.Contains([]format{"csv", "markdown", "latex"}, *f) {
		return errors.New("choose csv, markdown or latex")
	}
	return nil
}

// bind adds --format to a command that has --json.
func (f *format) bind(c *cobra.Command) {
	c.Flags().Var(f, "format", "print the table alone, in this `format`: csv, markdown or latex")
	c.MarkFlagsMutuallyExclusive("format", "json")
}

// printTable prints a table alone: as CSV its columns at full precision, and otherwise its grid.
func (a *app) printTable(f format, g render.Grid, columns []*table.Column) error {
	if f == "csv" {
		t, err := table.New(columns...)
		if err != nil {
			return err
		}
		return a.emit("", a.harmless("", t.WriteCSV))
	}
	text := render.Markdown(g)
	if f == "latex" {
		text = render.LaTeX(g)
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

// intervalFlags adds --prob and --hdi.
func intervalFlags(c *cobra.Command, i *fit.Interval) {
	c.Flags().Func("prob", "the `probability` that an interval holds (default 0.9)", func(text string) (err error) {
		if i.Probability, err = strconv.ParseFloat(text, 64); err != nil || i.Probability == 0 || i.Check() != nil {
			return errors.New("give a probability between 0 and 1, such as 0.95")
		}
		return nil
	})
	c.Flags().BoolVar(&i.HDI, "hdi", false, "give the shortest interval, not the one with equal tails")
}
