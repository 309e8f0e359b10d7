package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/show/render"
	"github.com/occam-bayes/occam/report"
	"github.com/occam-bayes/occam/table"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		output string
		source reportArgs
	)
	c := &cobra.Command{
		Use:   "report FIT... -o OUT.html",
		Short: "Write a fit, or a comparison of several, as one HTML page",
		Long: `Write one page with the verdict, the model, the estimates, the effects, the checks, the
pictures that suit the fit, and a paragraph of methods. It needs no network.
Some pictures draw rows, which are read from the table
that was fitted, and are left out if it has moved or changed. Several fits give their
comparison.`,
		Example: `  occam report sleep.occam -o sleep.html
  occam report intercepts.occam slopes.occam -o choice.html`,
		Args: between(1, -1, "a saved fit"),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "write the page to this `file`, or - for standard output")
	oddsFlag(c, &source.odds)
	source.bind(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		if output == "" {
			return usagef("occam report needs -o OUT.html")
		}
		r, err := a.loadReport(c.Context(), args, source, output)
		if err != nil {
			return err
		}
		err = a.emit(output, func(w io.Writer) error { return r.WriteHTML(c.Context(), w) })
		a.warnOfData(r)
		return err
	}
	return c
}

// reportArgs are the flags that say what report and plot draw from.
type reportArgs struct {
	odds     []float64
	force    bool
	data     string
	label    string
	table    tableArgs
	interval fit.Interval
}

func (r *reportArgs) bind(c *cobra.Command) {
	c.Flags().StringVar(&r.data, "data", "", "read the fitted table, or Stan data, from this `file` (default: where it was, seen from the fit's folder)")
	forceFlag(c, &r.force)
	intervalFlags(c, &r.interval)
	r.table.bind(c)
}

func (a *app) loadReport(ctx context.Context, paths []string, source reportArgs, output string) (*report.Report, error) {
	switch {
	case hasExtension(output, ".occam"):
		return nil, usagef("%s would be taken for a fit; give the output another name", output)
	case source.data == "" && source.table.refuse() != nil:
		return nil, usagef("--%s applies with --data; the fit remembers how its own table was read", source.table.given)
	case len(paths) > 1 && !hasExtension(paths[0], ".csv"):
		return loadComparison(paths, source)
	case source.odds != nil:
		return nil, usagef("--prior-odds applies to several fits")
	}
	f, err := loadFit(ctx, paths)
	if err != nil {
		return nil, err
	}
	var t *table.Table
	if source.data != "" {
		if f, t, err = a.withData(ctx, f, source); err != nil {
			return nil, err
		}
	} else if path, err := fitting.Locate(f.Input); err == nil && output != "" && output != "-" {
		a.inputs = append(a.inputs, path)
		if err := safefile.Check(output, path); err != nil {
			return nil, err
		}
	}
	if reason := f.Summary.Unusable(); reason != "" {
		a.warn("the draws are unusable, so the pictures show the sampler's failure and not the posterior: " + reason)
	}
	r, err := report.Of(f).WithInterval(ctx, source.interval)
	if err != nil || source.label == "" {
		return r, err
	}
	if t == nil {
		t, err = analysis.FittedRows(f)
	} else {
		t, err = analysis.FittedIn(f, t)
	}
	if err != nil {
		return nil, err
	}
	labels, err := t.Column(source.label)
	if err != nil {
		return nil, fmt.Errorf("--label: %w", err)
	}
	return r.WithLabels(labels)
}

// withData gives a fit the data that --data names, and returns them if they are a table.
func (a *app) withData(ctx context.Context, f *fit.Fit, source reportArgs) (whole *fit.Fit, t *table.Table, err error) {
	if f.Traits.Program {
		if err = source.table.refuse(); err == nil {
			whole, err = occam.WithStanData(ctx, f, source.data)
		}
	} else {
		// A file of the same format is read as the fitted one was, unless flags say otherwise.
		if saved := f.Input.File; source.table.given == "" && hasExtension(source.data, strings.ToLower(filepath.Ext(saved.Path))) {
			source.table.settings.Sheet, source.table.settings.Settings = saved.Sheet, saved.Settings
		}
		if t, err = a.readTable(source.data, &source.table); err == nil {
			whole, err = occam.WithTable(f, t)
		}
	}
	if errors.Is(err, occam.ErrOtherData) {
		err = fmt.Errorf("--data %s: %w; give those, or fit these", source.data, err)
	}
	return whole, t, err
}

