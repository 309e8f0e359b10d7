package report

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/table"
)

// A Plot is one picture of a fit.
type Plot struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Reading string `json:"reading"` // how to read it
	figure  chart.Figure
}

// A Format is a kind of picture file, named as its extension is.
type Format string

// The formats.
const (
	PNG Format = "png"
	SVG Format = "svg"
	PDF Format = "pdf"
)

// A Length is a distance on paper, in points.
type Length float64

// The units of length.
const (
	Point      Length = 1
	Inch       Length = 72
	Millimetre        = Inch / 25.4
)

// A Look is the size and the words of a picture. What is zero stays as the plot has it.
type Look struct {
	Width, Height         Length // each from 20 mm to 2 m
	DPI                   int    // of a PNG, up to 2400
	Title, XLabel, YLabel string
}

// With returns the plot with another look.
func (p *Plot) With(look Look) (*Plot, error) {
	for _, l := range []Length{look.Width, look.Height} {
		if l != 0 && !(l >= 20*Millimetre && l <= 2000*Millimetre) {
			return nil, fmt.Errorf("a picture's width and height are from 20 mm to 2 m, not %.4g mm", l/Millimetre)
		}
	}
	if look.DPI < 0 || look.DPI > 2400 {
		return nil, fmt.Errorf("a picture has up to 2400 dots to the inch, not %d", look.DPI)
	}
	other := *p
	f := &other.figure
	f.Width, f.Height, f.DPI, f.Title, f.Panels = float64(look.Width), float64(look.Height), look.DPI, look.Title, slices.Clone(f.Panels)
	relabel(f.Panels, look.XLabel, func(p *chart.Panel) *string { return &p.X.Label })
	relabel(f.Panels, look.YLabel, func(p *chart.Panel) *string { return &p.Y.Label })
	return &other, nil
}

// relabel replaces the labels that some axes have or, if none has one, labels them all.
func relabel(panels []chart.Panel, text string, of func(*chart.Panel) *string) {
	some := slices.ContainsFunc(panels, func(p chart.Panel) bool { return *of(&p) != "" })
	for i := range panels {
		if label := of(&panels[i]); text != "" && (*label != "" || !some) {
			*label = text
		}
	}
}

// Data returns the numbers that are drawn, a row for each mark.
func (p *Plot) Data() (*table.Table, error) { return p.figure.Table() }

// Write writes the plot, and returns any warnings about it.
func (p *Plot) Write(w io.Writer, format Format) (warnings []string, err error) {
	lacking := false
	switch {
	case p.figure.Panels == nil:
		err = errors.New("the plot is empty; make one with Report.Plot")
	case format == PNG:
		lacking, err = p.figure.PNG(w)
	case format == PDF:
		lacking, err = p.figure.PDF(w)
	case format == SVG:
		_, err = io.WriteString(w, p.figure.SVG())
	default:
		err = fmt.Errorf("there is no picture format %q; choose png, svg or pdf", format)
	}
	if lacking {
		warnings = []string{"the font lacks some letters of the labels, which are shown by their Unicode numbers; SVG shows them all"}
	}
	return warnings, err
}
