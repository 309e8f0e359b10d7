package data

import (
	"fmt"
	"slices"
)

// NewSet returns an empty Set, for variables that come from no file. The name
// is for messages.
func NewSet(name string) *Set { return &Set{name, record{}} }

// Add adds a variable whose last index runs fastest. It keeps both slices.
func (s *Set) Add(name string, shape []int, numbers []float64) {
	a := &array{dims: shape, numbers: numbers}
	count := 1.0
	for _, size := range shape {
		count *= float64(size)
	}
	if count != float64(len(numbers)) || slices.ContainsFunc(shape, func(size int) bool { return size < 0 }) {
		a.fault = fmt.Sprintf(" has %d numbers, which do not fill its shape, %v", len(numbers), shape)
	}
	s.vars.add(name, a)
}

// Shape returns the sizes of a variable as its file gives it, or nil.
func (s *Set) Shape(name string) []int {
	if !s.Has(name) {
		return nil
	}
	return slices.Clone(s.vars[name].dims)
}
