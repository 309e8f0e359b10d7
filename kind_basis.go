package occam

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

// Basis is Bayesian regression on basis functions, whose posterior and evidence are exact.
type Basis struct {
	Basis linear.Basis `json:"basis,omitzero" help:"the ‹basis›: linear (default), polynomial, radial or fourier"`
	Order Choice[int]  `json:"order,omitzero" help:"the order of the basis, a ‹number› or auto (default: by the evidence)"`

	PriorVariance float64         `json:"prior-variance,omitzero" help:"α², the prior variance of a weight (default: by the evidence)"`
	NoiseVariance float64         `json:"noise-variance,omitzero" help:"σ², the variance of the noise (default: by the evidence)"`
	Decay         Choice[float64] `json:"decay,omitzero" help:"γ, by which the prior variance falls with each order: a ‹number› or auto (default: none)"`

	Centres []float64 `json:"centres,omitzero" help:"radial: the ‹centres›, such as 5,10,15 (default: evenly spaced)"`
	Width   float64   `json:"width,omitzero" help:"radial: the width of each bump (default: their spacing)"`
	Period  float64   `json:"period,omitzero" help:"fourier: the period (default: twice the range)"`
	Scaling
}

// Kind implements [Model].
func (Basis) Kind() Kind {
	return Kind{Name: "basis", About: "exact Bayesian regression on polynomial, radial or Fourier functions",
		Example: "basis 'y ~ x' curve.csv --basis polynomial --order auto"}
}

func (m Basis) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	// Places are given in the columns' own units.
	placed := m.Centres != nil || m.Width != 0 || m.Period != 0
	p, err := prepare(ctx, t, spec, m, design.Demand{Task: fit.Regression, Features: formula.Offsets, Intercept: design.Optional, Units: m.units(!placed)})
	if err != nil {
		return nil, err
	}
	s := linear.BasisSettings{Basis: m.Basis, Centres: m.Centres, Width: m.Width, Period: m.Period,
		PriorVariance: m.PriorVariance, NoiseVariance: m.NoiseVariance, LearnDecay: m.Decay.IsAuto()}
	// Raw columns or a given prior variance spell out a model whose constant is a
	// weight like any other, which suits only a response near 0.
	if p.NoConstant {
		s.Intercept = linear.None
	} else if m.PriorVariance == 0 && (p.Scaler != nil || p.FarFromZero()) {
		s.Intercept = linear.Free
	}
	s.Decay, _ = m.Decay.Value()
	if order, fixed := m.Order.Value(); fixed {
		s.Orders = []int{order}
	} else if m.Order.IsAuto() && m.Basis == "" {
		s.Basis = linear.Polynomial
	}
	model, err := linear.BasisRegression(ctx, p.X, p.Y(), s)
	if err != nil {
		return nil, err
	}
	covariance := model.Covariance()
	add := func(name string, mean, sd float64) {
		p.Summary.Parameters = append(p.Summary.Parameters, fit.ExactParameter(name, mean, sd, distuv.Normal{Mu: mean, Sigma: sd}.Quantile))
	}
	free := model.Centre != nil
	if free {
		mean, sd := model.Intercept()
		add("intercept", mean, sd)
	}
	for j, name := range model.Expansion.Names(p.Names) {
		if sd := math.Sqrt(covariance.At(j, j)); name != "" {
			add("b["+name+"]", model.Mean[j], sd)
		} else if !free {
			add("intercept", model.Mean[j], sd)
		}
	}
	p.Summary.Evidence = &fit.Evidence{Log: fit.Number(model.LogEvidence), Method: fit.EvidenceMaximised, Reliable: true}
	// A free intercept is set at its best value, not integrated over.
	if !free && m.PriorVariance > 0 && m.NoiseVariance > 0 && !s.LearnDecay && model.Curve == nil {
		p.Summary.Evidence.Method = fit.EvidenceExact
	}
	if p.Scaler != nil {
		note(p.Fit, "the basis is of the standardised columns")
	}
	p.metrics(map[string]float64{"alpha2": model.PriorVariance, "sigma2": model.NoiseVariance, "gamma": model.Decay})
	p.curve("order", model.Curve, float64(model.Expansion.Order))
	p.report(model.Report)
	if err := score(ctx, p, model, predictBasis, false); err != nil {
		return nil, err
	}
	return finish(p, "Bayesian regression on a "+string(cmp.Or(s.Basis, linear.Linear))+" basis", model)
}

func (Basis) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictBasis) }

func predictBasis(_ context.Context, m *linear.Posterior, q query) (*fit.Prediction, error) {
	mean, sd, err := m.Predict(q.X)
	if err != nil {
		return nil, err
	}
	// The level's own doubt is little beside the noise, but is all that the mean has at the centre.
	for i := 0; q.Mean && i < len(sd); i++ {
		sd[i] = math.Sqrt(sd[i]*sd[i] + m.LevelVariance())
	}
	return q.interval(mean, sd, m.NoiseVariance, math.Inf(1))
}
