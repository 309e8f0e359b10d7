package occam

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/proximity"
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

type leastSquares struct {
	Each []linear.LeastSquares `json:"fits"`
}

func (m *leastSquares) Fits(columns int) bool {
	return len(m.Each) > 0 && !slices.ContainsFunc(m.Each, func(f linear.LeastSquares) bool { return !f.Fits(columns) })
}

func (m OLS) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	if m.AR1 != nil && !(math.Abs(*m.AR1) < 1) {
		return nil, errors.New("--ar1 is a correlation, strictly between -1 and 1")
	}
	p, err := prepare(ctx, t, spec, m, design.Demand{Task: fit.Regression, Features: formula.Weights | formula.Offsets | formula.SeveralResponses,
		Intercept: design.Optional, Levels: design.Estimable, Units: m.units(false), Bare: true})
	if err != nil {
		return nil, err
	}
	s := linear.OLSSettings{Names: p.Names, NoIntercept: p.NoIntercept, Weights: p.Weights, KnownNoise: m.KnownNoise}
	if m.AR1 != nil {
		s.Correlations = p.Correlations(*m.AR1)
	}
	y := mat.NewDense(len(p.Rows), len(p.Responses), nil)
	for j, values := range p.Responses {
		y.SetCol(j, values)
	}
	fits, err := linear.MultiOLSContext(ctx, p.X, y, s)
	if err != nil {
		return nil, err
	}
	var model leastSquares
	for j, f := range fits {
		model.Each = append(model.Each, *f)
		prefix, suffix := "", ""
		if len(fits) > 1 {
			prefix, suffix = p.Coded.Responses[j].Name, "["+p.Coded.Responses[j].Name+"]"
		}
		p.coefficients(prefix, f.Coefficients, new(f.SE()))
		p.tests(prefix, f.P())
		p.metrics(map[string]float64{"r2" + suffix: f.R2, "adjusted_r2" + suffix: f.AdjustedR2, "rss" + suffix: f.RSS, "residual_variance" + suffix: f.Variance,
			"f_statistic" + suffix: f.F, "log_likelihood" + suffix: f.LogLikelihood, "residual_df": float64(f.DF), "condition_number": f.Condition})
		if m.KnownNoise || m.AR1 != nil || s.Weights != nil {
			p.metrics(map[string]float64{"chi2" + suffix: f.RSS, "reduced_chi2" + suffix: f.Variance})
		}
		p.report(f.Report)
	}
	return finish(p, "Least squares", &model)
}

func (OLS) predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, func(_ context.Context, m *leastSquares, q query) (out *fit.Prediction, err error) {
		for j, ls := range m.Each {
			mean, err := ls.Predict(q.X)
			sd, sdErr := ls.SD(q.X)
			if err := errors.Join(err, sdErr); err != nil {
				return nil, err
			}
			noise, df := ls.Variance, float64(max(ls.DF, 1))
			if ls.KnownNoise {
				noise, df = 1, math.Inf(1)
			}
			if j > 0 {
				out.Extra = append(out.Extra, table.Numbers(fmt.Sprintf("prediction[%d]", j+1), mean))
			} else if out, err = q.interval(mean, sd, noise, df); err != nil {
				return nil, err
			}
		}
		return out, nil
	})
}

// coefficientNames returns those of the intercept and the slopes, for one of several responses or classes if that is named.
func (p *study) coefficientNames(of string) []string {
	names, prefix := []string{"intercept"}, ""
	if of != "" {
		names[0], prefix = "intercept["+of+"]", of+":"
	}
	for _, name := range p.Names {
		names = append(names, "b["+prefix+name+"]")
	}
	return names
}

func listed(c linear.Coefficients) []float64 { return append([]float64{c.Intercept}, c.Slopes...) }

func (p *study) coefficients(of string, c linear.Coefficients, se *linear.Coefficients) {
	estimates, errors := listed(c), slices.Repeat([]float64{math.NaN()}, 1+len(c.Slopes))
	if se != nil {
		errors = listed(*se)
	}
	for j, name := range p.coefficientNames(of) {
		if j > 0 || p.Coded.Intercept {
			p.Summary.Parameters = append(p.Summary.Parameters, fit.PointParameter(name, estimates[j], errors[j]))
		}
	}
	if remark := "the coefficients are those of the standardised columns"; p.Scaler != nil && !slices.Contains(p.Summary.Notes, remark) {
		note(p.Fit, "%s", remark)
	}
}

func (p *study) tests(of string, c linear.Coefficients) {
	first := 1
	if p.Coded.Intercept {
		first = 0
	}
	values := listed(c)[first:]
	p.addTable("tests", "Two-sided tests that a coefficient is zero", p.coefficientNames(of)[first:], []string{"p-value"}, mat.NewDense(len(values), 1, values))
}

func (p *study) report(r linear.Report) {
	for _, w := range r.Warnings {
		if !slices.Contains(p.Summary.Warnings, w) {
			warn(p.Fit, "%s", w)
		}
	}
	for _, problem := range r.Problems {
		p.Summary.Fail(problem)
	}
}

