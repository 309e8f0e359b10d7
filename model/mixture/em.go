package mixture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/model/cluster"
)

// A climb is one run of expectation-maximisation.
type climb struct {
	mixture
	xt    linalg.Matrix // a column for each row
	prior *Prior        // nil for maximum likelihood,
	floor []float64     // which adds this to each variance

	logLikelihood, objective float64
	converged                bool
	bics                     []float64
}

func (c *climb) parameters() int {
	k, d := len(c.mixture), c.xt.Rows
	return k - 1 + k*d + k*d*(d+1)/2
}

func (c *climb) bic() float64 {
	return float64(c.parameters())*math.Log(float64(c.xt.Cols)) - 2*c.logLikelihood
}

// search returns the best climb, of the number of components given or with the least BIC.
func search(ctx context.Context, x *mat.Dense, s Settings) (best *climb, err error) {
	if s.Components > 0 {
		return restart(ctx, x, s.Components, s)
	}
	var bics []float64
	// It stops three past the best.
	for k := 1; k <= min(9, x.RawMatrix().Rows) && (best == nil || k <= len(best.mixture)+3); k++ {
		c, err := restart(ctx, x, k, s)
		switch {
		case err != nil && (best == nil || ctx.Err() != nil):
			return nil, err
		case err != nil:
			bics = append(bics, math.NaN())
			continue
		case best == nil || c.bic() < best.bic():
			best = c
		}
		bics = append(bics, c.bic())
	}
	best.bics = bics
	return best, nil
}

