package stan

import (
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/stan/data"
)

// Data gives the values of named variables: a program's data, or initial values
// of its parameters. It is a file's contents or [Values]. Nil holds nothing.
type Data interface {
	source() *data.Set
}

// ReadData reads a file in Stan's JSON format or R's dump format.
func ReadData(path string) (Data, error) {
	text, err := memory.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ParseData(path, text)
}

// ParseData is [ReadData] for a file's contents. The name appears in messages.
func ParseData(name string, text []byte) (Data, error) {
	set, err := data.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return file{set}, nil
}

type file struct{ set *data.Set }

func (f file) source() *data.Set { return f.set }

func sourceOf(d Data) *data.Set {
	if d == nil {
		return nil
	}
	return d.source()
}

// Values is [Data] held in Go values. Binding copies them. A variable of size
// zero may be left out.
type Values map[string]Value

func (vs Values) source() *data.Set {
	set := data.NewSet("stan.Values")
	for name, v := range vs {
		set.Add(name, v.shape, v.numbers())
	}
	return set
}

// A Value is a number, or a container of them. It fits any declaration of its
// shape: [Reals] is a vector, a row vector or an array, and whole numbers are
// ints. A complex number takes one more dimension, of size 2.
type Value struct {
	shape  []int
	reals  []float64
	ints   []int
	matrix mat.Matrix
}

func (v Value) numbers() []float64 {
	if v.matrix != nil && v.shape[0]*v.shape[1] > 0 {
		return mat.DenseCopyOf(v.matrix).RawMatrix().Data
	}
	numbers := v.reals
	for _, n := range v.ints {
		numbers = append(numbers, float64(n))
	}
	return numbers
}

// MarshalJSON writes the value in Stan's JSON format, so that [Values] encodes
// as a data file.
func (v Value) MarshalJSON() ([]byte, error) {
	set := data.NewSet("stan")
	set.Add("the value", v.shape, v.numbers())
	return set.JSON("the value")
}

// DataJSON returns, as a data file, the variables of d that the program declares.
func (p *Program) DataJSON(d Data) ([]byte, error) {
	return p.inner().DataJSON(sourceOf(d))
}

// Int returns a single integer.
func Int(n int) Value { return Value{ints: []int{n}} }

// Real returns a single number.
func Real(x float64) Value { return Value{reals: []float64{x}} }

// Ints returns a container of integers. With no shape it has one dimension;
// with one, the last index runs fastest.
func Ints(n []int, shape ...int) Value { return Value{shape: shapeOr(shape, len(n)), ints: n} }

// Reals returns a container of numbers. With no shape it has one dimension;
// with one, the last index runs fastest, so a matrix is given row by row.
func Reals(x []float64, shape ...int) Value { return Value{shape: shapeOr(shape, len(x)), reals: x} }

// Matrix returns a container with two dimensions.
func Matrix(m mat.Matrix) Value {
	rows, cols := m.Dims()
	return Value{shape: []int{rows, cols}, matrix: m}
}

func shapeOr(shape []int, n int) []int {
	if len(shape) == 0 {
		return []int{n}
	}
	return shape
}
