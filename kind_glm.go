package occam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/spell"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

// GLM is a generalised linear model by maximum likelihood, perhaps penalised.
// Its formula may have weights(), trials() and offset().
type GLM struct {
	Family Family          `json:"family,omitzero" help:"the response's ‹family›: gaussian, bernoulli, binomial, poisson, gamma, negbinomial or categorical (default: gaussian for numbers, else by the classes)"`
	Link   Link            `json:"link,omitzero" help:"the ‹link›: identity, log, logit, probit, cloglog, inverse or sqrt (default: the family's)"`
	Lambda Choice[float64] `json:"lambda,omitzero" help:"adds λ‖w‖² to the deviance: a ‹number›, or auto to choose by the evidence (default: none)"`
	SGD    bool            `json:"sgd,omitzero" help:"solve by stochastic gradient descent, which suits very many columns and gives no standard errors"`
	Epochs int             `json:"epochs,omitzero" help:"with --sgd: passes over the rows"`
	Scaling
}

// Kind implements [Model].
func (GLM) Kind() Kind {
	return Kind{Name: "glm", About: "logistic, softmax, Poisson and other generalised linear models", checksColumns: true,
		Example: "glm 'breaks ~ wool + tension' warpbreaks.csv --family poisson"}
}

// A generalised holds one of its two models.
type generalised struct {
	Single  *linear.Generalised `json:"single"`
	Softmax *linear.Multinomial `json:"softmax"`
}

var glmFamilies = map[Family]Family{"normal": Gaussian, "logistic": Bernoulli, "softmax": Categorical, "multinomial": Categorical, "negative_binomial": NegBinomial}

func (m GLM) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	d := demand{kind: m.Kind(), task: fit.Regression, features: formula.Weights | formula.Trials | formula.Offsets}
	m.Family = Family(strings.ReplaceAll(strings.ToLower(string(m.Family)), "-", "_"))
	m.Family = cmp.Or(glmFamilies[m.Family], m.Family)
	f, err := d.parse(spec.Formula)
	if err != nil {
		return nil, err
	}
	switch trials := f.Has(formula.Trials); {
	case trials && m.Family != "" && m.Family != Binomial:
		return nil, fmt.Errorf("trials() is for the binomial family, not %s", m.Family)
	case trials:
		m.Family = Binomial
	case m.Family == "":
		d.task = ""
	case m.Family == Bernoulli || m.Family == Categorical || m.Family == Binomial && !f.Has(formula.Weights):
		d.task = fit.Classification
	}
	p, err := m.prepare(t, spec, d)
	if err != nil {
		return nil, err
	}
	switch {
	case len(p.Classes) > 2 && m.Family != "" && m.Family != Categorical:
		return nil, fmt.Errorf("%s has %d values (%s), and the %s family needs two, or trials(); use --family categorical", p.Data.Response, len(p.Classes), spell.List(p.Classes), m.Family)
	case m.Epochs != 0 && !m.SGD:
		return nil, errConflict("--epochs", "without --sgd")
	case len(p.Classes) > 2:
		return m.softmax(ctx, p)
	}
	return m.single(ctx, p, spec)
}

func (m GLM) single(ctx context.Context, p *study, spec Spec) (*fit.Fit, error) {
	s := linear.GLMSettings{Family: linear.Family(m.Family), Link: linear.Link(m.Link), Names: p.names, NoIntercept: !p.design.Intercept,
		Weights: p.design.Weights, Offset: p.design.Offset, AutoLambda: m.Lambda.IsAuto()}
	s.Lambda, _ = m.Lambda.Value()
	y := slices.Clone(p.y)
	if p.Classes != nil {
		for i, label := range p.labels {
			y[i] = float64(label)
		}
		s.Family = linear.Binomial
		note(p.Fit, "success is %s = %q, and failure %q", p.Data.Response, p.Classes[1], p.Classes[0])
	}
	if trials := p.design.Trials; trials != nil {
		s.Weights = slices.Clone(trials)
		for i := range y {
			if y[i] /= cmp.Or(trials[i], 1); p.design.Weights != nil {
				s.Weights[i] *= p.design.Weights[i]
			}
		}
	}
	var model *linear.Generalised
	var err error
	switch {
	case !m.SGD:
		model, err = linear.GLM(ctx, p.x, y, s)
	case s.Link != "" || s.AutoLambda || s.NoIntercept || s.Weights != nil || s.Offset != nil:
		err = errConflict("--sgd", "with a link, --lambda auto, weights, trials, an offset or no intercept")
	default:
		model, err = linear.StochasticGLM(ctx, p.x, y, linear.StochasticSettings{Family: s.Family, Lambda: s.Lambda, Epochs: m.Epochs, Seed: spec.Seed})
	}
	if bad, ok := errors.AsType[*linear.ResponseError](err); ok {
		return nil, fmt.Errorf("%s is %g at %s; %s", p.Data.Response, p.y[bad.Row], p.table.Where(p.design.Rows[bad.Row]), bad.Cure())
	} else if err != nil {
		return nil, err
	}
	if p.metrics(map[string]float64{"deviance": model.Deviance, "objective": model.Objective, "log_likelihood": model.LogLikelihood, "aic": model.AIC}); m.SGD {
		p.coefficients("", model.Coefficients, nil)
	} else {
		p.coefficients("", model.Coefficients, new(model.SE()))
		p.metrics(map[string]float64{"null_deviance": model.NullDeviance, "pearson_chi2": model.PearsonChi2, "dispersion": model.Dispersion, "residual_df": float64(model.DF)})
	}
	if model.Family == linear.NegativeBinomial {
		p.point("shape", model.Shape)
	}
	if model.Lambda > 0 {
		setMetric(p.Fit, "lambda", model.Lambda)
	} else if !m.SGD {
		p.tests("", model.P())
	}
	p.curve("lambda", model.Curve, model.Lambda)
	p.report(model.Report)
	return m.finish(ctx, p, fmt.Sprintf("Generalised linear model, %s family, %s link", model.Family, model.Link), &generalised{Single: model})
}