func (a *app) warnOfData(r *report.Report) {
	if err := r.DataError(); err != nil {
		a.warn("some pictures are left out: " + err.Error())
	}
}

func loadComparison(paths []string, source reportArgs) (*report.Report, error) {
	if source.data != "" {
		return nil, usagef("--data applies to one fit; a comparison draws no rows")
	} else if source.interval.Asked() {
		return nil, usagef("--prob and --hdi apply to one fit; a comparison shows standard errors")
	}
	fits, err := loadFits(paths)
	if err == nil {
		err = usable(paths, fits, source.force)
	}
	if err != nil {
		return nil, err
	}
	models, err := candidates(shortNames(paths), fits, source.odds)
	if err != nil {
		return nil, err
	}
	return report.Comparing(models...)
}

// shortNames returns the last parts of paths: as few as tell them apart.
func shortNames(paths []string) []string {
	for keep := 1; ; keep++ {
		names, whole := make([]string, len(paths)), true
		for i, path := range paths {
			parts := strings.Split(strings.TrimLeft(filepath.ToSlash(filepath.Clean(path)), "/"), "/")
			names[i], whole = strings.Join(parts[max(0, len(parts)-keep):], "/"), whole && keep >= len(parts)
		}
		if whole || distinct(names) == distinct(paths) {
			return names
		}
	}
}

func distinct(names []string) int { return len(slices.Compact(slices.Sorted(slices.Values(names)))) }

func (a *app) plotCommand() *cobra.Command {
	var (
		output string
		only   []string
		source reportArgs
		look   pictureArgs
	)
	c := &cobra.Command{
		Use:   "plot [PLOT] FIT... [-o OUT.png|svg|pdf]",
		Short: "Draw one picture of a fit, or list those that suit it",
		Example: `  occam plot sleep.occam
  occam plot forest sleep.occam -o forest.png
  occam plot groups sleep.occam -o subjects.pdf --width 85mm --data-to subjects.csv
  occam plot contour sleep.occam --only intercept --only 'b[days]' -o joint.pdf
  occam plot comparison intercepts.occam slopes.occam -o choice.svg`,
		Args: between(1, -1, "a plot and a saved fit"),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "write the picture to this `file`, whose extension is png, svg or pdf")
	onlyFlag(c, &only)
	c.Flags().StringVar(&source.label, "label", "", "name the studies of the meta plot by this `column` (default: their groups, or their rows)")
	look.bind(c)
	source.bind(c)
	a.jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		name := ""
		if info, err := os.Stat(args[0]); len(args) > 1 && (output != "" || err != nil || info.IsDir()) && filepath.Ext(args[0]) == "" {
			name, args = args[0], args[1:]
		}
		switch {
		case name == "" && (output != "" || only != nil):
			return usagef("name a plot before the fit; occam plot FIT lists those that suit it")
		case source.label != "" && name != "meta":
			return usagef("--label applies to the meta plot")
		case name != "" && !hasExtension(output, kindExtensions[pictureFile]...):
			return usagef("occam plot %s needs -o with a file that ends in .png, .svg or .pdf", name)
		}
		if err := look.check(output); err != nil {
			return err
		}
		r, err := a.loadReport(c.Context(), args, source, output)
		if err != nil {
			return err
		} else if name == "" {
			return a.listPlots(c.Context(), r)
		}
		p, err := r.Plot(c.Context(), name, only...)
		if err != nil {
			return err
		}
		if err := a.writePlot(p, output, look); err != nil {
			return err
		} else if a.json {
			return a.printJSON(p)
		}
		_, err = io.WriteString(a.stdout, render.Paragraphs(render.Wrap("", p.Reading)))
		return err
	}
	return c
}

func (a *app) listPlots(ctx context.Context, r *report.Report) error {
	plots, err := r.Plots(ctx)
	if a.warnOfData(r); err != nil {
		return err
	} else if a.json {
		return a.printJSON(struct {
			Plots []*report.Plot `json:"plots"`
		}{append([]*report.Plot{}, plots...)})
	}
	var lines []render.Fact
	for _, p := range plots {
		lines = append(lines, render.Fact{Label: p.Name, Text: p.Title})
	}
	if lines == nil {
		fmt.Fprintln(a.stderr, "no plot suits this fit")
	}
	_, err = io.WriteString(a.stdout, render.Paragraphs(a.style(a.stdout).Facts(lines)))
	return err
}
