package cli

import (
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/report"
)

// pictureArgs are the flags of whatever draws a picture.
type pictureArgs struct {
	look   report.Look
	dataTo string
	given  func(flag string) bool
}

func (p *pictureArgs) bind(c *cobra.Command) {
	flags := c.Flags()
	flags.Var((*length)(&p.look.Width), "width", "the picture's `length` across, such as 85mm or 4in")
	flags.Var((*length)(&p.look.Height), "height", "the picture's `length` down (default: what its labels need)")
	flags.IntVar(&p.look.DPI, "dpi", 0, "a PNG's dots to the inch (default 192)")
	flags.StringVar(&p.look.Title, "title", "", "the `text` above the picture")
	flags.StringVar(&p.look.XLabel, "x-label", "", "the `text` along its horizontal axis")
	flags.StringVar(&p.look.YLabel, "y-label", "", "the `text` along its vertical axis")
	flags.StringVar(&p.dataTo, "data-to", "", "write the numbers behind the picture to this CSV `file`")
	p.given = flags.Changed
}

// check refuses flags that do not go with the picture's file, which may be "".
func (p *pictureArgs) check(output string) error {
	for _, flag := range []string{"width", "height", "dpi", "title", "x-label", "y-label", "data-to"} {
		if output == "" && p.given(flag) {
			return usagef("--%s applies to a picture; add -o OUT.png, .svg or .pdf", flag)
		}
	}
	switch {
	case output != "" && !hasExtension(output, kindExtensions[pictureFile]...):
		return usagef("-o draws a picture, so its file must end in .png, .svg or .pdf")
	case p.given("dpi") && !hasExtension(output, ".png"):
		return usagef("--dpi applies to a PNG; SVG and PDF are sharp at any size")
	case p.given("dpi") && p.look.DPI < 1:
		return usagef("--dpi must be at least 1")
	case p.given("data-to") && (p.dataTo == "" || p.dataTo == "-" || filepath.Clean(p.dataTo) == filepath.Clean(output)):
		return usagef("--data-to needs a file of its own")
	}
	return nil
}

// writePlot writes a picture, and its numbers if they are wanted.
func (a *app) writePlot(plot *report.Plot, output string, p pictureArgs) error {
	plot, err := plot.With(p.look)
	if err == nil && p.dataTo != "" {
		err = a.checkFile(p.dataTo, resultsFile)
	}
	if err != nil {
		return err
	}
	err = a.emit(output, func(w io.Writer) error {
		warnings, err := plot.Write(w, report.Format(strings.ToLower(filepath.Ext(output))[1:]))
		a.warn(warnings...)
		return err
	})
	if err != nil || p.dataTo == "" {
		return err
	}
	numbers, err := plot.Data()
	if err != nil {
		return err
	}
	return a.emit(p.dataTo, numbers.WriteCSV)
}

// A length is a flag such as 85mm.
type length report.Length

var lengthUnits = map[string]report.Length{"mm": report.Millimetre, "cm": 10 * report.Millimetre, "in": report.Inch, "pt": report.Point}

func (l *length) Set(text string) error {
	at := max(0, len(text)-2)
	x, err := strconv.ParseFloat(strings.TrimSpace(text[:at]), 64)
	if *l = length(report.Length(x) * lengthUnits[text[at:]]); err != nil || !(*l > 0) {
		return errors.New("write a number and its unit, mm, cm, in or pt, as in 85mm")
	}
	return nil
}

func (*length) String() string { return "" }
func (*length) Type() string   { return "length" }
