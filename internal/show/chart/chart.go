// Package chart draws panels of lines, points and boxes as SVG, PNG or PDF, in
// one style. It knows nothing of statistics.
package chart

import "image/color"

// A Figure is a grid of panels, filled row by row.
type Figure struct {
	Panels  []Panel
	Columns int // 0 means up to three
	// Joined panels line up, and must stay together.
	Joined bool

	Title string
	// Width and Height are in points. If one is 0 the panels decide it. The lettering
	// shrinks where it must to keep the other.
	Width, Height float64
	DPI           int // of a PNG; 0 is twice a screen's
}

// A Panel is one pair of axes. One with no layers is left blank.
type Panel struct {
	Title         string
	X, Y          Axis
	Layers        []Layer
	Width, Height float64 // in points; 0 is the usual size. Long labels add to the height.
}

// The usual size of a panel suits a phone's screen.
const (
	Width  = 320
	Height = 210
)

// Add appends layers, which are drawn in order.
func (p *Panel) Add(layers ...Layer) { p.Layers = append(p.Layers, layers...) }

// An Axis spans its panel's layers, unless Min is less than Max.
type Axis struct {
	Label    string
	Min, Max float64
	Names    []string // of the places 0, 1, …, if it is not a scale
	Scale    Scale
	FromZero bool
}

// A Scale says how an axis is marked.
type Scale uint8

// The scales.
const (
	Linear Scale = iota
	Whole        // at whole numbers only
	Log
	Dates    // days since 1970
	Unmarked // its units mean nothing to a reader
)

// A Layer is marks of one shape and colour. What is not finite is left out.
type Layer struct {
	Shape  Shape
	X, Y   []float64
	X2, Y2 []float64
	Text   []string
	Name   string // in the legend, if any
	Role   string // what its numbers are, for [Figure.Table]
	Colour color.NRGBA
	Size   float64 // the width of a line, or the radius of a point; 0 is usual
	Dashed bool
	Style  int // of a line's dashes or a point's outline; 0 is solid and round
}

// A Shape says how a layer's coordinates are drawn.
type Shape uint8

// The shapes.
const (
	Line       Shape = iota // through X, Y
	Points                  // at X, Y
	Band                    // from Y to Y2 along X
	Boxes                   // with corners X, Y and X2, Y2
	Segments                // from X, Y to X2, Y2
	Labels                  // Text, centred on X, Y
	Vertical                // lines at X
	Horizontal              // lines at Y
)

// Put appends a box or a segment.
func (l *Layer) Put(x, y, x2, y2 float64) {
	l.X, l.Y, l.X2, l.Y2 = append(l.X, x), append(l.Y, y), append(l.X2, x2), append(l.Y2, y2)
}

// At appends a point.
func (l *Layer) At(x, y float64) { l.X, l.Y = append(l.X, x), append(l.Y, y) }

// The colours with a meaning. The hues are those of Okabe and Ito (2008), which
// stay apart under every common colour blindness.
var (
	Ink   = color.NRGBA{0x22, 0x26, 0x2b, 0xff}
	Grey  = color.NRGBA{0x86, 0x8c, 0x94, 0xff}
	Paper = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	Main  = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Alarm = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
)

var hues = [...]color.NRGBA{Main, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, Alarm, Ink, {0xc9, 0xbd, 0x1f, 0xff}, Grey, {0x6b, 0x3f, 0x8f, 0xff}}

// Hues is the number of series that colour can tell apart.
const Hues = len(hues)

// Hue returns the colour of series i.
func Hue(i int) color.NRGBA { return hues[i%Hues] }

// Series returns a layer for series i, whose style tells it apart in grey print too.
func Series(i int, shape Shape) Layer { return Layer{Shape: shape, Colour: Hue(i), Style: i} }

// Faded returns c with an opacity from 0 to 1.
func Faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}
