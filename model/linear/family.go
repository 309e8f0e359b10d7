package linear

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/num/special"
)

// A Family is the distribution of a generalised linear model's response.
type Family string

// The families. The empty Family is Gaussian.
const (
	Gaussian         Family = "gaussian"
	Binomial         Family = "binomial" // a share of successes, of as many trials as the row's weight
	Poisson          Family = "poisson"
	Gamma            Family = "gamma"
	NegativeBinomial Family = "negbinomial" // variance μ + μ²/Shape
)

// A Link maps a response's mean to the linear predictor.
type Link string

// The links. The empty Link is the family's usual one: identity for Gaussian,
// logit for Binomial, and log for the others.
const (
	Identity Link = "identity"
	Logit    Link = "logit"
	Probit   Link = "probit"
	CLogLog  Link = "cloglog"
	Log      Link = "log"
	Inverse  Link = "inverse"
	Sqrt     Link = "sqrt"
)

// A mean is μ with 1 − μ, which a probability near 1 needs, and dμ/dη.
type mean struct{ mu, rest, slope float64 }

type link struct {
	forward func(mu float64) float64
	inverse func(eta float64) mean
}

var links = map[Link]link{
	Identity: {func(mu float64) float64 { return mu }, func(eta float64) mean { return mean{eta, 1 - eta, 1} }},
	Logit: {func(mu float64) float64 { return math.Log(mu / (1 - mu)) }, func(eta float64) mean {
		odds := math.Exp(min(max(eta, -300), 300))
		rest := 1 / (1 + odds)
		return mean{odds * rest, rest, odds * rest * rest}
	}},
	Probit: {special.InvPhi, func(eta float64) mean {
		eta = min(max(eta, -25), 25)
		return mean{special.Phi(eta), special.Phi(-eta), special.NormalDensity(eta)}
	}},
	CLogLog: {func(mu float64) float64 { return math.Log(-math.Log1p(-mu)) }, func(eta float64) mean {
		rate := math.Exp(min(max(eta, -300), 5.7))
		return mean{-math.Expm1(-rate), math.Exp(-rate), rate * math.Exp(-rate)}
	}},
	Log: {math.Log, func(eta float64) mean {
		mu := math.Exp(max(eta, -300))
		return mean{mu, 1 - mu, mu}
	}},
	Inverse: {func(mu float64) float64 { return 1 / mu }, func(eta float64) mean { return mean{1 / eta, 1 - 1/eta, -1 / (eta * eta)} }},
	Sqrt:    {math.Sqrt, func(eta float64) mean { return mean{eta * eta, 1 - eta*eta, 2 * eta} }},
}

// A family's functions take θ: the dispersion if it is scaled, the shape of a
// negative binomial, and otherwise nothing.
type family struct {
	links      []Link // the usual one first
	scaled     bool   // has a dispersion, which multiplies the variance
	takes      string // the responses that valid accepts
	valid      func(y float64) bool
	start      func(y, weight float64) float64
	variance   func(m mean, theta float64) float64 // not positive for an impossible mean
	deviance   func(y float64, m mean, theta float64) float64
	logDensity func(y, weight float64, m mean, theta float64) float64
}

