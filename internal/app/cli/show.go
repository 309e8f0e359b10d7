package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/show/render"
)

// A display is how a command shows a fit.
type display struct {
	all, strict bool
	tests, only []string
	analysis.Extras
	format format
	// saved marks a look at draws made earlier. Their faults are then the
	// result that was asked for, and no failure of the command.
	saved bool
}

// displayFlags adds the flags of [app.show].
func (a *app) displayFlags(c *cobra.Command, d *display) {
	a.verdictFlags(c, d)
	c.Flags().StringArrayVar(&d.tests, "test", nil, "give the posterior probability of a `statement`, such as 'b[days] > 0'; may be repeated")
	c.Flags().StringArrayVar(&d.Derive, "derive", nil, "summarise a `quantity`, such as 'ratio = exp(b[dose])'; may be repeated")
	c.Flags().BoolVar(&d.Exp, "exp", false, "also give the coefficients as odds, rate, time or hazard ratios")
	intervalFlags(c, &d.Interval)
}

// verdictFlags adds those that apply to a summary with no draws.
func (a *app) verdictFlags(c *cobra.Command, d *display) {
	a.jsonFlag(c)
	c.Flags().BoolVar(&d.all, "all", false, "show every parameter, however many")
	c.Flags().BoolVar(&d.strict, "strict", false, "exit with status 3 if the fit fails its checks")
}

// show prints a fit's summary and its warnings.
func (a *app) show(f *fit.Fit, d display) (err error) {
	s := &f.Summary
	if d.Derive != nil || d.Exp || d.Interval.Asked() {
		extended, err := analysis.Summarize(context.Background(), f, d.Extras)
		if err != nil {
			return err
		}
		*s = *extended
	}
	for _, statement := range d.tests {
		test, err := analysis.Test(f, statement, d.Derive...)
		if err != nil {
			return err
		}
		s.Tests = append(s.Tests, test)
	}
	if d.only != nil {
		if s.Parameters, err = fitting.Named(s.Parameters, d.only); err != nil {
			return err
		}
		d.all = true
	}
	for _, w := range s.Warnings {
		// The verdict is about to say its own problems in the same place.
		if a.json || d.format != "" || !a.oneStream() || !slices.Contains(s.Verdict.Problems, w) {
			a.warn(w)
		}
	}
	switch {
	case a.json:
		err = a.printJSON(s)
	case d.format != "":
		rows := render.Tabled(s, d.all, d.Exp)
		if rows == nil {
			return fmt.Errorf("--format does not apply: this %s fit has no table of parameters", s.Kind)
		}
		err = a.printTable(d.format, render.SummaryGrid(rows, s.Interval), render.SummaryColumns(rows))
	default:
		style := a.style(a.stdout)
		style.All = d.all
		_, err = io.WriteString(a.stdout, render.Text(f, style))
	}
	switch reason := s.Unusable(); {
	case err != nil:
		return err
	case reason != "" && !d.saved:
		return unusableError(spell.Line(reason))
	case d.strict && !s.Verdict.OK():
		return errUntrusted
	}
	return nil
}

// An unusableError ends a fit with the status of errUntrusted, strict or not.
type unusableError string

func (e unusableError) Error() string { return "the draws are unusable: " + string(e) }

func (unusableError) Unwrap() error { return errUntrusted }

// forceFlag adds --force, for [usable].
func forceFlag(c *cobra.Command, force *bool) {
	c.Flags().BoolVar(force, "force", false, "use a fit even if its draws are unusable: an R-hat over 1.1, or over 5% divergent")
}

// usable refuses fits whose draws are unusable, by name, or else forces them.
func usable(names []string, fits []*fit.Fit, force bool) error {
	for i, f := range fits {
		if force {
			fits[i] = f.Force()
		} else if err := f.Usable(); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
	}
	return nil
}

// oneStream reports whether results and warnings go to the same place.
func (a *app) oneStream() bool {
	var infos [2]os.FileInfo
	for i, w := range []io.Writer{a.stdout, a.stderr} {
		if file, ok := w.(*os.File); ok {
			infos[i], _ = file.Stat()
		}
	}
	return os.SameFile(infos[0], infos[1])
}
