// Package fit holds the result of fitting any of occam's models: its [Summary],
// its draws, its [Predictor], and the .occam file that stores them.
//
// Package occam makes fits, and loads them with their predictors.
package fit

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/posterior"
)

// A Fit is a fitted model of any kind. All of it is saved but Traits, Predictor and,
// unless [Input.Keep] says so, the data. Once made or loaded it is only read, and
// so is safe for concurrent use.
type Fit struct {
	Summary Summary `json:"summary"`
	Origin  Origin  `json:"origin"`
	Input   Input   `json:"input,omitzero"`

	// Traits come from the kind, and are zero after [Read].
	Traits Traits `json:"-"`

	// Source is the Stan program that was fitted, whether given or generated.
	Source string `json:"-"`
	// StanData is the text of a Stan program's data file, or nil if it is not at hand.
	StanData []byte `json:"-"`
	// Data describes the rows that were fitted, or is nil.
	Data *Data `json:"data,omitempty"`

	// Draws is the sample from the posterior, or nil.
	Draws *posterior.Draws `json:"-"`
	// Prior is a sample from the prior of some of the same variables, or nil.
	Prior *posterior.Draws `json:"-"`

	// Curves are what only the kind itself could compute for a plot.
	Curves []Curve `json:"curves,omitempty"`

	// State and Arrays hold what the kind's predictor is rebuilt from, and the
	// arrays that [LogPrior] and its neighbours name.
	State  json.RawMessage  `json:"state,omitempty"`
	Arrays map[string]Array `json:"-"`

	// Predictor is nil for a fit that cannot predict rows, and after [Read].
	Predictor Predictor `json:"-"`

	// Unchecked means that the fit's file had no checksum, and may have been edited.
	Unchecked bool `json:"-"`
}

// Origin records how a fit was made, and names files without their folders.
// Equal versions, kernels, specs and data give equal fits.
type Origin struct {
	Version string          `json:"version"`           // of occam
	Kernels string          `json:"kernels"`           // the instruction set that did the arithmetic
	Spec    json.RawMessage `json:"spec,omitempty"`    // an occam.Spec, which holds the seed
	Command []string        `json:"command,omitempty"` // the command line, if there was one
	Group   *Group          `json:"group,omitempty"`   // if it is one of the fits of occam fit --by
}

// A Group is the rows of a table that share the value of a column.
type Group struct {
	Column string `json:"column"`
	Key    string `json:"key"`
	// Fingerprint changes with the group's rows, the model and its settings.
	Fingerprint string `json:"fingerprint"`
}

// Names of the [Fit.Arrays] that mean the same for every kind.
const (
	LogPrior  = "log_prior" // of each draw
	ELPD      = "elpd"      // the leave-one-out log predictive density of each row scored
	ParetoK   = "pareto_k"  // the diagnostic of each ELPD
	LOORows   = "loo_rows"  // the number, from 1, of each row scored
	Variances = "variances" // along each principal component, largest first
)

// A Curve is a chart of lines, such as a lasso path or a network's loss.
type Curve struct {
	Name    string   `json:"name"` // of the plot: one lower-case word
	Title   string   `json:"title"`
	Reading string   `json:"reading"` // a sentence on how to read it
	XLabel  string   `json:"x_label"`
	YLabel  string   `json:"y_label"`
	LogX    bool     `json:"log_x,omitempty"`
	Mark    *Number  `json:"mark,omitempty"` // a chosen x, drawn as a vertical line
	Series  []Series `json:"series"`
}

// A Series is one line of a [Curve]. NaN leaves a gap.
type Series struct {
	Name string   `json:"name,omitempty"` // "" leaves it out of the legend
	X    []Number `json:"x"`
	Y    []Number `json:"y"`
	// Observed means that Y is the response in the fitted rows X, counted from 1.
	// It is then nil while the rows are not at hand.
	Observed bool `json:"observed,omitempty"`
}

// An Array is a block of numbers whose last index runs fastest.
type Array struct {
	Shape  []int
	Values []float64
}

// SetVector stores v, without copying it, under a name made of lower-case
// letters, digits and underscores.
func (f *Fit) SetVector(name string, v []float64) { f.setArray(name, Array{[]int{len(v)}, v}) }

// SetMatrix is [Fit.SetVector] for a matrix.
func (f *Fit) SetMatrix(name string, m *mat.Dense) {
	if raw := m.RawMatrix(); raw.Stride != raw.Cols {
		m = mat.DenseCopyOf(m)
	}
	raw := m.RawMatrix()
	f.setArray(name, Array{[]int{raw.Rows, raw.Cols}, raw.Data[:raw.Rows*raw.Cols]})
}

func (f *Fit) setArray(name string, a Array) {
	if f.Arrays == nil {
		f.Arrays = map[string]Array{}
	}
	f.Arrays[name] = a
}

// AnySize as a size given to [Fit.Vector] or [Fit.Matrix] accepts every size.
const AnySize = -1

// Vector returns the stored vector of that name, which must have n elements.
func (f *Fit) Vector(name string, n int) ([]float64, error) {
	a, err := f.array(name, n)
	return a.Values, err
}

// Matrix returns the stored matrix of that name, which must have that shape and
// not be empty. It shares the fit's memory.
func (f *Fit) Matrix(name string, rows, cols int) (*mat.Dense, error) {
	a, err := f.array(name, rows, cols)
	if err != nil {
		return nil, err
	}
	if len(a.Values) == 0 {
		return nil, fmt.Errorf("%w: its array %q is empty", ErrDamaged, name)
	}
	return mat.NewDense(a.Shape[0], a.Shape[1], a.Values), nil
}

func (f *Fit) array(name string, shape ...int) (Array, error) {
	a, ok := f.Arrays[name]
	if !ok {
		return Array{}, fmt.Errorf("%w: it lacks the array %q", ErrDamaged, name)
	}
	if !slices.EqualFunc(a.Shape, shape, func(got, want int) bool { return got == want || want == AnySize }) {
		return Array{}, fmt.Errorf("%w: its array %q has shape %v, not %v", ErrDamaged, name, a.Shape, shape)
	}
	return a, nil
}

// A Number is a float64 that is null in JSON when it is not finite. Null is read
// as NaN.
type Number float64

// Numbers returns a copy of v.
func Numbers(v []float64) []Number {
	n := make([]Number, len(v))
	for i, x := range v {
		n[i] = Number(x)
	}
	return n
}

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !finite.Is(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN())
	return json.Unmarshal(text, (*float64)(n))
}
