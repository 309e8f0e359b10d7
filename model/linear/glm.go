package linear

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// GLMSettings tunes GLM. The zero value is Gaussian, without a penalty.
type GLMSettings struct {
	Family      Family
	Link        Link
	Names       []string // of the columns, for messages
	NoIntercept bool
	Weights     []float64 // nil means 1; for Binomial, each row's trials unless Trials has them
	Trials      []float64 // for Binomial: each row's, beside any weight
	Offset      []float64 // added to the linear predictor; nil means 0
	// Lambda adds λ‖w‖² to the deviance. AutoLambda chooses it instead, by
	// Laplace's approximation to the evidence.
	Lambda     float64
	AutoLambda bool
}

// Generalised is a fitted generalised linear model. Its uncertainty comes from
// the expected information, plus the penalty if there is one.
type Generalised struct {
	Coefficients
	Uncertainty
	Family Family  `json:"family"`
	Link   Link    `json:"link"`
	Lambda float64 `json:"lambda"`
	// Dispersion is Pearson's χ²/DF for Gaussian and Gamma, and otherwise 1.
	Dispersion    float64 `json:"dispersion"`
	Shape         float64 `json:"shape"` // of NegativeBinomial, by maximum likelihood; +Inf at the Poisson limit
	DF            int     `json:"df"`    // rows less coefficients
	Deviance      float64 `json:"deviance"`
	NullDeviance  float64 `json:"null_deviance"`
	PearsonChi2   float64 `json:"pearson_chi2"`
	LogLikelihood float64 `json:"log_likelihood"`
	AIC           float64 `json:"aic"` // NaN under a penalty
	// Objective is (Deviance + λ‖w‖²)/2: for a response of 0 and 1, the summed
	// cross-entropy plus λ‖w‖²/2.
	Objective float64 `json:"objective"`
	Curve     *Curve  `json:"-"` // nil unless the penalty was chosen
	Report    `json:"-"`
}

// GLM fits a generalised linear model by iteratively reweighted least squares.
// With the Binomial family it is logistic or probit regression.
func GLM(ctx context.Context, x mat.Matrix, y []float64, s GLMSettings) (*Generalised, error) {
	g, err := newScoring(x, y, &s)
	if err != nil {
		return nil, err
	}
	m := &Generalised{Family: s.Family, Link: s.Link, Lambda: s.Lambda, Dispersion: 1, DF: g.n - g.k, AIC: math.NaN()}
	if s.AutoLambda && len(g.kept) > 0 {
		m.Lambda, m.Curve, err = chooseLambda(g.typicalInformation(ctx), func(lambda float64) (float64, error) {
			err := g.fit(ctx, lambda)
			return g.evidence(lambda), err
		})
		if err != nil {
			return nil, err
		}
	}
	if err := g.fit(ctx, m.Lambda); err != nil {
		return nil, err
	}
	if err := g.diagnose(s.Family, m.Lambda); err != nil {
		return nil, err
	}
	inverse := invert(g.r, g.k)
	if m.Lambda == 0 && g.settled {
		g.warnCollinear(g.design, invert(g.design, g.k))
	}
	m.Coefficients, m.Deviance, m.Objective = g.coefficients(g.w), g.deviance(), g.objective(m.Lambda)/2
	for i, at := range g.means {
		m.PearsonChi2 += g.weights[i] * (y[i] - at.mu) * (y[i] - at.mu) / g.family.variance(at, g.theta)
	}
	theta, parameters := g.theta, float64(g.k)
	switch ratio := m.PearsonChi2 / float64(m.DF); {
	case g.family.scaled:
		m.Dispersion, theta = m.PearsonChi2/g.residualDF(inverse, m.Lambda), m.Deviance/float64(g.n)
		parameters++
	case s.Family == NegativeBinomial:
		if m.Shape = theta; theta == poissonLimit*slices.Max(y) {
			m.Shape = math.Inf(1)
		}
		parameters++
	case s.Family == Poisson && m.DF > 0 && ratio > max(1.5, 1+4*math.Sqrt(2/float64(m.DF))):
		g.warnings = append(g.warnings, fmt.Sprintf(
			"the counts vary %.1f times as much as a Poisson allows, so the standard errors are too small; use the negbinomial family", ratio))
	}
	m.LogLikelihood = g.logLikelihood(theta)
	if m.Lambda == 0 {
		m.AIC = 2*parameters - 2*m.LogLikelihood
	}
	m.Uncertainty = g.uncertainty(inverse, math.Sqrt(m.Dispersion))
	m.NullDeviance, m.Report = g.nullDeviance(ctx), Report{g.warnings, g.problems}
	return m, ctx.Err()
}

