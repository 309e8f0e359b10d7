package regression

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// wider says how to allow for overdispersion.
func (c *checker) wider() (cure string) {
	switch {
	case c.family.Outcome == family.Successes:
		cure = c.familyFlag("beta_binomial")
	case !c.Discrete() && c.design.SE == nil:
		cure = c.familyFlag("weibull")
	case c.Discrete():
		cure = c.familyFlag(strings.NewReplacer("poisson", "negbinomial", "geometric", "negbinomial").Replace(c.Family))
	}
	for _, column := range c.table.Columns() {
		x, err := column.Numbers()
		if cure != "" || c.Curve != nil || slices.Contains(c.used, column.Name()) || !c.mayName(column.Name()) || c.amend.responds(column.Name()) ||
			err == nil && (column.Kind() != table.Number || slices.ContainsFunc(x, func(x float64) bool { return x != math.Trunc(x) })) {
			continue
		}
		if levels, _ := column.Levels(); len(levels) == c.table.Len() {
			cure = c.amend.replacing(none, "(1 | "+expr.Backtick(column.Name())+")")
		}
	}
	if cure == "" && c.design.SE != nil {
		cure = c.amend.withSigma()
	}
	return cmp.Or(cure, "a column id that numbers the rows, with "+c.amend.replacing(none, "(1 | id)"))
}

// narrower says how to allow for underdispersion.
func (c *checker) narrower() (cure string) {
	switch {
	case c.family.Outcome == family.Count:
		cure = c.familyFlag("com_poisson", "discrete_weibull", "gaussian")
	case !c.Discrete() && c.design.SE == nil:
		cure = c.familyFlag("weibull")
	}
	if c.design.SE != nil {
		return "a look at the column in se(): it must hold standard errors, and not variances or standard deviations"
	}
	return cmp.Or(cure, "a look at whether the rows were averaged or selected, since no family of this kind is narrower")
}

// otherZeros says how to allow for more zeros, or fewer.
func (c *checker) otherZeros(more bool) (cure string) {
	base := strings.TrimPrefix(c.Family, "zero_inflated_")
	if more {
		cure = c.familyFlag("zero_inflated_" + base)
	}
	return cmp.Or(cure, c.familyFlag("hurdle_"+base), "a model of its own for whether the response is zero, with --family bernoulli")
}

// evener says how to allow for noise that follows the mean.
func (c *checker) evener(noise string) string {
	if c.family == family.Gaussian && slices.Min(c.y) > 0 {
		return "--family " + c.whose("lognormal")
	} else if len(c.names) == 0 {
		return "a formula for " + noise + ", with the same groups as the mean's"
	}
	return c.amend.predicting(noise, false, c.names...)
}

// serial says how to allow for autocorrelation. The time and the group may be "", and
// tied says that some rows of a series have one time.
func (c *checker) serial(time string, times []float64, group string, tied bool) string {
	var args []string
	if time != "" {
		args = append(args, expr.Backtick(time))
	}
	if group != "" {
		args = append(args, "gr = "+expr.Backtick(group))
	}
	formulas := c.amend.formulas()
	plain := (c.family == family.Gaussian || c.family.Name() == "student") && c.link == family.Identity && !formulas[0].Args[0].Is(expr.Binary, "|") && c.design.Censored == nil &&
		!c.oneDraw && !slices.Contains(c.amend.after, correlated)
	isSeries := func(n *expr.Node) bool {
		return n.Kind == expr.Call && slices.Contains([]string{"ar", "ma", "arma"}, n.Text)
	}
	if plain && !tied && (group == "" || c.table.Has(group)) {
		call := "ar(" + strings.Join(append(args, "p = 1"), ", ") + ")"
		if slices.ContainsFunc(summands(formulas[0].Args[1]), isSeries) {
			call = "arma(" + strings.Join(append(args, "p = 3, q = 1"), ", ") + ")"
		}
		return c.amend.replacing(isSeries, call)
	} else if c.Curve != nil && len(c.names) > 0 { // a missed curve makes neighbours alike
		return c.amend.unbent(cmp.Or(time, c.names[0]), curveValues)
	} else if time != "" {
		return c.amend.curved(time, distinct(times))
	}
	return "a column time that orders the rows, with " + c.amend.replacing(none, "s(time)")
}

// An amender is a formula that has been fitted. It writes others like it, quoted for a shell.
type amender struct {
	own           string
	before, after []string // those of other responses
}

func (a amender) formulas() []*expr.Node {
	nodes, _ := formula.Statements(a.own) // it was fitted
	return nodes
}

