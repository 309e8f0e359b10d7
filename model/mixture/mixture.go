// Package mixture fits mixtures of Gaussians with full covariances: by maximum
// likelihood, at the posterior mode, or by Gibbs sampling.
//
// A pass over the rows takes time rows × components × columns².
package mixture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/posterior"
)

// A Method is a way of fitting.
type Method string

// The methods. The zero value is MaximumLikelihood.
const (
	MaximumLikelihood Method = "mle"
	MAP               Method = "map"
	Gibbs             Method = "gibbs"
)

// Settings tunes [Fit]. The zero value is ready to use.
type Settings struct {
	Components int // 0 means the number, up to 9, with the least BIC
	Method     Method
	Restarts   int    // the total number of starts; 0 means 10
	Prior      *Prior // of MAP and Gibbs; nil means [DefaultPrior]

	Chains, Draws int      // of Gibbs; 0 means 4 and 1000
	Names         []string // of the columns, for its draws
	Seed          uint64
	Threads       int // 0 means GOMAXPROCS; it changes no result
}

// A Prior is conjugate: the weights are Dirichlet(Concentration), a covariance
// Σ is inverse-Wishart(DF, diag(Scale)), and given it the mean is normal(Mean,
// Σ/Kappa). In one dimension the variance is inverse-gamma(DF/2, Scale/2).
type Prior struct {
	Concentration, Kappa, DF float64
	Mean, Scale              []float64
}

// DefaultPrior returns a weak prior for k components of x, after Fraley and Raftery (2007).
func DefaultPrior(x mat.Matrix, k int) Prior {
	scaler := standard.NewScaler(mat.DenseCopyOf(x))
	d := float64(len(scaler.SD))
	for j, sd := range scaler.SD {
		scaler.SD[j] = cmp.Or(sd*sd, 1) / math.Pow(float64(k), 2/d)
	}
	return Prior{Concentration: 1, Kappa: 0.01, DF: d + 2, Mean: scaler.Mean, Scale: scaler.SD}
}

// ErrCollapse is wrapped by the error for a likelihood that grows without bound.
var ErrCollapse = errors.New("a component collapses onto a few rows")

// A Model is one mixture, or the average of a sample of them. The components
// are in the order of their means' first coordinate.
type Model struct {
	// Weights has a row for each mixture. Means and Covariances have one for each
	// component of each mixture in turn; a covariance is written row after row.
	Weights     *mat.Dense `json:"weights"`
	Means       *mat.Dense `json:"means"`
	Covariances *mat.Dense `json:"covariances"`

	// Of the best point, which for Gibbs is the posterior mode.
	LogLikelihood float64 `json:"log_likelihood"`
	Parameters    int     `json:"parameters"`
	BIC           float64 `json:"bic"`
	Converged     bool    `json:"-"`

	BICs  []float64        `json:"-"` // of 1, 2, … components, if they chose; NaN where one collapses
	Prior *Prior           `json:"-"`
	Draws *posterior.Draws `json:"-"` // of Gibbs, relabelled to match the mode
}

// Fit fits a mixture to the rows of x.
func Fit(ctx context.Context, x mat.Matrix, s Settings) (*Model, error) {
	d, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	n, columns := d.Dims()
	switch s.Method = cmp.Or(s.Method, MaximumLikelihood); {
	case s.Method != MaximumLikelihood && s.Method != MAP && s.Method != Gibbs:
		return nil, fmt.Errorf("a mixture has no method %q; choose mle, map or gibbs", s.Method)
	case s.Components < 0 || s.Components > n:
		return nil, fmt.Errorf("%d rows cannot form %d components; ask for fewer", n, s.Components)
	case s.Method != Gibbs && (s.Chains != 0 || s.Draws != 0) || s.Method == MaximumLikelihood && s.Prior != nil:
		return nil, errors.New("chains and draws are for gibbs, and a prior is for map and gibbs")
	case s.Chains < 0 || s.Draws < 0:
		return nil, errors.New("the numbers of chains and draws cannot be negative")
	}
	if err := vet.Restarts(s.Restarts); err != nil {
		return nil, err
	}
	if p := s.Prior; p != nil && (len(p.Mean) != columns || len(p.Scale) != columns || !(p.Concentration >= 1 && p.Kappa > 0 && p.DF > float64(columns-1) && floats.Min(p.Scale) > 0)) {
		return nil, errors.New("the prior needs a mean and a positive scale for each column, a concentration from 1, a positive kappa, and more degrees of freedom than columns − 1")
	}
	size, starts := float64(cmp.Or(s.Components, 9)), cmp.Or(s.Restarts, 10)
	what := fmt.Sprintf("a mixture of %d columns from %d starts", columns, starts)
	if err := memory.Afford(size*(float64(n)+float64(starts+4)*float64(columns*columns))+4*float64(n)*float64(columns), what, "use fewer components or restarts, or pca first"); err != nil {
		return nil, err
	}
	best, err := search(ctx, d, s)
	if err != nil {
		return nil, err
	}
	m := pack([]mixture{best.mixture})
	if s.Method == Gibbs {
		if m, err = best.sample(ctx, s); err != nil {
			return nil, err
		}
	}
	m.LogLikelihood, m.Parameters, m.BIC, m.Converged, m.BICs, m.Prior = best.logLikelihood, best.parameters(), best.bic(), best.converged, best.bics, best.prior
	return m, nil
}

