package regression

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// A prior is a distribution by its name in Stan.
type prior struct {
	name string
	args [3]float64
}

func newPrior(name string, args ...float64) prior {
	p := prior{name: name}
	copy(p.args[:], args)
	return p
}

// priorForms gives the arguments of each prior, and its support. Only those in
// freeArguments may be other than positive.
var priorForms = map[string]struct {
	args         string
	lower, upper float64
}{
	"normal":             {"mean sd", math.Inf(-1), math.Inf(1)},
	"student_t":          {"df location scale", math.Inf(-1), math.Inf(1)},
	"cauchy":             {"location scale", math.Inf(-1), math.Inf(1)},
	"logistic":           {"location scale", math.Inf(-1), math.Inf(1)},
	"double_exponential": {"location scale", math.Inf(-1), math.Inf(1)},
	"uniform":            {"lower upper", math.Inf(-1), math.Inf(1)},
	"exponential":        {"rate", 0, math.Inf(1)},
	"gamma":              {"shape rate", 0, math.Inf(1)},
	"inv_gamma":          {"shape scale", 0, math.Inf(1)},
	"lognormal":          {"meanlog sdlog", 0, math.Inf(1)},
	"weibull":            {"shape scale", 0, math.Inf(1)},
	"beta":               {"a b", 0, 1},
	"lkj":                {"eta", -1, 1},
}

var (
	freeArguments = []string{"mean", "location", "meanlog", "lower", "upper"}
	priorAliases  = map[string]string{"laplace": "double_exponential", "lkj_corr": "lkj", "lkj_corr_cholesky": "lkj", "student": "student_t"}
)

func (p prior) arguments() string {
	var texts []string
	for i := range strings.Fields(priorForms[p.name].args) {
		texts = append(texts, number(p.args[i]))
	}
	return strings.Join(texts, ", ")
}

func (p prior) String() string { return p.name + "(" + p.arguments() + ")" }

func (p prior) support() (lower, upper float64) {
	if p.name == "uniform" {
		return p.args[0], p.args[1]
	}
	return priorForms[p.name].lower, priorForms[p.name].upper
}