func (p *study) curve(over string, c *linear.Curve, best float64) {
	if c != nil && c.Evidence {
		p.choice(over, "log evidence", false, 0, c.Values, c.Scores, best)
	} else if c != nil {
		p.choice(over, "cross-validated mse", true, 0, c.Values, c.Scores, best)
	}
}

// Ridge is least squares with the penalty λ‖w‖². Its formula, like that of [Lasso],
// may have weights() and offset().
type Ridge struct {
	Lambda Choice[float64] `json:"lambda,omitzero" help:"the penalty, a ‹number› or auto (default: by the evidence)"`
	Scaling
}

// Lasso minimises ‖y − b − Xw‖²/2n + λ‖w‖₁, or the elastic net's objective.
type Lasso struct {
	Lambda  Choice[float64] `json:"lambda,omitzero" help:"the penalty, a ‹number› or auto (default: by cross-validation)"`
	L1Ratio float64         `json:"l1-ratio,omitzero" help:"the elastic net: this share of the penalty is on ‖w‖₁, and the rest on ‖w‖²/2 (default 1)"`
	Scaling
}

// Kind implements [Model].
func (Ridge) Kind() Kind {
	return Kind{Name: "ridge", About: "least squares with shrunken coefficients", Example: "ridge 'progression ~ .' diabetes.csv"}
}

// Kind implements [Model].
func (Lasso) Kind() Kind {
	return Kind{Name: "lasso", About: "the lasso and elastic net, which drop columns", Example: "lasso 'progression ~ .' diabetes.csv"}
}

type penaliser func(context.Context, mat.Matrix, []float64, linear.PenaltySettings) (*linear.Penalised, error)

func (m Ridge) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return m.penalise(ctx, t, spec, m, "Ridge regression", m.Lambda, linear.Ridge)
}

func (m Lasso) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	if m.L1Ratio == 0 || m.L1Ratio == 1 {
		return m.penalise(ctx, t, spec, m, "Lasso", m.Lambda, linear.Lasso)
	}
	return m.penalise(ctx, t, spec, m, "Elastic net", m.Lambda, func(ctx context.Context, x mat.Matrix, y []float64, s linear.PenaltySettings) (*linear.Penalised, error) {
		return linear.ElasticNet(ctx, x, y, m.L1Ratio, s)
	})
}

func (s Scaling) penalise(ctx context.Context, t *table.Table, spec Spec, m Model, title string, lambda Choice[float64], solve penaliser) (*fit.Fit, error) {
	x, fixed := lambda.Value()
	_, ridge := m.(Ridge)
	p, err := prepare(ctx, t, spec, m, design.Demand{Task: fit.Regression, Features: formula.Weights | formula.Offsets,
		Intercept: design.Optional, Units: s.units(true), Sorted: !fixed && !ridge})
	if err != nil {
		return nil, err
	}
	settings := linear.PenaltySettings{NoIntercept: p.NoIntercept, Weights: p.Weights, Seed: spec.Seed}
	if fixed {
		settings.Lambdas = []float64{x}
	}
	model, err := solve(ctx, p.X, p.Y(), settings)
	if err != nil {
		return nil, err
	}
	p.coefficients("", model.Coefficients, nil)
	p.metrics(map[string]float64{"lambda": model.Lambda, "objective": model.Objective, map[bool]string{true: "effective_df", false: "nonzero"}[ridge]: model.DF})
	p.curve("lambda", model.Curve, model.Lambda)
	p.report(model.Report)
	if model.Path != nil {
		p.Curves = append(p.Curves, path(model, p.Names))
	}
	if err := score(ctx, p, model, predictPenalised, false); err != nil {
		return nil, err
	}
	return finish(p, title, model)
}

// path returns the curve of the coefficients against the penalty, naming the largest.
func path(m *linear.Penalised, names []string) fit.Curve {
	const named, drawn = 8, 60
	c := fit.Curve{Name: "path", Title: "Coefficients against the penalty", XLabel: "penalty λ", YLabel: "coefficient", LogX: true, Mark: new(fit.Number(m.Lambda)),
		Reading: "A greater penalty shrinks the coefficients towards zero; the vertical line is the penalty chosen."}
	sizes := make([]float64, len(names))
	for j, b := range m.Slopes {
		sizes[j] = -math.Abs(b)
	}
	for rank, j := range proximity.Nearest(nil, sizes, min(drawn, len(sizes))) {
		s := fit.Series{X: fit.Numbers(m.Curve.Values)}
		for _, at := range m.Path {
			s.Y = append(s.Y, fit.Number(at.Slopes[j]))
		}
		if rank < named {
			s.Name = names[j]
		}
		c.Series = append(c.Series, s)
	}
	return c
}

func predictPenalised(_ context.Context, m *linear.Penalised, q query) (*fit.Prediction, error) {
	return values(m.Predict(q.X))
}

func (Ridge) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictPenalised) }
func (Lasso) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictPenalised) }
