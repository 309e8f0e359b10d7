package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// BasisSettings tunes BasisRegression. The zero value is linear, with both
// variances learnt.
type BasisSettings struct {
	Basis Basis
	// Intercept says where the response's level comes from.
	Intercept Intercept
	// Orders holds the order, or several to choose among by the evidence. Empty
	// means 0 to 15, or to 30 for Radial.
	Orders []int
	// Centres and Width place a Radial basis; they default to even steps over each
	// column's range, and one step. Period is that of Fourier, and defaults to
	// twice the range.
	Centres       []float64
	Width, Period float64

	// PriorVariance is α² and NoiseVariance σ². One left at 0 is learnt by
	// maximising the evidence.
	PriorVariance, NoiseVariance float64
	// The weights' prior covariance is α²·D. D is the identity, or Covariance, or
	// diagonal with γ⁻ʲ for a feature of degree j, where γ is Decay or is learnt.
	Covariance mat.Symmetric
	Decay      float64
	LearnDecay bool
}

// An Intercept is a way to give a basis regression its level.
type Intercept uint8

// The intercepts.
const (
	// Usual is Free for the Linear basis. For the others it is the weight of the
	// constant, which has the prior of any weight, and so draws the level towards 0.
	Usual Intercept = iota
	// Free centres the response and the features, which puts the level where the
	// evidence is greatest.
	Free
	// None, for the Linear basis, passes through the origin.
	None
)

// Posterior is the exact posterior of a Bayesian basis regression.
type Posterior struct {
	Expansion Expansion `json:"expansion"`
	Level     float64   `json:"level"` // the response's mean if the intercept is Free, and otherwise 0
	// With a Free intercept, the features are less Centre, their means over Rows rows.
	Centre []float64 `json:"centre,omitzero"`
	Rows   int       `json:"rows,omitzero"`
	// The weights are normal with this Mean, and covariance Root·Rootᵀ.
	Mean []float64  `json:"mean"`
	Root *mat.Dense `json:"root"`

	PriorVariance float64 `json:"prior_variance"`
	NoiseVariance float64 `json:"noise_variance"`
	Decay         float64 `json:"decay"` // NaN if there is none, or it has no effect
	LogEvidence   float64 `json:"log_evidence"`
	// Curve is nil unless the order was chosen. Decays then has γ at each order.
	Curve  *Curve    `json:"-"`
	Decays []float64 `json:"-"`
	Report `json:"-"`
}

// BasisRegression fits y = Φw + e for features Φ, with w ~ N(0, α²D) and
// e ~ N(0, σ²I). With A = D⁻¹/α² + ΦᵀΦ/σ² and mean m = A⁻¹Φᵀy/σ², the log
// evidence is
//
//	−(n/2)log 2πσ² − ½log|α²DA| − ‖y − Φm‖²/2σ² − mᵀD⁻¹m/2α²
func BasisRegression(ctx context.Context, x mat.Matrix, y []float64, s BasisSettings) (*Posterior, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	if err := s.settle(); err != nil {
		return nil, err
	}
	if s.NoiseVariance == 0 && slices.Min(y) == slices.Max(y) {
		return nil, errors.New("the response is constant, so its noise variance cannot be learnt; give sigma2")
	}
	var best *Posterior
	curve, decays := &Curve{Evidence: true}, []float64(nil)
	for _, order := range s.Orders {
		m, err := s.fitOrder(ctx, d, y, order)
		if err != nil {
			return nil, err
		}
		curve.Values, curve.Scores = append(curve.Values, float64(order)), append(curve.Scores, m.LogEvidence)
		if decays = append(decays, m.Decay); best == nil || m.LogEvidence > best.LogEvidence {
			best = m
		}
	}
	if last := len(s.Orders) - 1; last > 0 {
		best.Curve, best.Decays = curve, decays
		if best.LogEvidence > slices.Max(curve.Scores[:last])+0.5 {
			best.Warnings = append(best.Warnings, fmt.Sprintf("the evidence is still rising at order %d, the highest tried; try higher orders or another basis", s.Orders[last]))
		}
	}
	return best, nil
}

