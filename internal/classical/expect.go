package classical

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/model/linear"
	"github.com/occam-bayes/occam/table"
)

// An equation is a linear predictor. Its Root is nil if it has no standard errors.
type equation struct {
	linear.Coefficients
	linear.Uncertainty
}

// A system is what means and effects need of a linear model: an equation for each
// response or, under softmax, for each class.
type system struct {
	equations []equation
	softmax   bool
	family    linear.Family
	link      linear.Link
	noise     float64 // the variance of a Gaussian response
	df        float64
}

func (m *leastSquares) equations() system {
	s := system{family: linear.Gaussian, link: linear.Identity, noise: 1, df: math.Inf(1)}
	for _, f := range m.Each {
		if s.equations = append(s.equations, equation{f.Coefficients, f.Uncertainty}); !f.KnownNoise {
			s.noise, s.df = f.Variance, float64(max(f.DF, 1))
		}
	}
	return s
}

func (m *generalised) equations() system {
	s := system{softmax: m.Softmax != nil, df: math.Inf(1)}
	if s.softmax {
		for c, class := range m.Softmax.Classes {
			if s.equations = append(s.equations, equation{Coefficients: class}); c > 0 && c <= len(m.Softmax.Joint) {
				s.equations[c].Uncertainty = m.Softmax.Joint[c-1]
			}
		}
	} else if g := m.Single; g != nil {
		s.equations, s.family, s.link, s.noise = []equation{{g.Coefficients, g.Uncertainty}}, g.Family, g.Link, g.Dispersion
		if m.Student {
			s.df = float64(max(g.DF, 1))
		}
	}
	return s
}

// An expecter is the predictor of a system. It implements [fitting.Expecter] by the delta method.
type expecter struct {
	fit.Predictor
	system
	coder *design.Coder
	fits  func(columns int) bool
}

// expecting completes what [restore] returned.
func expecting[M any](restored fit.Predictor, err error, equations func(*M) system) (fit.Predictor, error) {
	if err != nil {
		return nil, err
	}
	p := restored.(predictor[M])
	return expecter{p, equations(p.model), &p.Coder, func(columns int) bool { return p.fits(p.model, columns, len(p.Classes)) }}, nil
}

func (p expecter) Inputs() ([]formula.Input, error) { return p.coder.Coding.Inputs(), nil }

func (p expecter) Expect(q fitting.Query) (*fitting.Expectation, error) {
	coding := p.coder.Coding
	e, back := fitting.NewExpectation(coding, q, p.coder.Classes, p.family == linear.Binomial)
	if back != nil && back.Bend != formula.NoBend && (p.family != linear.Gaussian || coding.Formula().Has(formula.Weights)) {
		back = e.KeepScale(coding)
	}
	switch {
	case q.Survival:
		return nil, errors.New("survival needs a Bayesian fit; fit Surv(time, event) ~ … without a kind")
	case p.softmax:
		e.Outcomes = fitting.ClassOutcomes(p.coder.Classes)
	case len(p.equations) > 1:
		e.Outcomes = nil
		for _, name := range coding.Formula().ResponseNames() {
			e.Outcomes = append(e.Outcomes, fitting.Outcome{Response: name})
		}
	}
	if len(e.Outcomes) != len(p.equations) {
		return nil, design.ErrShape
	}
	if q.Link {
		p.softmax, p.link, p.family = false, linear.Identity, linear.Gaussian
	}
	e.DF = p.df
	e.Sum = func(ctx context.Context, t *table.Table, weights, _ []float64) ([][]float64, error) {
		rows, err := p.coder.Code(t, false)
		if err != nil {
			return nil, err
		}
		if _, columns := rows.X.Dims(); !p.fits(columns) {
			return nil, design.ErrShape
		}
		if len(rows.Rows) < t.Len() || slices.Contains(rows.Rows, -1) {
			return nil, fmt.Errorf("the average cannot be estimated: %s", rows.Warnings[len(rows.Warnings)-1])
		}
		return p.sum(ctx, rows, weights, back)
	}
	return e, nil
}

