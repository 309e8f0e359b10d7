// Package stan turns a Stan program and its data into a log density that the
// samplers can work on, with no compiler to install or wait for.
//
// [Parse] or [ParseFile] checks a program, and [Program.Bind] gives it data.
// [Compile] and [CompileFile] do both.
package stan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// A Program is a Stan program that has passed the type checker. It is immutable,
// and may be bound to any number of data sets.
type Program struct {
	checked *check.Program
	files   []string
}

// Parse checks a program given as text. The name appears in messages. The text
// can include no file; see [ParseFile].
//
// The error lists the faults found, each with its line and column.
func Parse(name, source string) (*Program, error) {
	return parse(&syntax.File{Name: name, Text: source}, nil)
}

// ParseFile checks the program in a file. An #include is looked for beside the
// file that names it, then beside the program, then in each of includeDirs.
func ParseFile(path string, includeDirs ...string) (*Program, error) {
	f, err := readSource(path)
	if err != nil {
		return nil, err
	}
	files := []string{f.Name}
	read := func(path string) (*syntax.File, error) {
		f, err := readSource(path)
		if err == nil {
			files = append(files, f.Name)
		}
		return f, err
	}
	p, err := parse(f, func(from *syntax.File, name string) (*syntax.File, error) {
		if filepath.IsAbs(name) {
			return read(name)
		}
		for _, dir := range append([]string{filepath.Dir(from.Name), filepath.Dir(path)}, includeDirs...) {
			if f, err := read(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
				return f, err
			}
		}
		return nil, fmt.Errorf("there is no such file in %s", filepath.Dir(from.Name))
	})
	if err == nil {
		p.files = files
	}
	return p, err
}

func readSource(path string) (*syntax.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	// The byte past the limit lets the parser refuse the file.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), syntax.MaxSource+1))
	if err != nil {
		return nil, err
	}
	return &syntax.File{Name: filepath.Clean(path), Text: string(text)}, nil
}

func parse(f *syntax.File, include syntax.Includer) (*Program, error) {
	tree, err := syntax.Parse(f, include)
	if err != nil {
		return nil, err
	}
	checked, err := check.Check(tree)
	if err != nil {
		return nil, err
	}
	return &Program{checked: checked}, nil
}

// Source returns the program's text with each #include replaced by its file,
// so that [Parse] can read it anywhere.
func (p *Program) Source() string { return p.checked.Source }

// Files lists the files that [ParseFile] read, under the names that messages give them.
func (p *Program) Files() []string { return slices.Clone(p.files) }

// Notes returns remarks on the program that do not stop it from running, such
// as its use of old syntax.
func (p *Program) Notes() []string {
	if p.checked.Note == "" {
		return nil
	}
	return []string{p.checked.Note}
}

// DataNames lists the variables of the data block.
func (p *Program) DataNames() (names []string) {
	for _, v := range p.checked.Blocks[syntax.DataBlock].Vars {
		names = append(names, v.Name)
	}
	return names
}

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