// settle checks the settings and fills in the defaults.
func (s *BasisSettings) settle() error {
	s.Basis = cmp.Or(s.Basis, Linear)
	if s.Basis == Linear && s.Intercept == Usual {
		s.Intercept = Free
	}
	decays := s.Decay != 0 || s.LearnDecay
	numbers := []float64{s.Width, s.Period, s.PriorVariance, s.NoiseVariance, s.Decay}
	switch {
	case !slices.Contains([]Basis{Linear, Polynomial, Radial, Fourier}, s.Basis):
		return fmt.Errorf("unknown basis %q; use linear, polynomial, radial or fourier", s.Basis)
	case !simd.InRange(numbers, 0, math.MaxFloat64) || !finite.All(s.Centres):
		return errors.New("the variances, decay, width and period must be positive and finite, as the centres must be finite")
	case s.Basis != Linear && s.Intercept == None:
		return fmt.Errorf("the %s basis always has an intercept; take the 0 + out of the formula, or use the linear basis", s.Basis)
	case s.Basis == Linear && len(s.Orders) > 0:
		return errors.New("the linear basis has no order; choose the polynomial, radial or fourier basis")
	case s.Basis != Radial && (s.Centres != nil || s.Width != 0):
		return errors.New("centres and a width apply only to the radial basis")
	case s.Basis != Fourier && s.Period != 0:
		return errors.New("a period applies only to the fourier basis")
	case decays && s.Basis != Polynomial && s.Basis != Fourier:
		return errors.New("a decay applies only to the polynomial and fourier bases")
	case decays && s.Covariance != nil:
		return errors.New("give a prior covariance or a decay, not both")
	case len(s.Centres) > 0 && len(s.Orders) > 0:
		return errors.New("the centres fix the order; give one or the other")
	case s.Basis == Linear:
		s.Orders = []int{1}
	case len(s.Centres) > 0:
		s.Orders = []int{len(s.Centres)}
	case len(s.Orders) == 0 && s.Basis == Radial:
		s.Orders = subset.Sequence(31)
	case len(s.Orders) == 0:
		s.Orders = subset.Sequence(16)
	}
	if slices.Min(s.Orders) < 0 || slices.Max(s.Orders) > MaxOrder {
		return fmt.Errorf("the order must be from 0 to %d", MaxOrder)
	}
	return nil
}

