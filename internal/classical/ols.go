package classical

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
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

// OLS is the adapter of occam.OLS, which documents its fields.
type OLS struct {
	AR1         *float64
	KnownNoise  bool
	Standardize *bool
}

// Needs implements [Linear].
func (m OLS) Needs() across.Needs { return coefficientNeeds(m.Standardize, false) }

type leastSquares struct {
	Each []linear.LeastSquares `json:"fits"`
}

func (m *leastSquares) fits(columns, classes int) bool {
	return classes == 0 && len(m.Each) > 0 && !slices.ContainsFunc(m.Each, func(f linear.LeastSquares) bool {
		return len(f.Slopes) != columns || !fitsUncertainty(f.Uncertainty, columns)
	})
}

func (m *leastSquares) columns(query) columns {
	c := columns{value: true, interval: true}
	for j := 2; j <= len(m.Each); j++ {
		c.extra = append(c.extra, fmt.Sprintf("prediction[%d]", j))
	}
	return c
}

// Fit implements [Adapter].
func (m OLS) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	if m.AR1 != nil && !(math.Abs(*m.AR1) < 1) {
		return nil, errors.New("--ar1 is a correlation, strictly between -1 and 1")
	}
	p, err := prepare(ctx, job, design.Demand{Task: fit.Regression, Features: formula.Weights | formula.Offsets | formula.SeveralResponses,
		Intercept: design.Optional, Levels: design.Estimable, Units: units(m.Standardize, false), Bare: true})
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

// Predictor implements [Adapter].
func (OLS) Predictor(f *fit.Fit) (fit.Predictor, error) {
	p, err := restore(f, (*leastSquares).fits, (*leastSquares).columns, func(_ context.Context, m *leastSquares, q query) (out *fit.Prediction, err error) {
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
				out.Extra = append(out.Extra, table.Numbers(m.columns(q).extra[j-1], mean))
			} else if out, err = q.interval(mean, sd, noise, df); err != nil {
				return nil, err
			}
		}
		return out, nil
	})
	return expecting(p, err, (*leastSquares).equations)
}
