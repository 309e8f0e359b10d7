package cmdstan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// stanc is a command line of Stan's compiler.
type stanc struct {
	source, output, name, shownName  string
	includes                         []string
	info, version, pedantic          bool
	format, undefined, uninitialized bool
	style                            syntax.Style
}

var notInName = regexp.MustCompile(`\W`)

func parseStanc(args []string) (s stanc, err error) {
	for i := 0; i < len(args); i++ {
		flag, text, joined := strings.Cut(args[i], "=")
		argument := func() string {
			if !joined && i+1 < len(args) {
				i++
				text = args[i]
			}
			return strings.Trim(text, "'") // cmdstanr quotes for a shell that is not always there
		}
		switch flag {
		case "--o", "-o":
			s.output = argument()
		case "--name":
			s.name = argument()
		case "--filename-in-msg":
			s.shownName = argument()
		case "--include-paths", "--include_paths", "-I":
			for dir := range strings.SplitSeq(argument(), ",") {
				s.includes = append(s.includes, strings.Trim(dir, "'"))
			}
		case "--info":
			s.info = true
		case "--version":
			s.version = true
		case "--warn-pedantic":
			s.pedantic = true
		case "--warn-uninitialized":
			s.uninitialized = true
		case "", "--O", "--O0", "--O1", "--Oexperimental", "--standalone-functions": // these shape only C++
		case "--allow-undefined":
			s.undefined = true
		case "--auto-format":
			s.format = true
		case "--print-canonical":
			s.format, s.style.Braces, s.style.Parentheses, s.style.Includes = true, true, true, true
		case "--canonicalize":
			if err := s.canonicalize(argument()); err != nil {
				return s, err
			}
		case "--max-line-length":
			if s.style.Width, err = strconv.Atoi(argument()); err != nil || s.style.Width < 1 {
				return s, fmt.Errorf("--max-line-length must be a positive whole number, not %q", text)
			}
		default:
			if strings.HasPrefix(flag, "-") {
				return s, fmt.Errorf("occam's stanc does not take %s; leave it out", flag)
			}
			if s.source != "" {
				return s, fmt.Errorf("stanc takes one program, not %s and %s", s.source, args[i])
			}
			s.source = args[i]
		}
	}
	if s.source == "" && !s.version {
		return s, errors.New("stanc needs a Stan program")
	}
	s.name = notInName.ReplaceAllString(cmp.Or(s.name, strings.TrimSuffix(filepath.Base(s.source), ".stan")+"_model"), "_")
	return s, nil
}

func (s *stanc) canonicalize(list string) error {
	options := map[string]*bool{
		"braces": &s.style.Braces, "parentheses": &s.style.Parentheses, "includes": &s.style.Includes, "strip-comments": &s.style.StripComments,
		"deprecations": new(bool), // old syntax is always renewed
	}
	for name := range strings.SplitSeq(list, ",") {
		if options[name] == nil {
			return fmt.Errorf("--canonicalize takes deprecations, parentheses, braces, includes and strip-comments, not %q", name)
		}
		*options[name] = true
	}
	return nil
}

func (s stanc) printFormatted(c Console) error {
	if !s.undefined { // functions that are left to C++ would fail the check
		if _, err := s.check(c); err != nil {
			return err
		}
	}
	text, err := compiled.FormatFile(s.source, s.style, s.includes...)
	if err != nil {
		return err
	}
	if s.output != "" {
		return writeText(s.output, text)
	}
	_, err = io.WriteString(c.Out, text)
	return err
}

func (s stanc) check(c Console) (*compiled.Program, error) {
	p, err := compiled.ParseFile(s.source, s.includes...)
	if err != nil {
		return nil, err
	}
	for _, note := range p.Notes() {
		fmt.Fprintln(c.Err, "Warning:", note)
	}
	if s.pedantic {
		for _, doubt := range p.Doubts() {
			fmt.Fprintln(c.Err, "Warning:", doubt)
		}
	}
	if s.uninitialized {
		fmt.Fprintln(c.Err, "Warning: occam does not look for variables that are read before they are set, so --warn-uninitialized does nothing")
	}
	return p, nil
}

// noCpp stands for a model's C++, and is seen by whoever tries to compile that.
const noCpp = "#error occam runs Stan programs without C++, so what compiles a model's C++ needs CmdStan itself\n"

func runStanc(_ context.Context, c Console, args []string) error {
	s, err := parseStanc(args)
	if err != nil {
		return err
	}
	if s.version {
		c.say(stancVersion)
		return nil
	}
	if s.format {
		return s.printFormatted(c)
	}
	p, err := s.check(c)
	if err != nil {
		return err
	}
	if !s.info {
		return writeText(cmp.Or(s.output, strings.TrimSuffix(s.source, ".stan")+".hpp"), noCpp)
	}
	var info object
	for _, block := range []struct {
		key  string
		kind syntax.BlockKind
	}{
		{"inputs", syntax.DataBlock}, {"parameters", syntax.ParametersBlock},
		{"transformed parameters", syntax.TransformedParametersBlock}, {"generated quantities", syntax.GeneratedQuantitiesBlock},
	} {
		var declared object
		for _, v := range p.Declared(block.kind) {
			declared.add(v.Name, describe(v.Type.Type))
		}
		info.add(block.key, declared)
	}
	info.add("included_files", p.Files()[1:])
	return info.write(c.Out)
}

func describe(t value.Type) (o object) {
	switch {
	case t.Kind == value.Tuple:
		fields := make([]object, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = describe(field)
		}
		o.add("type", fields)
	case t.Kind.IsComplex():
		o.add("type", "complex")
	case t.Kind == value.Int:
		o.add("type", "int")
	default:
		o.add("type", "real")
	}
	o.add("dimensions", t.Dims+t.Kind.Rank())
	return o
}
