package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A layout is a figure ready to draw. Its lengths are before they are scaled.
type layout struct {
	sheets          []sheet
	joined          bool
	title           string
	top             float64 // the title's height
	widths, heights []float64
	scale           float64
}

// printed is the scale of a figure no wider than a journal's column, whose letters are then of 8 points.
const printed = 0.8

// layout chooses the largest lettering with which every label has its room.
func (f Figure) layout(text lettering) layout {
	columns, scale := cmp.Or(f.Columns, min(len(f.Panels), 3)), 1.0
	if f.Columns == 0 && len(f.Panels) == 4 {
		columns = 2
	}
	if natural := floats.Sum(f.widths(columns)); f.Width > 0 {
		if scale = min(1, max(f.Width/natural, min(printed, f.Width/220))); f.Joined && columns > 1 {
			scale = min(1, max(f.Width/natural, min(printed, f.Width/float64(86*columns))))
			f.Panels = slices.Clone(f.Panels)
			for i, p := range f.Panels { // a grid keeps its letters, and its panels' shape
				width, height := p.size()
				if i%columns == 0 { // its labels do not shrink with the panels
					f.Panels[i].Width = width + 50*max(0, natural*scale/f.Width-1)
				}
				f.Panels[i].Height = height * min(1, f.Width/scale/natural)
			}
		} else if !f.Joined {
			columns = min(columns, max(1, int(f.Width/scale/200)))
		}
	}
	for ; ; scale *= 0.95 {
		l, least := f.scaled(columns, scale, text)
		if f.Height == 0 {
			return l
		}
		// What the labels leave is shared as the panels would have it.
		if spare := f.Height/scale - l.top - floats.Sum(least); spare >= 0 || scale < 0.01 {
			floats.AddScaledTo(l.heights, least, spare/floats.Sum(l.heights), l.heights)
			return l
		}
	}
}

func (f Figure) widths(columns int) []float64 {
	widths := make([]float64, columns)
	for i, p := range f.Panels {
		width, _ := p.size()
		widths[i%columns] = max(widths[i%columns], width)
	}
	return widths
}

// scaled also returns the least height of each row.
func (f Figure) scaled(columns int, scale float64, text lettering) (l layout, least []float64) {
	l = layout{joined: f.Joined, scale: scale, widths: f.widths(columns), heights: make([]float64, (len(f.Panels)+columns-1)/columns)}
	if least = slices.Clone(l.heights); f.Width > 0 {
		floats.Scale(f.Width/scale/floats.Sum(l.widths), l.widths)
	}
	if l.title = wrap(text(f.Title), fontSize+2, floats.Sum(l.widths)-2*padding); l.title != "" {
		l.top = lines(l.title)*(fontSize+2)*lineHeight + padding
	}
	for i, p := range f.Panels {
		s, row := p.sheet(l.widths[i%columns], text), i/columns
		l.sheets, l.heights[row], least[row] = append(l.sheets, s), max(l.heights[row], s.best), max(least[row], s.least)
	}
	return l, least
}

func (l layout) size() (width, height vg.Length) {
	return vg.Length(l.scale * floats.Sum(l.widths)), vg.Length(l.scale * (l.top + floats.Sum(l.heights)))
}

func (l layout) draw(on vg.Canvas) {
	width, height := l.size()
	on.SetColor(Paper)
	on.Fill(vg.Rectangle{Max: vg.Point{X: width, Y: height}}.Path())
	on = shrunk{on, vg.Length(l.scale)}
	write(draw.Canvas{Canvas: on}, vg.Point{X: padding, Y: height/vg.Length(l.scale) - padding}, l.title, fontSize+2)
	columns := len(l.widths)
	plots, cells := make([]*plot.Plot, len(l.sheets)), make([]draw.Canvas, len(l.sheets))
	lefts, bottoms := make([]vg.Length, columns), make([]vg.Length, len(l.heights))
	for i, s := range l.sheets {
		if s.Layers == nil {
			continue
		}
		column, row := i%columns, i/columns
		corner := vg.Point{X: vg.Length(floats.Sum(l.widths[:column])), Y: vg.Length(floats.Sum(l.heights[row+1:]))}
		cells[i] = s.heading(draw.Canvas{Canvas: on, Rectangle: vg.Rectangle{
			Min: corner.Add(vg.Point{X: padding, Y: padding}),
			Max: corner.Add(vg.Point{X: vg.Length(l.widths[column]) - padding, Y: vg.Length(l.heights[row]) - padding/2}),
		}})
		plots[i] = s.axes(cells[i].Size().Y.Points())
		corner = plots[i].DataCanvas(cells[i]).Min
		lefts[column], bottoms[row] = max(lefts[column], corner.X), max(bottoms[row], corner.Y)
	}
	for i, p := range plots {
		if p == nil {
			continue
		}
		if corner := p.DataCanvas(cells[i]).Min; l.joined {
			cells[i].Min = cells[i].Min.Add(vg.Point{X: lefts[i%columns], Y: bottoms[i/columns]}.Sub(corner))
			p.X.Label.Text = wrap(l.sheets[i].label, fontSize, max(l.sheets[i].across/2, (cells[i].Max.X-lefts[i%columns]).Points()))
		}
		p.Draw(cells[i])
	}
}

// shrunk scales all that is drawn. The canvases' own Scale would blur a PNG's letters,
// and leave its lines as thick.
type shrunk struct {
	vg.Canvas
	by vg.Length
}

func (c shrunk) SetLineWidth(w vg.Length) { c.Canvas.SetLineWidth(c.by * w) }
func (c shrunk) Translate(to vg.Point)    { c.Canvas.Translate(to.Scale(c.by)) }
func (c shrunk) Stroke(p vg.Path)         { c.Canvas.Stroke(c.path(p)) }
func (c shrunk) Fill(p vg.Path)           { c.Canvas.Fill(c.path(p)) }

func (c shrunk) SetLineDash(pattern []vg.Length, offset vg.Length) {
	pattern = slices.Clone(pattern)
	for i := range pattern {
		pattern[i] *= c.by
	}
	c.Canvas.SetLineDash(pattern, c.by*offset)
}

func (c shrunk) FillString(f font.Face, at vg.Point, s string) {
	f.Font.Size *= c.by
	c.Canvas.FillString(f, at.Scale(c.by), s)
}

// path takes straight lines, which are all that a figure has.
func (c shrunk) path(p vg.Path) vg.Path {
	p = slices.Clone(p)
	for i := range p {
		p[i].Pos = p[i].Pos.Scale(c.by)
	}
	return p
}
