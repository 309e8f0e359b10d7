package chart

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/occam-bayes/occam/table"
)

// SVG returns the figure as an svg element, whose text is text.
func (f Figure) SVG() string {
	l := f.layout(plain)
	c := &measured{Canvas: vgsvg.New(l.size())}
	l.draw(c)
	var out strings.Builder
	_, _ = c.WriteTo(&out) // a Builder cannot fail
	_, element, _ := strings.Cut(out.String(), "<svg")
	return "<svg" + c.fitted(element)
}

const maxPixels = 100e6

// PNG writes the figure, and reports whether the font lacked any of its letters.
func (f Figure) PNG(w io.Writer) (lacking bool, err error) {
	l, dpi := f.layout(spelt(&lacking)), cmp.Or(f.DPI, 192)
	width, height := l.size()
	if x, y := width.Dots(float64(dpi)), height.Dots(float64(dpi)); x*y > maxPixels || min(x, y) < 1 {
		return false, fmt.Errorf("the picture would be %.0f × %.0f pixels, and the limit is from 1 to %.0f million; change its size or --dpi, or write a PDF", x, y, maxPixels/1e6)
	}
	c := vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))}
	l.draw(c)
	var b bytes.Buffer
	if _, err = c.WriteTo(&b); err == nil {
		_, err = w.Write(withResolution(b.Bytes(), dpi))
	}
	return lacking, err
}

// withResolution adds the pHYs chunk, by which a PNG has a size on paper.
func withResolution(png []byte, dpi int) []byte {
	const header = 33 // the signature and IHDR
	order, perMetre := binary.BigEndian, uint32(math.Round(float64(dpi)/0.0254))
	chunk := append(order.AppendUint32(order.AppendUint32([]byte("\x00\x00\x00\x09pHYs"), perMetre), perMetre), 1)
	return slices.Insert(png, header, order.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))...)
}

// PDF is [Figure.PNG] for a PDF file.
func (f Figure) PDF(w io.Writer) (lacking bool, err error) {
	l := f.layout(spelt(&lacking))
	c := outlined{vgpdf.New(l.size())}
	l.draw(c)
	_, err = c.WriteTo(w)
	return lacking, err
}

var shapeNames = [...]string{Line: "line", Points: "point", Band: "band", Boxes: "box", Segments: "segment", Labels: "text", Vertical: "vertical", Horizontal: "horizontal"}

// Table returns a row for each mark. Its label is its text, or the name of its place on an axis.
func (f Figure) Table() (*table.Table, error) {
	var (
		panels, series, marks, labels []string
		numbers                       [4][]float64
	)
	for n, p := range f.Panels {
		panel := strconv.Itoa(n + 1)
		if title := cmp.Or(p.Title, p.X.Label); title != "" {
			panel += ": " + title
		}
		for _, l := range p.Layers {
			for i := range max(len(l.X), len(l.Y)) {
				var at [4]float64
				for j, values := range [...][]float64{l.X, l.Y, l.X2, l.Y2} {
					if at[j] = math.NaN(); i < len(values) {
						at[j] = values[i]
					}
					numbers[j] = append(numbers[j], at[j])
				}
				label := cmp.Or(p.Y.name(at[1]), p.X.name(at[0]))
				if l.Shape == Labels {
					label = l.Text[i]
				}
				panels, series = append(panels, panel), append(series, cmp.Or(l.Role, l.Name))
				marks, labels = append(marks, shapeNames[l.Shape]), append(labels, label)
			}
		}
	}
	return table.New(table.Strings("panel", panels), table.Strings("series", series), table.Strings("mark", marks), table.Strings("label", labels),
		table.Numbers("x", numbers[0]), table.Numbers("y", numbers[1]), table.Numbers("x2", numbers[2]), table.Numbers("y2", numbers[3]))
}

// name returns that of the nearest place, or "".
func (a Axis) name(x float64) string {
	if x = math.Round(x); x >= 0 && x < float64(len(a.Names)) {
		return a.Names[int(x)]
	}
	return ""
}