func (a amender) quoted(formulas []*expr.Node) string {
	var texts []string
	for _, f := range formulas {
		texts = append(texts, strings.TrimPrefix(f.Key+" = ", " = ")+f.String())
	}
	return spell.Quote(strings.Join(slices.Concat(a.before, texts, a.after), "; "))
}

// responds reports whether a column stands before the first ~.
func (a amender) responds(column string) bool {
	return slices.Contains(a.formulas()[0].Args[0].Names(), column)
}

func summands(n *expr.Node) []*expr.Node {
	if n.Is(expr.Binary, "+") {
		return append(summands(n.Args[0]), summands(n.Args[1])...)
	}
	return []*expr.Node{n}
}

// rewrite drops some terms of a formula, and adds others in place of the first, or at the end.
func rewrite(f *expr.Node, drop func(*expr.Node) bool, added string) {
	terms := summands(f.Args[1])
	at := slices.IndexFunc(terms, drop)
	if terms = slices.DeleteFunc(terms, drop); at < 0 {
		at = len(terms)
	}
	more, _ := expr.Parse(added, expr.Plain)
	terms = slices.Insert(terms, at, more[0])
	f.Args[1] = terms[0]
	for _, t := range terms[1:] {
		f.Args[1] = &expr.Node{Kind: expr.Binary, Text: "+", Args: []*expr.Node{f.Args[1], t}}
	}
}

func none(*expr.Node) bool { return false }

func (a amender) replacing(drop func(*expr.Node) bool, added string) string {
	formulas := a.formulas()
	rewrite(formulas[0], drop, added)
	return a.quoted(formulas)
}

// withSigma lets the rows vary by more than their se().
func (a amender) withSigma() string {
	formulas := a.formulas()
	formulas[0].Args[0].Walk(func(n *expr.Node) {
		if n.Is(expr.Call, "se") {
			n.Args = append(n.Args[:1], &expr.Node{Kind: expr.Name, Text: "TRUE", Key: "sigma"})
		}
	})
	return a.quoted(formulas)
}

// unbent puts a free curve along a column in place of a non-linear formula.
func (a amender) unbent(column string, values int) string {
	a.own = a.formulas()[0].Args[0].String() + " ~ " + expr.Backtick(column)
	return a.curved(column, values) + " without --nonlinear or its priors, to see what curve the formula needs"
}

// curveValues is how many distinct values a spline needs.
const curveValues = 10

// curved lets the mean bend along a column of so many distinct values.
func (a amender) curved(column string, values int) string {
	own := func(n *expr.Node) bool {
		return slices.Equal(n.Names(), []string{column}) && !n.Is(expr.Call, "offset") && n.Kind != expr.Paren
	}
	shared := func(n *expr.Node) bool {
		return !own(n) && n.Kind != expr.Paren && n.Kind != expr.Call && (slices.Contains(n.Names(), column) || slices.Contains(n.Names(), "."))
	}
	x, terms := expr.Backtick(column), summands(a.formulas()[0].Args[1])
	switch {
	case slices.ContainsFunc(terms, func(n *expr.Node) bool { return own(n) && n.Is(expr.Call, "s") }):
		return a.replacing(own, fmt.Sprintf("s(%s, k = %d)", x, min(values, 30)))
	case slices.ContainsFunc(terms, shared): // whose straight line a spline would repeat
		power := 2
		for strings.Contains(a.formulas()[0].String(), fmt.Sprintf("I(%s^%d)", x, power)) {
			power++
		}
		return a.replacing(none, fmt.Sprintf("I(%s^%d)", x, power))
	case values < curveValues:
		return a.replacing(own, "factor("+x+")")
	}
	return a.replacing(own, "s("+x+")")
}

// predicting gives a parameter a formula with some columns. Each is a curve if
// it is bent, or is there already.
func (a amender) predicting(parameter string, bent bool, columns ...string) string {
	sets := func(f *expr.Node) bool { return f.Is(expr.Binary, "~") && f.Args[0].Is(expr.Name, parameter) }
	formulas := slices.DeleteFunc(a.formulas(), func(f *expr.Node) bool {
		return f.Key == parameter || f.Is(expr.Call, "nlf") && slices.ContainsFunc(f.Args, sets)
	})
	at := slices.IndexFunc(formulas, sets)
	if at < 0 {
		fresh, _ := expr.Parse(parameter+" ~ 1", expr.Plain)
		at, formulas = len(formulas), append(formulas, fresh...)
	}
	for _, column := range columns {
		added := expr.Backtick(column)
		if bent || slices.Contains(formulas[at].Args[1].Names(), column) {
			added = "s(" + added + ")"
		}
		rewrite(formulas[at], func(n *expr.Node) bool { return n.Is(expr.Name, column) || n.Kind == expr.Number && n.Value == 1 }, added)
	}
	return a.quoted(formulas)
}
