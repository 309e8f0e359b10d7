package regression

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A family is a distribution of the response.
type family struct {
	names []string // the first is its own
	title string
	links []*link // the first is the default
	aux   []auxiliary
	// heavyTails marks a log likelihood that is convex for large residuals.
	heavyTails bool

	outcome outcome
	rule    string // what a numeric response must be
	allows  func(y float64) bool

	// stan is the distribution and its arguments. MEAN stands for the inverse
	// link of mu, and @x for x or its element. native is a faster form under
	// the default link, and function the definition of a name that Stan lacks.
	stan, native, function string

	logLik func(y float64, r *row) float64
	// tail is log P(Y > y) if upper, else log P(Y ≤ y). Nil forbids cens().
	tail func(y float64, r *row, upper bool) float64
	mean func(r *row) float64 // nil means the inverse link
	draw func(r *row, rng *rand.Rand) float64
}

// An outcome is a sort of response.
type outcome uint8

const (
	continuous outcome = iota
	logged             // continuous, and its logarithm is what is linear
	count
	successes // out of trials
	binary
	ordered
	unordered
)

func (o outcome) isClass() bool { return o >= binary }

// An auxiliary is a parameter beside the mean. A second formula may predict it.
type auxiliary struct {
	name         string
	link         *link
	lower, upper float64
	start        float64
	prior        prior // the zero value scales with the response
}

var (
	sigma = auxiliary{"sigma", logLink, 0, math.Inf(1), 1, prior{}}
	nu    = auxiliary{"nu", logLink, 1, math.Inf(1), 5, newPrior("gamma", 2, 0.1)}
	// A precision may be anywhere from a hundredth to the limit of no dispersion.
	shape = auxiliary{"shape", logLink, 0, math.Inf(1), 2, newPrior("lognormal", 1, 3)}
	phi   = auxiliary{"phi", logLink, 0, math.Inf(1), 4, newPrior("lognormal", 2, 3)}
	zi    = auxiliary{"zi", logit, 0, 1, 0.2, newPrior("beta", 1, 1)}
)

// A row holds the parameters of one observation's distribution.
type row struct {
	link   *link
	eta    []float64 // one, or one for each class but the first
	aux    [2]float64
	cuts   []float64
	trials float64
}

func (r *row) mu() float64 { return r.link.inverse(r.eta[0]) }

func positive(y float64) bool { return y > 0 }
func whole(y float64) bool    { return y >= 0 && y == math.Trunc(y) && y <= 1<<53 }

const wholeRule = "whole numbers from 0"

var families = []*family{
	{names: []string{"gaussian", "normal"}, title: "Gaussian", links: []*link{identity, logLink}, aux: []auxiliary{sigma},
		stan:   "normal | MEAN, @sigma",
		logLik: func(y float64, r *row) float64 { return logNormal(y, r.mu(), r.aux[0]) },
		tail: func(y float64, r *row, upper bool) float64 {
			return probit.logInverse(sided(y, r.mu(), r.aux[0], upper))
		},
		draw: func(r *row, rng *rand.Rand) float64 { return r.mu() + r.aux[0]*rng.NormFloat64() }},
	{names: []string{"student", "student_t"}, title: "Student-t", links: []*link{identity, logLink}, aux: []auxiliary{sigma, nu},
		heavyTails: true,
		stan:       "student_t | @nu, MEAN, @sigma",
		logLik:     logStudent,
		tail: func(y float64, r *row, upper bool) float64 {
			logP, _, _ := special.StudentTail(sided(y, r.mu(), r.aux[0], upper), r.aux[1])
			return logP
		},
		draw: func(r *row, rng *rand.Rand) float64 { return student(r, rng).Rand() }},
	{names: []string{"lognormal", "log_normal"}, title: "Lognormal", links: []*link{identity}, aux: []auxiliary{sigma},
		outcome: logged, rule: "above 0", allows: positive,
		stan:   "lognormal | MEAN, @sigma",
		logLik: func(y float64, r *row) float64 { return logNormal(math.Log(y), r.eta[0], r.aux[0]) - math.Log(y) },
		tail: func(y float64, r *row, upper bool) float64 {
			return probit.logInverse(sided(math.Log(y), r.eta[0], r.aux[0], upper))
		},
		mean: func(r *row) float64 { return math.Exp(r.eta[0] + r.aux[0]*r.aux[0]/2) },
		draw: func(r *row, rng *rand.Rand) float64 { return math.Exp(r.eta[0] + r.aux[0]*rng.NormFloat64()) }},
	{names: []string{"gamma"}, title: "Gamma", links: []*link{logLink, identity}, aux: []auxiliary{shape},
		rule: "above 0", allows: positive,
		stan: "gamma | @shape, @shape ./ MEAN",
		logLik: func(y float64, r *row) float64 {
			logP, _, _, _ := special.LogGammaDensity(y, r.aux[0], r.aux[0]/r.mu())
			return logP
		},
		tail: func(y float64, r *row, upper bool) float64 {
			return special.GammaTail(r.aux[0], y*r.aux[0]/r.mu(), upper).Log
		},
		draw: drawGamma},
	{names: []string{"beta"}, title: "Beta", links: []*link{logit, probit}, aux: []auxiliary{phi},
		rule: "strictly between 0 and 1", allows: func(y float64) bool { return y > 0 && y < 1 },
		stan: "beta_proportion | MEAN, @phi",
		logLik: func(y float64, r *row) float64 {
			d := beta(r, nil)
			logP, _, _, _ := special.LogBetaDensity(y, d.Alpha, d.Beta)
			return logP
		},
		tail: func(y float64, r *row, upper bool) float64 {
			d := beta(r, nil)
			return special.BetaTail(d.Alpha, d.Beta, y, 1-y, upper).Log
		},
		draw: func(r *row, rng *rand.Rand) float64 { return beta(r, rng).Rand() }},
	{names: []string{"bernoulli", "logistic"}, title: "Bernoulli", links: []*link{logit, probit, logLink, identity}, outcome: binary,
		stan: "bernoulli | MEAN", native: "bernoulli_logit | @mu", logLik: logBinomial, draw: drawBinomial},
	{names: []string{"binomial"}, title: "Binomial", links: []*link{logit, probit, logLink, identity},
		outcome: successes, rule: wholeRule, allows: whole,
		stan: "binomial | @trials, MEAN", native: "binomial_logit | @trials, @mu",
		logLik: logBinomial, mean: func(r *row) float64 { return r.trials * r.mu() }, draw: drawBinomial},
	{names: []string{"poisson"}, title: "Poisson", links: []*link{logLink, identity}, outcome: count, rule: wholeRule, allows: whole,
		stan: "poisson | MEAN", native: "poisson_log | @mu", logLik: logPoisson,
		tail: func(y float64, r *row, upper bool) float64 { return special.GammaTail(y+1, r.mu(), !upper).Log },
		draw: drawPoisson},
	{names: []string{"negbinomial", "negative_binomial", "neg_binomial"}, title: "Negative binomial", links: []*link{logLink, identity},
		aux: []auxiliary{shape}, outcome: count, rule: wholeRule, allows: whole,
		stan: "neg_binomial_2 | MEAN, @shape", native: "neg_binomial_2_log | @mu, @shape", logLik: logNegBinomial,
		tail: func(y float64, r *row, upper bool) float64 {
			mu, k := r.mu(), r.aux[0]
			return special.BetaTail(k, y+1, k, mu, upper).Log
		},
		draw: drawNegBinomial},
	zeroInflated("poisson", "Poisson", "poisson_log", nil, logPoisson, drawPoisson),
	zeroInflated("negbinomial", "negative binomial", "neg_binomial_2_log", []auxiliary{shape}, logNegBinomial, drawNegBinomial),
	{names: []string{"ordinal", "cumulative"}, title: "Ordinal", links: []*link{logit, probit}, outcome: ordered,
		stan: "ordered_probit | @mu, cuts", native: "ordered_logistic | @mu, cuts", logLik: logOrdinal, draw: drawClass(logOrdinal)},
	{names: []string{"categorical", "multinomial"}, title: "Categorical", links: []*link{logit}, outcome: unordered,
		stan: "categorical_logit | SCORES", logLik: logCategorical, draw: drawClass(logCategorical)},
}