func (m GLM) softmax(ctx context.Context, p *study) (*fit.Fit, error) {
	if m.SGD || m.Link != "" && m.Link != Logit || p.design.Offset != nil {
		return nil, errConflict("--sgd, --link or offset()", "to more than two classes")
	}
	s := linear.SoftmaxSettings{Names: p.names, NoIntercept: !p.design.Intercept, Weights: p.design.Weights, AutoLambda: m.Lambda.IsAuto()}
	s.Lambda, _ = m.Lambda.Value()
	model, err := linear.Softmax(ctx, p.x, p.labels, s)
	if err != nil {
		return nil, err
	}
	for c, coefficients := range model.Classes {
		if model.SE == nil {
			p.coefficients(p.Classes[c], coefficients, nil)
		} else if c > 0 {
			p.coefficients(p.Classes[c], coefficients, &model.SE[c])
		}
	}
	if model.SE != nil {
		note(p.Fit, "each class of %s is set against %q", p.Data.Response, p.Classes[0])
	}
	p.metrics(map[string]float64{"objective": model.Objective, "log_likelihood": model.LogLikelihood, "lambda": model.Lambda})
	p.curve("lambda", model.Curve, model.Lambda)
	p.report(model.Report)
	return m.finish(ctx, p, "Softmax regression", &generalised{Softmax: model})
}

func (GLM) finish(ctx context.Context, p *study, title string, model *generalised) (*fit.Fit, error) {
	if p.Classes != nil {
		if err := score(ctx, p, model, predictGLM, false); err != nil {
			return nil, err
		}
	}
	return finish(p, title, model)
}

func (GLM) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictGLM) }

func predictGLM(_ context.Context, m *generalised, q query) (*fit.Prediction, error) {
	if m.Softmax != nil {
		return q.outputs(m.Softmax.Predict(q.x))
	}
	g := m.Single
	mean, err := g.Predict(q.x, q.design.Offset)
	if err != nil {
		return nil, err
	}
	out := &fit.Prediction{Value: mean}
	if g.Root != nil && (q.Mean || g.Family == linear.Gaussian && g.Link == linear.Identity) {
		eta, err := g.Linear(q.x)
		sd, sdErr := g.SD(q.x)
		if err := errors.Join(err, sdErr); err != nil {
			return nil, err
		}
		for i, offset := range q.design.Offset {
			eta[i] += offset
		}
		// The interval is that of the linear predictor, carried through the link.
		out = q.interval(eta, sd, g.Dispersion, math.Inf(1))
		for i, at := range eta {
			low, high := g.Link.Mean(out.Q5[i]), g.Link.Mean(out.Q95[i])
			out.Q5[i], out.Q95[i], out.SD[i] = min(low, high), max(low, high), math.Abs(g.Link.Mean(at+out.SD[i]/100)-g.Link.Mean(at-out.SD[i]/100))*50
			for _, replicate := range out.Replicates {
				replicate[i] = g.Link.Mean(replicate[i])
			}
		}
		out.Value = mean
	}
	for i, trials := range q.design.Trials {
		for _, x := range append([][]float64{out.Value, out.SD, out.Q5, out.Q95}, out.Replicates...) {
			if x != nil {
				x[i] *= trials
			}
		}
	}
	if q.Classes != nil {
		out.Classes, out.Probabilities = q.Classes, [][]float64{make([]float64, len(mean)), slices.Clone(mean)}
		for i, p := range mean {
			out.Probabilities[0][i] = 1 - p
		}
	}
	return out, nil
}
