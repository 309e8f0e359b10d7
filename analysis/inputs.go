package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/table"
)

// An Input is a column that predicts.
type Input struct {
	Name string
	// Levels has the baseline first. It is nil for a number, unless that is only 0 and 1.
	Levels    []string
	Low, High float64 // of a number, in the rows
}

// Inputs lists the columns that [Effects] does by default. Nil rows mean the fitted ones.
func Inputs(f *fit.Fit, rows *table.Table) ([]Input, error) {
	s, err := newStudy(context.Background(), f, Question{Rows: rows})
	if err != nil {
		return nil, err
	}
	var inputs []Input
	for _, in := range s.inputs {
		if in.Predicts {
			shown := Input{Name: in.Name, Levels: in.compared()}
			if x := in.numbers(); len(x) > 0 {
				shown.Low, shown.High = slices.Min(x), slices.Max(x)
			}
			inputs = append(inputs, shown)
		}
	}
	return inputs, nil
}

// An input is a column that the model reads.
type input struct {
	formula.Input
	column *table.Column // in the rows as they were given, or nil
}

// numbers returns the cells of a column that is no factor, but for the missing ones.
func (in input) numbers() []float64 {
	if in.column == nil || in.Levels != nil {
		return nil
	}
	x, _ := in.column.Numbers() // text has none
	return slices.DeleteFunc(slices.Clone(x), math.IsNaN)
}

// compared returns the values that an effect is between, or nil if it is a slope.
func (in input) compared() []string {
	switch x := in.numbers(); {
	case in.Levels != nil || in.column == nil:
		return in.Levels
	case len(x) == 0 || in.column.Kind() == table.Bool:
		levels, _ := in.column.Levels()
		return levels
	case !slices.ContainsFunc(x, func(x float64) bool { return x != 0 && x != 1 }):
		return []string{"0", "1"}
	}
	return nil
}

// input returns the model's column of that name.
func (s *study) input(name string) (input, error) {
	var names []string
	for _, in := range s.inputs {
		if in.Name == name {
			return in, nil
		}
		names = append(names, in.Name)
	}
	near := spell.Nearest(name, names)
	if nodes, err := expr.Parse(name, expr.Plain); near == "" && err == nil { // a term, such as log(x)
		if inner := nodes[0].Names(); len(inner) == 1 && slices.Contains(names, inner[0]) {
			near = inner[0]
		}
	}
	if near != "" {
		return input{}, fmt.Errorf("the model does not use a column %q; did you mean %q?", name, near)
	} else if names == nil {
		return input{}, fmt.Errorf("the model does not use a column %q, or any other", name)
	}
	return input{}, fmt.Errorf("the model does not use a column %q; it uses %s", name, spell.List(names))
}

// A value is one that a column can be set to.
type value struct {
	Label
	cell *table.Column
}

// curvePoints is how many values "range" stands for.
const curvePoints = 25

// values reads those that a user gave for a column.
func (in input) values(texts []string) (values []value, err error) {
	for _, comma := range []string{", ", ","} { // one label, whose comma was not quoted
		if whole := strings.Join(texts, comma); slices.Contains(in.Levels, whole) && !slices.Contains(in.Levels, texts[0]) {
			texts = []string{whole}
		}
	}
	for _, text := range texts {
		some, err := in.sequence(text)
		if some == nil && err == nil {
			some = make([]value, 1)
			some[0], err = in.value(text)
		}
		if err != nil {
			return nil, err
		}
		values = append(values, some...)
	}
	return values, nil
}

// sequence reads FROM:TO:STEP, or range. It returns nil for any other text.
func (in input) sequence(text string) (values []value, _ error) {
	if in.Levels != nil || in.Groups && !in.Predicts || in.column != nil && len(in.numbers()) == 0 {
		return nil, nil
	}
	var ends []float64
	for part := range strings.SplitSeq(text, ":") {
		if x, err := strconv.ParseFloat(strings.TrimSpace(part), 64); err == nil {
			ends = append(ends, x)
		}
	}
	kind, x := table.Number, in.numbers()
	if text == "range" && len(x) > 0 {
		kind, ends = in.column.Kind(), []float64{slices.Min(x), slices.Max(x), (slices.Max(x) - slices.Min(x)) / (curvePoints - 1)}
		if ends[2] == 0 {
			ends[2] = 1
		}
	} else if len(ends) != 3 || strings.Count(text, ":") != 2 {
		return nil, nil
	}
	steps := math.Floor((ends[1]-ends[0])/ends[2] + 1e-9)
	if !(steps >= 0 && steps < maxLines) || !finite.All(ends) {
		return nil, fmt.Errorf("%s is not FROM:TO:STEP with from 1 to %d values", text, maxLines)
	}
	for k := range int(steps) + 1 {
		x := ends[0] + float64(k)*ends[2]
		if math.Abs(x) < 1e-9*math.Abs(ends[2]) {
			x = 0
		}
		x = min(max(x, min(ends[0], ends[1])), max(ends[0], ends[1]))
		values = append(values, number(in.Name, kind, x))
	}
	return values, nil
}

func number(name string, kind table.Kind, x float64) value {
	v := value{Label{name, short(x), x}, table.Values(name, kind, []float64{x})}
	if kind == table.Date {
		v.Value = v.cell.Label(0)
	}
	return v
}

// value reads one. Where the rows have that label, it is their own cell, and so is read as they are.
func (in input) value(text string) (v value, err error) {
	v.Label = Label{in.Name, text, math.NaN()}
	var labels []string
	var codes []int32
	isText := in.column != nil && in.column.Kind() == table.Text
	if in.column != nil && (in.Levels != nil || in.Groups || len(in.numbers()) == 0) {
		labels, codes = in.column.Levels()
	}
	if at := slices.Index(labels, text); at >= 0 {
		v.cell = pick(in.column, []int{slices.Index(codes, int32(at))})
	} else if v.cell, err = table.Parse(in.Name, []string{text}, table.Settings{Decimal: "point"}); err != nil || isText || v.cell.Missing(0) {
		v.cell = table.Strings(in.Name, []string{text})
	}
	x, err := v.cell.Numbers()
	if err == nil && v.cell.Kind() != table.Bool {
		v.Number = x[0]
	}
	known := in.Levels
	if known == nil && (isText || in.Groups && !in.Predicts) {
		known = labels
	}
	if _, unseen := v.cell.Match(known, false); known != nil && (text == "" || len(unseen) > 0) && !in.isTruth(v.cell) && !slices.Contains(labels, text) {
		if near := spell.Nearest(text, known); near != "" && math.IsNaN(v.Number) {
			return v, fmt.Errorf("%s has no level %q; did you mean %q?", in.Name, text, near)
		}
		return v, fmt.Errorf("%s has no level %q; its levels are %s", in.Name, text, spell.List(known))
	}
	switch {
	case known != nil || in.column == nil:
	case in.column.Kind() == table.Date && v.cell.Kind() != table.Date:
		return v, fmt.Errorf("%s holds dates, and %q is not one; write it as 2024-12-31", in.Name, text)
	case err != nil || !finite.Is(x[0]) || v.cell.Kind() == table.Date && in.column.Kind() != table.Date:
		return v, fmt.Errorf("%s holds numbers, and %q is not one; give numbers with commas between, FROM:TO:STEP, or range", in.Name, text)
	}
	return v, nil
}

// isTruth reports whether a cell is true or false, in whatever spelling, and the column is too.
func (in input) isTruth(cell *table.Column) bool {
	return cell.Kind() == table.Bool && (in.column == nil || in.column.Kind() == table.Bool)
}
