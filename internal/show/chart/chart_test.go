package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

func TestAnAxisSpansWhatCanBeDrawn(t *testing.T) {
	for name, c := range map[string]struct {
		axis      Axis
		values    []float64
		low, high float64
	}{
		"finite values": {Axis{}, []float64{0, math.NaN(), 25, math.Inf(1)}, -1, 26},
		"none":          {Axis{}, nil, 0, 1},
		"a constant":    {Axis{}, []float64{50, 50}, 45, 55},
		"from zero":     {Axis{FromZero: true}, []float64{20, 25}, 0, 26},
		"logarithms":    {Axis{Scale: Log}, []float64{-1, 0, 1, 1e25}, -1, 26},
		"given ends":    {Axis{Min: 2, Max: 3}, []float64{9}, 2, 3},
	} {
		low, high := c.axis.span([][]float64{c.values})
		reftest.Near(t, name+": low", low, c.low, 1e-12)
		reftest.Near(t, name+": high", high, c.high, 1e-12)
	}
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	for _, c := range []struct {
		scale     Scale
		low, high float64
		want      string
	}{
		{Linear, -0.05, 1.05, "0 0.2 0.4 0.6 0.8 1.0"},
		{Linear, 1999.95, 2000.65, "2000.0 2000.2 2000.4 2000.6"},
		{Whole, 0.9, 3.1, "1 2 3"},
		{Log, -1.1, 2.1, "0.1 1 10 100"},
		{Dates, 19722.5, 19724.5, "2024-01-01 2024-01-02"},
		{Unmarked, 0, 1, ""},
	} {
		var labels []string
		for _, tick := range (Axis{Scale: c.scale}).ticks(c.low, c.high, 240, true) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("from %g to %g the ticks are %q, want %q", c.low, c.high, got, c.want)
		}
	}
}

func titled(title string) Figure {
	line := Layer{X: []float64{1, 2, 3, 4}, Y: []float64{1, math.NaN(), 2, 3}, Colour: Main}
	return Figure{Panels: []Panel{{Title: title, Layers: []Layer{line}}}}
}

func TestTextStaysText(t *testing.T) {
	const title = `a < b & "c" </text>`
	svg, texts := titled(title).SVG(), []string{}
	for d := xml.NewDecoder(strings.NewReader(svg)); d.InputOffset() < int64(len(svg)); {
		if text, ok := reftest.Must(d.Token()).(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	if !slices.Contains(texts, title) || strings.Contains(svg, "NaN") {
		t.Errorf("the picture is %s", svg)
	}
}

func TestAPictureSaysWhenItLacksLetters(t *testing.T) {
	for title, want := range map[string]bool{"Zoë": false, "東京": true} {
		var b bytes.Buffer
		if lacking := reftest.Must(titled(title).PNG(&b)); lacking != want {
			t.Errorf("%s: lacking is %v", title, lacking)
		}
		if size := reftest.Must(png.DecodeConfig(&b)); size.Width < 2*Width {
			t.Errorf("%s is %d pixels wide", title, size.Width)
		}
	}
}