func restart(ctx context.Context, x *mat.Dense, k int, s Settings) (*climb, error) {
	start := climb{xt: linalg.Of(x).Transposed(), prior: s.Prior}
	if s.Method != MaximumLikelihood && s.Prior == nil {
		start.prior = new(DefaultPrior(x, k))
	}
	scaler, scaled := standard.NewScaler(x), mat.DenseCopyOf(x)
	scaler.Apply(scaled)
	for _, sd := range scaler.SD {
		start.floor = append(start.floor, 1e-6*min(1, cmp.Or(sd*sd, 1)))
	}
	whole := start
	whole.run(ctx, make([]int, start.xt.Cols), 1, 1, 0)
	if len(whole.mixture) == 0 {
		return nil, errors.New("the rows have no covariance that can be factorised; standardise the columns")
	}
	flat := whole.flatDirections()
	climbs := make([]*climb, cmp.Or(s.Restarts, 10))
	if k == 1 {
		climbs = climbs[:1]
	}
	err := parallel.Each(ctx, len(climbs), s.Threads, func(i int) error {
		// Starts alternate between the columns' own units and standard ones.
		m, err := cluster.KMeans(ctx, []*mat.Dense{x, scaled}[i%2], cluster.KMeansSettings{Clusters: k, Restarts: 1, Seed: seeded.Rand(s.Seed, uint64(i)).Uint64()})
		if err != nil {
			return err
		}
		c := start
		if c.run(ctx, m.Labels, k, 500, 1e-6); len(c.mixture) > 0 && (c.prior != nil || c.flatDirections() <= flat) {
			climbs[i] = &c
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	climbs = slices.DeleteFunc(climbs, func(c *climb) bool { return c == nil })
	slices.SortStableFunc(climbs, func(a, b *climb) int { return cmp.Compare(b.objective, a.objective) })
	for _, c := range climbs {
		if c.run(ctx, nil, k, 5000, 1e-11); len(c.mixture) > 0 && (c.prior != nil || c.flatDirections() <= flat) {
			slices.SortFunc(c.mixture, func(a, b component) int { return slices.Compare(a.mean, b.mean) })
			return c, ctx.Err()
		}
	}
	return nil, fmt.Errorf("from every start with %d components %w, where the likelihood has no bound; ask for fewer, or fit by map, whose prior prevents it", k, ErrCollapse)
}

// flatDirections returns the most directions in which a component has little variance but the floor.
func (c *climb) flatDirections() (most int) {
	var eigen linalg.Eigen
	for _, part := range c.mixture {
		scaled := part.covariance.Clone()
		for i, a := range c.floor {
			for j, b := range c.floor {
				scaled.Row(i)[j] /= math.Sqrt(a * b)
			}
		}
		eigen.FactorizeValues(scaled)
		most = max(most, floats.Count(func(v float64) bool { return v < 2 }, eigen.Values))
	}
	return most
}

// run climbs from a division of the rows or, if that is nil, from where it is,
// until a pass gains under tolerance for each row. A failure leaves no mixture.
func (c *climb) run(ctx context.Context, labels []int, k, passes int, tolerance float64) {
	n := c.xt.Cols
	shares, densities := linalg.New(k, n), make([]float64, n)
	for i, label := range labels {
		shares.Set(label, i, 1)
	}
	if c.objective, c.converged = math.Inf(-1), false; labels == nil {
		c.assign(shares, densities, c.xt)
	}
	for pass := 0; pass < passes && !c.converged && ctx.Err() == nil; pass++ {
		c.mixture = make(mixture, k)
		logPrior := 0.0
		for j := range k {
			var own float64
			c.mixture[j], own = c.maximise(c.gather(shares.Row(j)), k)
			logPrior += own
		}
		if !c.assign(shares, densities, c.xt) {
			c.mixture = nil
			return
		}
		c.logLikelihood = simd.Sum(densities)
		c.converged = math.Abs(c.logLikelihood+logPrior-c.objective) < tolerance*float64(n)
		c.objective = c.logLikelihood + logPrior
	}
}

// gather returns the count, mean and sum of squares of the rows with the given
// shares, as a component. With a prior, its pseudo-observations are included.
func (c *climb) gather(shares []float64) component {
	d, count := c.xt.Rows, simd.Sum(shares)
	s := component{count, make([]float64, d), linalg.New(d, d)}
	linalg.AddAx(s.mean, c.xt, shares)
	if p := c.prior; p != nil {
		simd.Axpy(s.mean, p.Kappa, p.Mean)
		count += p.Kappa
	}
	simd.Affine(s.mean, 1/count, s.mean, 0)
	roots, work := make([]float64, len(shares)), linalg.New(d, len(shares))
	simd.Sqrt(roots, shares)
	for j, mean := range s.mean {
		simd.Affine(work.Row(j), 1, c.xt.Row(j), -mean)
		simd.Mul(work.Row(j), work.Row(j), roots)
	}
	linalg.AddAAt(s.covariance, 1, work)
	if p := c.prior; p != nil {
		gap := floats.SubTo(make([]float64, d), s.mean, p.Mean)
		linalg.AddAtA(s.covariance, p.Kappa, linalg.Wrap(1, d, gap))
		for j, scale := range p.Scale {
			s.covariance.Row(j)[j] += scale
		}
	}
	return s
}

// maximise turns gathered statistics into the best component, and gives its log prior up to a constant.
func (c *climb) maximise(s component, k int) (_ component, logPrior float64) {
	p, n, d := c.prior, float64(c.xt.Cols), float64(c.xt.Rows)
	if p == nil {
		simd.Affine(s.covariance.Data, 1/s.weight, s.covariance.Data, 0)
		for j, floor := range c.floor {
			s.covariance.Row(j)[j] += floor
		}
		s.weight /= n
		return s, 0
	}
	simd.Affine(s.covariance.Data, 1/(s.weight+p.DF+d+2), s.covariance.Data, 0)
	s.weight = max(s.weight+p.Concentration-1, 1e-300) / (n + float64(k)*(p.Concentration-1))
	u := s.covariance.Clone()
	if !linalg.Cholesky(u) {
		return s, 0 // which assign reports
	}
	gap := floats.SubTo(make([]float64, len(s.mean)), s.mean, p.Mean)
	linalg.SolveUtVec(u, gap)
	logPrior = (p.Concentration-1)*math.Log(s.weight) - (p.DF+d+2)/2*linalg.LogDet(u) - p.Kappa/2*simd.Dot(gap, gap)
	linalg.CholeskyInvert(u)
	for j, scale := range p.Scale {
		logPrior -= scale * u.At(j, j) / 2
	}
	return s, logPrior
}
