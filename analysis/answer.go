package analysis

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// An Answer is the result of [Means] or [Effects]. One of its lists is filled.
type Answer struct {
	Means   []Line `json:"means,omitempty"`
	Effects []Line `json:"effects,omitempty"`

	// Quantity is what was averaged, such as "probability that cured = yes".
	Quantity string `json:"quantity"`
	// About says in a sentence what was averaged, over which rows, and what was held.
	About string `json:"about"`
	// Response is the column whose values are on the scale of the means, or "".
	Response string `json:"response,omitempty"`
	// Groups is what was done with group effects, or "" if the model has none.
	Groups   Groups       `json:"groups,omitempty"`
	As       Measure      `json:"as,omitempty"` // of effects
	Interval fit.Interval `json:"interval"`     // of each line's Lower and Upper

	Warnings []string `json:"warnings"`

	// Rows are those that were averaged, before any column was set. Under
	// [Question.Balanced] they are those that the grid was made from.
	Rows   *table.Table `json:"-"`
	Chains int          `json:"-"` // of each line's draws

	skewed bool
}

// Lines returns the means, or the effects.
func (a *Answer) Lines() []Line {
	if a.Effects != nil {
		return a.Effects
	}
	return a.Means
}

// A Line is one mean or effect.
type Line struct {
	// Parameter has the numbers, with Lower and Upper, and all the labels as its name.
	fit.Parameter

	Of, Contrast string  // of an effect: the column, and "drug - placebo" or "slope"
	By           []Label // those of By, then of At, then any survival time as [Time]
	// Response and Class are set if the model has several, each with its line.
	Response, Class string

	// Positive is the probability that an effect is above 0, or a ratio above 1.
	// It is NaN for a mean, and without draws.
	Positive float64
	Draws    []float64 // chain after chain, or nil
}

// A Label is the value that a column has in a [Line].
type Label struct {
	Column, Value string
	Number        float64 // the value, or NaN if it is not one number
}

// Time is the column of the [Label] of a survival time.
const Time = "time"

// ByMedian reports whether medians stand for the lines. They do for ratios, and where
// a posterior is so skewed that its mean is outside its 90% interval.
func (a *Answer) ByMedian() bool { return a.As.isRatio() || a.skewed }

// Centre returns the number that stands for a line: its estimate, median or mean.
func (a *Answer) Centre(l Line) float64 {
	switch {
	case l.Basis == fit.Point:
		return l.Estimate
	case a.ByMedian():
		return l.Q50
	}
	return l.Mean
}

// name joins the line's labels, or returns the fallback if it has none.
func (l Line) name(fallback string) string {
	var parts []string
	if l.Of != "" {
		parts = append(parts, l.Of+": "+l.Contrast)
	}
	for _, label := range append(slices.Clip(l.By), Label{Column: "response", Value: l.Response}, Label{Column: "class", Value: l.Class}) {
		if label.Value != "" {
			parts = append(parts, label.Column+"="+label.Value)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), fallback)
}

// MarshalJSON writes the labels, and then the fields of a parameter.
func (l Line) MarshalJSON() ([]byte, error) {
	head := struct {
		Of       string            `json:"of,omitempty"`
		Contrast string            `json:"contrast,omitempty"`
		By       map[string]string `json:"by"`
		Response string            `json:"response,omitempty"`
		Class    string            `json:"class,omitempty"`
		Positive *fit.Number       `json:"probability_positive,omitempty"`
	}{Of: l.Of, Contrast: l.Contrast, By: map[string]string{}, Response: l.Response, Class: l.Class}
	for _, label := range l.By {
		head.By[label.Column] = label.Value
	}
	if l.Of != "" && l.Draws != nil {
		head.Positive = new(fit.Number(l.Positive))
	}
	labels, err := json.Marshal(head)
	if err != nil {
		return nil, err
	}
	numbers, err := json.Marshal(l.Parameter)
	return bytes.Join([][]byte{labels[:len(labels)-1], bytes.TrimPrefix(numbers, []byte("{"))}, []byte(",")), err
}
