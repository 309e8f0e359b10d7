package classical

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
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/model/linear"
)

// GLM is the adapter of occam.GLM, which documents its fields.
type GLM struct {
	Family       linear.Family
	Link         linear.Link
	Lambda       Choice[float64]
	SGD          bool
	Epochs       int
	ClassWeights design.ClassWeights
	Standardize  *bool
}

// A generalised holds one of its two models.
type generalised struct {
	Single  *linear.Generalised `json:"single"`
	Softmax *linear.Multinomial `json:"softmax"`
	// Student says that intervals allow for an estimated dispersion, as the tests do.
	Student bool `json:"student,omitzero"`
}

func (m *generalised) fits(columns, classes int) bool {
	if m.Softmax != nil {
		joint := m.Softmax.Joint
		return fitsSoftmax(m.Softmax, columns, classes) && (len(joint) == 0 || len(joint) == classes-1) &&
			!slices.ContainsFunc(joint, func(u linear.Uncertainty) bool { return !fitsUncertainty(u, columns) })
	}
	return m.Single != nil && fitsSingle(m.Single, columns) && (classes == 0 || classes == 2)
}

// The families that are fitted as binomial, or by softmax.
const (
	bernoulli   linear.Family = "bernoulli"
	categorical linear.Family = "categorical"
)

var familyAliases = map[linear.Family]linear.Family{"normal": linear.Gaussian, "logistic": bernoulli, "softmax": categorical, "multinomial": categorical, "negative_binomial": linear.NegativeBinomial}

// family returns the usual name of the family.
func (m GLM) family() linear.Family {
	name := linear.Family(strings.ReplaceAll(strings.ToLower(string(m.Family)), "-", "_"))
	return cmp.Or(familyAliases[name], name)
}

func ofClasses(f linear.Family) bool {
	return f == bernoulli || f == categorical || f == linear.Binomial
}

// Needs implements [Linear].
func (m GLM) Needs() across.Needs {
	needs := coefficientNeeds(m.Standardize, false)
	needs.Classes, needs.Symmetric = ofClasses(m.family()), m.Lambda.Fixed || m.Lambda.Auto
	return needs
}

// Fit implements [Adapter].
func (m GLM) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	want := design.Demand{Task: fit.Regression, Features: formula.Weights | formula.Trials | formula.Offsets, Link: true,
		Intercept: design.Optional, Units: units(m.Standardize, false), Bare: !m.SGD, Sorted: m.SGD, ClassWeights: m.ClassWeights}
	if m.Lambda.Value == 0 && !m.Lambda.Auto && !m.SGD {
		want.Levels = design.Estimable
	}
	m.Family = m.family()
	f := job.Formula
	if f.Has(formula.SeveralResponses) && cmp.Or(m.Family, linear.Binomial) == linear.Binomial {
		var err error
		if f, err = f.Binomial(job.Table); err != nil {
			return nil, err
		}
	}
	switch trials := f.Has(formula.Trials); {
	case trials && m.Family != "" && m.Family != linear.Binomial:
		return nil, fmt.Errorf("trials() is for the binomial family, not %s", m.Family)
	case trials:
		m.Family = linear.Binomial
	case m.Family == "" || m.Family == linear.Binomial && f.Has(formula.Weights):
		want.Task = ""
	case ofClasses(m.Family):
		want.Task = fit.Classification
	}
	job.Formula = f
	p, err := prepare(ctx, job, want)
	if err != nil {
		return nil, err
	}
	switch {
	case len(p.Classes) > 2 && m.Family != "" && m.Family != categorical:
		return nil, fmt.Errorf("%s has %d values (%s), and the %s family needs two, or trials(); use --family categorical", p.Data.Response, len(p.Classes), spell.List(p.Classes), m.Family)
	case m.Epochs != 0 && !m.SGD:
		return nil, fitting.Conflict("--epochs", "without --sgd")
	case len(p.Classes) > 2:
		return m.softmax(ctx, p)
	}
	return m.single(ctx, p, job)
}