func newScoring(x mat.Matrix, y []float64, s *GLMSettings) (*scoring, error) {
	d, err := design(x)
	if err != nil {
		return nil, err
	}
	n := d.RawMatrix().Rows
	if s.Family, s.Link, err = resolve(s.Family, s.Link); err != nil {
		return nil, err
	}
	if s.Family == Binomial && s.Weights == nil && s.Trials == nil {
		s.Trials = slices.Repeat([]float64{1}, n)
	}
	g := &scoring{family: families[s.Family], link: links[s.Link], y: y, weights: s.Weights, offset: s.Offset, theta: 10}
	g.shaped = s.Family == NegativeBinomial
	if g.weights == nil {
		g.weights = slices.Repeat([]float64{1}, n)
	}
	if g.offset == nil {
		g.offset = make([]float64, n)
	}
	for _, err := range []error{vet.Vector("response", y, n), vet.Vector("offset", g.offset, n), vet.Weights(g.weights, n), checkPenalties(s.Lambda)} {
		if err != nil {
			return nil, err
		}
	}
	if g.trials = s.Trials; g.trials != nil {
		if s.Family != Binomial || vet.Weights(g.trials, n) != nil {
			return nil, errors.New("trials are for the binomial family, which needs a positive number for each row")
		}
		g.weights = floats.MulTo(make([]float64, n), g.weights, g.trials)
	}
	for i, v := range y {
		if !g.family.valid(v) || g.trials != nil && !whole(v*g.trials[i], 1e-9*g.trials[i]) {
			return nil, &ResponseError{i, v, s.Family}
		}
	}
	if top := slices.Max(y); !g.family.scaled && (top == 0 || s.Family == Binomial && slices.Min(y) == 1) {
		return nil, fmt.Errorf("the response is %g in every row, a single class, so there is nothing to learn; supply rows with other outcomes", top)
	}
	if g.frame, err = newFrame(d, s.Names, s.NoIntercept); err != nil {
		return nil, err
	}
	g.cells = newCells(g.frame)
	// A share that was rounded to two digits may be off by this much.
	for i := 0; i < n && s.Family == Binomial && g.trials == nil; i++ {
		if y[i] < 1 && !whole(y[i]*g.weights[i], 0.0051*g.weights[i]) {
			g.warnings = append(g.warnings, fmt.Sprintf("a share of %g is no whole number of successes in %g trials; the standard errors hold only if the weights are the trials", y[i], g.weights[i]))
			break
		}
	}
	return g, nil
}

func whole(x, tolerance float64) bool { return math.Abs(x-math.Round(x)) <= tolerance }

// chooseLambda maximises an evidence over the penalty, descending from one that
// swamps the data's information, so that each fit starts from the last.
func chooseLambda(information float64, evidence func(lambda float64) (float64, error)) (float64, *Curve, error) {
	const stride, hopeless = 1.5, 10
	scores := map[float64]float64{}
	var failure error
	at := func(t float64) float64 {
		if failure != nil {
			return math.NaN()
		}
		scores[t], failure = evidence(math.Exp(t))
		return scores[t]
	}
	top := math.Log(information) + 6
	best, highest := top, math.Inf(-1)
	for t := top; t > top-30 && failure == nil; t -= stride {
		if score := at(t); score > highest {
			best, highest = t, score
		} else if score < highest-hopeless {
			break
		}
	}
	best, _ = optimize.Refine(at, best-stride, min(top, best+stride), best, highest, 0.01)
	curve := &Curve{Evidence: true}
	for _, t := range slices.Sorted(maps.Keys(scores)) {
		curve.Values, curve.Scores = append(curve.Values, math.Exp(t)), append(curve.Scores, scores[t])
	}
	return math.Exp(best), curve, failure
}

// Predict returns the mean response at each row of x: for Binomial, the chance
// of success. offset may be nil. Some links give means outside [Generalised.Range]
// at rows far from those fitted.
func (m *Generalised) Predict(x mat.Matrix, offset []float64) ([]float64, error) {
	if !slices.Contains(families[m.Family].links, m.Link) { // the model may come from a file
		return nil, fmt.Errorf("the model has the family %.40q and the link %.40q, which do not go together; fit it again", m.Family, m.Link)
	}
	eta, err := m.Linear(x)
	if err != nil {
		return nil, err
	}
	if offset != nil {
		if err := vet.Vector("offset", offset, len(eta)); err != nil {
			return nil, err
		}
		simd.Axpy(eta, 1, offset)
	}
	for i := range eta {
		eta[i] = m.Link.Mean(eta[i])
	}
	return eta, nil
}

// Mean returns the mean at a value of the linear predictor, or NaN if l is not
// one of the named links.
func (l Link) Mean(eta float64) float64 {
	if known, ok := links[l]; ok {
		return known.inverse(eta).mu
	}
	return math.NaN()
}

// P returns the two-sided Wald p-value of each coefficient. It has that meaning
// only without a penalty.
func (m *Generalised) P() Coefficients {
	if families[m.Family].scaled {
		return pValues(m.Coefficients, m.SE(), float64(m.DF))
	}
	return pValues(m.Coefficients, m.SE(), math.Inf(1))
}
