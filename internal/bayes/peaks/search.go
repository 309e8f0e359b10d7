// Package peaks checks an evidence: it looks for mass that the draws have missed,
// in other modes and in the necks of funnels, and weighs a target about its peaks.
package peaks

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/posterior"
)

// A Search looks for mass that some draws have missed. Chains that agree show
// only that they saw the same part of a target, and [evidence.Bridge] measures that part.
// So the search climbs from fresh starts, and weighs each peak that it reaches.
// The zero value is ready to use.
type Search struct {
	evidence.Settings
	// Prior, if set, is the target's prior. The search then also starts from where
	// the prior alone leads, and the likelihood alone.
	Prior density.Target
	// Blocks lists the lengths of the runs of coordinates that make up each
	// parameter. Shuffling them finds the other labellings of a mixture.
	Blocks []int
	// Brief gives up a climb once it is among the draws, and tries only a few. It
	// suits a target that can have no narrow spike and no symmetry.
	Brief bool
}

// A Finding is what a search found.
type Finding struct {
	// Missed lies in the heaviest region that the draws lack. It is nil if there is none.
	Missed []float64
	Share  float64 // that they lack, of all the mass that is known
	// Dominant means that the region holds all but a hundredth of the mass.
	Dominant bool
	// Total is the log integral over several modes, by importance sampling. It is
	// nil unless each was found again and again, so that there are likely no others.
	Total *posterior.Evidence
}

// tolerance is the share of the mass that draws may miss.
const tolerance = 0.02

const (
	searchStream = 1<<20 + 8
	maxStarts    = 120
	maxCurved    = 150 // dimensions of a peak that is weighed by its curvature
	// A search takes a share of the evaluations that the draws took, but at least
	// some nanoseconds, as [density.Coster] counts them, unless it is brief.
	searchShare = 0.06
	searchFloor = 40e6
)

// Run searches a target. seen is the log integral that its draws give.
func (s Search) Run(ctx context.Context, target density.Target, d *posterior.Draws, seen posterior.Evidence) (Finding, error) {
	eval, stop := sampling.NewEvaluator(ctx, target, target)
	defer stop()
	r := &searcher{Search: s, ctx: ctx, target: target, eval: eval, draws: d, seen: seen, rng: sampling.Stream(s.Seed, searchStream), home: cloudOf(d)}
	r.budget = max(300, int64(searchShare*float64(d.Run.Gradients+d.Run.Evaluations)))
	starts := 8
	if !s.Brief {
		starts, r.budget = maxStarts, max(r.budget, int64(searchFloor/(sampling.Cost(target)+200+20*float64(d.Dim))))
	}
	for k, begun := 0, false; k < starts && !r.spent() && eval.Err() == nil; k++ {
		r.climb(r.start(k))
		if !begun && r.missed() > tolerance { // it is worth more to find them all
			begun, r.Brief, starts, r.budget = true, false, 4*maxStarts, 5*r.budget
			r.climb(slices.Clone(d.Point(floats.MaxIdx(d.LogDensity))))
		}
	}
	return r.report(), eval.Err()
}

// Survey measures the mass that some draws have seen, and then searches for the rest.
func Survey(ctx context.Context, target density.Target, d *posterior.Draws, s evidence.Settings) (found Finding, seen posterior.Evidence, err error) {
	if seen, err = evidence.Bridge(ctx, target, d, s); err == nil {
		found, err = Search{Settings: s}.Run(ctx, target, d, seen)
	}
	return found, seen, err
}

// A cloud is the extent of some draws.
type cloud struct {
	mean, sd []float64
	lowest   float64 // log density
}

func cloudOf(d *posterior.Draws) cloud {
	c := cloud{make([]float64, d.Dim), make([]float64, d.Dim), slices.Min(d.LogDensity)}
	n, gap := min(d.Len(), 500), make([]float64, d.Dim)
	for i := range n {
		simd.Axpy(c.mean, 1/float64(n), d.Point(i*d.Len()/n))
	}
	for i := range n {
		simd.AddScaled(gap, d.Point(i*d.Len()/n), -1, c.mean)
		simd.MulAdd(c.sd, gap, gap, c.sd)
	}
	for k, sum := range c.sd {
		c.sd[k] = cmp.Or(math.Sqrt(sum/float64(n)), 1)
	}
	return c
}

// distance is the largest gap between two points in any coordinate, in standard deviations.
func (c cloud) distance(x, y []float64) (most float64) {
	for k := range x {
		most = max(most, math.Abs(x[k]-y[k])/c.sd[k])
	}
	return most
}

// meets reports whether two clouds overlap in every coordinate.
func (c cloud) meets(other cloud) bool {
	for k, mean := range c.mean {
		if math.Abs(mean-other.mean[k]) > 3*(c.sd[k]+other.sd[k]) {
			return false
		}
	}
	return true
}

