// Package family describes the distributions of a regression's response, and
// their links, as data. A family names a distribution of Stan. That text is
// written into the model's program, and is also compiled here to give likelihoods,
// tails, means and draws over vectors, so a family's maths is stated once.
package family

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Family is a distribution of the response. It is safe for concurrent use.
//
// In its Stan, @mu is the linear predictor, MEAN the inverse link of that, @y the
// response, and @x the parameter or [Known] column x. Each may be a scalar or a vector.
// SCORES is the vector of all classes' predictors, and @cuts that of the thresholds.
type Family struct {
	Names []string // the first is its own
	Title string
	// Links has the default first. AnyCDF adds every link that is a CDF.
	Links      []*Link
	AnyCDF     bool
	Parameters []Parameter

	Outcome Outcome
	Support Support
	// Apart, if set, marks the responses that a parameter other than the mean accounts for.
	Apart func(y float64) bool
	// Circular says that the response is an angle.
	Circular bool
	// Cut gives an ordinal family's k-th threshold at a predictor of 0, from the
	// classes' shares. Sorted says that the thresholds must rise.
	Cut    func(l *Link, shares []float64, k int) float64
	Sorted bool
	// Gated is the number of its first classes that a parameter accounts for, and no threshold.
	Gated int
	// Wide says what the response holds, if it is a column for each class.
	Wide Width
	// Components are the parts of a mixture, whose levels rise if it is Sorted.
	// In its Stan they are numbered, as in MEAN1 and @sigma2.
	Components []*Family
	// Simplex names the parameters that are a [Share].
	Simplex string
	// Knotted says that the family needs [Variant.Knots].
	Knotted bool
	// Typical, if set, turns a typical response into a typical MEAN.
	Typical func(y float64) float64

	Stan Call
	// Native has faster or more precise forms of the likelihood under some links.
	Native map[*Link]Call
	// Functions, if set, defines what Stan lacks of the call, for one row: its
	// _lpdf or _lpmf, its _rng unless the response is a class, and any tails.
	Functions func(*Link) string
	// Tails says that the call has an _lcdf and an _lccdf, and so takes censoring.
	Tails bool
	// Mean is the expected response in Stan. Empty means MEAN.
	Mean string

	// Normal says that the response, or its log, is normal about MEAN.
	Normal bool
	// HeavyTails marks a log likelihood that is convex for large residuals.
	HeavyTails bool

	// Kinked marks one that has all its curvature at a residual of 0.
	Kinked bool

	takesSE, takesRate bool
	// excess is E[Y − mean; Y > @y] in Stan, as a product. It gives a truncated
	// mean, and a family without it takes no bounds.
	excess     string
	truncation *truncation
	blurred    bool // the spread of a residual is not in proportion to the first parameter

	draw     func(dst []float64, r *Rows, rng *rand.Rand) // if not by the call's generator
	released generator                                    // nil in a new family
	programs *cache
}

// A Call is a distribution of Stan with its arguments.
type Call struct {
	Name string
	Args []string
}

func call(name string, args ...string) Call { return Call{name, args} }

// An Outcome is a sort of response.
type Outcome uint8

// The sorts of response, in an order that comparisons rely on.
const (
	Continuous Outcome = iota
	Logged             // continuous, and its logarithm is what is linear
	Count
	Successes // out of trials
	Binary
	Ordered
	Unordered
)

// IsDiscrete reports whether a likelihood is a probability, not a density.
func (o Outcome) IsDiscrete() bool { return o >= Count }

// IsClass reports whether the response is a class, counted from 0.
func (o Outcome) IsClass() bool { return o >= Binary }

// HasMean reports whether the response has an expected value.
func (o Outcome) HasMean() bool { return o <= Binary }

// A Support is what a numeric response must be. The zero value is any number.
type Support struct {
	Rule   string // completes "the values are"
	allows func(y float64) bool
}

// Allows reports whether y follows the rule.
func (s Support) Allows(y float64) bool { return s.allows == nil || s.allows(y) }

// Bounds reports whether y follows the rule, or is at the edge of what does.
func (s Support) Bounds(y float64) bool {
	return s.Allows(y) || y == 0 || y == 1
}

// The common supports.
var (
	Positive = Support{"above 0", func(y float64) bool { return y > 0 }}
	Whole    = Support{"whole numbers from 0", func(y float64) bool { return y >= 0 && y == math.Trunc(y) && y <= 1<<53 }}
)

// A Parameter is one beside the mean. A second formula may predict it, through its link.
type Parameter struct {
	Name         string
	Link         *Link
	Lower, Upper float64
	Start        float64
	Prior        Prior
	Role         Role
	Index        int // from 1, if it is shown as an element of the family's simplex
}

// A Role says how a parameter's start and default prior follow the response.
type Role uint8

// The roles.
const (
	Plain    Role = iota // they do not
	Scale                // the size of a residual
	Multiple             // the start and the median are multiples of the mean response
	Shift                // below the least response
	Skew                 // of the sign of the response's skewness
	Share                // counts in proportion to the sum of all such
)

// HasUnits reports whether a default prior depends on the response's units.
func (r Role) HasUnits() bool { return r >= Scale && r <= Shift }

// A Prior is a distribution of Stan with numbers for arguments.
type Prior struct {
	Name string
	Args []float64
}

// positive returns a parameter above 0 with a lognormal prior.
func positive(name string, start, meanlog, sdlog float64) Parameter {
	return Parameter{Name: name, Link: Log, Upper: math.Inf(1), Start: start, Prior: Prior{"lognormal", []float64{meanlog, sdlog}}}
}

func probability(name string, start float64) Parameter {
	return Parameter{Name: name, Link: Logit, Upper: 1, Start: start, Prior: Prior{"beta", []float64{1, 1}}}
}

func share(name string, of int) Parameter {
	return Parameter{Name: name, Link: Log, Upper: math.Inf(1), Start: 1 / float64(of), Role: Share}
}

func scale(name string) Parameter {
	return Parameter{Name: name, Link: Log, Upper: math.Inf(1), Start: 1, Role: Scale}
}

var (
	sigma = scale("sigma")
	phi   = positive("phi", 4, 2, 3)
	// A precision may be anywhere from a hundredth to the limit of no dispersion.
	shape = positive("shape", 2, 1, 3)
)

// Name returns the family's own name.
func (f *Family) Name() string { return f.Names[0] }

// Has reports whether some parameter has a role.
func (f *Family) Has(role Role) bool {
	return slices.ContainsFunc(f.Parameters, func(p Parameter) bool { return p.Role == role })
}

// HasScale reports whether the first parameter is a [Scale], and every residual is in proportion to it.
func (f *Family) HasScale() bool {
	return !f.blurred && len(f.Parameters) > 0 && f.Parameters[0].Role == Scale
}
