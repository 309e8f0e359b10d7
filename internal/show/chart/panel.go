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
	charWidth = 5.6
	rowHeight = 15
	padding   = 6
)

func (p Panel) size() (width, height float64) {
	return cmp.Or(p.Width, Width), cmp.Or(p.Height, Height)
}

// axes returns the panel, but for its heading, as a plot.
func (p Panel) axes(text lettering) *plot.Plot {
	var xs, ys [][]float64
	for _, l := range p.Layers {
		xs, ys = append(xs, l.X, l.X2), append(ys, l.Y, l.Y2)
	}
	out := plot.New()
	out.BackgroundColor = nil
	width, height := p.size()
	set := func(to *plot.Axis, a Axis, values [][]float64, length float64, horizontal bool) {
		to.Min, to.Max = a.span(values)
		to.Label.Text, to.Label.TextStyle.Font, to.Label.TextStyle.Color = fit(text(a.Label), int(length/charWidth)+4), face(fontSize), Ink
		to.Label.Padding, to.Padding = 3, 0
		to.Color, to.Width, to.Tick.Color, to.Tick.Width, to.Tick.Length = Grey, 0.6, Grey, 0.6, 3
		to.Tick.Label.Font, to.Tick.Label.Color = face(fontSize-1), Ink
		names := a.Names
		a.Names = nil
		for _, name := range names {
			a.Names = append(a.Names, cmp.Or(text(name), " ")) // a tick with no label would count as minor
		}
		to.Tick.Marker = plot.ConstantTicks(a.ticks(to.Min, to.Max, length, horizontal))
	}
	across := width - 50
	if p.Y.Names != nil {
		across = width - 130
	}
	set(&out.X, p.X, xs, across, true)
	set(&out.Y, p.Y, ys, height-45, false)
	out.Add(painter{p, text})
	return out
}

// heading draws the title and the legend at the top of c, and returns the rest.
func (p Panel) heading(c draw.Canvas, text lettering) draw.Canvas {
	x, y := c.Min.X, c.Max.Y
	write := func(s string, size vg.Length) vg.Length {
		style := textStyle(size, Ink)
		style.YAlign = draw.YCenter
		c.FillText(style, vg.Point{X: x, Y: y - rowHeight/2}, s)
		return style.Width(s)
	}
	if p.Title != "" {
		write(fit(text(p.Title), int(float64(c.Size().X)/charWidth/1.1)), fontSize+1)
		y -= rowHeight
	}
	for _, l := range p.Layers {
		if l.Name == "" {
			continue
		}
		name := fit(text(l.Name), 30)
		if x > c.Min.X && x+14+textStyle(fontSize-1, Ink).Width(name) > c.Max.X {
			x, y = c.Min.X, y-rowHeight+3
		}
		key, thickness := vg.Point{X: x, Y: y - rowHeight/2 - 1}, vg.Length(4)
		if l.Shape != Band && l.Shape != Boxes {
			thickness, l.Colour.A = 1, max(l.Colour.A, 160)
		}
		if c.SetColor(l.Colour); l.Shape == Points {
			c.Fill(circle(nil, key.Add(vg.Point{X: 6}), 2.6))
		} else {
			c.Fill(vg.Rectangle{Min: key.Sub(vg.Point{Y: thickness}), Max: key.Add(vg.Point{X: 10, Y: thickness})}.Path())
		}
		x += 14
		x += write(name, fontSize-1) + 10
	}
	if x > c.Min.X {
		y -= rowHeight
	}
	c.Max.Y = y - 4
	return c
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
	style := draw.LineStyle{Color: l.Colour, Width: vg.Length(cmp.Or(l.Size, 1.3))}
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
				paths[n%len(paths)] = circle(paths[n%len(paths)], point, vg.Length(cmp.Or(l.Size, 1.9)))
				n++
			}
		}
	}
	c.SetColor(l.Colour)
	for _, path := range paths[:min(n, len(paths))] {
		c.Fill(path)
	}
}

// circle appends an octagon, which at a point's size is a circle in every format.
func circle(path vg.Path, centre vg.Point, radius vg.Length) vg.Path {
	path.Move(centre.Add(vg.Point{X: radius}))
	corners := 8
	if radius > 2.5 {
		corners = 16
	}
	for k := 1; k < corners; k++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(corners))
		path.Line(centre.Add(vg.Point{X: radius * vg.Length(cos), Y: radius * vg.Length(sin)}))
	}
	return path
}
