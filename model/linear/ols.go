package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// OLSSettings tunes OLS. The zero value is ordinary least squares.
type OLSSettings struct {
	Names       []string // of the columns, for messages
	NoIntercept bool
	// Weights holds the inverse of each row's noise variance, and Covariance the
	// noise covariance of all rows. At most one may be set.
	Weights    []float64
	Covariance mat.Symmetric
	// Correlations makes the noise a Markov chain, as is AR(1) noise. It holds
	// the correlation of each row's with that of the row before, from 0 for the first.
	Correlations []float64
	// KnownNoise takes them at their word. Otherwise they hold up to a factor,
	// which is estimated from the residuals.
	KnownNoise bool
}

// LeastSquares is a fit by ordinary, weighted or generalised least squares.
type LeastSquares struct {
	Coefficients
	Uncertainty
	Residuals []float64 `json:"-"`
	// RSS is the weighted sum of squared residuals, χ², and Variance is RSS/DF,
	// the reduced χ².
	RSS           float64 `json:"rss"`
	Variance      float64 `json:"variance"`
	DF            int     `json:"df"` // rows less coefficients
	KnownNoise    bool    `json:"known_noise"`
	R2            float64 `json:"r2"` // about the mean, or about 0 if the model cannot fit a constant
	AdjustedR2    float64 `json:"adjusted_r2"`
	F             float64 `json:"f"`
	LogLikelihood float64 `json:"log_likelihood"`
	Condition     float64 `json:"condition"` // of the weighted design, in the 2-norm
	Report        `json:"-"`
}

// OLS minimises rᵀC⁻¹r for residuals r and noise covariance C, by a QR
// decomposition.
func OLS(x mat.Matrix, y []float64, s OLSSettings) (*LeastSquares, error) {
	d, err := design(x)
	if err != nil {
		return nil, err
	}
	if err := vet.Vector("response", y, d.RawMatrix().Rows); err != nil {
		return nil, err
	}
	fits, err := leastSquares(context.Background(), d, column(y), s)
	if err != nil {
		return nil, err
	}
	return fits[0], nil
}

// MultiOLS is OLS for each column of y, with one decomposition for all.
func MultiOLS(x, y mat.Matrix, s OLSSettings) ([]*LeastSquares, error) {
	return MultiOLSContext(context.Background(), x, y, s)
}

// MultiOLSContext is MultiOLS, and stops when ctx ends.
func MultiOLSContext(ctx context.Context, x, y mat.Matrix, s OLSSettings) ([]*LeastSquares, error) {
	d, err := design(x)
	if err != nil {
		return nil, err
	}
	responses, err := vet.Matrix(y)
	if err != nil {
		return nil, fmt.Errorf("the responses: %w", err)
	}
	if n, rows := d.RawMatrix().Rows, responses.RawMatrix().Rows; n != rows {
		return nil, fmt.Errorf("the responses have %d rows and the design %d; give one for each row", rows, n)
	}
	return leastSquares(ctx, d, responses, s)
}

func leastSquares(ctx context.Context, x, y *mat.Dense, s OLSSettings) ([]*LeastSquares, error) {
	f, err := newFrame(x, s.Names, s.NoIntercept)
	if err != nil {
		return nil, err
	}
	levels := means(y, nil, s.NoIntercept)
	r, logDetNoise, err := s.whitenedFactor(ctx, f, y, levels)
	if err != nil {
		return nil, err
	}
	if err := f.checkRank(ctx, r); err != nil {
		return nil, err
	}
	inverse := invert(r, f.k)
	f.warnCollinear(r, inverse)
	condition, n := f.condition(r, inverse), float64(f.n)

	fits := make([]*LeastSquares, len(levels))
	for c, level := range levels {
		w := regress(r, f.k, f.k+c)
		w[0] += level
		m := &LeastSquares{
			Coefficients: f.coefficients(w), Residuals: make([]float64, f.n), RSS: squares(r, f.k+c, f.k, f.k+c+1),
			DF: f.n - f.k, KnownNoise: s.KnownNoise, Condition: condition, Report: Report{Warnings: slices.Clone(f.warnings)},
		}
		f.apply(m.Residuals, w)
		for i, fitted := range m.Residuals {
			m.Residuals[i] = y.At(i, c) - fitted
		}
		explained, baseline := f.explained(r, f.k+c)
		m.Variance = m.RSS / float64(m.DF)
		switch {
		case m.DF == 0:
			m.Variance = math.NaN()
			m.Warnings = append(m.Warnings, "there are as many coefficients as rows, so the fit is exact and says nothing of the noise; use fewer columns")
		case m.RSS <= 1e-26*explained:
			m.Warnings = append(m.Warnings, "the fit is exact, so its standard errors are only rounding; check that the response is not constant or among the columns")
		}
		m.R2 = explained / (explained + m.RSS)
		m.AdjustedR2 = 1 - m.Variance*(n-float64(baseline))/(explained+m.RSS)
		m.F = explained / float64(f.k-baseline) / m.Variance
		if s.KnownNoise {
			m.Uncertainty = f.uncertainty(inverse, 1)
			m.LogLikelihood = -n*special.LogSqrt2Pi - (m.RSS+logDetNoise)/2
		} else {
			m.Uncertainty = f.uncertainty(inverse, math.Sqrt(m.Variance))
			m.LogLikelihood = -n*special.LogSqrt2Pi - (n*(math.Log(m.RSS/n)+1)+logDetNoise)/2
		}
		fits[c] = m
	}
	return fits, nil
}

