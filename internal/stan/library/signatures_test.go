package library_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/stan"
)

// An unsized is a type as a signature writes it, such as array[,] vector.
type unsized string

var unsizedType = regexp.MustCompile(`tuple\(.*\)|(array\[,*\] )?\w+`)

func (u unsized) kind() string { return string(u[strings.LastIndexByte(string(u), ' ')+1:]) }

func (u unsized) dims() int { return strings.Count(string(u), "[") + strings.Count(string(u), ",") }

// own counts the indices that the kind takes.
func (u unsized) own() int {
	return strings.Count(string(u), "vector") + 2*strings.Count(string(u), "matrix")
}

func (u unsized) rank() int { return u.dims() + u.own() }

func (u unsized) scalar() unsized {
	switch {
	case u.kind() == "int":
		return "int"
	case strings.HasPrefix(u.kind(), "complex"):
		return "complex"
	}
	return "real"
}

// declared gives the type the size 2 in every dimension.
func (u unsized) declared() string {
	twos := func(n int) string { return "[" + strings.Repeat("2,", n-1) + "2]" }
	s := u.kind()
	if u.own() > 0 {
		s += twos(u.own())
	}
	if u.dims() > 0 {
		s = "array" + twos(u.dims()) + " " + s
	}
	return s
}

// A signature is a line of stanc --dump-stan-math-signatures, from CmdStan 2.39.
type signature struct {
	name   string
	args   []unsized
	result unsized
}

func (s signature) String() string { return fmt.Sprint(s.name, s.args) }

// signatures leaves out those that take a function, which the recorded calls cover.
func signatures() (all []signature) {
	packed := reftest.Must(os.ReadFile("testdata/library/signatures.txt.gz"))
	text := reftest.Must(io.ReadAll(reftest.Must(gzip.NewReader(bytes.NewReader(packed)))))
	for line := range strings.Lines(string(text)) {
		head, result, _ := strings.Cut(strings.TrimSpace(line), ") => ")
		name, args, _ := strings.Cut(head, "(")
		if _, refused := library.Refused(name); refused || strings.Contains(result, "=>") {
			continue
		}
		s := signature{name: name, result: unsized(result)}
		for _, arg := range unsizedType.FindAllString(args, -1) {
			s.args = append(s.args, unsized(arg))
		}
		all = append(all, s)
	}
	return all
}

var probability = regexp.MustCompile(`_(lpdf|lpmf|cdf|lcdf|lccdf)$`)

// call writes a call on the variables a0, a1 and so on, indexing each container at index.
func (s signature) call(index ...string) string {
	args := make([]string, len(s.args))
	for i, arg := range s.args {
		if args[i] = fmt.Sprint("a", i); arg.rank() > 0 && index != nil {
			args[i] += "[" + strings.Join(index, ",") + "]"
		}
	}
	list := strings.Join(args, ", ")
	if probability.MatchString(s.name) {
		list = strings.Replace(list, ",", " |", 1)
	}
	return s.name + "(" + list + ")"
}

// program declares the arguments: ints as data, and the others as parameters.
func (s signature) program(functions, statements string) string {
	var ints, reals string
	for i, arg := range s.args {
		if declaration := fmt.Sprintf("%s a%d; ", arg.declared(), i); arg.scalar() == "int" {
			ints += declaration
		} else {
			reals += declaration
		}
	}
	block := "generated quantities"
	if strings.HasSuffix(s.name, "_jacobian") {
		block = "transformed parameters"
	}
	return fmt.Sprintf("functions { %s } data { %s } parameters { %s } %s { %s }", functions, ints, reals, block, statements)
}

var levels = []float64{-0.35, 0.1, 0.1, 0.6, 0.6, 1.2, 1.2}

