package prior

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// A statement is a prior that the user gave.
type statement struct {
	text, of string
	Dist
	lower, upper float64 // the bounds that it gives beside the distribution
	// each has the arguments for each parameter in turn, if some were written as c(…).
	each []Dist
}

func parseStatement(text string) (statement, error) {
	s := statement{text: text, lower: -inf, upper: inf}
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
	var half bool
	if s.Form, half = strings.CutPrefix(strings.ToLower(call.Text), "half_"); aliases[s.Form] != "" {
		s.Form = aliases[s.Form]
	}
	if half {
		s.lower = 0
	}
	if call.Args, err = s.readBounds(call.Args); err != nil {
		return s, err
	}
	if s.Form == "std_normal" && len(call.Args) == 0 {
		s.Dist = New("normal", 0, 1)
		return s, nil
	} else if family, ok := shrinkages[s.Form]; ok {
		return s, family.read(&s.Dist, call)
	}
	form, ok := forms[s.Form]
	if !ok {
		known := slices.Concat(slices.Sorted(maps.Keys(forms)), slices.Sorted(maps.Keys(shrinkages)))
		if near := spell.Nearest(s.Form, known); near != "" {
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
	}
	count := 1
	for _, arg := range call.Args {
		count = max(count, len(listed(arg)))
	}
	for k := range count {
		for i, arg := range call.Args {
			items := listed(arg)
			if len(items) != 1 && len(items) != count {
				return s, errors.New("its lists must have one length")
			} else if s.Args[i], err = number(items[k%len(items)], names[i], !slices.Contains(freeArguments, names[i])); err != nil {
				return s, err
			}
		}
		if lower, upper := s.support(); lower >= upper && s.Form != constant {
			return s, errors.New("its lower end must be below its upper end")
		} else if count > 1 {
			s.each = append(s.each, s.Dist)
		}
	}
	return s, nil
}

// listed returns the items of c(…), or any other argument alone.
func listed(arg *expr.Node) []*expr.Node {
	if arg.Is(expr.Call, "c") {
		return arg.Args
	}
	return []*expr.Node{arg}
}

func number(arg *expr.Node, what string, positive bool) (float64, error) {
	x, err := arg.Evaluate(func(name string) (float64, error) {
		return 0, fmt.Errorf("its %s must be a number, not %s", what, name)
	})
	switch {
	case err != nil:
		return 0, err
	case !finite.Is(x):
		return 0, fmt.Errorf("its %s must be finite", what)
	case positive && x <= 0:
		return 0, fmt.Errorf("its %s must be above 0", what)
	}
	return x, nil
}

// readBounds takes the arguments lb and ub, and returns the others.
func (s *statement) readBounds(args []*expr.Node) (rest []*expr.Node, err error) {
	for _, arg := range args {
		bound := map[string]*float64{"lb": &s.lower, "ub": &s.upper}[arg.Key]
		if bound == nil {
			rest = append(rest, arg)
		} else if *bound, err = number(arg, arg.Key, false); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// Centred begins the name by which an intercept takes a prior at the predictors' means.
const Centred = "centered_"

// Assign gives each slot the narrowest of the user's priors that names it.
func Assign(slots []*Slot, texts []string) error {
	var known []string
	for _, s := range slots {
		known = append(append(known, s.Classes...), s.Name)
	}
	given := map[string]statement{}
	for _, text := range texts {
		s, err := parseStatement(text)
		if err == nil {
			s.of, err = resolve(s.of, known)
		}
		plain := strings.TrimPrefix(s.of, Centred)
		if err == nil && (given[plain].text != "" || given[Centred+plain].text != "") {
			err = fmt.Errorf("%s has a prior already; give one", plain)
		}
		if err != nil {
			return fmt.Errorf("--prior %q: %w", text, err)
		}
		given[s.of] = s
	}
	taken := map[string]int{}
	for _, s := range slots {
		for _, name := range append([]string{s.Name}, s.Classes...) {
			if chosen, ok := given[name]; ok {
				if chosen.each != nil { // each is listed by its own name
					chosen.Dist, s.listed = chosen.each[taken[name]%len(chosen.each)], true
				}
				taken[name]++
				if err := s.take(chosen); err != nil {
					return fmt.Errorf("--prior %q: %w", chosen.text, err)
				}
				break
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if s := given[name]; s.each != nil && len(s.each) != taken[name] {
			return fmt.Errorf("--prior %q: it lists %d values, and is for %d parameters", s.text, len(s.each), taken[name])
		}
	}
	return nil
}

func resolve(name string, known []string) (string, error) {
	for _, spelling := range []string{name, strings.NewReplacer("Intercept", "intercept", "centred_", Centred).Replace(name), strings.ReplaceAll(name, ", ", ",")} {
		if slices.Contains(known, spelling) {
			return spelling, nil
		}
	}
	if near := spell.Nearest(name, known); near != "" {
		return "", fmt.Errorf("the model has no parameter %q; did you mean %q?", name, near)
	}
	return "", fmt.Errorf("the model has no parameter %q that takes a prior; it has %s", name, spell.List(slices.Compact(slices.Sorted(slices.Values(known)))))
}

func (s *Slot) take(given statement) error {
	lower, upper := given.support()
	lower, upper = max(lower, given.lower), min(upper, given.upper)
	switch {
	case (given.Form == LKJ || given.Form == Dirichlet || given.Shrinks()) && (finite.Is(given.lower) || finite.Is(given.upper)):
		return fmt.Errorf("%s takes no bounds", given.Form)
	case given.Shrinks() && !s.Shrinkable:
		return fmt.Errorf("%s is a prior for coefficients alone, such as b", given.Form)
	case (s.Form == Dirichlet) != (given.Form == Dirichlet):
		return errors.New("dirichlet(concentration) is the one prior for the shares of a simplex, such as simo, and is for nothing else")
	case s.Form == LKJ && given.Form != LKJ:
		return errors.New("correlations take only the prior lkj(eta)")
	case s.Form != LKJ && given.Form == LKJ:
		return errors.New("lkj is a prior for correlations alone")
	case s.Ordered && (finite.Is(lower) || finite.Is(upper)):
		return errors.New("thresholds need a prior on the whole line, such as normal(0, 5)")
	case lower >= s.Upper || upper <= s.Lower || lower > upper || lower == upper && given.Form != constant:
		return fmt.Errorf("it gives no mass to the values that %s can take, from %g to %g", s.Name, s.Lower, s.Upper)
	}
	s.Dist, s.given, s.note = given.Dist, given.of, ""
	s.Lower, s.Upper = max(lower, s.Lower), min(upper, s.Upper)
	return nil
}