// sum returns each outcome's estimate, its slope along the error of the noise's
// variance, and then along each error of the coefficients.
func (s system) sum(ctx context.Context, q *design.Query, weights []float64, back *formula.Transform) ([][]float64, error) {
	n, k := len(s.equations), len(s.equations[0].Slopes)
	sums, eta, centred := make([][]float64, n), make([]float64, n), make([]float64, 1+k)
	gradients := make([][]float64, n) // of each outcome, by equation and coefficient
	for c := range sums {
		sums[c], gradients[c] = make([]float64, 2), make([]float64, n*(1+k))
	}
	centre := s.equations[n-1].Centre
	low, high := meanRange(s.family)
	for i, row := range q.Rows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		x, w := q.X.RawRowView(i), weights[row]
		if centred[0] = 1; len(centre) == k {
			simd.AddScaled(centred[1:], x, -1, centre)
		}
		for c, e := range s.equations {
			if eta[c] = e.Intercept + simd.Dot(e.Slopes, x); q.Offset != nil {
				eta[c] += q.Offset[i]
			}
		}
		if s.softmax {
			special.Softmax(eta)
		}
		for c, at := range eta {
			if s.softmax {
				sums[c][0] += w * at
				simd.Axpy(gradients[c][c*(1+k):][:1+k], w*at, centred)
				for other, p := range eta {
					simd.Axpy(gradients[c][other*(1+k):][:1+k], -w*at*p, centred)
				}
				continue
			}
			mean, slope, noise := s.mean(at, back)
			if mu := s.link.Mean(at); !(mu >= low && mu <= high) {
				return nil, fmt.Errorf("at %s the %s link gives a mean that the %s family cannot have; fit with the family's usual link", q.Table.Where(row), s.link, s.family)
			}
			sums[c][0], sums[c][1] = sums[c][0]+w*mean, sums[c][1]+w*noise
			simd.Axpy(gradients[c][c*(1+k):][:1+k], w*slope, centred)
		}
	}
	for c := range sums {
		sums[c] = append(sums[c], s.alongErrors(gradients[c])...)
	}
	return sums, nil
}

// alongErrors carries a gradient through the roots of the covariance. It is NaN if there are none.
func (s system) alongErrors(gradient []float64) []float64 {
	last := s.equations[len(s.equations)-1].Root
	if last == nil {
		return []float64{math.NaN()}
	}
	rows, columns := last.Dims()
	slopes := make([]float64, columns)
	for c, e := range s.equations {
		for j := 0; e.Root != nil && j < rows; j++ {
			simd.Axpy(slopes, gradient[c*rows+j], e.Root.RawRowView(j))
		}
	}
	return slopes
}

// mean returns the expected response at eta, with its slopes in eta and along the
// error of the noise's variance, which is √(2/df) of that variance.
func (s system) mean(eta float64, back *formula.Transform) (mean, slope, noise float64) {
	at := func(eta, variance float64) float64 {
		x := []float64{s.link.Mean(eta)}
		if back != nil {
			fitting.TakeBack(back, x, []float64{math.Sqrt(variance)})
		}
		return x[0]
	}
	step := 1e-3
	switch {
	case s.link == linear.Identity && back == nil:
		return eta, 1, 0
	case s.link == linear.Inverse:
		step *= math.Abs(eta)
	case s.link == linear.Sqrt, s.link == linear.Identity && (back.Bend == formula.NoBend || back.Bend == formula.SquareBend):
		step *= 1 + math.Abs(eta)
	case s.link == linear.Identity:
		step /= math.Abs(back.Inner.Slope)
	}
	if back != nil && back.Bend != formula.NoBend {
		noise = derivative(func(h float64) float64 { return at(eta, s.noise*(1+h)) }, 1e-3) * math.Sqrt(2/s.df)
	}
	return at(eta, s.noise), derivative(func(h float64) float64 { return at(eta+h, s.noise) }, step), noise
}

// derivative is that of f at 0, by the five-point rule.
func derivative(f func(float64) float64, h float64) float64 {
	return (8*(f(h)-f(-h)) - (f(2*h) - f(-2*h))) / (12 * h)
}

// Ratios implements [fitting.Ratioer].
func (p expecter) Ratios() ([]fitting.Ratios, error) {
	sort, link := map[linear.Family]fitting.Sort{linear.Binomial: fitting.Chance, linear.Poisson: fitting.Events, linear.NegativeBinomial: fitting.Events}[p.family], p.link
	if p.softmax {
		if sort, link = fitting.Choice, linear.Logit; slices.ContainsFunc(p.equations[0].Slopes, func(b float64) bool { return b != 0 }) {
			return nil, errors.New("under a penalty no class is the baseline, so the coefficients are no ratios; use occam effects --as ratio")
		}
	}
	r, err := fitting.MeanRatios(p.coder.Coding, sort, string(link), false)
	if p.coder.Scaler != nil {
		r.Meaning += " for one sd"
	}
	return []fitting.Ratios{r}, err
}

// Errors implements [fitting.Linearised], for a single equation.
func (p expecter) Errors() (slopes [][]float64, df float64) {
	if len(p.equations) != 1 || p.equations[0].Root == nil || !p.fits(len(p.equations[0].Slopes)) {
		return nil, p.df
	}
	e := p.equations[0]
	slopes = [][]float64{slices.Clone(e.Root.RawRowView(0))}
	for j, centre := range e.Centre {
		slopes = append(slopes, e.Root.RawRowView(j+1))
		simd.Axpy(slopes[0], -centre, slopes[j+1])
	}
	return slopes, p.df
}
