package anatomy

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// univariate reports whether a call is of a built-in family of scalars. A user's
// function may overload such a family's name.
func univariate(u *trace.Use) bool { return u.Call.User == nil && library.IsUnivariate(u.Family()) }

// variates counts the vectors or matrices that a multivariate density is taken of.
func variates(u *trace.Use) int {
	y := u.Args[0]
	if y.IsScalar() {
		return 1
	}
	return value.Count(y.Shape[:y.Dims()])
}

// wholes lists the distributions that are normalised over a constrained type.
var wholes = map[string][]string{
	"simplex":              {"dirichlet"},
	"corr_matrix":          {"lkj_corr"},
	"cholesky_factor_corr": {"lkj_corr_cholesky"},
	"cov_matrix":           {"wishart", "inv_wishart"},
	"cholesky_factor_cov":  {"wishart_cholesky", "inv_wishart_cholesky"},
}

// integrate adds the masses of the parameter in hand, or returns the name of a
// part of it that has no prior.
func (p *proof) integrate() (bare string) {
	v, touched := p.rec.Parameters[p.at], p.open&bit(p.at) != 0
	if _, ok := library.ConstrainedKind(v.Constraint.Type); !ok {
		var mixtures []*atom
		for k := range v.Value.Len() {
			at := place{p.at, k}
			if !p.integrateScalar(at) && !touched && bare == "" {
				bare = p.name(at)
			}
			if covers := p.covers[at]; p.isMixture(covers) && p.scalars[covers[0].use.Args[0].At(0)] == at {
				mixtures = append(mixtures, covers[0].atom)
			}
		}
		p.integrateMixtures(mixtures)
		return bare
	}
	size := value.Count(v.Value.Shape[v.Value.Dims():])
	for first := 0; first < v.Value.Len(); first += size {
		var own [][]cover
		for k, x := range v.Value.Data[first : first+size] {
			if p.scalars[x] == (place{p.at, first + k}) && !x.IsConst() {
				own = append(own, p.covers[place{p.at, first + k}])
			}
		}
		if !p.integrateWhole(v, own) && !touched {
			return v.Name
		}
	}
	return ""
}

// isMixture reports whether a scalar's only prior is one function of several
// built-in densities, which all have the same variates, of one parameter.
func (p *proof) isMixture(covers []cover) bool {
	if len(covers) == 0 || covers[0].atom.use != nil || covers[0].atom.weight != 1 || len(covers) != len(covers[0].atom.within) {
		return false
	}
	y := covers[0].use.Args[0].Vals()
	return p.scalars[y[0]].parameter == p.scalars[y[len(y)-1]].parameter && !slices.ContainsFunc(covers, func(c cover) bool {
		return c.atom != covers[0].atom || !univariate(c.use) || !slices.Equal(c.use.Args[0].Vals(), y)
	})
}

// integrateMixtures puts the mass of each component in place of its density,
// which is right if the mixture is a weighted sum of them.
func (p *proof) integrateMixtures(mixtures []*atom) {
	with := func(at *atom, f func(k int, u *trace.Use) graph.Val) graph.Val {
		values := map[graph.Val]graph.Val{}
		for k, u := range at.within {
			values[u.Value] = f(k, u)
		}
		return p.b.Substitute(at.value, values)
	}
	for _, at := range mixtures {
		p.add(with(at, func(_ int, u *trace.Use) graph.Val { return p.components[u] }))
	}
	for _, at := range spread(mixtures, 4) {
		of := func(f func(x float64) float64) graph.Val {
			return with(at, func(k int, _ *trace.Use) graph.Val { return graph.Const(f(float64(k))) })
		}
		up, down := of(func(x float64) float64 { return x }), of(func(x float64) float64 { return -x })
		both := of(func(x float64) float64 { return math.Log(2 * math.Cosh(x)) })
		for _, y := range p.evaluate(p.scattered(), p.b.LogSumExp(up, down), both) {
			p.openIf(!near(y[0], y[1]))
		}
	}
}

// name names a scalar if others of its parameter have priors, and else the parameter.
func (p *proof) name(at place) string {
	v := p.rec.Parameters[at.parameter]
	for k := range v.Value.Len() {
		if len(p.covers[place{at.parameter, k}]) > 0 && len(v.Value.Shape) == 1 {
			return fmt.Sprintf("%s[%d]", v.Name, at.element+1)
		}
	}
	return v.Name
}

func limit(bound *value.Value, k int, sign int) graph.Val {
	if bound == nil {
		return graph.Const(math.Inf(sign))
	}
	return bound.At(k % bound.Len())
}

func infinite(v graph.Val) bool { return math.IsInf(v.Float(), 0) }

// bounds returns the bounds of a scalar that are part of its prior.
func (a *Anatomy) bounds(at place) (lower, upper graph.Val) {
	k := a.rec.Parameters[at.parameter].Constraint
	if a.latent != nil && a.latent.loose[at.parameter][0] {
		k.Lower = nil
	}
	if a.latent != nil && a.latent.loose[at.parameter][1] {
		k.Upper = nil
	}
	return limit(k.Lower, at.element, -1), limit(k.Upper, at.element, 1)
}