func (m GLM) single(ctx context.Context, p *study, job Job) (*fit.Fit, error) {
	s := linear.GLMSettings{Family: m.Family, Link: m.Link, Names: p.Names, NoIntercept: p.NoIntercept,
		Weights: p.Balanced, Trials: p.Trials, Offset: p.Offset, Lambda: m.Lambda.Value, AutoLambda: m.Lambda.Auto}
	y := slices.Clone(p.Y())
	if p.Classes != nil {
		for i, label := range p.Labels {
			y[i] = float64(label)
		}
		s.Family = linear.Binomial
		p.note("success is %s = %q, and failure %q", p.Data.Response, p.Classes[1], p.Classes[0])
	}
	for i, trials := range p.Trials {
		y[i] /= trials
	}
	if m.ClassWeights != "" {
		s.Trials = slices.Repeat([]float64{1}, len(y))
	}
	var model *linear.Generalised
	var err error
	switch {
	case !m.SGD:
		model, err = linear.GLM(ctx, p.X, y, s)
	case s.Link != "" || s.AutoLambda || s.NoIntercept || s.Trials != nil && p.Labels == nil || s.Offset != nil:
		err = fitting.Conflict("--sgd", "with a link, --lambda auto, trials, an offset or no intercept")
	default:
		model, err = linear.StochasticGLM(ctx, p.X, y, linear.StochasticSettings{Family: s.Family, Weights: s.Weights, Lambda: s.Lambda, Epochs: m.Epochs, Seed: job.Seed})
	}
	if bad, ok := errors.AsType[*linear.ResponseError](err); ok {
		return nil, fmt.Errorf("%s is %g at %s; %s", p.Data.Response, p.Y()[bad.Row], p.Table.Where(p.Rows[bad.Row]), bad.Cure())
	} else if err != nil {
		return nil, err
	}
	if m.ClassWeights != "" {
		model.Uncertainty, model.AIC = linear.Uncertainty{}, math.NaN()
		p.note(noErrors)
	}
	if p.metrics(map[string]float64{"deviance": model.Deviance, "objective": model.Objective, "log_likelihood": model.LogLikelihood, "aic": model.AIC}); model.Root == nil {
		p.coefficients("", model.Coefficients, nil)
	} else {
		p.coefficients("", model.Coefficients, new(model.SE()))
		p.metrics(map[string]float64{"null_deviance": model.NullDeviance, "pearson_chi2": model.PearsonChi2, "dispersion": model.Dispersion, "residual_df": float64(model.DF)})
	}
	if model.Family == linear.NegativeBinomial {
		if p.point("shape", model.Shape); math.IsInf(model.Shape, 1) {
			p.note("the counts vary no more than a Poisson allows, so the shape is infinite, and this is the Poisson fit")
		}
	}
	if model.Lambda > 0 {
		p.metric("lambda", model.Lambda)
	} else if model.Root != nil {
		p.tests("", model.P())
	}
	p.curve("lambda", model.Curve, model.Lambda)
	p.report(model.Report)
	return m.finish(ctx, p, fmt.Sprintf("Generalised linear model, %s family, %s link", model.Family, model.Link), &generalised{Single: model, Student: model.Family == linear.Gaussian || model.Family == linear.Gamma})
}

const noErrors = "class weights count no observations, so there are no standard errors"

