package check

import (
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// renamed maps functions that Stan has removed to their replacements.
var renamed = map[string]string{
	"multiply_log": "lmultiply", "binomial_coefficient_log": "lchoose", "fabs": "abs",
	"cov_exp_quad": "gp_exp_quad_cov", "get_lp": "target",
}

// oldSuffixes pairs each removed suffix with a replacement, longest first.
var oldSuffixes = [][2]string{{"_ccdf_log", "_lccdf"}, {"_cdf_log", "_lcdf"}, {"_log", "_lpdf"}, {"_log", "_lpmf"}}

var formSuffixes = map[string]Form{"lpdf": LogDensity, "lpmf": LogDensity, "cdf": CDF, "lcdf": LogCDF, "lccdf": LogCCDF}

func formOf(name string) Form {
	if i := strings.LastIndexByte(name, '_'); i > 0 {
		return formSuffixes[name[i+1:]]
	}
	return Plain
}

// normalised returns the function that stands for an _lupdf or _lupmf one, since
// the density keeps every constant.
func normalised(name string) string {
	if stem, ok := strings.CutSuffix(name, "_lupdf"); ok {
		return stem + "_lpdf"
	}
	if stem, ok := strings.CutSuffix(name, "_lupmf"); ok {
		return stem + "_lpmf"
	}
	return name
}

func (c *checker) exists(name string) bool { return c.functions[name] != nil || library.Has(name) }

// current returns today's name of a function.
func (c *checker) current(name *syntax.Ident) string {
	if c.functions[name.Name] != nil {
		return name.Name
	}
	if now, ok := renamed[name.Name]; ok {
		c.old.Add(name, name.Name+" (now "+now+")")
		return now
	}
	for _, pair := range oldSuffixes {
		if stem, ok := strings.CutSuffix(name.Name, pair[0]); ok && !library.Has(name.Name) && library.Has(stem+pair[1]) {
			c.old.Add(name, "the suffix "+pair[0]+" (now "+pair[1]+")")
			return stem + pair[1]
		}
	}
	return normalised(name.Name)
}

func (c *checker) call(e *syntax.Call) Expr {
	name := c.current(e.Name)
	c.allowed(e.Name, name)
	switch {
	case name == "target" && len(e.Args) == 0:
		return &Target{Typed{e.Span, value.Real.Type(), true}}
	case name == "if_else" && len(e.Args) == 3 && !c.exists(name):
		c.old.Add(e, "if_else(c, a, b) (now c ? a : b)")
		return c.conditional(e, c.condition(e.Args[0]), c.assignable(c.expr(e.Args[1]), value.Real.Type(), "a choice of if_else"), c.expr(e.Args[2]))
	case !c.exists(name):
		c.unknown(e.Name, "function", name, slices.Concat(c.functionNames(), library.Names()))
	}
	switch form := formOf(name); {
	case form == Plain && e.Bar && !strings.HasSuffix(name, "_log"):
		c.fail(e.Name, `%s is not a probability function, so separate its arguments with commas, not "|"`, name)
	case form != Plain && !e.Bar && len(e.Args) > 1 && !strings.HasSuffix(e.Name.Name, "_log"):
		c.old.Add(e, "a comma after the variate (now f(y | …))")
	}
	return c.apply(e, name, c.arguments(e.Args))
}

func (c *checker) unknown(at *syntax.Ident, what, function string, candidates []string) {
	if advice, ok := library.Refused(function); ok {
		c.fail(at, "%s is not supported: %s", at.Name, advice)
	}
	if _, ok := c.density(at.Name); ok && what == "function" {
		c.fail(at, `%s is a distribution; write "y ~ %[1]s(…)", or add a suffix such as _lpdf or _rng`, at.Name)
	}
	c.fail(at, "unknown %s %q%s", what, at.Name, suggestion(at.Name, candidates))
}

// allowed enforces where a function with a special suffix may be called.
func (c *checker) allowed(at *syntax.Ident, name string) {
	switch {
	case strings.HasSuffix(name, "_rng"):
		if c.topSize && c.block != syntax.TransformedDataBlock {
			c.fail(at, "the size of a variable of the %s block cannot be random; draw it in transformed data", c.block)
		}
		if c.block != syntax.TransformedDataBlock && c.block != syntax.GeneratedQuantitiesBlock && !c.within("_rng") {
			c.fail(at, "%s belongs in transformed data, in generated quantities, or in a function whose name ends in _rng", name)
		}
	case strings.HasSuffix(name, "_lp") || name == "target":
		if c.block != syntax.TransformedParametersBlock && (name != "target" || !c.within("_jacobian")) {
			c.needTarget(at, name+"(…)")
		}
	case strings.HasSuffix(name, "_jacobian"):
		// Before the suffix had a meaning, any function could have it.
		own := c.functions[name]
		if own == nil || c.within("_jacobian") || slices.ContainsFunc(own, func(f *Function) bool { return f.jacobian }) {
			c.needJacobian(at, name)
		}
	case normalised(at.Name) != at.Name:
		if c.block != syntax.ModelBlock && !c.within("_lpdf", "_lpmf", "_lp") {
			c.fail(at, "%s belongs in the model block or in a probability function; use %s here", at.Name, name)
		}
	}
}

// arguments leaves the name of a user's function as a FuncRef to its first overload.
func (c *checker) arguments(args []syntax.Expr) []Expr {
	checked := make([]Expr, len(args))
	for i, arg := range args {
		if id, ok := arg.(*syntax.Ident); ok && c.visible[id.Name] == nil && c.functions[normalised(id.Name)] != nil {
			if name := id.Name; strings.HasSuffix(name, "_rng") || strings.HasSuffix(name, "_lp") {
				c.fail(id, "%s has side effects, so it cannot be passed to another function", name)
			}
			checked[i] = reference(id, c.functions[normalised(id.Name)][0])
		} else {
			checked[i] = c.expr(arg)
		}
	}
	return checked
}

func reference(at syntax.Node, f *Function) Expr {
	return &FuncRef{typed(at, value.Type{Kind: value.Function, Fields: append([]value.Type{f.Result}, f.Params...)}), f}
}

// apply resolves a function that exists.
func (c *checker) apply(at syntax.Node, name string, args []Expr) *Call {
	types := typesOf(args)
	b, builtIn := resolve(name, types)
	if f, steps := c.overload(at, name, types); f != nil && (!builtIn || steps <= b.Steps) {
		call := bind(at, name, library.Binding{Params: f.Params, Result: f.Result}, args)
		call.User = f
		for i, arg := range args {
			if f.dataOnly[i] && arg.Info().varies {
				c.fail(arg, "argument %d of %s must be data, but this may depend on parameters", i+1, name)
			}
		}
		return call
	}
	if i := slices.IndexFunc(types, func(t value.Type) bool { return t.Kind == value.Function }); i >= 0 {
		c.chooseCallback(name, args, i)
		b, builtIn = resolve(name, typesOf(args))
	}
	if !builtIn {
		c.fail(at, "%s does not take (%s)%s", name, value.List(types), c.alternatives(name, len(args)))
	}
	return bind(at, name, b, args)
}

// overload finds the user's function that needs the fewest promotions.
func (c *checker) overload(at syntax.Node, name string, types []value.Type) (*Function, int) {
	return c.closest(at, name, func(f *Function) (int, bool) {
		return value.Type{Kind: value.Tuple, Fields: types}.Promotions(value.Type{Kind: value.Tuple, Fields: f.Params})
	})
}

// chooseCallback sets args[i], a function given to solver, to the overload of
// it for which the other arguments need the fewest promotions.
func (c *checker) chooseCallback(solver string, args []Expr, i int) {
	given := args[i].(*FuncRef)
	best, _ := c.closest(given, given.Func.Name.Name, func(f *Function) (int, bool) {
		types := typesOf(args)
		types[i] = reference(given, f).Info().Type
		_, ok := resolve(solver, types)
		return breadth(f.Params), ok
	})
	if best == nil {
		return
	}
	if best.jacobian {
		c.fail(given, "%s adds to the Jacobian, so it cannot be passed to another function", best.Name.Name)
	}
	args[i] = reference(given, best)
}

// breadth counts the promotions that lead to types from the narrowest of their
// shapes. It ranks overloads that all accept the same arguments.
func breadth(types []value.Type) (steps int) {
	for _, t := range types {
		if t.Kind == value.Real || t.Kind == value.Complex {
			steps++
		}
		if t.Kind.IsComplex() {
			steps++
		}
		steps += breadth(t.Fields)
	}
	return steps
}

// closest returns the overload of name that fits in the fewest steps, or nil.
func (c *checker) closest(at syntax.Node, name string, fit func(*Function) (steps int, ok bool)) (best *Function, least int) {
	var tied *Function
	for _, f := range c.functions[name] {
		steps, ok := fit(f)
		if ok && (best == nil || steps < least) {
			best, least, tied = f, steps, nil
		} else if ok && steps == least {
			tied = f
		}
	}
	if tied != nil {
		c.fail(at, "this call fits both %s(%s) and %[1]s(%[3]s); write an int as a real, such as 1.0, to choose",
			name, value.List(best.Params), value.List(tied.Params))
	}
	return best, least
}

// resolve is library.Resolve, which it asks again with reals for ints.
func resolve(name string, types []value.Type) (library.Binding, bool) {
	b, ok := library.Resolve(name, types)
	if ok || !slices.ContainsFunc(types, anyInts) {
		return b, ok
	}
	reals, steps := slices.Clone(types), 0
	for i := range reals {
		if reals[i].Kind == value.Int {
			reals[i].Kind = value.Real
			steps++
		}
	}
	b, ok = library.Resolve(name, reals)
	b.Steps += steps
	return b, ok
}

func bind(at syntax.Node, name string, b library.Binding, args []Expr) *Call {
	call := &Call{Typed: typed(at, b.Result, args...), Name: name, Eval: b.Eval, Form: formOf(name)}
	for i, arg := range args {
		call.Args = append(call.Args, promote(arg, b.Params[i]))
	}
	return call
}

// alternatives lists a few signatures, preferring those with n parameters.
func (c *checker) alternatives(name string, n int) string {
	all := library.Signatures(name)
	for _, f := range c.functions[name] {
		all = append(all, f.Params)
	}
	if alike := slices.DeleteFunc(slices.Clone(all), func(p []value.Type) bool { return len(p) != n }); len(alike) > 0 {
		all = alike
	}
	if len(all) == 0 {
		return "; see its signatures in the Stan Functions Reference"
	}
	const most = 6
	var lists []string
	for _, params := range all[:min(len(all), most)] {
		lists = append(lists, "("+value.List(params)+")")
	}
	if len(all) > most {
		lists = append(lists, "others")
	}
	return "; it takes " + strings.Join(lists, " or ")
}

// density returns the log density function of a distribution.
func (c *checker) density(distribution string) (string, bool) {
	for _, suffix := range []string{"_lpdf", "_lpmf"} {
		if c.exists(distribution + suffix) {
			return distribution + suffix, true
		}
	}
	return distribution + "_log", c.functions[distribution+"_log"] != nil
}

func (c *checker) distributions() (names []string) {
	for _, name := range slices.Concat(c.functionNames(), library.Names()) {
		if formOf(name) == LogDensity {
			names = append(names, name[:len(name)-len("_lpdf")])
		}
	}
	return names
}

func (c *checker) tilde(s *syntax.Tilde) Stmt {
	c.needTarget(s, `a statement with "~"`)
	stem := s.Dist.Name.Name
	if formOf(normalised(stem)) == LogDensity {
		c.old.Add(s.Dist.Name, `a suffix after "~" (now y ~ normal(…), with no _lpdf)`)
		stem = stem[:strings.LastIndexByte(stem, '_')]
	}
	name, ok := c.density(stem)
	if !ok {
		c.unknown(s.Dist.Name, "distribution", stem+"_lpdf", c.distributions())
	}
	args := append([]Expr{c.expr(s.Variate)}, c.arguments(s.Dist.Args)...)
	if allInts(args[0].Info().Type) && c.exists(stem+"_lpmf") {
		name = stem + "_lpmf"
	}
	t := &Tilde{Span: s.Span, Density: c.apply(s, name, args)}
	if t.Density.Form == Plain {
		c.old.Add(s.Dist, "the suffix _log (now _lpdf)")
		if t.Density.Form = LogDensity; !t.Density.Type.Is(value.Real) {
			c.fail(s.Dist, "%s must return a real", name)
		}
	}
	t.Discrete = !strings.HasSuffix(name, "_lpdf") && allInts(t.Density.Args[0].Info().Type)

	tail := func(bound syntax.Expr, suffix, old string) *Call {
		x := c.expr(bound)
		if typ := x.Info().Type; !typ.IsScalar() || t.Discrete && typ.Kind != value.Int {
			c.fail(bound, "a bound of truncation must be a single number, and an int if the variate is; this is %s", typ)
		}
		function := stem + suffix
		if !c.exists(function) {
			if function = stem + old; c.functions[function] == nil {
				c.fail(bound, "%s cannot be truncated, since there is no %s", stem, stem+suffix)
			}
		}
		call := c.apply(s, function, append([]Expr{x}, args[1:]...))
		if call.Form = formOf(stem + suffix); !call.Type.Is(value.Real) || args[0].Info().Type.Kind > value.Matrix {
			c.fail(bound, "%s must return a real, for a real or int variate", function)
		}
		return call
	}
	switch {
	case s.Upper != nil:
		if t.Upper = tail(s.Upper, "_lcdf", "_cdf_log"); s.Lower != nil {
			t.Lower = tail(s.Lower, "_lcdf", "_cdf_log")
		}
	case s.Lower != nil:
		t.Lower = tail(s.Lower, "_lccdf", "_ccdf_log")
	}
	return t
}
