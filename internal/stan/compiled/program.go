// Package compiled is the machinery of package stan: it reads and checks a
// program, binds it to data, and compiles its density and its draws.
//
// stan.Program and stan.Model are defined as the types here, with fewer methods.
// Our own packages reach the rest by a conversion, as in (*compiled.Model)(m).
package compiled

import (
	"encoding/json"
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
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/syntax"
)

// A Program is a Stan program that has passed the type checker. It is immutable,
// and may be bound to any number of data sets.
type Program struct {
	checked *check.Program
	files   []syntax.File // the program, and then each #include as it was met
}

// Parse checks a program given as text, which can include no file.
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
	files := []syntax.File{*f}
	read := func(path string) (*syntax.File, error) {
		f, err := readSource(path)
		if err == nil {
			files = append(files, *f)
		}
		return f, err
	}
	p, err := parse(f, includer(path, includeDirs, read))
	if err == nil {
		p.files = files
	}
	return p, err
}

// FormatFile returns the program in a file, laid out anew. It checks only the syntax.
func FormatFile(path string, style syntax.Style, includeDirs ...string) (string, error) {
	f, err := readSource(path)
	if err != nil {
		return "", err
	}
	return syntax.Format(f, includer(path, includeDirs, readSource), style)
}

func includer(path string, includeDirs []string, read func(string) (*syntax.File, error)) syntax.Includer {
	return func(from *syntax.File, name string) (*syntax.File, error) {
		if filepath.IsAbs(name) {
			return read(name)
		}
		for _, dir := range append([]string{filepath.Dir(from.Name), filepath.Dir(path)}, includeDirs...) {
			if f, err := read(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
				return f, err
			}
		}
		return nil, fmt.Errorf("there is no such file in %s", filepath.Dir(from.Name))
	}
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
func (p *Program) Files() []string {
	var names []string
	for _, f := range p.files {
		names = append(names, f.Name)
	}
	return names
}

// Texts returns those files with their contents, for [ParseTexts].
func (p *Program) Texts() []syntax.File { return slices.Clone(p.files) }

// ParseTexts checks a program again, away from its files. Messages give their names and lines.
func ParseTexts(files []syntax.File) (*Program, error) {
	next := 0
	return parse(&files[0], func(*syntax.File, string) (*syntax.File, error) {
		if next++; next >= len(files) {
			return nil, errors.New("its text was not kept")
		}
		return &files[next], nil
	})
}

// Declared returns the variables of a block.
func (p *Program) Declared(block syntax.BlockKind) []*check.Declare {
	return p.checked.Blocks[block].Vars
}

// Notes returns remarks on the program that do not stop it from running, such
// as its use of old syntax.
func (p *Program) Notes() []string {
	if p.checked.Note == "" {
		return nil
	}
	return []string{p.checked.Note}
}

// Doubts returns what is legal in the program, but often a mistake.
func (p *Program) Doubts() syntax.Errors { return p.checked.Doubts() }

// DataNames lists the variables of the data block.
func (p *Program) DataNames() (names []string) {
	for _, v := range p.checked.Blocks[syntax.DataBlock].Vars {
		names = append(names, v.Name)
	}
	return names
}

// DataJSON returns, as a data file, the variables of set that the program declares.
func (p *Program) DataJSON(set *data.Set) ([]byte, error) {
	declared := map[string]json.RawMessage{}
	for _, name := range p.DataNames() {
		if !set.Has(name) {
			continue
		}
		var err error
		if declared[name], err = set.JSON(name); err != nil {
			return nil, err
		}
	}
	return json.Marshal(declared)
}
