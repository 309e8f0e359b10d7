// Package data reads the data files of Stan programs: JSON and R dump.
//
// A file is parsed without its program, and each variable is then read as the
// program declares it. A variable that no program could use, such as a string,
// is therefore an error only if it is read.
package data

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// maxDepth limits the nesting of brackets in a file.
const maxDepth = 100

// A Set holds the variables of one file. A nil Set is empty.
type Set struct {
	file string
	vars record
}

// A record is a file's variables or a tuple's fields.
type record map[string]*array

// An array is a rectangle of numbers or of tuples. A scalar has no dims.
type array struct {
	dims        []int
	numbers     []float64
	tuples      []record
	firstIsFast bool   // R's order; JSON runs the last index fastest
	fault       string // why it cannot be read, to follow the variable's name
}

func (r record) add(name string, a *array) {
	if r[name] != nil {
		a.fault = " is given twice; keep one"
	}
	r[name] = a
}

// Parse reads Stan JSON or, unless the text starts with a bracket, an R dump.
// The file's name is for messages.
func Parse(file string, src []byte) (*Set, error) {
	// A number is stored as its list grows, and again as a value. A name takes a map's entry.
	count := func(mark string) float64 { return float64(bytes.Count(src, []byte(mark))) }
	if err := memory.Afford(float64(len(src))/4+3*count(",")+8*count("{")+48*count(":"), "reading "+file, "give the program less data"); err != nil {
		return nil, err
	}
	src, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	s := &scanner{src: src}
	var vars record
	if text := bytes.TrimSpace(src); len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		vars = s.jsonFile()
	} else {
		vars = s.dumpFile()
	}
	if s.fault != "" {
		line, column := s.position()
		return nil, fmt.Errorf("%s:%d:%d: %s", file, line, column, s.fault)
	}
	return &Set{file, vars}, nil
}

// Has reports whether the file gives the variable.
func (s *Set) Has(name string) bool { return s != nil && s.vars[name] != nil }

// Names lists the file's variables in order.
func (s *Set) Names() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.vars))
}

// A Decl is a declared type with its sizes.
type Decl struct {
	Kind   value.Kind
	Shape  []int  // as in value.Container
	Fields []Decl // of a tuple
}

// String writes the declaration as a program does.
func (d Decl) String() string {
	dims := len(d.Shape) - d.Kind.Rank()
	s := d.Kind.String() + brackets(d.Shape[dims:])
	if d.Kind == value.Tuple {
		fields := make([]string, len(d.Fields))
		for i, field := range d.Fields {
			fields[i] = field.String()
		}
		s += "(" + strings.Join(fields, ", ") + ")"
	}
	if dims > 0 {
		return "array" + brackets(d.Shape[:dims]) + " " + s
	}
	return s
}

func (d Decl) isEmpty() bool { return slices.Contains(d.Shape, 0) }

// Read returns a variable as declared. One of size zero may be left out of the file.
func (s *Set) Read(name string, d Decl) (value.Value, error) {
	switch {
	case s.Has(name):
		v, err := s.vars[name].read(name, d)
		if err != nil {
			err = fmt.Errorf("%s: %w", s.file, err)
		}
		return v, err
	case d.isEmpty():
		return empty(d), nil
	case s == nil:
		return value.Value{}, fmt.Errorf("no data were given, but the program declares %v %s", d, name)
	}
	hint := ""
	if near := spell.Nearest(name, s.Names()); near != "" {
		hint = fmt.Sprintf("; is it the file's %q?", near)
	}
	return value.Value{}, fmt.Errorf("%s: %s is missing, but the program declares %v %s%s", s.file, name, d, name, hint)
}

func empty(d Decl) value.Value {
	return value.Value{Kind: d.Kind, Container: &value.Container{Shape: d.Shape}}
}

