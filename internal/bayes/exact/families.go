package exact

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/fit"
)

type marginals = []conjugate.Distribution

// predictiveTable lists the probabilities of up to 25 counts, from the first.
func predictiveTable(title string, first, last float64, logP func(k float64) float64) []fit.Table {
	t := fit.Table{Name: "predictive", Title: title, Columns: []string{"probability"}}
	for k := first; k <= min(last, first+24); k++ {
		t.Rows, t.Cells = append(t.Rows, strconv.FormatFloat(k, 'f', -1, 64)), append(t.Cells, []fit.Number{fit.Number(math.Exp(logP(k)))})
	}
	return []fit.Table{t}
}

// Binomial fits a probability, and predicts the successes in some further trials if next is above 0.
func Binomial(successes, trials float64, next int, s Settings) (*fit.Fit, error) {
	prior, text := conjugate.JeffreysBinomial(), cmp.Or(s.Prior, "beta(1, 1)")
	args, err := readPrior(text, "beta(a, b)")
	if args != nil {
		prior = conjugate.Beta{A: args[0], B: args[1]}
	}
	d, logEvidence, err2 := prior.Update(successes, trials)
	if err := cmp.Or(err, err2); err != nil {
		return nil, err
	}
	r := result{title: fmt.Sprintf("Beta-binomial model of %.0f successes in %.0f trials", successes, trials), prior: text,
		names: []string{"theta"}, marginals: marginals{d}, before: marginals{prior}, logEvidence: logEvidence,
		metrics: map[string]float64{"a": d.A, "b": d.B}, statistics: []float64{successes, trials}, discrete: true}
	if n := float64(next); next > 0 {
		r.tables = predictiveTable(fmt.Sprintf("Successes in %d further trials", next), max(0, min(n-24, math.Round(n*d.Mean())-12)), n,
			func(k float64) float64 { return d.LogPredictive(k, n) })
	}
	return r.fit(s)
}

// Poisson fits a rate.
func Poisson(c conjugate.Counts, s Settings) (*fit.Fit, error) {
	prior, text := conjugate.JeffreysPoisson(), cmp.Or(s.Prior, "jeffreys")
	args, err := readPrior(text, "gamma(shape, rate)")
	if args != nil {
		prior = conjugate.Gamma{Shape: args[0], Rate: args[1]}
	}
	d, logEvidence, err2 := prior.Update(c)
	if err := cmp.Or(err, err2); err != nil {
		return nil, err
	}
	spread := 3 * math.Sqrt(d.Mean()+d.Variance())
	return result{title: fmt.Sprintf("Gamma-Poisson model of %.0f events in an exposure of %g", c.Sum, c.Exposure), prior: text,
		names: []string{"rate"}, marginals: marginals{d}, before: marginals{prior}, logEvidence: logEvidence,
		metrics: map[string]float64{"a": d.Shape, "b": d.Rate}, statistics: []float64{c.Sum, c.Exposure, c.LogFactorials}, discrete: true,
		tables: predictiveTable("Events in a further unit of exposure", max(0, math.Round(d.Mean()-min(spread, 12))), d.Mean()+spread+1,
			func(k float64) float64 { return d.LogPredictive(k, 1) }),
	}.fit(s)
}

