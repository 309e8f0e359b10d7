// Package library implements Stan's built-in functions on graph values.
//
// A function is one registration, made from an init function through later.
// Operators go by the names that stanc gives them: add, subtract, multiply,
// divide, modulus, elt_multiply, elt_divide, pow, elt_pow, mdivide_left, minus,
// plus, transpose, logical_negation, logical_eq, logical_lt and their kin.
package library

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/internal/stan/value"
)

// An Eval computes a function. It must not change or keep the slice args, nor
// change the values in it, though its result may share their memory.
type Eval func(c *Call, args []value.Value) value.Value

// A matcher gives the result type of a generic function for argument types that
// it accepts as they are.
type matcher func(args []value.Type) (value.Type, bool)

// An overload has either a fixed signature or a matcher.
type overload struct {
	params []value.Type
	result value.Type
	match  matcher
	eval   Eval
}

var (
	overloads = map[string][]overload{}
	pending   []func()
)

// later defers registrations until a program is compiled, to keep them out of
// the start-up of every other command.
func later(register func()) { pending = append(pending, register) }

var load = sync.OnceFunc(func() {
	for _, register := range pending {
		register()
	}
})

// define registers a function with one signature. Arguments reach eval promoted
// to the types of params.
func define(name string, result value.Type, params []value.Type, eval Eval) {
	overloads[name] = append(overloads[name], overload{params: params, result: result, eval: eval})
}

// defineGeneric registers a function for all the signatures that match accepts.
func defineGeneric(name string, match matcher, eval Eval) {
	overloads[name] = append(overloads[name], overload{match: match, eval: eval})
}

// A Binding is a function resolved for the types of one call's arguments.
type Binding struct {
	Params []value.Type // what the caller must promote the arguments to
	Result value.Type
	Steps  int // the promotions that this takes
	Eval   Eval
}

// Resolve finds the overload of name that needs the fewest promotions. Among
// equals a fixed signature beats a generic one, and then the first registered wins.
func Resolve(name string, args []value.Type) (best Binding, found bool) {
	load()
	for _, o := range overloads[name] {
		if steps, ok := o.promotions(args); ok && (!found || steps < best.Steps) {
			best, found = Binding{o.params, o.result, steps, o.eval}, true
		}
	}
	if found && best.Steps == 0 {
		return best, true
	}
	for _, o := range overloads[name] {
		if o.match != nil {
			if result, ok := o.match(args); ok {
				return Binding{args, result, 0, o.eval}, true
			}
		}
	}
	return best, found
}

func (o overload) promotions(args []value.Type) (total int, ok bool) {
	if o.match != nil || len(args) != len(o.params) {
		return 0, false
	}
	for i, arg := range args {
		steps, ok := arg.Promotions(o.params[i])
		if !ok {
			return 0, false
		}
		total += steps
	}
	return total, true
}

// Has reports whether name is a function of the library.
func Has(name string) bool {
	load()
	return len(overloads[name]) > 0
}

// Names lists the library's functions in order.
func Names() []string {
	load()
	return slices.Sorted(maps.Keys(overloads))
}

// Signatures lists the parameter types of name's fixed signatures, for messages.
func Signatures(name string) (all [][]value.Type) {
	load()
	for _, o := range overloads[name] {
		if o.match == nil {
			all = append(all, o.params)
		}
	}
	return all
}

// Refused returns advice for a function of Stan that occam lacks.
func Refused(name string) (advice string, ok bool) {
	return "occam has no embedded Laplace approximation, so declare the latent values as parameters",
		strings.HasPrefix(name, "laplace_marginal") || strings.HasPrefix(name, "laplace_latent") || name == "generate_laplace_options"
}

// Shorthand for signatures.
var (
	tInt       = value.Int.Type()
	tReal      = value.Real.Type()
	tComplex   = value.Complex.Type()
	tVector    = value.Vector.Type()
	tRowVector = value.RowVector.Type()
	tMatrix    = value.Matrix.Type()
	tInts      = value.Int.Array(1)
	tReals     = value.Real.Array(1)
)

func params(types ...value.Type) []value.Type { return types }