var families = map[Family]family{
	Gaussian: {
		links: []Link{Identity, Log, Inverse}, scaled: true,
		valid:    func(float64) bool { return true },
		start:    func(y, _ float64) float64 { return y },
		variance: func(mean, float64) float64 { return 1 },
		deviance: func(y float64, m mean, _ float64) float64 { return (y - m.mu) * (y - m.mu) },
		logDensity: func(y, weight float64, m mean, theta float64) float64 {
			return distuv.Normal{Mu: m.mu, Sigma: math.Sqrt(theta / weight)}.LogProb(y)
		},
	},
	Binomial: {
		links:    []Link{Logit, Probit, CLogLog, Log, Identity},
		takes:    "0 or 1, a whole number of successes out of the trials, or their share with the trials as weights",
		valid:    func(y float64) bool { return y >= 0 && y <= 1 },
		start:    func(y, weight float64) float64 { return (weight*y + 0.5) / (weight + 1) },
		variance: func(m mean, _ float64) float64 { return m.mu * m.rest },
		deviance: func(y float64, m mean, _ float64) float64 { return 2 * (xLogRatio(y, m.mu) + xLogRatio(1-y, m.rest)) },
		logDensity: func(y, weight float64, m mean, _ float64) float64 {
			var ways float64
			if y > 0 && y < 1 {
				ways = special.LogChoose(weight, y*weight)
			}
			return ways + weight*(y*math.Log(m.mu)+(1-y)*math.Log(m.rest))
		},
	},
	Poisson: {
		links: []Link{Log, Identity, Sqrt}, takes: wholeNumbers, valid: isCount, start: countStart,
		variance: func(m mean, _ float64) float64 { return m.mu },
		deviance: func(y float64, m mean, _ float64) float64 { return 2 * (xLogRatio(y, m.mu) - y + m.mu) },
		logDensity: func(y, weight float64, m mean, _ float64) float64 {
			return weight * (y*math.Log(m.mu) - m.mu - special.Lgamma(y+1))
		},
	},
	Gamma: {
		links: []Link{Log, Inverse, Identity}, scaled: true, takes: "positive numbers",
		valid:    func(y float64) bool { return y > 0 },
		start:    func(y, _ float64) float64 { return y },
		variance: func(m mean, _ float64) float64 { return m.mu * math.Abs(m.mu) },
		deviance: func(y float64, m mean, _ float64) float64 { return 2 * (y/m.mu - 1 - math.Log(y/m.mu)) },
		logDensity: func(y, weight float64, m mean, theta float64) float64 {
			return distuv.Gamma{Alpha: weight / theta, Beta: weight / theta / m.mu}.LogProb(y)
		},
	},
	NegativeBinomial: {
		links: []Link{Log, Identity, Sqrt}, takes: wholeNumbers, valid: isCount, start: countStart,
		variance: func(m mean, theta float64) float64 { return m.mu * (1 + math.Abs(m.mu)/theta) },
		deviance: func(y float64, m mean, theta float64) float64 {
			return 2 * (xLogRatio(y, m.mu) - (y+theta)*math.Log1p((y-m.mu)/(m.mu+theta)))
		},
		logDensity: func(y, weight float64, m mean, theta float64) float64 {
			rising, _ := special.LogRisingRatio(theta, y)
			return weight * (rising - special.Lgamma(y+1) + y*math.Log(m.mu) - (y+theta)*math.Log1p(m.mu/theta))
		},
	},
}

const wholeNumbers = "whole numbers, 0 or more"

func isCount(y float64) bool          { return y >= 0 && y == math.Floor(y) }
func countStart(y, _ float64) float64 { return y + 0.1 }

func xLogRatio(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x * math.Log(x/y)
}

// resolve fills in the defaults, and checks that the family takes the link.
func resolve(f Family, l Link) (Family, Link, error) {
	if f == "" {
		f = Gaussian
	}
	fam, ok := families[f]
	if !ok {
		return f, l, fmt.Errorf("unknown family %q; use gaussian, binomial, poisson, negbinomial or gamma", f)
	}
	if l == "" {
		l = fam.links[0]
	}
	if !slices.Contains(fam.links, l) {
		names := make([]string, len(fam.links))
		for i, name := range fam.links {
			names[i] = string(name)
		}
		return f, l, fmt.Errorf("the %s family does not take the link %q; use one of %s", f, l, strings.Join(names, ", "))
	}
	return f, l, nil
}

// A ResponseError reports a response that its family cannot have.
type ResponseError struct {
	Row    int // counted from 0
	Value  float64
	Family Family
}

func (e *ResponseError) Error() string {
	return fmt.Sprintf("row %d of the response is %g, but %s", e.Row+1, e.Value, e.Cure())
}

// Cure says what the family takes.
func (e *ResponseError) Cure() string {
	return fmt.Sprintf("the %s family takes %s; correct the cell or choose another family", e.Family, families[e.Family].takes)
}
