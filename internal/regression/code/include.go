package code

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Scope begins the names of the k-th program, from 0, of those that another includes.
func Scope(k int) string { return "y" + strconv.Itoa(k+1) + "_" }

var (
	token      = regexp.MustCompile(`//.*|\d[\d.]*(?:e[-+]?\d+)?|[A-Za-z]\w*(?:\()?`)
	scoped     = regexp.MustCompile(`^y\d+_`)
	definition = regexp.MustCompile(`(?m)^[a-z][^(\n]* (\w+)\(`)
	suffix     = regexp.MustCompile(`_(lpdf|lpmf|lupdf|lupmf|lcdf|lccdf|rng)$`)

	// unscoped is Stan's own words, and the index of a loop over the rows.
	unscoped = strings.Fields(`n for in while if else return break continue target int real vector row_vector matrix array data
		ordered positive_ordered simplex unit_vector sum_to_zero_vector cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix
		lower upper offset multiplier`)
)

// Renamed returns the lines with the names of variables and functions changed.
func (l Lines) Renamed(rename func(name string, called bool) string) Lines {
	out := make(Lines, len(l))
	for i, line := range l {
		out[i] = token.ReplaceAllStringFunc(line, func(text string) string {
			if name, called := strings.CutSuffix(text, "("); called {
				return rename(name, true) + "("
			} else if text[0] >= 'A' {
				return rename(text, false)
			}
			return text
		})
	}
	return out
}

func defined(functions Lines) (names []string) {
	for _, match := range definition.FindAllStringSubmatch(strings.Join(functions, "\n"), -1) {
		names = append(names, suffix.ReplaceAllString(match[1], ""))
	}
	return names
}

// Include adds another program to p, with a scope before the name of each of its
// variables. Names that have a scope already are those of earlier programs.
func (p *Program) Include(other *Program, scope string) {
	// Its functions need the scope too, if one means something else than p's of that name.
	var functions []string
	fresh := slices.DeleteFunc(slices.Clone(other.functions), func(f string) bool { return slices.Contains(p.functions, f) })
	if taken := defined(p.functions); slices.ContainsFunc(defined(fresh), func(name string) bool { return slices.Contains(taken, name) }) {
		functions = defined(other.functions)
	}
	calls := func(name string, called bool) string {
		if called && slices.Contains(functions, suffix.ReplaceAllString(name, "")) {
			return scope + name
		}
		return name
	}
	rename := func(name string, called bool) string {
		if called || scoped.MatchString(name) || slices.Contains(unscoped, name) || name == "N" && len(other.Rows) == len(p.Rows) {
			return calls(name, called)
		}
		return scope + name
	}
	for _, f := range other.functions.Renamed(calls) {
		p.Define(f)
	}
	for name, v := range other.Values {
		p.Values[rename(name, false)] = v
	}
	from := other.blocks()
	for i, block := range p.blocks() {
		for _, line := range from[i].Renamed(rename) {
			if block != &p.data || !slices.Contains(p.data, line) { // N
				*block = append(*block, line)
			}
		}
	}
}

func (p *Program) blocks() []*Lines {
	return []*Lines{&p.data, &p.Parameters, &p.Transformed, &p.Predictors, &p.Priors, &p.Likelihood, &p.Generated}
}
