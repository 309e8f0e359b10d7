package chart

import (
	"cmp"
	"io"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// grid returns the edges of the columns and, from the top, of the rows.
func (f Figure) grid() (across, down []vg.Length) {
	columns := cmp.Or(f.Columns, min(len(f.Panels), 3))
	if f.Columns == 0 && len(f.Panels) == 4 {
		columns = 2
	}
	across, down = make([]vg.Length, columns+1), make([]vg.Length, (len(f.Panels)+columns-1)/columns+1)
	for i, p := range f.Panels {
		width, height := p.size()
		column, row := i%columns+1, i/columns+1
		across[column], down[row] = max(across[column], vg.Length(width)), max(down[row], vg.Length(height))
	}
	for _, edges := range [][]vg.Length{across, down} {
		for i := 1; i < len(edges); i++ {
			edges[i] += edges[i-1]
		}
	}
	return across, down
}

func (f Figure) size() (width, height vg.Length) {
	across, down := f.grid()
	return across[len(across)-1], down[len(down)-1]
}

func (f Figure) draw(on vg.Canvas, text lettering) {
	across, down := f.grid()
	width, height := f.size()
	on.SetColor(Paper)
	on.Fill(vg.Rectangle{Max: vg.Point{X: width, Y: height}}.Path())
	columns := len(across) - 1
	plots, cells := make([]*plot.Plot, len(f.Panels)), make([]draw.Canvas, len(f.Panels))
	lefts, bottoms := make([]vg.Length, columns), make([]vg.Length, len(down))
	for i, p := range f.Panels {
		if p.Layers == nil {
			continue
		}
		column, row := i%columns, i/columns
		plots[i], cells[i] = p.axes(text), p.heading(draw.Canvas{Canvas: on, Rectangle: vg.Rectangle{
			Min: vg.Point{X: across[column] + padding, Y: height - down[row+1] + padding},
			Max: vg.Point{X: across[column+1] - padding, Y: height - down[row] - padding/2},
		}}, text)
		corner := plots[i].DataCanvas(cells[i]).Min
		lefts[column], bottoms[row] = max(lefts[column], corner.X), max(bottoms[row], corner.Y)
	}
	for i, p := range plots {
		if p == nil {
			continue
		}
		if corner := p.DataCanvas(cells[i]).Min; f.Joined {
			cells[i].Min = cells[i].Min.Add(vg.Point{X: lefts[i%columns], Y: bottoms[i/columns]}.Sub(corner))
		}
		p.Draw(cells[i])
	}
}

// SVG returns the figure as an svg element, whose text is text.
func (f Figure) SVG() string {
	c := &measured{Canvas: vgsvg.New(f.size())}
	f.draw(c, plain)
	var out strings.Builder
	_, _ = c.WriteTo(&out) // a Builder cannot fail
	_, element, _ := strings.Cut(out.String(), "<svg")
	return "<svg" + c.fitted(element)
}

// PNG writes the figure at twice a screen's resolution, and reports whether the
// font lacked any of its letters.
func (f Figure) PNG(w io.Writer) (lacking bool, err error) {
	c := vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(f.size()), vgimg.UseDPI(192))}
	f.draw(c, spelt(&lacking))
	_, err = c.WriteTo(w)
	return lacking, err
}

// PDF is [Figure.PNG] for a PDF file.
func (f Figure) PDF(w io.Writer) (lacking bool, err error) {
	c := outlined{vgpdf.New(f.size())}
	f.draw(c, spelt(&lacking))
	_, err = c.WriteTo(w)
	return lacking, err
}
