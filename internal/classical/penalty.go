package classical

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/proximity"
	"github.com/occam-bayes/occam/model/linear"
)

// A penalty is one way to shrink coefficients.
type penalty struct {
	title string
	df    string // the name of its degrees of freedom
	folds bool   // it chooses λ by cross-validation
	solve func(context.Context, mat.Matrix, []float64, linear.PenaltySettings) (*linear.Penalised, error)
}

func (m penalty) fit(ctx context.Context, job Job, lambda Choice[float64], standardize *bool) (*fit.Fit, error) {
	p, err := prepare(ctx, job, design.Demand{Task: fit.Regression, Features: formula.Weights | formula.Offsets,
		Intercept: design.Optional, Units: units(standardize, true), Sorted: !lambda.Fixed && m.folds})
	if err != nil {
		return nil, err
	}
	settings := linear.PenaltySettings{NoIntercept: p.NoIntercept, Weights: p.Weights, Seed: job.Seed}
	if lambda.Fixed {
		settings.Lambdas = []float64{lambda.Value}
	}
	model, err := m.solve(ctx, p.X, p.Y(), settings)
	if err != nil {
		return nil, err
	}
	p.coefficients("", model.Coefficients, nil)
	p.metrics(map[string]float64{"lambda": model.Lambda, "objective": model.Objective, m.df: model.DF})
	p.curve("lambda", model.Curve, model.Lambda)
	p.report(model.Report)
	if model.Path != nil {
		p.Curves = append(p.Curves, path(model, p.Names))
	}
	if err := score(ctx, p, model, predictPenalised, false); err != nil {
		return nil, err
	}
	return finish(p, m.title, model)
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

func fitsPenalised(m *linear.Penalised, columns int) bool { return len(m.Slopes) == columns }