// run records statements at arguments drawn from rng. It returns the last
// variable, or NaN if the arguments are rejected.
func (s signature) run(t *testing.T, p *stan.Program, rng *rand.Rand) float64 {
	data := stan.Values{}
	var x []float64
	for i, arg := range s.args {
		// The numbers of one argument are alike, so that they often share a domain.
		level, spread, ints := levels[rng.IntN(len(levels))], 1+min(rng.IntN(8), 1), make([]int, 1<<arg.rank())
		for j := range ints {
			ints[j] = int(math.Floor(1.9*level)) + rng.IntN(spread)
			if arg.scalar() != "int" {
				x = append(x, level+0.3*rng.Float64())
			}
			if arg.scalar() == "complex" {
				x = append(x, rng.Float64())
			}
		}
		if name := fmt.Sprint("a", i); arg.rank() == 0 {
			data[name] = stan.Int(ints[0])
		} else {
			data[name] = stan.Ints(ints, slices.Repeat([]int{2}, arg.rank())...)
		}
	}
	m, err := p.Bind(t.Context(), data, stan.Settings{})
	if err != nil || (*compiled.Model)(m).Prepare(t.Context()) != nil {
		return math.NaN()
	}
	values := make([]float64, len(m.Variables()))
	if m.NewRecorder().Record(values, x, rng) != nil {
		return math.NaN()
	}
	return values[len(values)-1]
}

func TestEverySignatureHasItsType(t *testing.T) {
	narrower := strings.NewReplacer("real", "int", "complex_", "", "complex", "real")
	rng := rand.New(rand.NewPCG(1, 2))
	for _, s := range signatures() {
		// A result of a narrower type would be promoted in silence, so it has an overload that cannot serve.
		functions := fmt.Sprintf("real accept(%s x) { return 1; }", s.result)
		if wrong := narrower.Replace(string(s.result)); wrong != string(s.result) {
			functions += fmt.Sprintf("void accept(%s x) {}", wrong)
		}
		p, err := stan.Parse("", s.program(functions, "real y = accept("+s.call()+");"))
		if err != nil {
			t.Errorf("%v => %s: %v", s, s.result, err)
			continue
		}
		s.run(t, p, rng) // the arguments may be rejected, but must cause no panic
	}
}

// elementwise writes statements that set gap to how far a vectorised call is
// from its scalar calls, if it is vectorised.
func (s signature) elementwise(exists map[string]bool) (statements string, ok bool) {
	scalar, rank := signature{name: s.name}, 0
	for _, arg := range s.args {
		scalar.args, rank = append(scalar.args, arg.scalar()), max(rank, arg.rank())
	}
	uneven := slices.ContainsFunc(s.args, func(u unsized) bool { return u.rank() > 0 && u.rank() != rank })
	if rank == 0 || uneven || !exists[scalar.String()] || strings.HasSuffix(s.name, "_rng") {
		return "", false
	}
	switch {
	case strings.HasSuffix(s.name, "_cdf"):
		return fmt.Sprintf("real gap = (%s + 1e-100) / (%s * %s + 1e-100) - 1;", s.call(), s.call("1"), s.call("2")), true
	case probability.MatchString(s.name):
		return fmt.Sprintf("real gap = %s - (%s + %s);", s.call(), s.call("1"), s.call("2")), true
	case s.result.rank() != rank || s.name == "dims" || s.name == "multiply" && s.args[0].rank() > 0 && s.args[1].rank() > 0:
		return "", false
	}
	// Two corners and a place off the diagonal catch a transposition or a wrong stride.
	statements = fmt.Sprintf("real gap = 0; { %s y = %s;", s.result.declared(), s.call())
	for _, pattern := range [][]string{{"1", "1"}, {"2", "2"}, {"1", "2"}} {
		index := slices.Repeat(pattern, rank)[:rank]
		statements += fmt.Sprintf(" if (y[%s] != %s) gap += abs(y[%[1]s] - %[2]s);", strings.Join(index, ","), s.call(index...))
	}
	return statements + " }", true
}

func TestVectorisedSignaturesEqualTheirScalars(t *testing.T) {
	all, exists := signatures(), map[string]bool{}
	for _, s := range all {
		exists[s.String()] = true
	}
	rng, compared := rand.New(rand.NewPCG(3, 4)), 0
	for _, s := range all {
		statements, ok := s.elementwise(exists)
		if !ok {
			continue
		}
		p, err := stan.Parse("", s.program("", statements))
		if err != nil {
			t.Errorf("%v: %v", s, err)
			continue
		}
		gap := math.NaN()
		for tries := 0; tries < 1000 && math.IsNaN(gap); tries++ {
			gap = s.run(t, p, rng)
		}
		if compared++; !(math.Abs(gap) < 1e-10) {
			t.Errorf("%v is %g from its scalar calls", s, gap)
		}
	}
	t.Logf("%d of %d signatures were compared", compared, len(all))
	if compared < len(all)/2 {
		t.Error("too few signatures were compared")
	}
}