// number writes x so that Stan reads it back exactly, and never as too large an int.
func number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return "positive_infinity()"
	case math.IsInf(x, -1):
		return "negative_infinity()"
	case size == 0 || size >= 1e-5 && size < 1e9:
		return strconv.FormatFloat(x+0, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

// rounded keeps the digits of x that matter beside scale, so that a default
// prior is exactly what is printed.
func rounded(x, scale float64) float64 {
	if x == 0 || scale == 0 {
		return x
	}
	digits := 3 + int(math.Floor(math.Log10(math.Abs(x)))-math.Floor(math.Log10(scale)))
	if digits < 1 {
		return 0
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return x
}

func threeDigits(x float64) float64 { return rounded(x, x) }

// A statement is a prior that the user gave.
type statement struct {
	text, of string
	prior
	half bool // it was named as half_…
}

func parseStatement(text string) (statement, error) {
	s := statement{text: text}
	at := strings.LastIndexByte(text, '~')
	if at < 0 {
		return s, errors.New("write it as WHAT ~ DISTRIBUTION, such as b ~ normal(0, 1)")
	}
	s.of = strings.TrimSpace(text[:at])
	nodes, err := expr.Parse(text[at+1:], expr.Plain)
	if err != nil {
		return s, err
	}
	call := nodes[0].Bare()
	if len(nodes) > 1 || call.Kind != expr.Call {
		return s, errors.New("a distribution with its arguments, such as normal(0, 1), must follow the ~")
	}
	if s.name, s.half = strings.CutPrefix(strings.ToLower(call.Text), "half_"); priorAliases[s.name] != "" {
		s.name = priorAliases[s.name]
	}
	form, ok := priorForms[s.name]
	if !ok {
		known := slices.Sorted(maps.Keys(priorForms))
		if near := spell.Nearest(s.name, known); near != "" {
			return s, fmt.Errorf("there is no prior %q; did you mean %q?", call.Text, near)
		}
		return s, fmt.Errorf("there is no prior %q; choose from %s", call.Text, strings.Join(known, ", "))
	}
	names := strings.Fields(form.args)
	if len(call.Args) != len(names) {
		return s, fmt.Errorf("write it as %s(%s)", call.Text, strings.Join(names, ", "))
	}
	for i, arg := range call.Args {
		if arg.Key != "" && arg.Key != names[i] {
			return s, fmt.Errorf("write it as %s(%s), in that order", call.Text, strings.Join(names, ", "))
		}
		x, err := arg.Evaluate(func(name string) (float64, error) {
			return 0, fmt.Errorf("its %s must be a number, not %s", names[i], name)
		})
		switch {
		case err != nil:
			return s, err
		case !finite.Is(x):
			return s, fmt.Errorf("its %s must be finite", names[i])
		case x <= 0 && !slices.Contains(freeArguments, names[i]):
			return s, fmt.Errorf("its %s must be above 0", names[i])
		}
		s.args[i] = x
	}
	if lower, upper := s.support(); lower >= upper {
		return s, errors.New("its lower end must be below its upper end")
	}
	return s, nil
}

// A slot is a parameter that takes a prior.
type slot struct {
	name         string
	classes      []string // that name it too, the narrowest first
	lower, upper float64  // of its own support, and then of that within its prior's
	prior
	given string  // what the user's statement named, or ""
	note  string  // on the default
	start float64 // a fair starting value,
	reach float64 // and how far from it a chain may start
}

// assign gives each slot the narrowest of the user's priors that names it.
func assign(slots []*slot, texts []string) error {
	var known []string
	for _, s := range slots {
		known = append(append(known, s.classes...), s.name)
	}
	given := map[string]statement{}
	for _, text := range texts {
		s, err := parseStatement(text)
		if err == nil {
			s.of, err = resolve(s.of, known)
		}
		if _, twice := given[s.of]; err == nil && twice {
			err = fmt.Errorf("%s has a prior already; give one", s.of)
		}
		if err != nil {
			return fmt.Errorf("--prior %q: %w", text, err)
		}
		given[s.of] = s
	}
	for _, s := range slots {
		for _, name := range append([]string{s.name}, s.classes...) {
			if chosen, ok := given[name]; ok {
				if err := s.take(chosen); err != nil {
					return fmt.Errorf("--prior %q: %w", chosen.text, err)
				}
				break
			}
		}
	}
	return nil
}

func resolve(name string, known []string) (string, error) {
	for _, spelling := range []string{name, strings.ReplaceAll(name, "Intercept", "intercept"), strings.ReplaceAll(name, ", ", ",")} {
		if slices.Contains(known, spelling) {
			return spelling, nil
		}
	}
	if near := spell.Nearest(name, known); near != "" {
		return "", fmt.Errorf("the model has no parameter %q; did you mean %q?", name, near)
	}
	return "", fmt.Errorf("the model has no parameter %q that takes a prior; it has %s", name, spell.List(slices.Compact(slices.Sorted(slices.Values(known)))))
}

func (s *slot) take(given statement) error {
	lower, upper := given.support()
	if given.half {
		lower = max(lower, 0)
	}
	switch {
	case s.prior.name == "lkj" && given.name != "lkj":
		return errors.New("correlations take only the prior lkj(eta)")
	case s.prior.name != "lkj" && given.name == "lkj":
		return errors.New("lkj is a prior for correlations alone")
	case s.name == "threshold" && !math.IsInf(lower, -1):
		return errors.New("thresholds need a prior on the whole line, such as normal(0, 5)")
	case max(lower, s.lower) >= min(upper, s.upper):
		return fmt.Errorf("it gives no mass to the values that %s can take, from %g to %g", s.name, s.lower, s.upper)
	}
	s.prior, s.given, s.note = given.prior, given.of, ""
	s.lower, s.upper = max(lower, s.lower), min(upper, s.upper)
	return nil
}

// increment returns the Stan expression of the normalised log prior of n
// parameters like s.
func (s *slot) increment(variate string, n int) string {
	call := func(form, at string) string {
		return fmt.Sprintf("%s_%s(%s | %s)", s.prior.name, form, at, s.arguments())
	}
	text, times := call("lpdf", variate), " - "
	if n > 1 {
		times += strconv.Itoa(n) + " * "
	}
	switch lower, upper := s.support(); {
	case s.lower > lower && s.upper < upper:
		return text + times + "log_diff_exp(" + call("lcdf", number(s.upper)) + ", " + call("lcdf", number(s.lower)) + ")"
	case s.lower > lower:
		return text + times + call("lccdf", number(s.lower))
	case s.upper < upper:
		return text + times + call("lcdf", number(s.upper))
	}
	return text
}
