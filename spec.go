package occam

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strconv"

	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// A Spec describes a fit, all but the table. It survives JSON, except for the
// fields that cannot change the result.
type Spec struct {
	Formula string // such as "reaction ~ days + (days | subject)"
	Model   Model  // nil means a Bayesian regression with default settings
	Seed    uint64 // 0 is an ordinary seed; the command line's default is 1

	// A saved fit holds its data's hash and path, but no rows. KeepData stores the
	// columns that the model uses in place of the path. NoData stores neither, and
	// leaves no rows in the fit that [Fit] returns.
	KeepData, NoData bool

	Threads int // 0 means GOMAXPROCS
	// Progress, if set, is told from time to time how much of a long stage is
	// done. Its calls do not overlap, and should return quickly.
	Progress func(stage string, done, total int)
	// Output receives what a Stan program prints. Nil discards it.
	Output io.Writer

	shared *across.Coding // the coding of the whole table, if the rows are one group of it
}

func (s Spec) model() (Model, error) {
	if s.Model == nil {
		return modelNamed(formulaKind)
	}
	return s.Model, nil
}

func (s Spec) run() fitting.Run {
	return fitting.Run{Formula: s.Formula, Seed: s.Seed, Threads: s.Threads, Progress: s.Progress, Output: s.Output, Shared: s.shared}
}

type specJSON struct {
	Kind     string          `json:"kind"`
	Formula  string          `json:"formula,omitempty"`
	Seed     uint64          `json:"seed"`
	KeepData bool            `json:"keep-data,omitempty"`
	NoData   bool            `json:"no-data,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (s Spec) MarshalJSON() ([]byte, error) {
	model, err := s.model()
	if err != nil {
		return nil, err
	}
	settings, err := json.Marshal(model)
	if err != nil {
		return nil, err
	}
	return json.Marshal(specJSON{model.Kind().Name, s.Formula, s.Seed, s.KeepData, s.NoData, settings})
}

// UnmarshalJSON implements [json.Unmarshaler]. The model is a struct, not a
// pointer to one.
func (s *Spec) UnmarshalJSON(text []byte) error {
	var j specJSON
	if err := json.Unmarshal(text, &j); err != nil {
		return err
	}
	zero, err := modelNamed(j.Kind)
	if err != nil {
		return err
	}
	model := reflect.New(reflect.TypeOf(zero))
	if j.Settings != nil {
		if err := json.Unmarshal(j.Settings, model.Interface()); err != nil {
			return err
		}
	}
	s.Formula, s.Seed, s.KeepData, s.NoData, s.Model = j.Formula, j.Seed, j.KeepData, j.NoData, model.Elem().Interface().(Model)
	return nil
}

// A Choice is a number that may be fixed or left to the data. Its zero value is
// the kind's default. As text it is a number or "auto".
type Choice[T int | float64] struct {
	value       T
	fixed, auto bool
}

// Fixed returns the choice of v.
func Fixed[T int | float64](v T) Choice[T] { return Choice[T]{value: v, fixed: true} }

// Auto returns a choice that the evidence makes, or else cross-validation.
func Auto[T int | float64]() Choice[T] { return Choice[T]{auto: true} }

// Value returns the number, and whether it was fixed.
func (c Choice[T]) Value() (v T, fixed bool) { return c.value, c.fixed }

// IsAuto reports whether c is [Auto].
func (c Choice[T]) IsAuto() bool { return c.auto }

// MarshalText implements [encoding.TextMarshaler].
func (c Choice[T]) MarshalText() ([]byte, error) {
	switch {
	case c.auto:
		return []byte("auto"), nil
	case c.fixed:
		return strconv.AppendFloat(nil, float64(c.value), 'g', -1, 64), nil
	}
	return nil, nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Choice[T]) UnmarshalText(text []byte) error {
	if s := string(text); s == "" || s == "auto" {
		*c = Choice[T]{auto: s == "auto"}
		return nil
	}
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !finite.Is(x) {
		return errors.New("give a number or auto")
	}
	if float64(T(x)) != x {
		return errors.New("give a whole number or auto")
	}
	*c = Fixed(T(x))
	return nil
}