// A region is a part of the target about one peak.
type region struct {
	sampling.Peak         // with no Factor, if it was not weighed by its curvature
	logMass       float64 // roughly
	missed        float64 // at least this much, as a multiple of the mass that was seen
	hits          int
}

type searcher struct {
	Search
	ctx    context.Context
	target density.Target
	eval   *sampling.Evaluator
	draws  *posterior.Draws
	seen   posterior.Evidence
	rng    *rand.Rand
	home   cloud

	budget, extra int64 // evaluations allowed, and those made by other evaluators
	regions       []*region
	fromPrior     *posterior.Draws
	chains        int     // that have been run from peaks
	explored      []cloud // by those that stayed away
}

func (r *searcher) spent() bool {
	gradients, values := r.eval.Counts()
	return gradients+values+r.extra > r.budget
}

func (r *searcher) missed() (sum float64) {
	for _, g := range r.regions {
		sum += g.missed
	}
	return sum
}

// start returns start number k.
func (r *searcher) start(k int) []float64 {
	d := r.draws
	x := slices.Clone(d.Point(r.rng.IntN(d.Len())))
	switch {
	case k < 2 && r.Prior != nil:
		r.lead(x, k == 0)
	case k == 2:
		clear(x)
	case k%3 == 0 && r.Blocks != nil:
		r.relabel(x, k%12 == 0)
	case k%6 == 4 && !r.Brief && r.Prior != nil && r.drawPrior(x):
	case k%6 == 5 && !r.Brief: // where a spike of the prior mostly lies
		x[k/6%len(x)] = 0
	case k%6 == 1:
		for i := range x {
			x[i] = 4*r.rng.Float64() - 2
		}
	default:
		reach := math.Exp(1 + 4*r.rng.Float64())
		for i := range x {
			x[i] += reach * r.home.sd[i] * r.rng.NormFloat64()
		}
	}
	return x
}

// lead moves x up the likelihood, or else up the prior. Where the two conflict,
// each may have a mode of its own.
func (r *searcher) lead(x []float64, likelihood bool) {
	prior, stop := sampling.NewEvaluator(r.ctx, r.Prior, r.Prior)
	defer stop()
	f, whole, g := prior.Objective(), r.eval.Objective(), make([]float64, len(x))
	if own := f; likelihood {
		const removed = 1 - 1e-4 // what is left keeps x from running off
		f = func(grad, x []float64) float64 {
			y := whole(grad, x) - removed*own(g, x)
			simd.Axpy(grad, -removed, g)
			return y
		}
	}
	_, _ = optimize.LBFGS{Scale: r.home.sd, MaxIterations: 30}.Minimize(r.ctx, f, x) // any point will do as a start
	gradients, values := prior.Counts()
	r.extra += gradients + values
}

// relabel shuffles the blocks of x, alike for those of one length, or else turns the signs of some.
func (r *searcher) relabel(x []float64, signs bool) {
	orders := map[int][]int{}
	for _, n := range r.Blocks {
		block := x[:n]
		if x = x[n:]; signs {
			floats.Scale(float64(2*r.rng.IntN(2)-1), block)
			continue
		}
		if orders[n] == nil {
			orders[n] = r.rng.Perm(n)
		}
		before := slices.Clone(block)
		for i, j := range orders[n] {
			block[i] = before[j]
		}
	}
}

// drawPrior stores a rough draw of the prior in x, if it can.
func (r *searcher) drawPrior(x []float64) bool {
	if r.fromPrior == nil {
		var err error
		r.fromPrior, err = mcmc.Sample(r.ctx, r.Prior, mcmc.Settings{Sampler: mcmc.NUTS{TargetAccept: 0.7, MaxDepth: 4},
			Chains: 1, Warmup: 60, Draws: 100, Thin: 1, Seed: r.rng.Uint64(), Threads: 1, Init: [][]float64{x}})
		if err != nil {
			r.Prior = nil
			return false
		}
		r.extra += int64(float64(r.fromPrior.Run.Gradients) * min(1, sampling.Cost(r.Prior)/sampling.Cost(r.target)))
	}
	copy(x, r.fromPrior.Point(r.rng.IntN(r.fromPrior.Len())))
	return true
}