// Normal fits a mean, a variance or both, as one of them is known or neither.
func Normal(x conjugate.Sample, knownMean, knownSD *float64, s Settings) (*fit.Fit, error) {
	r := result{prior: cmp.Or(s.Prior, "jeffreys"), rows: int(x.N), statistics: []float64{x.N, x.Mean, x.Squares}}
	var err, priorErr error
	var args []float64
	switch {
	case knownMean != nil && knownSD != nil:
		return nil, errors.New("with both the mean and the standard deviation known, there is nothing to learn; leave one out")
	case knownSD != nil:
		var d conjugate.Normal
		prior := conjugate.JeffreysMean()
		if args, priorErr = readPrior(r.prior, "normal(mean, sd)"); args != nil {
			prior = conjugate.Normal{Mu: args[0], SD: args[1]}
		}
		d, r.logEvidence, err = prior.Update(x, *knownSD)
		r.title, r.names, r.marginals, r.before, r.predictive = "Normal model with known variance", []string{"mu"}, marginals{d}, marginals{prior}, d.Predictive(*knownSD)
	case knownMean != nil:
		var d conjugate.InverseGamma
		prior := conjugate.JeffreysVariance()
		if args, priorErr = readPrior(r.prior, "inv_gamma(shape, scale)"); args != nil {
			prior = conjugate.InverseGamma{Shape: args[0], Scale: args[1]}
		}
		d, r.logEvidence, err = prior.Update(x, *knownMean)
		r.title, r.names, r.marginals, r.before, r.predictive = "Normal model with known mean", []string{"sigma2"}, marginals{d}, marginals{prior}, d.Predictive(*knownMean)
		r.metrics = map[string]float64{"a": d.Shape, "b": d.Scale}
	default:
		var d conjugate.NormalInverseGamma
		prior := conjugate.JeffreysNormal()
		if args, priorErr = readPrior(r.prior, "normal_inv_gamma(mean, kappa, shape, scale)"); args != nil {
			prior = conjugate.NormalInverseGamma{Mu: args[0], Kappa: args[1], Shape: args[2], Scale: args[3]}
		}
		d, r.logEvidence, err = prior.Update(x)
		r.title, r.names, r.predictive = "Normal model", []string{"mu", "sigma2"}, d.Predictive()
		r.marginals, r.before = marginals{d.Mean(), d.Variance()}, marginals{prior.Mean(), prior.Variance()}
		r.metrics = map[string]float64{"m": d.Mu, "kappa": d.Kappa, "a": d.Shape, "b": d.Scale}
		r.draw = func(rng *rand.Rand) []float64 {
			mean, variance := d.Rand(rng)
			return []float64{mean, variance}
		}
	}
	if err := cmp.Or(priorErr, err); err != nil {
		return nil, err
	}
	return r.fit(s)
}

// Multinomial fits the probabilities of labelled categories.
func Multinomial(labels []string, counts []float64, s Settings) (*fit.Fit, error) {
	prior, text := conjugate.JeffreysMultinomial(len(counts)), cmp.Or(s.Prior, "dirichlet(1)")
	args, err := readPrior(text, "dirichlet(a, …)")
	if len(args) == 1 {
		args = slices.Repeat(args, len(counts))
	}
	if args != nil {
		prior = args
	}
	d, logEvidence, err2 := prior.Update(counts)
	if err := cmp.Or(err, err2); err != nil {
		return nil, err
	}
	r := result{title: fmt.Sprintf("Dirichlet-multinomial model of %.0f observations", floats.Sum(counts)), prior: text,
		draw: d.Rand, logEvidence: logEvidence, statistics: counts, discrete: true}
	for k, label := range labels {
		r.names, r.marginals, r.before = append(r.names, "theta["+label+"]"), append(r.marginals, d.Marginal(k)), append(r.before, prior.Marginal(k))
	}
	return r.fit(s)
}

// maxGroups is the most groups of a hierarchy, each of whose quantiles takes a pass over its grid.
const maxGroups = 2000

// Hierarchical fits the probabilities of groups that share a beta distribution.
func Hierarchical(successes, trials []float64, s Settings) (*fit.Fit, error) {
	if s.Prior != "" || len(trials) > maxGroups {
		return nil, fmt.Errorf("this model has one prior, and takes up to %d groups; for more freedom, fit 'y | trials(n) ~ (1 | group)'", maxGroups)
	}
	h, err := conjugate.NewHierarchy(successes, trials)
	if err != nil {
		return nil, err
	}
	best, logLikelihood, err := conjugate.EmpiricalBeta(successes, trials)
	if err != nil {
		return nil, err
	}
	r := result{title: "Hierarchical beta-binomial model", prior: "beta(a, b), with p(a, b) ∝ (a + b)^(-5/2)", rows: len(trials),
		names: []string{"theta[new]"}, marginals: marginals{h.Predictive()}, logEvidence: math.NaN(), statistics: slices.Concat(successes, trials), discrete: true,
		metrics: map[string]float64{"a": best.A, "b": best.B, "log_marginal_likelihood": logLikelihood}}
	for j := range trials {
		r.names, r.marginals = append(r.names, fmt.Sprintf("theta[%d]", j+1)), append(r.marginals, h.Group(j))
	}
	r.draw = func(rng *rand.Rand) []float64 {
		d := h.Rand(rng)
		x := []float64{d.Rand(rng)}
		for j, n := range trials {
			x = append(x, conjugate.Beta{A: d.A + successes[j], B: d.B + n - successes[j]}.Rand(rng))
		}
		return x
	}
	f, err := r.fit(s)
	if err == nil {
		f.Summary.Warnings[0] = "there is no evidence: the prior of a and b is improper"
		f.Summary.Notes = append(f.Summary.Notes, "a and b are integrated out; the values shown are those that maximise the marginal likelihood")
	}
	return f, err
}