func (a *array) read(name string, d Decl) (value.Value, error) {
	want := d.Shape
	if d.Kind.IsComplex() {
		want = append(slices.Clip(want), 2)
	}
	count := len(a.numbers) + len(a.tuples)
	switch {
	case a.fault != "":
		return value.Value{}, fmt.Errorf("%s%s", name, a.fault)
	case count == 0 && d.isEmpty():
		return empty(d), nil
	case !a.fits(want) || (a.tuples != nil) != (d.Kind == value.Tuple):
		return value.Value{}, fmt.Errorf("%s is declared %v, but the file gives %s%s", name, d, a.describe(), a.advice(d))
	case d.Kind == value.Tuple:
		return a.readTuples(name, d)
	}

	v := make([]graph.Val, count)
	index, strides, at := make([]int, len(want)), strides(d), 0
	for _, x := range a.numbers {
		if d.Kind == value.Int && (x != math.Trunc(x) || math.Abs(x) > graph.MaxWhole) {
			return value.Value{}, notInt(name, index, x)
		}
		v[at] = graph.Const(x)
		for step := range want {
			k := len(want) - 1 - step
			if a.firstIsFast {
				k = step
			}
			at += strides[k]
			if index[k]++; index[k] < want[k] {
				break
			}
			at, index[k] = at-want[k]*strides[k], 0
		}
	}
	return value.Of(d.Kind, v, d.Shape...), nil
}

// fits lets a number and a list of one stand for each other, as they do in R.
func (a *array) fits(want []int) bool {
	single := func(dims []int) bool { return len(dims) == 0 || len(dims) == 1 && dims[0] == 1 }
	return slices.Equal(a.dims, want) || single(a.dims) && single(want)
}

// strides gives the step in a value's Data for each index that the file uses.
func strides(d Decl) []int {
	s := make([]int, len(d.Shape), len(d.Shape)+1)
	step := d.Kind.Width()
	for k := len(s) - 1; k >= 0; k-- {
		s[k], step = step, step*d.Shape[k]
	}
	if rows := len(s) - 2; d.Kind.Rank() == 2 {
		s[rows], s[rows+1] = d.Kind.Width(), d.Kind.Width()*d.Shape[rows]
	}
	return append(s, 1) // from a real part to its imaginary part
}

func notInt(name string, index []int, x float64) error {
	name += subscript(index)
	if x != math.Trunc(x) {
		return fmt.Errorf("%s is %v, but is declared int; correct it, or declare it real", name, x)
	}
	return fmt.Errorf("%s is %v, but an int lies between -%.0f and %.0[3]f; declare it real", name, x, graph.MaxWhole)
}

func (a *array) readTuples(name string, d Decl) (value.Value, error) {
	tuples := make([]value.Value, len(a.tuples))
	index := make([]int, len(d.Shape))
	for i, r := range a.tuples {
		for k, rest := len(index)-1, i; k >= 0; k-- {
			index[k], rest = rest%d.Shape[k], rest/d.Shape[k]
		}
		where := name + subscript(index)
		fields := make([]value.Value, len(d.Fields))
		for f, decl := range d.Fields {
			key := strconv.Itoa(f + 1)
			if r[key] == nil || len(r) != len(fields) {
				return value.Value{}, fmt.Errorf(`%s is a tuple, so its keys must be "1" to "%d", but they are: %s`,
					where, len(fields), spell.List(slices.Sorted(maps.Keys(r))))
			}
			var err error
			if fields[f], err = r[key].read(where+"."+key, decl); err != nil {
				return value.Value{}, err
			}
		}
		tuples[i] = value.OfTuple(fields...)
	}
	if len(d.Shape) == 0 {
		return tuples[0], nil
	}
	return value.Value{Kind: value.Tuple, Container: &value.Container{Shape: d.Shape, Fields: tuples}}, nil
}

func (a *array) describe() string {
	noun := "number"
	if a.tuples != nil {
		noun = "tuple"
	}
	switch {
	case len(a.dims) == 0:
		return "a single " + noun
	case slices.Contains(a.dims, 0):
		return "an empty array"
	}
	return fmt.Sprintf("an array of %ss with sizes %s", noun, brackets(a.dims))
}

func (a *array) advice(d Decl) string {
	switch {
	case d.Kind == value.Tuple && a.tuples == nil:
		return `; write a tuple in JSON as {"1": …, "2": …}`
	case d.Kind.IsComplex() && slices.Equal(a.dims, d.Shape):
		return "; write a complex number as [real, imaginary]"
	case len(a.dims) == 2 && a.dims[0] != a.dims[1] && slices.Equal(d.Shape, []int{a.dims[1], a.dims[0]}):
		return "; transpose it"
	}
	return ""
}

func brackets(sizes []int) string {
	if len(sizes) == 0 {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprint(sizes), " ", ", ")
}

// subscript writes indices that count from 0 as a program would.
func subscript(index []int) string {
	shifted := make([]int, len(index))
	for k, i := range index {
		shifted[k] = i + 1
	}
	return brackets(shifted)
}
