package cli

import (
	"io"
	"os"
	"slices"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/render"
	"github.com/spf13/cobra"
)

// A display is how a command shows a fit.
type display struct {
	all, strict bool
	tests       []string
}

// displayFlags adds the flags of [app.show].
func (a *app) displayFlags(c *cobra.Command, d *display) {
	a.verdictFlags(c, d)
	c.Flags().StringArrayVar(&d.tests, "test", nil, "give the posterior probability of a `statement`, such as 'b[days] > 0'; may be repeated")
}

// verdictFlags adds those that apply to a summary with no draws.
func (a *app) verdictFlags(c *cobra.Command, d *display) {
	a.jsonFlag(c)
	c.Flags().BoolVar(&d.all, "all", false, "show every parameter, however many")
	c.Flags().BoolVar(&d.strict, "strict", false, "exit with status 3 if the fit fails its checks")
}

// show prints a fit's summary and its warnings.
func (a *app) show(f *fit.Fit, d display) error {
	s := &f.Summary
	for _, statement := range d.tests {
		test, err := occam.Test(f, statement)
		if err != nil {
			return err
		}
		s.Tests = append(s.Tests, test)
	}
	for _, w := range s.Warnings {
		// The verdict is about to say its own problems in the same place.
		if a.json || !a.oneStream() || !slices.Contains(s.Verdict.Problems, w) {
			a.warn(w)
		}
	}
	var err error
	if a.json {
		err = a.printJSON(s)
	} else {
		style := a.style(a.stdout)
		style.All = d.all
		_, err = io.WriteString(a.stdout, render.Text(f, style))
	}
	if err == nil && d.strict && !s.Verdict.OK() {
		return errUntrusted
	}
	return err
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
