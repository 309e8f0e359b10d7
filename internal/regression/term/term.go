// Package term holds the summands of a formula's linear predictors. A [Term] names
// its variables, declares their priors, writes their Stan, and binds itself to new
// rows. It never sees a response, so it serves any family and any parameter.
package term

import (
	"math/rand/v2"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// A Term is a summand as a saved fit keeps it. Its JSON and the order of its
// variables are part of the file's format, and the draws must suffice to predict.
type Term interface {
	// Variables adds those of the walk's stage, and keeps their positions.
	Variables(at Place, w *Walk)
	// Declare readies the term for a fit to the rows that it was made from.
	Declare(at Place, rows *formula.Predictor) Writer
	// Bind returns the term's share of any rows, or nil if it has none. The error is
	// [ErrShape] if they cannot have the coding that it was made from.
	Bind(at Place, rows *formula.Predictor, d Draws) (Adder, error)
}

// An Adder adds a term's value in one row, under each draw, to eta. It serves one goroutine.
type Adder func(eta []float64, row int)

// A Writer is a term that is being fitted. After Defaults it does not change.
type Writer interface {
	// Slots lists the parameters that take a prior.
	Slots() []*prior.Slot
	// Defaults fills the slots that the user has left with proper, weak priors.
	Defaults(s Scale)
	// Write declares the parameters and data, and returns the vectors of length N
	// that the term adds to its predictor.
	Write(p *code.Program) (summands []string)
	// Start gives starting values. Parameters that it leaves out start at random.
	Start(s Start)
	// DrawPrior stores a sample of the marginal prior of leading variables, by name.
	DrawPrior(drawn map[string][]float64, rng *rand.Rand)
}

// A Gaussian is a [Writer] with effects that are normal about 0, given their scales.
// It declares only the scales. The model declares the effects in a form that samples
// well, adds them to the predictor, and integrates them out of a point estimate.
type Gaussian interface {
	Effects() Effects
}

// Effects describes those of a [Gaussian].
type Effects struct {
	Place
	Label string // of the grouping or curve; the effects of one grouping are guided together
	// Each row adds its row of Z times the effects of its level. If Index is nil it
	// adds its row of Z times all the effects, which are a level each and have one scale.
	Index   []int
	Levels  int
	Z       linalg.Matrix
	Columns []string      // of Z, if there is an Index
	Scales  []*prior.Slot // of the effects of a level

	// These are Stan: the variable that the model is to define, a matrix with a row for each
	// level or, without an Index, a vector; each scale; and the Cholesky factor of a level's covariance.
	Name   string
	Sizes  []string
	Factor string
	// Mean, if set, is a matrix like Name that the effects are normal about, in place of 0.
	Mean string

	// Measure, if set, returns the Stan of the effects, as a vector, in place of the model's.
	// They may then be correlated between levels, though a pilot takes them to be independent.
	Measure func(p *code.Program, g Guide) string
}

// A Guide is the Stan of what an [Effects.Measure] works from. The data see the effects
// as independent, with Weight times some Information and Score. If there is no Score, Z
// is standard normal already. Otherwise the measure adds the effects' prior to the target.
type Guide struct {
	Z                          string // free parameters, one for each effect
	Weight, Information, Score string
	Turn                       string // if it is set, the guide and the result are of this matrix times the effects
}

// An Owner says what a linear predictor is of. The zero value is the mean of the only response.
type Owner struct {
	Response  string `json:"response,omitempty"`  // if there are several
	Parameter string `json:"parameter,omitempty"` // of the family, other than the mean
	Class     string `json:"class,omitempty"`     // of a categorical response
}

// Name returns what users call a parameter, such as b_sigma[x].
func (o Owner) Name(base string, labels ...string) string {
	if o.Class != "" {
		labels = append([]string{o.Class}, labels...)
	}
	if len(labels) == 0 {
		return o.All(base)
	}
	return o.All(base) + "[" + strings.Join(labels, ":") + "]"
}

// All returns the name of a class of parameters, such as b_sigma.
func (o Owner) All(base string) string {
	for _, of := range []string{o.Parameter, o.Response} {
		if of != "" {
			base += "_" + of
		}
	}
	return base
}

// A Place is where a term stands in a model.
type Place struct {
	Owner
	Number int    // its position among the predictor's Groups, Smooths or Specials
	ID     string // ends the names of its Stan variables
	DataID string // likewise for data, which the classes of a categorical response share
	Scope  string // begins them, in the Stan of another response

	part *Part
}

// A Stage is a run of a fit's variables. Each holds those of every term in turn.
type Stage uint8

// The stages, in order.
const (
	Leading Stage = iota // coefficients, and what is read like them
	Scales               // standard deviations, correlations and their kin
	Details              // effects, which a summary folds away
)

// A Variable is one scalar of a fit.
type Variable struct {
	Name   string
	Stan   string // its name in the generated program
	Folded bool
}

// A Walk lists a fit's variables.
type Walk struct {
	Stage     Stage
	Variables []Variable
	Limit     int // past which [Walk.Each] gives up
}

// Next returns the position of the next variable.
func (w *Walk) Next() int { return len(w.Variables) }

// Add adds a variable, by the names that users and the program have for it.
func (w *Walk) Add(name, stan string) {
	w.Variables = append(w.Variables, Variable{name, stan, w.Stage == Details})
}

// Each is a loop of n steps that add variables. A size from a damaged file costs nothing.
func (w *Walk) Each(n int, step func(k int)) {
	for k := 0; k < n && w.Next() <= w.Limit; k++ {
		step(k)
	}
}

// A Scale is what the data say of a linear predictor, for default priors to rest on.
type Scale struct {
	Centre, Unit float64   // a typical value, and a large change
	Signal       float64   // the size of the columns' effect, where the data show it to exceed the unit
	Shares       []float64 // each row's share of the observations
}

// defaultWidth is the scale of the default priors of a level and of whitened coefficients, in units.
const defaultWidth = 2.5

// Width is the scale of the default prior of a standardised column's coefficient.
func (s Scale) Width() float64 { return prior.ThreeDigits(defaultWidth * s.Unit) }

// Widest is the width along the signal, and that of the level.
func (s Scale) Widest() float64 { return prior.ThreeDigits(defaultWidth * max(s.Unit, s.Signal)) }

// A Start is where one chain begins.
type Start struct {
	Values stan.Values
	Share  float64 // of each parameter's reach: 1, and then less if the density is 0 there
	Rand   *rand.Rand
}

// Jitter returns a random number no larger than the share.
func (s Start) Jitter() float64 { return s.Share * (2*s.Rand.Float64() - 1) }

// Scale returns a value for the scale of some effects, which shrinks them with the share.
func (s Start) Scale(of *prior.Slot) float64 { return of.Within(s.Share * of.Pick(s.Jitter())) }

// Draws is the posterior of a fit's variables.
type Draws struct {
	Len    int
	Values []float64 // the draws of one variable, then of the next
	Seed   uint64    // for what must be drawn afresh, as a new level's effects are
	// Earlier, if it is set, has the responses before this one, whose new levels its own are drawn with.
	Earlier []Fitted
}

// Column returns the draws of the variable at a position.
func (d Draws) Column(j int) []float64 { return d.Values[j*d.Len:][:d.Len] }

// AddProduct adds to eta the variables from position first on, times x.
func (d Draws) AddProduct(eta []float64, first int, x []float64) {
	for from := 0; from < len(x); from++ { // each run between zeros is one pass over eta
		to := from
		for to < len(x) && x[to] != 0 {
			to++
		}
		if to > from {
			simd.MatVec(eta[:d.Len], d.Values[(first+from)*d.Len:(first+to)*d.Len], x[from:to])
		}
		from = to
	}
}
