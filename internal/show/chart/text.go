package chart

import (
	"fmt"
	"image/color"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// face is Liberation Sans, which has Arial's widths.
func face(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func textStyle(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: face(size), Handler: plot.DefaultTextHandler}
}

// A lettering prepares users' text for a format.
type lettering func(string) string

// plain replaces what XML forbids, and what would break or reorder a line.
func plain(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	}, s)
}

// spelt is [plain], and writes a letter that the font lacks by its number.
func spelt(lacking *bool) lettering {
	glyphs := font.DefaultCache.Lookup(face(fontSize), fontSize).Face
	return func(s string) string {
		var out strings.Builder
		for _, r := range plain(s) {
			if index, err := glyphs.GlyphIndex(nil, r); err == nil && index != 0 {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "‹%X›", r)
				*lacking = true
			}
		}
		return out.String()
	}
}

func measure(s string, size float64) float64 {
	return textStyle(vg.Length(size), Ink).Width(s).Points()
}

func lines(s string) float64 { return float64(strings.Count(s, "\n") + 1) }

// wrap breaks text into lines no wider than room: after a space or a sign if it
// can, and otherwise within a word.
func wrap(s string, size, room float64) string {
	var out []string
	for rest := []rune(s); len(rest) > 0; {
		end, used := 0, 0.0
		for ; end < len(rest); end++ {
			if used += measure(string(rest[end]), size); used > room && end > 0 && rest[end] != ' ' {
				break
			}
		}
		for k := end; end < len(rest) && k > end/3; k-- {
			if strings.ContainsRune(breaks, rest[k-1]) {
				end = k
				break
			}
		}
		out, rest = append(out, strings.TrimRight(string(rest[:end]), " ")), rest[end:]
	}
	return strings.Join(out, "\n")
}

const breaks = " _:=,/[("

// measured notes the width that the layout gave to each label.
type measured struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (c *measured) FillString(f font.Face, at vg.Point, s string) {
	c.Canvas.FillString(f, at, s)
	c.widths = append(c.widths, f.Width(s))
}

// fitted holds each label of the canvas's SVG to its width, in whatever font the reader has.
func (c *measured) fitted(svg string) string {
	parts := strings.Split(strings.ReplaceAll(svg, "font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;",
		"font-family:Liberation Sans,Arial,sans-serif;white-space:pre;"), "<text ")
	for i, width := range c.widths {
		parts[i+1] = fmt.Sprintf(`textLength="%.2f" lengthAdjust="spacingAndGlyphs" %s`, width.Points(), parts[i+1])
	}
	return strings.Join(parts, "<text ")
}

// outlined draws text as shapes, since the PDF canvas has only a one-byte code page.
type outlined struct{ vg.CanvasWriterTo }

// SetColor keeps the PDF canvas from darkening a faded colour: it takes the
// premultiplied channels for plain ones.
func (c outlined) SetColor(shade color.Color) {
	c.CanvasWriterTo.SetColor(color.RGBA(color.NRGBAModel.Convert(shade).(color.NRGBA)))
}

func (c outlined) FillString(f font.Face, at vg.Point, s string) {
	var (
		buffer sfnt.Buffer
		path   vg.Path
	)
	em := fixed.Int26_6(f.Face.UnitsPerEm())
	for i, r := range s {
		origin := at.Add(vg.Point{X: f.Width(s[:i])})
		place := func(p fixed.Point26_6) vg.Point {
			return origin.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(f.Font.Size / vg.Length(em)))
		}
		index, _ := f.Face.GlyphIndex(&buffer, r)
		segments, _ := f.Face.LoadGlyph(&buffer, index, em, nil)
		var last vg.Point
		for _, segment := range segments {
			to := place(segment.Args[0])
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(to)
			case sfnt.SegmentOpLineTo:
				path.Line(to)
			default: // TrueType curves are quadratic, and PDF's cubic
				control := to.Scale(2.0 / 3)
				to = place(segment.Args[1])
				path.CubeTo(control.Add(last.Scale(1.0/3)), control.Add(to.Scale(1.0/3)), to)
			}
			last = to
		}
	}
	if path != nil {
		c.Fill(path)
	}
}
