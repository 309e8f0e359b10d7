package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// scoring is the state of Fisher scoring, kept from one penalty to the next.
type scoring struct {
	*frame
	cells              *cells // nil unless the design has many factors' columns
	family             family
	link               link
	y, weights, offset []float64
	trials             []float64 // which the weights include; nil if they are the weights
	shaped             bool      // theta is to be estimated
	theta              float64

	w, step []float64 // the solution, nil at first, and its last change
	eta     []float64
	means   []mean
	r       *mat.Dense // the factor of the last weighted problem
	design  *mat.Dense // and of the first
	settled bool
}

const maxScoringSteps = 100

// fit minimises the penalised deviance, and with it chooses any shape.
func (g *scoring) fit(ctx context.Context, lambda float64) error {
	change := math.Inf(1)
	for range maxScoringSteps {
		// A descent comes last, so that the information is that at the final shape.
		if err := g.descend(ctx, lambda); err != nil || !g.shaped || change < 1e-6 {
			return err
		}
		before, top := g.theta, slices.Max(g.y)
		g.theta = g.bestShape(poissonLimit * top)
		change = math.Abs(math.Log((1 + top/g.theta) / (1 + top/before))) // of the largest variance
	}
	g.settled = false
	return nil
}

// poissonLimit, times the largest count, is a shape at which the negative
// binomial is the Poisson to nine digits.
const poissonLimit = 1e9

// bestShape returns the likeliest shape at the present means.
func (g *scoring) bestShape(limit float64) float64 {
	t, best := optimize.Maximise(func(t float64) float64 { return g.logLikelihood(math.Exp(t)) }, -10, math.Log(limit), 9, 1e-8)
	if g.logLikelihood(limit) >= best-1e-12*math.Abs(best) {
		return limit
	}
	return math.Exp(t)
}

func (g *scoring) descend(ctx context.Context, lambda float64) error {
	current := math.Inf(1)
	if g.w == nil {
		g.start()
	} else {
		current = g.objective(lambda)
	}
	g.settled = false
	before := make([]float64, g.n)
	for stalls, steps := 0, 0; steps < maxScoringSteps && stalls < 12; steps++ {
		if g.r = g.reweigh(ctx, lambda); ctx.Err() != nil {
			return ctx.Err()
		}
		if g.design == nil {
			if g.design = g.r; lambda == 0 {
				if err := g.checkRank(ctx, g.r); err != nil {
					return err
				}
			}
		}
		copy(before, g.eta)
		next, moved := g.advance(regress(g.r, g.k, g.k), lambda, current)
		if !moved && math.IsInf(current, 1) {
			return errors.New("no coefficients were found that keep every mean in the family's range; use the family's usual link, or rescale the columns")
		}
		if !moved {
			return nil
		}
		// The deviance also levels off while coefficients run to infinity, so only
		// a linear predictor at rest shows a maximum.
		size := floats.Norm(g.eta, math.Inf(1))
		if !g.family.scaled {
			size++
		}
		move := floats.Distance(before, g.eta, math.Inf(1))
		if g.settled = move <= 1e-6*size; move <= 1e-9*size {
			return nil
		}
		if current-next <= 1e-11*(next+0.1) && !g.family.scaled {
			stalls++
		}
		current = next
	}
	return nil
}

func (g *scoring) start() {
	g.eta, g.means = make([]float64, g.n), make([]mean, g.n)
	average := stat.Mean(g.y, g.weights)
	for i, y := range g.y {
		if g.eta[i] = g.link.forward(g.family.start(y, g.weights[i])); !finite.All(g.eta[i : i+1]) {
			g.eta[i] = g.link.forward(average)
		}
		g.means[i] = g.link.inverse(g.eta[i])
	}
}

// reweigh returns the factor of the least-squares problem that approximates the
// deviance at the present means.
func (g *scoring) reweigh(ctx context.Context, lambda float64) *mat.Dense {
	t, row := rank.NewTriangle(ctx, g.n, g.k+1), make([]float64, g.k+1)
	scales, responses := make([]float64, g.n), make([]float64, g.n)
	for i, m := range g.means {
		residual := g.y[i] - m.mu
		if g.y[i] == 1 {
			residual = m.rest
		}
		scales[i], responses[i] = math.Abs(m.slope)*math.Sqrt(g.weights[i]/g.family.variance(m, g.theta)), g.eta[i]-g.offset[i]+residual/m.slope
	}
	if g.cells != nil {
		g.cells.add(ctx, t, g.frame, scales, responses)
	}
	for i := 0; i < g.n && g.cells == nil; i++ {
		g.row(row, i)
		row[g.k] = responses[i]
		t.Add(scales[i], row)
	}
	for j := g.first; j < g.k && lambda > 0; j++ {
		clear(row)
		row[j] = 1
		t.Add(math.Sqrt(lambda), row)
	}
	return t.Factor()
}

// advance moves towards target, halving the step until the objective is no
// worse than current.
func (g *scoring) advance(target []float64, lambda, current float64) (next float64, moved bool) {
	from := g.w
	if from == nil {
		from = make([]float64, g.k)
		from[0] = float64(g.first) * g.link.forward(stat.Mean(g.y, g.weights))
	}
	step := floats.SubTo(make([]float64, g.k), target, from)
	for range 40 {
		g.moveTo(target)
		if next = g.objective(lambda); next <= current+1e-12*math.Abs(current) && !math.IsInf(next, 0) {
			g.step = step
			return next, true
		}
		floats.Scale(0.5, step)
		floats.AddTo(target, from, step)
	}
	g.moveTo(from)
	return current, false
}