func (m GLM) softmax(ctx context.Context, p *study) (*fit.Fit, error) {
	if m.SGD || m.Link != "" && m.Link != linear.Logit || p.Offset != nil {
		return nil, fitting.Conflict("--sgd, --link or offset()", "to more than two classes")
	}
	s := linear.SoftmaxSettings{Names: p.Names, NoIntercept: p.NoIntercept, Weights: p.Balanced, Lambda: m.Lambda.Value, AutoLambda: m.Lambda.Auto}
	model, err := linear.Softmax(ctx, p.X, p.Labels, s)
	if err != nil {
		return nil, err
	}
	for c, coefficients := range model.Classes {
		switch {
		case model.SE != nil && c == 0:
		case model.SE == nil || m.ClassWeights != "":
			p.coefficients(p.Classes[c], coefficients, nil)
		default:
			p.coefficients(p.Classes[c], coefficients, &model.SE[c])
		}
	}
	if m.ClassWeights != "" {
		model.Joint = nil
		p.note(noErrors)
	}
	if model.SE != nil {
		p.note("each class of %s is set against %q", p.Data.Response, p.Classes[0])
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

// Predictor implements [Adapter].
func (GLM) Predictor(f *fit.Fit) (fit.Predictor, error) {
	p, err := restore(f, (*generalised).fits, (*generalised).columns, predictGLM)
	return expecting(p, err, (*generalised).equations)
}

func (m *generalised) columns(q query) columns {
	if m.Softmax != nil {
		return outputColumns(m, q)
	}
	g := m.Single
	return columns{value: true, classes: q.Classes, interval: g.Root != nil && (q.Mean || g.Family == linear.Gaussian && g.Link == linear.Identity)}
}

func predictGLM(_ context.Context, m *generalised, q query) (*fit.Prediction, error) {
	if m.Softmax != nil {
		return q.outputs(m.Softmax.Predict(q.X))
	}
	g := m.Single
	mean, err := g.Predict(q.X, q.Offset)
	if err != nil {
		return nil, err
	}
	out := &fit.Prediction{}
	if m.columns(q).interval {
		if out, err = m.interval(q); err != nil {
			return nil, err
		}
		out.Q50 = slices.Clone(mean)
	}
	var beyond, cut []int
	low, high := meanRange(g.Family)
	for i, mu := range mean {
		if !(mu >= low && mu <= high) && !q.EveryRow {
			beyond = append(beyond, i)
		} else if out.Q5 != nil && !slices.Contains([]linear.Link{linear.Logit, linear.Probit, linear.CLogLog}, g.Link) && (out.Q5[i] == low || out.Q95[i] == high) {
			cut = append(cut, i)
		}
		mean[i] = min(max(mu, low), high)
	}
	q.Withhold(beyond, fmt.Sprintf("there the %s link gives a mean that the %s family cannot have; fit with the family's usual link", g.Link, g.Family))
	q.Warn(cut, fmt.Sprintf("has an interval that is cut short where the %s link leaves the range of the %s family", g.Link, g.Family))
	out.Value = mean
	for i, trials := range q.Trials {
		for _, x := range append([][]float64{out.Value, out.SD, out.Q5, out.Q50, out.Q95}, out.Replicates...) {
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

// interval returns that of the linear predictor, carried through the link.
func (m *generalised) interval(q query) (*fit.Prediction, error) {
	g, df := m.Single, math.Inf(1)
	if q.Interval.HDI && g.Link != linear.Identity {
		return nil, errors.New("--hdi does not apply: a glm has a confidence interval, and no posterior")
	}
	eta, err := g.Linear(q.X)
	sd, sdErr := g.SD(q.X)
	if err := errors.Join(err, sdErr); err != nil {
		return nil, err
	}
	for i, offset := range q.Offset {
		eta[i] += offset
	}
	if m.Student {
		df = float64(max(g.DF, 1))
	}
	out, err := q.interval(eta, sd, g.Dispersion, df)
	if err != nil {
		return nil, err
	}
	for i, at := range eta {
		low, high := beside(g, at, out.Q5[i]), beside(g, at, out.Q95[i])
		out.Q5[i], out.Q95[i], out.SD[i] = min(low, high), max(low, high), math.Abs(g.Link.Mean(at+out.SD[i]/100)-g.Link.Mean(at-out.SD[i]/100))*50
		for _, replicate := range out.Replicates {
			replicate[i] = beside(g, at, replicate[i])
		}
	}
	return out, nil
}

func fitsSingle(m *linear.Generalised, columns int) bool {
	return len(m.Slopes) == columns && (m.Root == nil || fitsUncertainty(m.Uncertainty, columns))
}

func fitsSoftmax(m *linear.Multinomial, columns, classes int) bool {
	return classes > 1 && len(m.Classes) == classes && !slices.ContainsFunc(m.Classes, func(c linear.Coefficients) bool { return len(c.Slopes) != columns })
}

// meanRange returns the least and the greatest mean that the family can have.
func meanRange(f linear.Family) (low, high float64) {
	switch f {
	case linear.Gaussian:
		return math.Inf(-1), math.Inf(1)
	case linear.Binomial:
		return 0, 1
	}
	return 0, math.Inf(1)
}

// beside returns the mean at eta, as the end of an interval about centre: it
// stays within the family's range, and does not pass a pole or a turn of the link.
func beside(m *linear.Generalised, centre, eta float64) float64 {
	if (m.Link == linear.Inverse || m.Link == linear.Sqrt) && centre*eta < 0 {
		eta = math.Copysign(0, centre)
	}
	low, high := meanRange(m.Family)
	return min(max(m.Link.Mean(eta), low), high)
}
