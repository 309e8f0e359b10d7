package library

import (
	"slices"

	"github.com/occam-bayes/occam/internal/stan/value"
)

func init() { later(defineConstraintFunctions) }

// A constraintForm lays out the functions NAME_constrain, NAME_jacobian and
// NAME_unconstrain of one constrained type.
type constraintForm struct {
	name, typeName string
	free           value.Kind
	ints           int    // arguments that give the constrained sizes
	growth         [2]int // without those, what constraining adds to each size
}

var constraintForms = []constraintForm{
	{name: "ordered", typeName: "ordered", free: value.Vector},
	{name: "positive_ordered", typeName: "positive_ordered", free: value.Vector},
	{name: "unit_vector", typeName: "unit_vector", free: value.Vector},
	{name: "simplex", typeName: "simplex", free: value.Vector, growth: [2]int{1}},
	{name: "sum_to_zero", typeName: "sum_to_zero_vector", free: value.Vector, growth: [2]int{1}},
	{name: "sum_to_zero", typeName: "sum_to_zero_matrix", free: value.Matrix, growth: [2]int{1, 1}},
	{name: "stochastic_column", typeName: "column_stochastic_matrix", free: value.Matrix, growth: [2]int{1, 0}},
	{name: "stochastic_row", typeName: "row_stochastic_matrix", free: value.Matrix, growth: [2]int{0, 1}},
	{name: "cholesky_factor_corr", typeName: "cholesky_factor_corr", free: value.Vector, ints: 1},
	{name: "cholesky_factor_cov", typeName: "cholesky_factor_cov", free: value.Vector, ints: 2},
	{name: "corr_matrix", typeName: "corr_matrix", free: value.Vector, ints: 1},
	{name: "cov_matrix", typeName: "cov_matrix", free: value.Vector, ints: 1},
}

// defineConstraining registers NAME_constrain and NAME_jacobian, which differ
// only in whether the caller is handed the log Jacobian.
func defineConstraining(name string, match matcher, eval Eval) {
	defineGeneric(name+"_jacobian", match, eval)
	defineGeneric(name+"_constrain", match, func(c *Call, a []value.Value) value.Value {
		return eval(&Call{Builder: c.Builder, Name: c.Name}, a)
	})
}

func (f constraintForm) define() {
	k, t := Constraint{Type: f.typeName}, transforms[f.typeName]
	mapping := func(from, to value.Kind, ints int) matcher {
		return matchFirst(ints, func(a value.Type) (value.Type, bool) { return to.Array(a.Dims), a.Kind == from })
	}
	defineConstraining(f.name, mapping(f.free, t.kind, f.ints), func(c *Call, a []value.Value) (v value.Value) {
		dims := a[0].Dims()
		shape := slices.Clone(a[0].Shape)
		for i := range shape[dims:] {
			shape[dims+i] += f.growth[i]
		}
		if f.ints > 0 {
			shape = c.New(t.kind, append(shape[:dims], c.Int(a[1]), c.Int(a[f.ints]))...).Shape
		}
		c.checkEqual("the number of unconstrained values", a[0].Len(), "the number that these sizes take", k.FreeLen(c, t.kind, shape))
		v, c.Jacobian = k.Constrain(c, t.kind, shape, a[0].Data)
		return v
	})
	defineGeneric(f.name+"_unconstrain", mapping(t.kind, f.free, 0), func(c *Call, a []value.Value) value.Value {
		k.Check(c, "the argument", a[0])
		dims := a[0].Dims()
		shape := slices.Clone(a[0].Shape)
		for i := range shape[dims:] {
			shape[dims+i] = max(0, shape[dims+i]-f.growth[i])
		}
		if f.ints > 0 {
			shape = append(shape[:dims], t.freeLen(a[0].Rows(), a[0].Cols()))
		}
		return value.Of(f.free, k.Unconstrain(c, a[0]), shape...)
	})
}

// defineLimited registers the functions of a constraint on each scalar, whose
// limits are scalars or of the variable's own type.
func defineLimited(name string, limits int, constraint func(a []value.Value) Constraint) {
	match := func(a []value.Type) (value.Type, bool) {
		if len(a) != 1+limits || a[0].Kind < value.Int || a[0].Kind > value.Matrix || a[0].Kind == value.Complex {
			return value.Type{}, false
		}
		result := widenKind(a[0].Kind, tReal).Array(a[0].Dims)
		return result, !slices.ContainsFunc(a[1:], func(t value.Type) bool {
			_, same := t.Promotions(result)
			return !same && !t.IsScalar()
		})
	}
	defineConstraining(name, match, func(c *Call, a []value.Value) (v value.Value) {
		v, c.Jacobian = constraint(a[1:]).Constrain(c, widenKind(a[0].Kind, tReal), shapeOfValue(a[0]), a[0].Vals())
		return v
	})
	defineGeneric(name+"_unconstrain", match, func(c *Call, a []value.Value) value.Value {
		k := constraint(a[1:])
		k.Check(c, "the argument", a[0])
		return value.Of(widenKind(a[0].Kind, tReal), k.Unconstrain(c, a[0]), shapeOfValue(a[0])...)
	})
}

func defineConstraintFunctions() {
	for _, f := range constraintForms {
		f.define()
	}
	defineLimited("lower_bound", 1, func(a []value.Value) Constraint { return Constraint{Lower: &a[0]} })
	defineLimited("upper_bound", 1, func(a []value.Value) Constraint { return Constraint{Upper: &a[0]} })
	defineLimited("lower_upper_bound", 2, func(a []value.Value) Constraint { return Constraint{Lower: &a[0], Upper: &a[1]} })
	defineLimited("offset_multiplier", 2, func(a []value.Value) Constraint { return Constraint{Offset: &a[0], Multiplier: &a[1]} })
}