type component struct {
	weight     float64
	mean       []float64
	covariance linalg.Matrix
}

type mixture []component

func pack(mixtures []mixture) *Model {
	k, d := len(mixtures[0]), len(mixtures[0][0].mean)
	var weights, means, covariances []float64
	for _, mix := range mixtures {
		for _, c := range mix {
			weights, means, covariances = append(weights, c.weight), append(means, c.mean...), append(covariances, c.covariance.Data...)
		}
	}
	n := len(mixtures)
	return &Model{Weights: mat.NewDense(n, k, weights), Means: mat.NewDense(n*k, d, means), Covariances: mat.NewDense(n*k, d*d, covariances)}
}

// mixture views one of the model's mixtures.
func (m *Model) mixture(s int) mixture {
	k, d := m.Weights.RawMatrix().Cols, m.Means.RawMatrix().Cols
	mix := make(mixture, k)
	for c := range mix {
		mix[c] = component{m.Weights.At(s, c), m.Means.RawRowView(s*k + c), linalg.Wrap(d, d, m.Covariances.RawRowView(s*k+c))}
	}
	return mix
}

// assign stores in row c of shares each point's probability of component c, and
// in densities its log density. Points are the columns of xt. It reports false if
// a covariance is singular.
func (mix mixture) assign(shares linalg.Matrix, densities []float64, xt linalg.Matrix) bool {
	const block = 512
	work := linalg.New(xt.Rows, min(block, xt.Cols))
	for k, c := range mix {
		u := c.covariance.Clone()
		if !linalg.Cholesky(u) {
			return false
		}
		row := shares.Row(k)
		clear(row)
		for first := 0; first < xt.Cols; first += block {
			z := work.Slice(0, xt.Rows, 0, min(block, xt.Cols-first))
			for j, mean := range c.mean {
				simd.Affine(z.Row(j), 1, xt.Row(j)[first:], -mean)
			}
			linalg.SolveUt(u, z)
			for j := range c.mean {
				simd.MulAdd(row[first:][:z.Cols], z.Row(j), z.Row(j), row[first:])
			}
		}
		simd.Affine(row, -0.5, row, math.Log(c.weight)-linalg.LogDet(u)/2-float64(xt.Rows)*special.LogSqrt2Pi)
	}
	copy(densities, shares.Row(0))
	for k := range mix {
		for i, v := range shares.Row(k) {
			densities[i] = max(densities[i], v)
		}
	}
	sums := make([]float64, len(densities))
	for k := range mix {
		simd.Axpy(shares.Row(k), -1, densities)
		simd.Exp(shares.Row(k), shares.Row(k))
		simd.Axpy(sums, 1, shares.Row(k))
	}
	for k := range mix {
		simd.Div(shares.Row(k), shares.Row(k), sums)
	}
	simd.Log(sums, sums)
	simd.Axpy(densities, 1, sums)
	return true
}

// Predict returns each row's probability of each component, and its log
// density. For a sample of mixtures that is the posterior predictive density.
func (m *Model) Predict(x mat.Matrix) (memberships *mat.Dense, logDensities []float64, err error) {
	samples, k := m.Weights.Dims()
	columns := m.Means.RawMatrix().Cols
	d, err := vet.Inputs(x, columns)
	if err != nil {
		return nil, nil, err
	}
	xt := linalg.Of(d).Transposed()
	total, shares, densities := linalg.New(k, xt.Cols), linalg.New(k, xt.Cols), make([]float64, xt.Cols)
	logDensities = make([]float64, xt.Cols)
	simd.Fill(logDensities, math.Inf(-1))
	for s := range samples {
		if !m.mixture(s).assign(shares, densities, xt) {
			return nil, nil, errors.New("a covariance of the mixture is not positive definite")
		}
		simd.Axpy(total.Data, 1/float64(samples), shares.Data)
		for i, v := range densities {
			logDensities[i] = floats.LogSumExp([]float64{logDensities[i], v - math.Log(float64(samples))})
		}
	}
	return total.Transposed().Dense(), logDensities, nil
}
