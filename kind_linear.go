package occam

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

// OLS is least squares. Its formula may have weights(), offset() and, with cbind(), several responses.
type OLS struct {
	AR1        *float64 `json:"ar1,omitzero" help:"generalised least squares, in which the noise of neighbouring rows has this correlation"`
	KnownNoise bool     `json:"known-noise,omitzero" help:"take the weights as the inverse variances of the noise, not only in proportion to them"`
	Scaling
}

// Kind implements [Model].
func (OLS) Kind() Kind {
	return Kind{Name: "ols", About: "least squares, with standard errors", Example: "ols 'mpg ~ wt + hp' mtcars.csv"}
}

func (OLS) severalResponses() {}

func (m OLS) adapter() classical.Adapter {
	return classical.OLS{AR1: m.AR1, KnownNoise: m.KnownNoise, Standardize: m.Standardize}
}

func (m OLS) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m OLS) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// GLM is a generalised linear model by maximum likelihood, perhaps penalised.
// Its formula may have weights(), trials() and offset(). As in R, a binomial
// response may also be cbind(successes, failures), or a share with its trials as weights.
type GLM struct {
	Family Family          `json:"family,omitzero" help:"the response's ‹family›: gaussian, bernoulli, binomial, poisson, gamma, negbinomial or categorical (default: gaussian for numbers, else by the classes)"`
	Link   Link            `json:"link,omitzero" help:"the ‹link›: identity, log, logit, probit, cloglog, inverse or sqrt (default: the family's)"`
	Lambda Choice[float64] `json:"lambda,omitzero" help:"adds λ‖w‖² to the deviance: a ‹number›, or auto to choose by the evidence (default: none)"`
	SGD    bool            `json:"sgd,omitzero" help:"solve by stochastic gradient descent, which suits very many columns and gives no standard errors"`
	Epochs int             `json:"epochs,omitzero" help:"with --sgd: passes over the rows"`
	Balancing
	Scaling
}

// Kind implements [Model].
func (GLM) Kind() Kind {
	return Kind{Name: "glm", About: "logistic, softmax, Poisson and other generalised linear models",
		Example: "glm 'breaks ~ wool + tension' warpbreaks.csv --family poisson",
		Traits:  fit.Traits{Noise: fit.UnevenNoise}}
}

func (m GLM) adapter() classical.Adapter {
	return classical.GLM{Family: linear.Family(m.Family), Link: linear.Link(m.Link), Lambda: choice(m.Lambda),
		SGD: m.SGD, Epochs: m.Epochs, ClassWeights: design.ClassWeights(m.ClassWeights), Standardize: m.Standardize}
}

func (m GLM) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m GLM) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// Ridge is least squares with the penalty λ‖w‖². Its formula, like that of [Lasso],
// may have weights() and offset().
type Ridge struct {
	Lambda Choice[float64] `json:"lambda,omitzero" help:"the penalty, a ‹number› or auto (default: by the evidence)"`
	Scaling
}

// Kind implements [Model].
func (Ridge) Kind() Kind {
	return Kind{Name: "ridge", About: "least squares with shrunken coefficients", Example: "ridge 'progression ~ .' diabetes.csv"}
}

func (m Ridge) adapter() classical.Adapter {
	return classical.Ridge{Lambda: choice(m.Lambda), Standardize: m.Standardize}
}

func (m Ridge) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m Ridge) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// Lasso minimises ‖y − b − Xw‖²/2n + λ‖w‖₁, or the elastic net's objective.
type Lasso struct {
	Lambda  Choice[float64] `json:"lambda,omitzero" help:"the penalty, a ‹number› or auto (default: by cross-validation)"`
	L1Ratio float64         `json:"l1-ratio,omitzero" help:"the elastic net: this share of the penalty is on ‖w‖₁, and the rest on ‖w‖²/2 (default 1)"`
	Scaling
}

// Kind implements [Model].
func (Lasso) Kind() Kind {
	return Kind{Name: "lasso", About: "the lasso and elastic net, which drop columns", Example: "lasso 'progression ~ .' diabetes.csv"}
}

func (m Lasso) adapter() classical.Adapter {
	return classical.Lasso{Lambda: choice(m.Lambda), L1Ratio: m.L1Ratio, Standardize: m.Standardize}
}

func (m Lasso) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m Lasso) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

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

func (m Basis) adapter() classical.Adapter {
	return classical.Basis{Basis: m.Basis, Order: choice(m.Order), PriorVariance: m.PriorVariance, NoiseVariance: m.NoiseVariance,
		Decay: choice(m.Decay), Centres: m.Centres, Width: m.Width, Period: m.Period, Standardize: m.Standardize}
}

func (m Basis) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m Basis) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }
