package classical

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/linear"
)

// Basis is the adapter of occam.Basis, which documents its fields.
type Basis struct {
	Basis         linear.Basis
	Order         Choice[int]
	PriorVariance float64
	NoiseVariance float64
	Decay         Choice[float64]
	Centres       []float64
	Width         float64
	Period        float64
	Standardize   *bool
}

// Needs implements [Linear].
func (m Basis) Needs() across.Needs { return coefficientNeeds(m.Standardize, true) }

// Fit implements [Adapter].
func (m Basis) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	// Places are given in the columns' own units.
	placed := m.Centres != nil || m.Width != 0 || m.Period != 0
	p, err := prepare(ctx, job, design.Demand{Task: fit.Regression, Features: formula.Offsets, Intercept: design.Optional, Units: units(m.Standardize, !placed)})
	if err != nil {
		return nil, err
	}
	s := linear.BasisSettings{Basis: m.Basis, Centres: m.Centres, Width: m.Width, Period: m.Period,
		PriorVariance: m.PriorVariance, NoiseVariance: m.NoiseVariance, Decay: m.Decay.Value, LearnDecay: m.Decay.Auto}
	// Raw columns or a given prior variance spell out a model whose constant is a
	// weight like any other, which suits only a response near 0.
	if p.NoConstant {
		s.Intercept = linear.None
	} else if m.PriorVariance == 0 && (p.Scaler != nil || p.FarFromZero()) {
		s.Intercept = linear.Free
	}
	if m.Order.Fixed {
		s.Orders = []int{m.Order.Value}
	} else if m.Order.Auto && m.Basis == "" {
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
		p.note("the basis is of the standardised columns")
	}
	p.metrics(map[string]float64{"alpha2": model.PriorVariance, "sigma2": model.NoiseVariance, "gamma": model.Decay})
	p.curve("order", model.Curve, float64(model.Expansion.Order))
	p.report(model.Report)
	if err := score(ctx, p, model, predictBasis, false); err != nil {
		return nil, err
	}
	return finish(p, "Bayesian regression on a "+string(cmp.Or(s.Basis, linear.Linear))+" basis", model)
}

// Predictor implements [Adapter].
func (Basis) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsBasis), intervalColumns, predictBasis)
}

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

func fitsBasis(m *linear.Posterior, columns int) bool {
	e := m.Expansion
	if len(e.Columns) != columns || e.Order < 0 || e.Order > linear.MaxOrder ||
		e.Basis == linear.Radial && slices.ContainsFunc(e.Columns, func(c linear.ColumnDomain) bool { return !c.Straight && len(c.Centres) != e.Order }) {
		return false
	}
	k := len(e.Names(make([]string, columns)))
	return len(m.Mean) == k && vet.Shaped(m.Root, k, k) && (len(m.Centre) == 0 || len(m.Centre) == k)
}
