package chart

import (
	"cmp"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A sheet is a panel of a known width, with its words broken into lines. None is ever cut.
type sheet struct {
	Panel
	text lettering

	keys        []key
	label       string  // of the X axis, unbroken
	head        float64 // the height of the title and the legend
	across      float64 // roughly, the width between the axes
	foot        float64 // and the height below them
	upright     bool    // the names along the X axis are turned
	least, best float64 // heights
}

// A key is an entry of a legend, at a distance from the panel's top left.
type key struct {
	Layer
	x, y float64
}

const (
	lineHeight = 1.15 // of the font's size
	keyWidth   = 22
)

func (p Panel) sheet(width float64, text lettering) sheet {
	s := sheet{Panel: p, text: text, label: text(p.X.Label)}
	width -= 2 * padding
	names := func(all []string, room float64) (wrapped []string, widest, most float64) {
		for _, name := range all {
			name = cmp.Or(wrap(text(name), fontSize-1, room), " ") // a tick with no label would count as minor
			wrapped, widest, most = append(wrapped, name), max(widest, measure(name, fontSize-1)), max(most, lines(name))
		}
		return wrapped, widest, most
	}
	var left, rowLines float64
	if s.Y.Names, left, rowLines = names(p.Y.Names, 0.42*width); p.Y.Names == nil {
		left = 22
	}
	if p.Y.Scale == Unmarked {
		left = -8
	}
	s.Y.Label = text(p.Y.Label)
	if s.across, s.foot = width-left-8, 18; s.Y.Label != "" {
		s.across -= 2 * fontSize * lineHeight
	}
	if slot := s.across/(float64(len(p.X.Names))+0.2) - 3; p.X.Names != nil {
		room, longest := slot, 0.0
		for word := range strings.FieldsSeq(text(strings.Join(p.X.Names, " "))) {
			longest = max(longest, measure(word, fontSize-1))
		}
		if s.upright = longest > slot; s.upright { // the shortest lines that stand side by side
			for room = min(max(longest+1, 60), 110); room < 1e4; room *= 1.3 {
				if _, _, most := names(p.X.Names, room); most <= max(1, slot/(fontSize*lineHeight)) {
					break
				}
			}
		}
		var widest, most float64
		if s.X.Names, widest, most = names(p.X.Names, room); s.upright {
			s.foot += widest - fontSize
		} else {
			s.foot += (most - 1) * fontSize * lineHeight
		}
	}
	if s.X.Label = wrap(s.label, fontSize, s.across); s.X.Label != "" {
		s.foot += lines(s.X.Label)*fontSize*lineHeight + 3
	}
	s.layHeading(width)

	frame := s.head + s.foot + 2*padding
	rows := (float64(len(p.Y.Names)) + 0.2) * (rowLines*(fontSize-1)*lineHeight + 2)
	s.least = frame + max(rows, measure(s.Y.Label, fontSize)/1.7, 12)
	if p.Y.Names == nil {
		s.least = max(s.least, frame+45)
	}
	_, asked := p.size()
	s.best = max(s.least, asked+max(0, s.head-2*rowHeight)+max(0, s.foot-35))
	return s
}

func (s *sheet) layHeading(width float64) {
	if s.Title = wrap(s.text(s.Title), fontSize+1, width); s.Title != "" {
		s.head = lines(s.Title)*(fontSize+1)*lineHeight + 2
	}
	x, y := 0.0, s.head
	for _, l := range s.Layers {
		if l.Name == "" {
			continue
		}
		l.Name = wrap(s.text(l.Name), fontSize-1, width-keyWidth)
		length := keyWidth + measure(l.Name, fontSize-1)
		if x+length > width {
			x, y = 0, s.head
		}
		s.keys, s.head = append(s.keys, key{l, x, y}), max(s.head, y+lines(l.Name)*(fontSize-1)*lineHeight+2)
		x += length + 10
	}
	s.head += 4
}

// write draws text that hangs from a point.
func write(c draw.Canvas, at vg.Point, text string, size vg.Length) {
	style := textStyle(size, Ink)
	style.YAlign = draw.YTop
	c.FillText(style, at, text)
}

// heading draws the title and the legend at the top of c, and returns the rest.
func (s sheet) heading(c draw.Canvas) draw.Canvas {
	write(c, vg.Point{X: c.Min.X, Y: c.Max.Y}, s.Title, fontSize+1)
	for _, k := range s.keys {
		at := vg.Point{X: c.Min.X + vg.Length(k.x), Y: c.Max.Y - vg.Length(k.y)}
		write(c, at.Add(vg.Point{X: keyWidth}), k.Name, fontSize-1)
		from, to := at.Add(vg.Point{Y: -5.5}), at.Add(vg.Point{X: keyWidth - 4, Y: -5.5})
		switch k.Shape {
		case Points:
			c.SetColor(Faded(k.Colour, 1))
			c.Fill(marker(nil, from.Add(vg.Point{X: keyWidth / 2}), 2.6, k.Style))
		case Band, Boxes:
			c.SetColor(k.Colour)
			c.Fill(vg.Rectangle{Min: from.Sub(vg.Point{X: -6, Y: 4}), Max: to.Add(vg.Point{Y: 4})}.Path())
		default:
			k.Colour.A = max(k.Colour.A, 160)
			paint(c, k.Layer, [][]vg.Point{{from, to}}, nil)
		}
	}
	c.Max.Y -= vg.Length(s.head)
	return c
}

// axes returns the panel, but for its heading, as a plot of that height.
func (s sheet) axes(height float64) *plot.Plot {
	var xs, ys [][]float64
	for _, l := range s.Layers {
		xs, ys = append(xs, l.X, l.X2), append(ys, l.Y, l.Y2)
	}
	out := plot.New()
	out.BackgroundColor = nil
	set := func(to *plot.Axis, a Axis, values [][]float64, length float64, horizontal bool) {
		to.Min, to.Max = a.span(values)
		to.Label.Text, to.Label.TextStyle.Font, to.Label.TextStyle.Color = a.Label, face(fontSize), Ink
		to.Label.Padding, to.Padding = 3, 0
		to.Color, to.Width, to.Tick.Color, to.Tick.Width, to.Tick.Length = Grey, 0.6, Grey, 0.6, 3
		to.Tick.Label.Font, to.Tick.Label.Color = face(fontSize-1), Ink
		to.Tick.Marker = plot.ConstantTicks(a.ticks(to.Min, to.Max, length, horizontal))
	}
	height -= s.foot
	s.Y.Label = wrap(s.Y.Label, fontSize, height)
	set(&out.X, s.X, xs, s.across+10, true)
	set(&out.Y, s.Y, ys, height, false)
	if label := &out.X.Tick.Label; s.upright {
		label.Rotation, label.XAlign, label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	}
	out.Add(painter{s.Panel, s.text})
	return out
}