func (g *scoring) moveTo(w []float64) {
	g.w = w
	g.apply(g.eta, w)
	simd.Axpy(g.eta, 1, g.offset)
	for i, eta := range g.eta {
		g.means[i] = g.link.inverse(eta)
	}
}

// deviance is NaN if a mean is impossible.
func (g *scoring) deviance() float64 {
	var sum float64
	for i, m := range g.means {
		if !(g.family.variance(m, g.theta) > 0) {
			return math.NaN()
		}
		sum += g.weights[i] * g.family.deviance(g.y[i], m, g.theta)
	}
	return sum
}

func (g *scoring) objective(lambda float64) float64 {
	return g.deviance() + lambda*simd.Dot(g.w[g.first:], g.w[g.first:])
}

func (g *scoring) logLikelihood(theta float64) float64 {
	var sum float64
	for i, m := range g.means {
		if g.trials != nil {
			sum += g.weights[i] / g.trials[i] * g.family.logDensity(g.y[i], g.trials[i], m, theta)
		} else {
			sum += g.family.logDensity(g.y[i], g.weights[i], m, theta)
		}
	}
	return sum
}

// evidence is Laplace's approximation for slopes of prior variance φ/λ, with φ
// the dispersion, and a flat prior on the intercept.
func (g *scoring) evidence(lambda float64) float64 {
	phi, theta := 1.0, g.theta
	if g.family.scaled {
		phi = g.objective(lambda) / float64(g.n-g.first)
		theta = phi
	}
	slopes := g.w[g.first:]
	sum := g.logLikelihood(theta) - lambda*simd.Dot(slopes, slopes)/(2*phi) +
		float64(len(slopes))*math.Log(lambda)/2 + float64(g.first)*math.Log(2*math.Pi*phi)/2
	for j := range g.k {
		sum -= math.Log(math.Abs(g.r.At(j, j)))
	}
	return sum
}

// typicalInformation returns the most that the data say of any one slope.
func (g *scoring) typicalInformation(ctx context.Context) float64 {
	g.start()
	r, most := g.reweigh(ctx, 0), 0.0
	for j := g.first; j < g.k; j++ {
		most = max(most, squares(r, j, 0, j+1))
	}
	return most
}

// residualDF returns the rows less the coefficients that the penalty leaves in
// effect, or NaN if there are none to spare.
func (g *scoring) residualDF(inverse *mat.Dense, lambda float64) float64 {
	df := float64(g.n - g.k)
	for j := g.first; j < g.k; j++ {
		df += lambda * simd.Dot(inverse.RawRowView(j), inverse.RawRowView(j))
	}
	if df <= 0 {
		return math.NaN()
	}
	return df
}

// nullDeviance returns the deviance of the model without its columns.
func (g *scoring) nullDeviance(ctx context.Context) float64 {
	null := *g
	null.frame = &frame{x: g.x, centre: g.centre, first: g.first, n: g.n, k: g.first}
	null.w, null.design, null.cells = nil, nil, nil
	null.start()
	if g.first == 1 {
		if null.descend(ctx, 0) != nil {
			return math.NaN()
		}
		return null.deviance()
	}
	for i, eta := range g.offset {
		null.means[i] = g.link.inverse(eta)
	}
	return null.deviance()
}

// diagnose explains a fit that has not settled.
func (g *scoring) diagnose(f Family, lambda float64) error {
	if !finite.All(g.r.RawMatrix().Data) {
		return rank.ErrOverflow
	}
	if g.settled {
		return nil
	}
	var certain int // rows fitted with no doubt at all
	for i, m := range g.means {
		if g.y[i] == 0 && m.mu < 1e-10 || f == Binomial && g.y[i] == 1 && m.rest < 1e-10 {
			certain++
		}
	}
	if certain == 0 || g.family.scaled || lambda > 0 {
		g.problems = append(g.problems, notConverged)
		return nil
	}
	columns := g.runaway(g.step)
	if certain == g.n {
		return separationError(columns)
	}
	g.problems = append(g.problems, quasiSeparation(columns))
	return nil
}

// runaway names the columns that carry a step of the solution.
func (f *frame) runaway(step []float64) string {
	size, sd := make([]float64, f.k), standard.NewScaler(f.x).SD
	for from, j := range f.kept {
		size[f.first+from] = math.Abs(step[f.first+from]) * max(sd[j], 1e-300)
	}
	largest := slices.Max(size)
	return f.list(func(j int) bool { return size[j] > 0.01*largest })
}

func separationError(columns string) error {
	return fmt.Errorf("%w: the classes are divided without error by %s, so the coefficients have no finite estimate; add a penalty (--lambda auto), or fit a Bayesian model", ErrSeparation, columns)
}

func quasiSeparation(columns string) string {
	return fmt.Sprintf("quasi-perfect separation: some rows are predicted with certainty from %s, whose coefficients are really infinite, so their estimates mean nothing; add a penalty (--lambda auto), merge rare levels, or fit a Bayesian model", columns)
}

const notConverged = "the solver did not converge, so the estimates may be off; standardise the columns, use the family's usual link, or add a penalty (--lambda auto)"