// zeroInflated mixes a family of counts with extra zeros, whose probability is
// its last auxiliary.
func zeroInflated(name, title, stan string, aux []auxiliary, logLik func(float64, *row) float64, draw func(*row, *rand.Rand) float64) *family {
	last, declared, passed, given := len(aux), "", "", ""
	for _, a := range aux {
		declared, passed, given = declared+", real "+a.name, passed+", "+a.name, given+", @"+a.name
	}
	names := []string{"zero_inflated_" + name, "zi_" + name}
	if name == "negbinomial" {
		names = append(names, "zero_inflated_negative_binomial")
	}
	return &family{
		names: names, title: "Zero-inflated " + title, links: []*link{logLink}, aux: append(aux, zi),
		outcome: count, rule: wholeRule, allows: whole,
		stan: "zero_inflated | @mu" + given + ", @zi",
		function: fmt.Sprintf(`real zero_inflated_lpmf(int y, real mu%s, real zi) {
  real counted = log1m(zi) + %s_lpmf(y | mu%s);
  return y == 0 ? log_sum_exp(log(zi), counted) : counted;
}`, declared, stan, passed),
		logLik: func(y float64, r *row) float64 {
			counted := math.Log1p(-r.aux[last]) + logLik(y, r)
			if y == 0 {
				return math.Log(r.aux[last] + math.Exp(counted))
			}
			return counted
		},
		mean: func(r *row) float64 { return (1 - r.aux[last]) * r.mu() },
		draw: func(r *row, rng *rand.Rand) float64 {
			if rng.Float64() < r.aux[last] {
				return 0
			}
			return draw(r, rng)
		},
	}
}

// Families lists the names of the families.
func Families() (names []string) {
	for _, f := range families {
		names = append(names, f.names[0])
	}
	return names
}

// TakesTrials reports whether a family of that name counts successes.
func TakesTrials(name string) bool {
	f, _, err := lookUp(name, "")
	return err == nil && f.outcome == successes
}

// lookUp returns a family and its link, which is the default if unnamed.
func lookUp(familyName, linkName string) (*family, *link, error) {
	name := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(familyName))
	i := slices.IndexFunc(families, func(f *family) bool { return slices.Contains(f.names, name) })
	if i < 0 {
		if near := spell.Nearest(name, Families()); near != "" {
			return nil, nil, fmt.Errorf("there is no family %q; did you mean %q?", familyName, near)
		}
		return nil, nil, fmt.Errorf("there is no family %q; choose from %s", familyName, strings.Join(Families(), ", "))
	}
	f := families[i]
	var names []string
	for _, l := range f.links {
		if linkName == "" || linkName == l.name {
			return f, l, nil
		}
		names = append(names, l.name)
	}
	return nil, nil, fmt.Errorf("the %s family has no link %q; choose from %s", f.names[0], linkName, strings.Join(names, ", "))
}

func (f *family) meanOf(r *row) float64 {
	if f.mean == nil {
		return r.mu()
	}
	return f.mean(r)
}
