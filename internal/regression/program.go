package regression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/stan"
)

// A lines is the body of a block of Stan.
type lines []string

func (l *lines) add(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

// A program is Stan being written, with its data. No text of the user's enters
// it but through [comment].
type program struct {
	*Model
	rows   []int
	values stan.Values
	named  map[*float64]string // the matrices of rows, by their first element

	functions, data, parameters, transformed, predictors, priors, likelihood, generated lines
}

// Program returns the model as Stan, and its data for the given rows of the
// design: all if nil. The parameters mean the same whatever the rows, so with
// none the program is the normalised prior.
func (m *Model) Program(rows []int) (source string, data stan.Values) {
	p := m.write(rows)
	return p.source(), p.values
}

func (m *Model) write(rows []int) *program {
	if rows == nil {
		rows = subset.Sequence(len(m.y))
	}
	p := &program{Model: m, rows: rows, values: stan.Values{}, named: map[*float64]string{}}
	p.response()
	for _, s := range m.auxPrior {
		if s != nil {
			p.scalar(s.name, s, "")
		}
	}
	for i := range m.Parts {
		p.scales(i)
		p.coefficients(i)
	}
	for i := range m.Parts {
		p.effects(i)
		p.predictor(i)
	}
	p.observations()
	return p
}

func (p *program) source() string {
	var b strings.Builder
	fmt.Fprintf(&b, "// %s, written by occam. Every density is normalised.\n", p.Title())
	for _, block := range []struct {
		name string
		body lines
	}{
		{"functions", p.functions}, {"data", p.data}, {"parameters", p.parameters}, {"transformed parameters", p.transformed},
		{"model", slices.Concat(p.predictors, p.priors, p.likelihood)}, {"generated quantities", p.generated},
	} {
		if len(block.body) > 0 {
			fmt.Fprintf(&b, "%s {\n  %s\n}\n", block.name, strings.ReplaceAll(strings.Join(block.body, "\n"), "\n", "\n  "))
		}
	}
	return b.String()
}

// comment quotes labels in a remark that ends with its line.
func comment(labels ...string) string {
	const most, longest = 8, 60
	var quoted []string
	for _, label := range labels[:min(most, len(labels))] {
		quoted = append(quoted, fmt.Sprintf("%+.*q", longest, label))
	}
	if len(labels) > most {
		quoted = append(quoted, "...")
	}
	return " // " + strings.Join(quoted, ", ")
}

// datum declares a variable of the data block, and gives its value.
func (p *program) datum(kind, name string, v stan.Value, remark string) {
	p.data.add("%s %s;%s", kind, name, remark)
	p.values[name] = v
}

// columns declares a matrix with a row for each of the design's, and returns its
// name. The classes of a categorical model may share one.
func (p *program) columns(name string, x linalg.Matrix, remark string) string {
	if earlier, ok := p.named[&x.Data[0]]; ok {
		return earlier
	}
	cells := make([]float64, 0, len(p.rows)*x.Cols)
	for _, row := range p.rows {
		cells = append(cells, x.Row(row)...)
	}
	p.datum(fmt.Sprintf("matrix[N, %d]", x.Cols), name, stan.Reals(cells, len(p.rows), x.Cols), remark)
	p.named[&x.Data[0]] = name
	return name
}

// constants declares a matrix of other data, and returns its name.
func (p *program) constants(name string, x linalg.Matrix, remark string) string {
	p.datum(fmt.Sprintf("matrix[%d, %d]", x.Rows, x.Cols), name, stan.Reals(x.Clone().Data, x.Rows, x.Cols), remark)
	return name
}

// numbers declares a vector of other data, and returns its name.
func (p *program) numbers(name string, x []float64, remark string) string {
	p.datum(fmt.Sprintf("vector[%d]", len(x)), name, stan.Reals(x), remark)
	return name
}

// define adds a function, once.
func (p *program) define(function string) {
	if !slices.Contains(p.functions, function) {
		p.functions = append(p.functions, function)
	}
}

func (p *program) reals(x []float64) stan.Value { return stan.Reals(subset.Pick(x, p.rows)) }

func ints[T int | int8 | float64](x []T, rows []int, shift int) stan.Value {
	n := make([]int, len(rows))
	for i, row := range rows {
		n[i] = int(x[row]) + shift
	}
	return stan.Ints(n)
}

// bounds returns the <lower=…, upper=…> of some parameters, or "".
func bounds(slots ...*slot) string {
	var parts []string
	for side, name := range []string{"lower", "upper"} {
		var texts []string
		for _, s := range slots {
			texts = append(texts, number([]float64{s.lower, s.upper}[side]))
		}
		if len(slices.Compact(slices.Clone(texts))) > 1 {
			parts = append(parts, name+"=["+strings.Join(texts, ", ")+"]'")
		} else if !strings.HasSuffix(texts[0], "infinity()") {
			parts = append(parts, name+"="+texts[0])
		}
	}
	if parts == nil {
		return ""
	}
	return "<" + strings.Join(parts, ", ") + ">"
}

func (p *program) scalar(name string, s *slot, remark string) {
	p.parameters.add("real%s %s;%s", bounds(s), name, remark)
	p.priors.add("target += %s;", s.increment(name, 1))
}

func (p *program) vector(name string, slots []*slot, remark string) {
	p.parameters.add("vector%s[%d] %s;%s", bounds(slots...), len(slots), name, remark)
	if s := slots[0]; !slices.ContainsFunc(slots, func(t *slot) bool { return t.prior != s.prior || t.lower != s.lower }) {
		p.priors.add("target += %s;", s.increment(name, len(slots)))
		return
	}
	for k, s := range slots {
		p.priors.add("target += %s;", s.increment(indexed(name, k), 1))
	}
}