// climb goes up from x, and weighs the peak if it is a new one.
func (r *searcher) climb(x []float64) {
	arrived := false
	result, err := optimize.LBFGS{Scale: r.home.sd, MaxIterations: 150, ValueTolerance: 1e-11, Observe: func(x []float64, value float64) bool {
		arrived = (r.Brief || len(x) > maxCurved) && -value > r.home.lowest && r.home.distance(x, r.home.mean) < 4
		return !arrived
	}}.Minimize(r.ctx, r.eval.Objective(), x)
	if err != nil || arrived || r.known(x, -result.Value) {
		return
	}
	g := &region{Peak: sampling.Peak{X: x, LogDensity: -result.Value}, logMass: math.Inf(-1), hits: 1}
	// No volume makes up for a density that is far lower in every dimension.
	if g.LogDensity < r.home.lowest-20-10*float64(len(x)) {
		return
	}
	if len(x) <= maxCurved {
		if r.extra += int64(math.Pow(float64(len(x)), 3) / sampling.Cost(r.target)); r.curve(&g.Peak) {
			if r.known(x, g.LogDensity) {
				return
			}
			if g.logMass = g.LogIntegral(); g.logMass > r.seen.Log-8 {
				g.missed = r.unvisited(&g.Peak)
			}
		}
	}
	// In many dimensions a peak says little of the mass about it.
	if g.missed == 0 && (g.Factor.Rows == 0 || len(x) > 10) && r.chains < 2 && r.isApart(g) {
		r.explore(g)
	}
	r.regions = append(r.regions, g)
}

func (r *searcher) known(x []float64, logDensity float64) bool {
	for _, g := range r.regions {
		if math.Abs(g.LogDensity-logDensity) < 0.01 && r.home.distance(g.X, x) < 0.3 {
			g.hits++
			return true
		}
	}
	return false
}

// isApart reports whether a valley lies between a peak and each of a few draws.
func (r *searcher) isApart(g *region) bool {
	const steps = 8
	x := make([]float64, len(g.X))
	for range 4 {
		from, low := r.draws.Point(r.rng.IntN(r.draws.Len())), math.Inf(1)
		for k := 1; k < steps; k++ {
			t := float64(k) / steps
			simd.Affine(x, 1-t, from, 0)
			simd.Axpy(x, t, g.X)
			low = min(low, r.eval.Try(nil, x))
		}
		if low > min(r.home.lowest, g.LogDensity-3) {
			return false
		}
	}
	return true
}

// explore runs a short chain from a peak, and weighs what it sees if it stays away from the draws.
func (r *searcher) explore(g *region) {
	r.chains++
	d, err := mcmc.Sample(r.ctx, r.target, mcmc.Settings{Sampler: mcmc.NUTS{TargetAccept: 0.8, MaxDepth: 7},
		Chains: 1, Warmup: 150, Draws: 200, Thin: 1, Seed: r.rng.Uint64(), Threads: 1, Init: [][]float64{g.X}})
	if err != nil {
		return
	}
	there := cloudOf(d)
	if there.meets(r.home) || slices.ContainsFunc(r.explored, there.meets) {
		return
	}
	r.explored = append(r.explored, there)
	if mass, err := evidence.Bridge(r.ctx, r.target, d, evidence.Settings{Seed: r.Seed, Threads: 1}); err == nil {
		g.X, g.Factor, g.logMass = d.Point(d.Len()-1), linalg.Matrix{}, mass.Log
		g.missed = math.Exp(min(0, mass.Log-2*mass.Error-r.seen.Log))
	}
}

// report sums up the regions.
func (r *searcher) report() (f Finding) {
	var heaviest *region
	logs := []float64{r.seen.Log}
	for _, g := range r.regions {
		if g.missed > 0 && r.missed() > tolerance {
			if logs = append(logs, g.logMass); heaviest == nil || g.logMass > heaviest.logMass {
				heaviest = g
			}
		}
	}
	all := floats.LogSumExp(logs)
	if heaviest != nil {
		f = Finding{Missed: heaviest.X, Share: -math.Expm1(r.seen.Log - all), Dominant: heaviest.logMass > all-0.01}
	}
	var peaks []*sampling.Peak
	for _, g := range r.regions {
		if g.logMass < all-8 {
			continue
		}
		if peaks = append(peaks, &g.Peak); g.Factor.Rows == 0 || g.hits < 3 && g.logMass > all-5 {
			return f
		}
	}
	if len(peaks) < 2 {
		return f
	}
	// The peaks must account for what the draws saw, too.
	if total := weighPeaks(r.eval, peaks, r.rng); total.Error < 0.03 && math.Abs(total.Log-all) < 0.3+4*r.seen.Error {
		f.Total = &total
	}
	return f
}

// meanAndError is the mean of a value of the draws of some chains, and its standard error.
func meanAndError(x []float64, chains int) (mean, err float64) {
	mean, sd := stat.MeanStdDev(x, nil)
	n := float64(len(x))
	if ess := posterior.ESS(x, chains); ess < n {
		n = ess
	}
	return mean, sd / math.Sqrt(n)
}

// thinned lists up to 250 evenly spaced draws of each chain.
func thinned(d *posterior.Draws) []int {
	each := min(d.PerChain, 250)
	draws := make([]int, d.Chains*each)
	for i := range draws {
		draws[i] = i/each*d.PerChain + i%each*d.PerChain/each
	}
	return draws
}
