// Package stan turns a Stan program and its data into a log density that the
// samplers can work on, with no compiler to install or wait for.
//
// [Parse] or [ParseFile] checks a program, and [Program.Bind] gives it data.
// [Compile] and [CompileFile] do both.
package stan

import (
	"context"
	"io"

	"github.com/occam-bayes/occam/internal/stan/compiled"
)

// A Program is a Stan program that has passed the type checker. It is immutable,
// and may be bound to any number of data sets.
type Program compiled.Program

func (p *Program) inner() *compiled.Program { return (*compiled.Program)(p) }

// Parse checks a program given as text. The name appears in messages. The text
// can include no file; see [ParseFile].
//
// The error lists the faults found, each with its line and column.
func Parse(name, source string) (*Program, error) {
	p, err := compiled.Parse(name, source)
	return (*Program)(p), err
}

// ParseFile checks the program in a file. An #include is looked for beside the
// file that names it, then beside the program, then in each of includeDirs.
func ParseFile(path string, includeDirs ...string) (*Program, error) {
	p, err := compiled.ParseFile(path, includeDirs...)
	return (*Program)(p), err
}

// Source returns the program's text with each #include replaced by its file,
// so that [Parse] can read it anywhere.
func (p *Program) Source() string { return p.inner().Source() }

// Notes returns remarks on the program that do not stop it from running, such
// as its use of old syntax.
func (p *Program) Notes() []string { return p.inner().Notes() }

// DataNames lists the variables of the data block.
func (p *Program) DataNames() []string { return p.inner().DataNames() }

// Settings tunes [Program.Bind]. The zero value is ready to use.
type Settings struct {
	// Seed feeds the _rng functions of the transformed data block.
	Seed uint64
	// Output receives what the program prints, a line in each Write and one
	// Write at a time. Nil discards it.
	Output io.Writer
	// NoJacobian leaves the Jacobian of the constraints, and jacobian +=, out of
	// the density, so that its mode is that of the constrained parameters.
	NoJacobian bool
}

// Compile checks a program given as text and binds it to data, which may be nil.
func Compile(ctx context.Context, source string, data Data) (*Model, error) {
	p, err := Parse("model.stan", source)
	if err != nil {
		return nil, err
	}
	return p.Bind(ctx, data, Settings{})
}

// CompileFile checks the program in a file and binds it to the data in another,
// or to none if dataPath is "".
func CompileFile(ctx context.Context, path, dataPath string) (*Model, error) {
	p, err := ParseFile(path)
	if err != nil {
		return nil, err
	}
	var data Data
	if dataPath != "" {
		if data, err = ReadData(dataPath); err != nil {
			return nil, err
		}
	}
	return p.Bind(ctx, data, Settings{})
}

// MustCompile is [Compile] for a program with no data, and panics on an error.
func MustCompile(source string) *Model {
	m, err := Compile(context.Background(), source, nil)
	if err != nil {
		panic(err)
	}
	return m
}
