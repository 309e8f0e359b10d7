package chart

import (
	"cmp"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths, in points.
const (
	fontSize  = 10
	rowHeight = 15
	padding   = 6
)

func (p Panel) size() (width, height float64) {
	return cmp.Or(p.Width, Width), cmp.Or(p.Height, Height)
}

// A painter is the [plot.Plotter] of a panel's layers.
type painter struct {
	Panel
	text lettering
}

func (p painter) Plot(c draw.Canvas, axes *plot.Plot) {
	toX, toY := axes.Transforms(&c)
	for _, l := range p.Layers {
		// points returns the runs of finite points.
		points := func(x, y []float64) (runs [][]vg.Point) {
			broken := true
			for i := range x {
				u, v := p.X.place(x[i]), p.Y.place(y[i])
				if !drawable(u) || !drawable(v) {
					broken = true
					continue
				}
				if broken {
					runs, broken = append(runs, nil), false
				}
				runs[len(runs)-1] = append(runs[len(runs)-1], vg.Point{X: toX(u), Y: toY(v)})
			}
			return runs
		}
		var lines, areas [][]vg.Point
		switch l.Shape {
		case Line:
			lines = points(l.X, l.Y)
		case Points:
			scatter(c, l, points(l.X, l.Y))
		case Band:
			var x, y []float64
			for i := range l.X {
				if drawable(l.Y[i]) && drawable(l.Y2[i]) {
					x, y = append(append([]float64{l.X[i]}, x...), l.X[i]), append(append([]float64{l.Y[i]}, y...), l.Y2[i])
				}
			}
			areas = points(x, y)
		case Boxes:
			for i, x := range l.X {
				areas = append(areas, points([]float64{x, l.X2[i], l.X2[i], x}, []float64{l.Y[i], l.Y[i], l.Y2[i], l.Y2[i]})...)
			}
		case Segments:
			for i, x := range l.X {
				lines = append(lines, points([]float64{x, l.X2[i]}, []float64{l.Y[i], l.Y2[i]})...)
			}
		case Labels:
			style := textStyle(fontSize-1, l.Colour)
			style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
			for i, text := range l.Text {
				for _, run := range points(l.X[i:i+1], l.Y[i:i+1]) {
					c.FillText(style, run[0].Add(vg.Point{Y: vg.Length(l.Size)}), p.text(text))
				}
			}
		case Vertical:
			for _, x := range l.X {
				if x = p.X.place(x); drawable(x) {
					lines = append(lines, []vg.Point{{X: toX(x), Y: c.Min.Y}, {X: toX(x), Y: c.Max.Y}})
				}
			}
		case Horizontal:
			for _, y := range l.Y {
				if y = p.Y.place(y); drawable(y) {
					lines = append(lines, []vg.Point{{X: c.Min.X, Y: toY(y)}, {X: c.Max.X, Y: toY(y)}})
				}
			}
		}
		paint(c, l, lines, areas)
	}
}

var dashes = [...][]vg.Length{nil, {6, 2}, {1.5, 1.5}, {6, 2, 1.5, 2}, {3, 3}, {10, 2, 1.5, 2, 1.5, 2}}

// paint draws a layer as one path, which keeps an SVG small and its boxes seamless.
func paint(c draw.Canvas, l Layer, lines, areas [][]vg.Point) {
	trace := func(runs [][]vg.Point) (path vg.Path) {
		for _, run := range runs {
			for i, point := range run {
				if i == 0 {
					path.Move(point)
				} else {
					path.Line(point)
				}
			}
		}
		return path
	}
	style := draw.LineStyle{Color: l.Colour, Width: vg.Length(cmp.Or(l.Size, 1.3)), Dashes: dashes[l.Style%len(dashes)]}
	if l.Dashed {
		style.Dashes, style.Width = []vg.Length{3, 2.5}, vg.Length(cmp.Or(l.Size, 0.8))
	}
	c.SetLineStyle(style)
	if path := trace(c.ClipLinesXY(lines...)); path != nil {
		c.Stroke(path)
	}
	for i, area := range areas {
		areas[i] = c.ClipPolygonXY(area)
	}
	if path := trace(areas); path != nil {
		c.Fill(path)
	}
}

// scatter deals the points among a few paths, so that crowds look darker.
func scatter(c draw.Canvas, l Layer, runs [][]vg.Point) {
	var paths [8]vg.Path
	n := 0
	for _, run := range runs {
		for _, point := range run {
			if c.Contains(point) {
				paths[n%len(paths)] = marker(paths[n%len(paths)], point, vg.Length(cmp.Or(l.Size, 1.9)), l.Style)
				n++
			}
		}
	}
	c.SetColor(l.Colour)
	for _, path := range paths[:min(n, len(paths))] {
		c.Fill(path)
	}
}

// outlines are the regular polygons that mark points, of about equal area. At a
// point's size the first is a circle in every format.
var outlines = [...]struct{ corners, turn, radius float64 }{{8, 0, 1}, {3, 0.25, 1.4}, {4, 0.125, 1.2}, {3, 0.75, 1.4}, {4, 0, 1.25}}

// marker appends the outline of a style.
func marker(path vg.Path, centre vg.Point, radius vg.Length, style int) vg.Path {
	o := outlines[style%len(outlines)]
	if o == outlines[0] && radius > 2.5 {
		o.corners = 16
	}
	for k := range int(o.corners) {
		sin, cos := math.Sincos(2 * math.Pi * (o.turn + float64(k)/o.corners))
		if at := centre.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(radius * vg.Length(o.radius))); k == 0 {
			path.Move(at)
		} else {
			path.Line(at)
		}
	}
	return path
}
