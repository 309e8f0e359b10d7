package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/internal/render"
	"github.com/occam-bayes/occam/report"
)

func (a *app) reportCommand() *cobra.Command {
	var (
		output string
		odds   []float64
	)
	c := &cobra.Command{
		Use:   "report FIT... -o OUT.html",
		Short: "Write a fit, or a comparison of several, as one HTML page",
		Long: `Write one page with the verdict, the model, the estimates and the pictures that suit
the fit. It needs no network. It shows some of the fitted rows, unless the fit was
saved with --no-data. Several fits give their comparison.`,
		Example: `  occam report sleep.occam -o sleep.html
  occam report intercepts.occam slopes.occam -o choice.html`,
		Args: between(1, -1, "a saved fit"),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "write the page to this `file`, or - for standard output")
	oddsFlag(c, &odds)
	c.RunE = func(c *cobra.Command, args []string) error {
		if output == "" {
			return usagef("occam report needs -o OUT.html")
		}
		r, err := loadReport(c.Context(), args, odds, output)
		if err != nil {
			return err
		}
		return a.emit(output, func(w io.Writer) error { return r.WriteHTML(c.Context(), w) })
	}
	return c
}

func loadReport(ctx context.Context, paths []string, odds []float64, output string) (*report.Report, error) {
	if err := checkOutput(output, paths); err != nil {
		return nil, err
	}
	if hasExtension(output, ".occam") {
		return nil, usagef("%s would be taken for a fit; give the output another name", output)
	}
	if len(paths) == 1 || hasExtension(paths[0], ".csv") {
		if odds != nil {
			return nil, usagef("--prior-odds applies to several fits")
		}
		f, err := loadFit(ctx, paths)
		return report.Of(f), err
	}
	fits, err := loadFits(paths)
	if err != nil {
		return nil, err
	}
	models, err := candidates(paths, fits, odds)
	if err != nil {
		return nil, err
	}
	return report.Comparing(models...)
}

func (a *app) plotCommand() *cobra.Command {
	var (
		output string
		only   []string
	)
	c := &cobra.Command{
		Use:   "plot [PLOT] FIT... [-o OUT.png|svg|pdf]",
		Short: "Draw one picture of a fit, or list those that suit it",
		Example: `  occam plot sleep.occam
  occam plot forest sleep.occam -o forest.png
  occam plot contour sleep.occam --only intercept --only 'b[days]' -o joint.pdf
  occam plot comparison intercepts.occam slopes.occam -o choice.svg`,
		Args: between(1, -1, "a plot and a saved fit"),
	}
	c.Flags().StringVarP(&output, "output", "o", "", "write the picture to this `file`, whose extension is png, svg or pdf")
	onlyFlag(c, &only)
	a.jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		name, format := "", report.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(output), ".")))
		if info, err := os.Stat(args[0]); len(args) > 1 && (output != "" || err != nil || info.IsDir()) && filepath.Ext(args[0]) == "" {
			name, args = args[0], args[1:]
		}
		switch {
		case name == "" && (output != "" || only != nil):
			return usagef("name a plot before the fit; occam plot FIT lists those that suit it")
		case name != "" && !slices.Contains([]report.Format{report.PNG, report.SVG, report.PDF}, format):
			return usagef("occam plot %s needs -o with a file that ends in .png, .svg or .pdf", name)
		}
		r, err := loadReport(c.Context(), args, nil, output)
		if err != nil {
			return err
		} else if name == "" {
			return a.listPlots(c.Context(), r)
		}
		p, err := r.Plot(c.Context(), name, only...)
		if err != nil {
			return err
		}
		err = a.emit(output, func(w io.Writer) error {
			warnings, err := p.Write(w, format)
			a.warn(warnings...)
			return err
		})
		if err != nil {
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
	if err != nil {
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
