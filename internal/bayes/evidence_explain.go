package bayes

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
)

// explain splits the evidence, and finds how it depends on the priors' widths.
func (a *assessment) explain(e *fit.Evidence, prior *anatomy.Prior, logMass float64, parts *anatomy.Anatomy) error {
	d, eval, censored := a.fit.Draws, prior.NewEvaluator(), parts.Censored()
	logPrior, logLik := make([]float64, d.Len()), make([]float64, d.Len())
	for i := range logPrior {
		logp, err := eval.LogDensity(d.Point(i))
		if err != nil {
			return err
		}
		if logPrior[i], logLik[i] = logp-logMass, d.LogDensity[i]-logp+prior.Correction; censored != nil {
			logLik[i] += censored(d.Point(i))
		}
	}
	if !prior.Imputed {
		a.fit.SetVector(fit.LogPrior, logPrior)
		goodness := fit.Number(stat.Mean(logLik, nil))
		e.Fit, e.OccamFactor = &goodness, new(e.Log-goodness)
	}
	w, err := parts.Widen(2, 0.5)
	if err != nil || w.LogRatios == nil {
		return nil //nolint:nilerr // the evidence stands without these figures
	}
	wider, narrower, both := make([]float64, d.Len()), make([]float64, d.Len()), make([]float64, 2)
	for i := range wider {
		w.LogRatios(both, d.Point(i)[:a.Model.Dim()])
		wider[i], narrower[i] = both[0], both[1]
	}
	if e.Wider, e.Narrower = reweigh(wider), reweigh(narrower); e.Wider == nil && e.Narrower == nil {
		return nil
	}
	for _, name := range w.Left {
		if a.Generated != nil {
			name = a.Generated.ShownAs(name)
		}
		if !slices.Contains(e.Unwidened, name) {
			e.Unwidened = append(e.Unwidened, name)
		}
	}
	return nil
}

// reweigh returns the log of the posterior mean of a ratio of priors, which is
// the change in the log evidence. It is nil if the draws cannot tell.
func reweigh(logRatios []float64) *fit.Number {
	change := floats.LogSumExp(logRatios) - math.Log(float64(len(logRatios)))
	if !finite.Is(change) {
		return nil
	}
	// A heavy tail matters only if the weights are uneven at all.
	if k := new(psis.Smoother).Smooth(logRatios, 1); k > 0.7 && slices.Max(logRatios) > math.Log(0.01) || slices.Max(logRatios) > math.Log(0.05) {
		return nil
	}
	return new(fit.Number(change))
}