func (p *proof) integrateScalar(at place) (proper bool) {
	covers := p.covers[at]
	lower, upper := p.bounds(at)
	switch {
	case p.imputed[at]:
		k := p.rec.Parameters[p.at].Constraint
		return len(covers) == 0 && k.Lower == nil && k.Upper == nil
	case len(covers) == 0 && (infinite(lower) || infinite(upper)):
		return false
	case len(covers) == 0:
		p.add(p.b.Log(p.b.Sub(upper, lower)))
	case p.isMixture(covers):
		for _, c := range covers {
			p.components[c.use] = p.b.Add(p.components[c.use], p.mass(c, lower, upper))
		}
	case len(covers) > 1 || !covers[0].plain:
		p.openIf(true)
	case univariate(covers[0].use):
		p.add(p.mass(covers[0], lower, upper))
	default:
		// The multivariate families on the whole space.
		family := covers[0].use.Family()
		p.openIf(!infinite(lower) || !infinite(upper) || !strings.HasPrefix(family, "multi_") && family != "matrix_normal_prec")
	}
	return true
}

// mass returns the log probability that a univariate cover gives to an interval.
func (p *proof) mass(c cover, lower, upper graph.Val) graph.Val {
	if c.lower != nil {
		lower = p.b.Select(p.b.Less(lower, c.lower.X), c.lower.X, lower)
	}
	if c.upper != nil {
		upper = p.b.Select(p.b.Less(c.upper.X, upper), c.upper.X, upper)
	}
	var params []graph.Val
	for _, arg := range c.use.Args[1:] {
		params = append(params, arg.At(c.element))
	}
	if c.use.Family() == "von_mises" { // which is periodic
		p.openIf(!near(upper.Float()-lower.Float(), 2*math.Pi))
		return graph.Val{}
	}
	mass, ok := p.call.LogMass(c.use.Family(), lower, upper, params)
	p.openIf(!ok)
	return mass
}

// integrateWhole takes one vector or matrix of a constrained type, with the
// covers of each of its scalars.
func (p *proof) integrateWhole(v trace.Parameter, own [][]cover) (proper bool) {
	if len(own) == 0 {
		return true
	}
	kind, k := v.Constraint.Type, float64(v.Value.Shape[len(v.Value.Shape)-1])
	all := func(test func([]cover) bool) bool {
		return !slices.ContainsFunc(own, func(c []cover) bool { return !test(c) })
	}
	once := all(func(c []cover) bool { return len(c) == 1 && c[0].plain })
	flat := all(func(c []cover) bool { return len(c) == 0 })
	compact := slices.Contains([]string{"simplex", "unit_vector", "corr_matrix", "cholesky_factor_corr"}, kind) || strings.HasSuffix(kind, "stochastic_matrix")
	alike := func() bool {
		first := own[0][0]
		return univariate(first.use) && all(func(c []cover) bool {
			return p.key(c[0].use, c[0].element) == p.key(first.use, first.element) && c[0].lower == first.lower && c[0].upper == first.upper
		})
	}
	add := func(x float64) { p.add(graph.Const(x)) }
	switch {
	case once && all(func(c []cover) bool { return c[0].use == own[0][0].use }) && slices.Contains(wholes[kind], own[0][0].use.Family()):
	case flat && kind == "simplex":
		add(-special.LogFactorial(k - 1))
	case flat && kind == "unit_vector": // its Jacobian term is a standard normal's kernel
		add(k * special.LogSqrt2Pi)
	case flat && kind == "corr_matrix": // the volume, by Lewandowski, Kurowicka and Joe (2009)
		for i := 1.0; i < k; i++ {
			add(i*i*math.Ln2 + i*special.LogBeta((i+1)/2, (i+1)/2))
		}
	case once && kind == "sum_to_zero_vector" && alike() && own[0][0].use.Family() == "std_normal":
		add(-special.LogSqrt2Pi)
	case once && kind == "sum_to_zero_vector" && alike() && own[0][0].use.Family() == "normal" && own[0][0].use.Args[1].At(0).Is(0):
		// It has one factor of the density more than it has dimensions.
		p.add(p.b.Shift(-special.LogSqrt2Pi, p.b.Neg(p.b.Log(own[0][0].use.Args[2].At(own[0][0].element)))))
	case once && strings.HasSuffix(kind, "ordered") && alike():
		lower := math.Inf(-1)
		if kind == "positive_ordered" {
			lower = 0
		}
		p.add(p.b.Scale(k, p.mass(own[0][0], graph.Const(lower), graph.Const(math.Inf(1)))))
		add(-special.LogFactorial(k))
	case strings.HasSuffix(kind, "ordered"): // the ends hold the rest
		p.openIf(true)
		return len(own[len(own)-1]) > 0 && (kind == "positive_ordered" || len(own[0]) > 0)
	default:
		p.openIf(true)
		return compact || all(func(c []cover) bool { return len(c) > 0 })
	}
	return true
}
