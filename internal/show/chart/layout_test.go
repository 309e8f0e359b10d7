package chart

import (
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
)

// A reader keeps the letters that fall within its page.
type reader struct {
	recorder.Canvas
	page    vg.Point
	turned  bool
	letters string
}

func (r *reader) Rotate(float64) { r.turned = true }
func (r *reader) Pop()           { r.turned = false }

func (r *reader) FillString(f font.Face, at vg.Point, s string) {
	along, across := r.page.X, r.page.Y
	if r.turned {
		along, across, at.Y = across, along, -at.Y
	}
	if at.X >= 0 && at.X+f.Width(s) <= along && at.Y >= 0 && at.Y <= across {
		r.letters += strings.ReplaceAll(s, " ", "")
	}
}

func TestNoLabelIsCut(t *testing.T) {
	long := func(name string) string {
		return name + strings.Repeat(" of a weekly telephone call", 3) + strings.Repeat("_", 9) + strings.Repeat("W", 40)
	}
	for _, size := range [][2]float64{{0, 0}, {241, 0}, {241, 120}, {60, 60}, {900, 200}} {
		p := Panel{Title: long("panel"), X: Axis{Label: long("x"), Names: []string{long("a"), long("b")}}, Y: Axis{Label: long("y"), Names: []string{long("c"), long("d")}},
			Layers: []Layer{{X: []float64{0, 1}, Y: []float64{0, 1}, Name: long("key")}}}
		l := Figure{Title: long("figure"), Panels: []Panel{p}, Width: size[0], Height: size[1]}.layout(plain)
		r := &reader{}
		r.page.X, r.page.Y = l.size()
		l.draw(r)
		for name := range strings.FieldsSeq("figure panel x y a b c d key") {
			if !strings.Contains(r.letters, strings.ReplaceAll(long(name), " ", "")) {
				t.Errorf("at %v the label %s is not whole on the page", size, name)
			}
		}
	}
}

func TestDatesAreMarkedByTheCalendar(t *testing.T) {
	ticks := Axis{Scale: Dates}.ticks(18200, 19200, 150, true) // from October 2019 to July 2022
	if len(ticks) != 3 || ticks[0].Label != "2020" || ticks[0].Value != 18262 {
		t.Errorf("the ticks are %v", ticks)
	}
}
