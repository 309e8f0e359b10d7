// Package code writes a readable Stan program together with its data. No text of
// the user's enters a program but through [Comment].
package code

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/stan"
)

// Lines is the body of a block of Stan.
type Lines []string

// Add appends a statement or a declaration.
func (l *Lines) Add(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

// A Program is Stan being written for some rows of a design. Its parameters must
// mean the same whatever the rows, and every density must be normalised.
type Program struct {
	Rows   []int       // of the design; the program knows their count as N
	Values stan.Values // of the data block

	Parameters, Transformed, Generated Lines
	// The model block, in order. A maximum of the likelihood leaves out Priors, so
	// the density of what it integrates out belongs in Predictors.
	Predictors, Priors, Likelihood Lines

	functions, data  Lines
	scalars, derived []string            // the names that [Program.Scalar] and [Program.Derive] were given
	named            map[*float64]string // the matrices of rows, by their first element
}

// New returns a program that has only N.
func New(rows []int) *Program {
	p := &Program{Rows: rows, Values: stan.Values{}, named: map[*float64]string{}}
	p.Datum("int<lower=0>", "N", stan.Int(len(rows)), "")
	return p
}

// Source returns the program's text.
func (p *Program) Source(title string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "// %s, written by occam. Every density is normalised.\n", title)
	for _, block := range []struct {
		name string
		body Lines
	}{
		{"functions", p.functions}, {"data", p.data}, {"parameters", p.Parameters}, {"transformed parameters", p.Transformed},
		{"model", slices.Concat(p.Predictors, p.Priors, p.Likelihood)}, {"generated quantities", p.Generated},
	} {
		if len(block.body) > 0 {
			fmt.Fprintf(&b, "%s {\n  %s\n}\n", block.name, strings.ReplaceAll(strings.Join(block.body, "\n"), "\n", "\n  "))
		}
	}
	return b.String()
}

// Define adds a function, once.
func (p *Program) Define(function string) {
	if !slices.Contains(p.functions, function) {
		p.functions = append(p.functions, function)
	}
}

// Scalar records that a real of that name is declared.
func (p *Program) Scalar(name string) { p.scalars = append(p.scalars, name) }

// HasScalar reports whether [Program.Scalar] was given the name.
func (p *Program) HasScalar(name string) bool { return slices.Contains(p.scalars, name) }

// Derive defines, as a transformed parameter, what would usually be a parameter.
func (p *Program) Derive(kind, name, value, remark string) {
	p.Transformed.Add("%s %s = %s;%s", kind, name, value, remark)
	p.derived = append(p.derived, name)
}

// Derived reports whether a variable, or the element that is named, is from
// [Program.Derive]. No parameter's declaration can refer to it.
func (p *Program) Derived(name string) bool {
	name, _, _ = strings.Cut(name, "[")
	return slices.Contains(p.derived, name)
}

// Datum declares a variable of the data block, once, and returns its name.
func (p *Program) Datum(kind, name string, v stan.Value, remark string) string {
	if _, declared := p.Values[name]; !declared {
		p.data.Add("%s %s;%s", kind, name, remark)
		p.Values[name] = v
	}
	return name
}

// Column declares a vector with an element for each row of the design, and returns its name.
func (p *Program) Column(name string, x []float64, remark string) string {
	return p.Datum("vector[N]", name, p.Reals(x), remark)
}

// Columns declares a matrix with a row for each of the design's, and returns its
// name, which is an earlier one if the classes of a categorical model share it.
func (p *Program) Columns(name string, x linalg.Matrix, remark string) string {
	if earlier, ok := p.named[&x.Data[0]]; ok {
		return earlier
	}
	cells := make([]float64, 0, len(p.Rows)*x.Cols)
	for _, row := range p.Rows {
		cells = append(cells, x.Row(row)...)
	}
	p.named[&x.Data[0]] = name
	return p.Datum(fmt.Sprintf("matrix[N, %d]", x.Cols), name, stan.Reals(cells, len(p.Rows), x.Cols), remark)
}

// Constants declares a matrix of other data, and returns its name.
func (p *Program) Constants(name string, x linalg.Matrix, remark string) string {
	return p.Datum(fmt.Sprintf("matrix[%d, %d]", x.Rows, x.Cols), name, stan.Reals(x.Clone().Data, x.Rows, x.Cols), remark)
}

// Numbers declares a vector of other data, and returns its name.
func (p *Program) Numbers(name string, x []float64, remark string) string {
	return p.Datum(fmt.Sprintf("vector[%d]", len(x)), name, stan.Reals(x), remark)
}

// Reals returns the program's rows of a column.
func (p *Program) Reals(x []float64) stan.Value { return stan.Reals(subset.Pick(x, p.Rows)) }

// Ints returns some rows of a column, each plus shift.
func Ints[T int | int8 | float64](x []T, rows []int, shift int) stan.Value {
	n := make([]int, len(rows))
	for i, row := range rows {
		n[i] = int(x[row]) + shift
	}
	return stan.Ints(n)
}

// Comment quotes labels in a remark that ends with its line.
func Comment(labels ...string) string {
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

// Number writes x so that Stan reads it back exactly, and never as too large an int.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return "positive_infinity()"
	case math.IsInf(x, -1):
		return "negative_infinity()"
	case size == 0 || size >= 1e-5 && size < 1e9:
		return strconv.FormatFloat(x+0, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

// Indexed returns the name of an element, for indices from 0.
func Indexed(name string, indices ...int) string {
	texts := make([]string, len(indices))
	for i, index := range indices {
		texts[i] = strconv.Itoa(index + 1)
	}
	return name + "[" + strings.Join(texts, ",") + "]"
}