func (s BasisSettings) fitOrder(ctx context.Context, x *mat.Dense, y []float64, order int) (*Posterior, error) {
	m := &Posterior{Expansion: s.expansion(x, order), Level: means(column(y), nil, s.Intercept != Free)[0], Decay: math.NaN()}
	features := m.Expansion.features()
	k := len(features)
	if err := memory.Afford(6*float64(k)*float64(k), fmt.Sprintf("a basis of %d features", k), "lower the order or use fewer columns"); err != nil {
		return nil, err
	}
	b := &marginal{settings: s, rows: float64(len(y))}
	if s.Intercept == Free {
		m.Centre, m.Rows = featureMeans(features, x), len(y)
		if k >= len(y)-1 && s.NoiseVariance == 0 {
			b.rows-- // see spectrum.decompose
		}
	}
	data := compress(ctx, len(y), k+1, func(row []float64, i int) {
		m.evaluate(row, features, x.RawRowView(i))
		row[k] = y[i] - m.Level
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if all := data.RawMatrix().Data; !finite.All([]float64{simd.Dot(all, all)}) {
		return nil, fmt.Errorf("at order %d %w", order, rank.ErrOverflow)
	}

	// The weights are root·u, for u with an isotropic prior.
	root := linalg.New(k, k)
	decay := func(gamma float64) {
		for j, f := range features {
			root.Set(j, j, math.Pow(gamma, -float64(f.degree)/2))
		}
		b.load(data, root)
	}
	switch {
	case s.Covariance != nil:
		if size := s.Covariance.SymmetricDim(); size != k {
			return nil, fmt.Errorf("the prior covariance is %d × %[1]d, but order %d has %d features; fix the order, and give a row for each", size, order, k)
		}
		u := linalg.Of(mat.DenseCopyOf(s.Covariance))
		if !linalg.Cholesky(u) {
			return nil, errors.New("the prior covariance is not positive definite; check its cells, or add to its diagonal")
		}
		root = u.Transposed()
		b.load(data, root)
	case s.LearnDecay && order > 0:
		reach := 2 * math.Log(max(1, mat.Max(x), -mat.Min(x)))
		t, _ := optimize.Maximise(func(t float64) float64 {
			decay(math.Exp(t))
			_, evidence := b.search(ctx)
			return evidence
		}, -4, 10+reach, 20, 1e-5)
		m.Decay = math.Exp(t)
		decay(m.Decay)
	case s.Decay > 0:
		m.Decay = s.Decay
		decay(m.Decay)
	default:
		decay(1)
	}

	lambda, _ := b.search(ctx)
	r := b.factor(ctx, lambda)
	m.LogEvidence, m.NoiseVariance = b.evidence(lambda, b.termsOf(r))
	m.PriorVariance, m.Mean = cmp.Or(s.PriorVariance, m.NoiseVariance/lambda), make([]float64, k)
	linalg.AddAx(m.Mean, root, regress(r, k, k))
	spread := linalg.New(k, k)
	linalg.AddAB(spread, math.Sqrt(m.NoiseVariance), root, linalg.Of(invert(r, k)))
	m.Root = spread.Dense()
	if s.NoiseVariance == 0 && m.NoiseVariance*b.rows < 1e-12*squares(data, k, 0, data.RawMatrix().Rows) {
		m.Warnings = append(m.Warnings, "the basis fits the response exactly, so the learnt noise variance and the evidence mean little; give sigma2")
	}
	if err := ctx.Err(); err != nil || finite.All([]float64{m.LogEvidence}) {
		return m, err
	}
	return nil, fmt.Errorf("at order %d %w", order, rank.ErrOverflow)
}

// A marginal is the evidence of features with an isotropic prior, as a function
// of λ = σ²/α².
type marginal struct {
	settings BasisSettings
	rows     float64
	data     *mat.Dense // the compressed features, then the response
}

func (b *marginal) load(data *mat.Dense, root linalg.Matrix) {
	from := linalg.Of(data)
	to := from.Clone()
	features := to.Slice(0, to.Rows, 0, root.Rows)
	features.Zero()
	linalg.AddAB(features, 1, from.Slice(0, to.Rows, 0, root.Rows), root)
	b.data = to.Dense()
}

// factor returns R for the data stacked on √λ·I. Unlike a spectrum, it stays
// accurate when the features differ in size by many powers of ten.
func (b *marginal) factor(ctx context.Context, lambda float64) *mat.Dense {
	rows, width := b.data.Dims()
	t := rank.NewTriangle(ctx, rows, width)
	t.Ridge(width-1, math.Sqrt(lambda))
	for i := range rows {
		t.Add(1, b.data.RawRowView(i))
	}
	return t.Factor()
}

// terms is the signature of spectrum.terms.
type terms func(lambda float64) (logDet, misfit float64)

func (b *marginal) termsOf(r *mat.Dense) terms {
	return func(lambda float64) (logDet, misfit float64) {
		k := r.RawMatrix().Cols - 1
		for j := range k {
			logDet += math.Log(r.At(j, j) * r.At(j, j) / lambda)
		}
		return logDet, squares(r, k, k, k+1)
	}
}

func (b *marginal) evidence(lambda float64, of terms) (logEvidence, noiseVariance float64) {
	logDet, misfit := of(lambda)
	noiseVariance = cmp.Or(b.settings.NoiseVariance, lambda*b.settings.PriorVariance, misfit/b.rows)
	return gaussianEvidence(b.rows, logDet, misfit, noiseVariance), noiseVariance
}

// search returns the λ of greatest evidence among those that the settings allow.
func (b *marginal) search(ctx context.Context) (lambda, logEvidence float64) {
	const manyFeatures = 100
	s := b.settings
	of := terms(func(lambda float64) (float64, float64) { return b.termsOf(b.factor(ctx, lambda))(lambda) })
	at := func(t float64) float64 {
		if ctx.Err() != nil {
			return math.NaN()
		}
		logEvidence, _ := b.evidence(math.Exp(t), of)
		return logEvidence
	}
	if s.PriorVariance > 0 && s.NoiseVariance > 0 {
		lambda = s.NoiseVariance / s.PriorVariance
		return lambda, at(math.Log(lambda))
	}
	rows, width := b.data.Dims()
	smallest, largest := math.Inf(1), 0.0
	for j := range width - 1 {
		if size := squares(b.data, j, 0, rows); size > 0 {
			smallest, largest = min(smallest, size), max(largest, size)
		}
	}
	if largest == 0 {
		smallest, largest = 1, 1
	}
	if sp := new(spectrum); width > manyFeatures && largest < 1e12*smallest && sp.decompose(b.data, 0, false) == nil {
		of = sp.terms
	}
	lo, hi, yy := math.Log(smallest)-35, math.Log(largest)+15, max(squares(b.data, width-1, 0, rows), 1e-300)
	switch {
	case s.PriorVariance > 0:
		allNoise := math.Log(yy / b.rows / s.PriorVariance)
		lo, hi = allNoise-50, allNoise+5
	case s.NoiseVariance > 0:
		lo = min(lo, math.Log(s.NoiseVariance*smallest/yy)-10)
	}
	lo, hi = max(lo, -600), min(hi, 600)
	t, logEvidence := optimize.Maximise(at, lo, hi, min(60, 2+int(max(hi-lo, 0)/2)), 1e-6)
	return math.Exp(t), logEvidence
}

// evaluate stores a row's features, as the weights take them.
func (m *Posterior) evaluate(dst []float64, features []feature, row []float64) {
	evaluate(dst, features, row)
	simd.Axpy(dst[:len(m.Centre)], -1, m.Centre)
}

// LevelVariance returns the variance of Level, which is independent of the weights.
func (m *Posterior) LevelVariance() float64 {
	if m.Rows == 0 {
		return 0
	}
	return m.NoiseVariance / float64(m.Rows)
}

// Intercept returns the posterior of a Free intercept: the function's value
// where every feature but the constant is 0.
func (m *Posterior) Intercept() (mean, sd float64) {
	centre, sum := slices.Clone(m.Centre), make([]float64, len(m.Centre))
	if m.Expansion.Basis != Linear {
		centre[0] = 0
	}
	linalg.AddAtx(sum, linalg.Of(m.Root), centre)
	return m.Level - simd.Dot(centre, m.Mean), math.Sqrt(simd.Dot(sum, sum) + m.LevelVariance())
}

// Covariance returns the weights' posterior covariance.
func (m *Posterior) Covariance() *mat.SymDense {
	var c mat.SymDense
	c.SymOuterK(1, m.Root)
	return &c
}

// Predict returns the posterior mean and standard deviation of the function at
// each row of x, given Level. A new observation's variance is sd² + NoiseVariance.
func (m *Posterior) Predict(x mat.Matrix) (mean, sd []float64, err error) {
	d, err := vet.Inputs(x, len(m.Expansion.Columns))
	if err != nil {
		return nil, nil, err
	}
	features, n := m.Expansion.features(), d.RawMatrix().Rows
	mean, sd = make([]float64, n), make([]float64, n)
	phi, sum := make([]float64, len(features)), make([]float64, len(features))
	for i := range n {
		m.evaluate(phi, features, d.RawRowView(i))
		clear(sum)
		linalg.AddAtx(sum, linalg.Of(m.Root), phi)
		mean[i], sd[i] = m.Level+simd.Dot(phi, m.Mean), math.Sqrt(simd.Dot(sum, sum))
	}
	return mean, sd, nil
}