// explained returns the sum of squares of column j of a whitened factor that
// the frame accounts for beyond the baseline, and how many coefficients that has.
// The baseline is the mean if the frame can fit a constant, as the columns of
// all a factor's levels can.
func (f *frame) explained(r *mat.Dense, j int) (sum float64, baseline int) {
	last := r.RawMatrix().Cols - 1
	if f.first == 1 || squares(r, last, f.k, last+1) > 1e-20*squares(r, last, 0, f.k) {
		return squares(r, j, f.first, f.k), f.first
	}
	fitted, ones := mat.Col(nil, j, r)[:f.k], mat.Col(nil, last, r)[:f.k]
	simd.Axpy(fitted, -simd.Dot(fitted, ones)/simd.Dot(ones, ones), ones)
	return simd.Dot(fitted, fitted), 1
}

// whitenedFactor returns R for the frame, the centred responses and, without an
// intercept, a column of ones, side by side and transformed to have independent
// noise. It also returns the log determinant of the noise covariance.
func (s OLSSettings) whitenedFactor(ctx context.Context, f *frame, y *mat.Dense, levels []float64) (r *mat.Dense, logDet float64, err error) {
	width := f.k + len(levels) + 1 - f.first
	fill := func(row []float64, i int) []float64 {
		row[width-1] = 1
		f.row(row, i)
		for c, level := range levels {
			row[f.k+c] = y.At(i, c) - level
		}
		return row
	}
	t := rank.NewTriangle(ctx, f.n, width)
	if s.Covariance == nil {
		if err := vet.Weights(s.Weights, f.n); err != nil {
			return nil, 0, err
		}
		if c := s.Correlations; c != nil && (len(c) != f.n || c[0] != 0 || !simd.InRange(c, -1+1e-16, 1-1e-16)) {
			return nil, 0, errors.New("give each row a correlation strictly between -1 and 1, and the first row 0")
		}
		row, before := make([]float64, width), make([]float64, width)
		for i := range f.n {
			scale := 1.0
			if s.Weights != nil {
				scale, logDet = math.Sqrt(s.Weights[i]), logDet-math.Log(s.Weights[i])
			}
			if fill(row, i); s.Correlations == nil {
				t.Add(scale, row)
				continue
			}
			// What a row adds to the one before is independent of all earlier rows.
			rho := s.Correlations[i]
			fresh := (1 - rho) * (1 + rho)
			simd.Affine(row, scale, row, 0)
			simd.AddScaled(before, row, -rho, before)
			t.Add(1/math.Sqrt(fresh), before)
			row, before, logDet = before, row, logDet+math.Log(fresh)
		}
		return t.Factor(), logDet, nil
	}

	if s.Weights != nil || s.Correlations != nil {
		return nil, 0, errors.New("both weights or correlations and a covariance are given; put them into the covariance")
	}
	if size := s.Covariance.SymmetricDim(); size != f.n {
		return nil, 0, fmt.Errorf("the covariance is %d × %[1]d for %d rows; give it a row and a column for each", size, f.n)
	}
	u := linalg.Of(mat.DenseCopyOf(s.Covariance))
	if !linalg.Cholesky(u) {
		return nil, 0, errors.New("the noise covariance is not positive definite; check its cells, or add to its diagonal")
	}
	all := mat.NewDense(f.n, width, nil)
	for i := range f.n {
		fill(all.RawRowView(i), i)
	}
	linalg.SolveUt(u, linalg.Of(all))
	for i := range f.n {
		t.Add(1, all.RawRowView(i))
	}
	return t.Factor(), linalg.LogDet(u), nil
}

// Predict returns the fitted mean at each row of x.
func (m *LeastSquares) Predict(x mat.Matrix) ([]float64, error) { return m.Linear(x) }

// P returns the two-sided p-value of each coefficient: by Student's t, or by the
// normal distribution if the noise is known.
func (m *LeastSquares) P() Coefficients {
	if m.KnownNoise {
		return pValues(m.Coefficients, m.SE(), math.Inf(1))
	}
	return pValues(m.Coefficients, m.SE(), float64(m.DF))
}

func pValues(estimate, se Coefficients, df float64) Coefficients {
	tails := func(t float64) float64 {
		if math.IsInf(df, 1) || math.IsNaN(t) {
			return math.Erfc(math.Abs(t) / math.Sqrt2)
		}
		logP, _, _ := special.StudentTail(-math.Abs(t), df)
		return 2 * math.Exp(logP)
	}
	p := Coefficients{tails(estimate.Intercept / se.Intercept), make([]float64, len(se.Slopes))}
	for j, slope := range estimate.Slopes {
		p.Slopes[j] = tails(slope / se.Slopes[j])
	}
	return p
}
