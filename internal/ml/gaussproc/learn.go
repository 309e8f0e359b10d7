package gaussproc

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// ErrSingular is the error for a kernel matrix that cannot be factorised.
var ErrSingular = errors.New("the kernel's matrix is singular")

// Settings describes the processes to choose among.
type Settings struct {
	Kernels []string
	Noise   covar.Param
	// Ridge leaves the kernel without variances of its own. One factor, at its
	// best value, multiplies it and the noise, which is then the penalty.
	Ridge    bool
	Inducing int // 0 is the exact process
	Restarts int // 0 is the default
	Seed     uint64
}

// A Result is the process of greatest evidence.
type Result struct {
	Posterior
	Kernel      *covar.Expr
	LogEvidence float64
	Learnt      bool // whether anything was
	Converged   bool
	Warnings    []string

	search *search
	all    evidence
}

const (
	// A table of more than pilotRows is first explored on a sample of that many.
	pilotRows     = 400
	defaultStarts = 5
	// Inducing points are chosen among at most this many rows for each.
	candidatesEach = 20
)

type data struct {
	x, pilot  linalg.Matrix
	y, pilotY []float64
	sd        []float64
	power     float64 // the mean of y²
}

// sample returns at most k rows of d, the same for every kernel.
func (d data) sample(k int, seed uint64) (linalg.Matrix, []float64) {
	if len(d.y) <= k {
		return d.x, d.y
	}
	rows := seeded.Rand(seed, 0).Perm(len(d.y))[:k]
	return linalg.Of(subset.Rows(d.x.Dense(), rows)), subset.Pick(d.y, rows)
}

// Centre returns the mean of y, and y less that.
func Centre(y []float64) (level float64, centred []float64) {
	level, centred = stat.Mean(y, nil), make([]float64, len(y))
	simd.Affine(centred, 1, y, -level)
	return level, centred
}

// Learn maximises the evidence of y over the kernels and what they leave open.
func Learn(ctx context.Context, x *mat.Dense, y []float64, s Settings) (*Result, error) {
	if err := vet.Restarts(s.Restarts); err != nil {
		return nil, err
	}
	d := data{x: linalg.Of(x), y: y, sd: standard.NewScaler(x).SD, power: cmp.Or(simd.Dot(y, y)/float64(len(y)), 1)}
	if !finite.All(append([]float64{1e30 * d.power, 1e30 / d.power}, d.sd...)) {
		return nil, errors.New("the squares of the data are out of range; rescale the columns or the response")
	}
	d.pilot, d.pilotY = d.sample(pilotRows, s.Seed)
	var work linalg.Matrix
	if s.Inducing == 0 {
		work = linalg.New(len(y), len(y))
	}

	type entry struct {
		*search
		all evidence
		summit
	}
	var entries []entry
	for _, text := range s.Kernels {
		found, err := newSearch(text, d, s)
		if err != nil {
			return nil, err
		}
		e := entry{search: found}
		e.all, e.summit = found.explore(ctx, d, work, s)
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.value, a.value) })
	best := entries[0]
	if len(y) > pilotRows || s.Inducing > 0 {
		// A kernel is dropped once it trails by more than a climb is likely to gain.
		best.summit = best.finish(ctx, best.all, d, best.summit, s)
		reach := 2*(best.value-entries[0].value) + 2
		for _, e := range entries[1:] {
			if e.value+reach > best.value {
				if e.summit = e.finish(ctx, e.all, d, e.summit, s); e.value > best.value {
					best = e
				}
			}
		}
	}

	value := best.height(ctx, best.all, best.at)
	if err := ctx.Err(); err != nil {
		return nil, err
	} else if math.IsInf(value, -1) {
		return nil, ErrSingular
	}
	return &Result{
		Posterior: best.all.posterior(), Kernel: best.kernel.Expr, LogEvidence: value,
		Learnt: len(best.learnt) > 0 || len(entries) > 1, Converged: best.converged,
		Warnings: best.warnings(best.summit), search: best.search, all: best.all,
	}, nil
}

// explore climbs on the pilot rows from several starts. It returns the evidence
// of all rows, and the best point that it knows for that.
func (s *search) explore(ctx context.Context, d data, work linalg.Matrix, set Settings) (evidence, summit) {
	whole := len(d.y) <= pilotRows && set.Inducing == 0
	starts := defaultStarts
	if !slices.ContainsFunc(s.learnt, func(p *covar.Param) bool { return p.State == covar.Open && p != s.noise }) {
		starts = 1
	}
	if whole && set.Restarts > 0 {
		starts = set.Restarts
	}
	pilot := newExact(s.process, d.pilot, d.pilotY, linalg.New(d.pilot.Rows, d.pilot.Rows))
	var tops []summit
	for i, rng := 0, seeded.Rand(set.Seed, 1); i == 0 || i < starts && ctx.Err() == nil; i++ {
		tops = append(tops, s.climb(ctx, pilot, s.start(ctx, pilot, i, rng)))
	}
	slices.SortStableFunc(tops, func(a, b summit) int { return cmp.Compare(b.value, a.value) })
	if whole {
		return pilot, tops[0]
	}

	var all evidence
	if set.Inducing == 0 {
		all = newExact(s.process, d.x, d.y, work)
	} else {
		all = &sparse{process: s.process, x: d.x, y: d.y, tiles: linalg.Tiles(d.x)}
		s.place(all, d, tops[0], set)
	}
	// The sample may be too thin to show fine structure, and a start that the user
	// gave may know of some.
	tops = append(tops[:min(2, len(tops))], s.finer(tops[0].at, 10, 10))
	if starts == 1 {
		tops = append(tops, summit{at: s.guess})
	}
	best := s.highest(ctx, all, tops)
	simd.Affine(best.metric.Data, float64(d.pilot.Rows)/float64(len(d.y)), best.metric.Data, 0)
	return all, best
}

// place chooses inducing points for the kernel at a summit, if e has any.
func (s *search) place(e evidence, d data, at summit, set Settings) bool {
	sp, ok := e.(*sparse)
	if ok {
		s.set(at.at)
		candidates, _ := d.sample(max(2000, candidatesEach*set.Inducing), set.Seed)
		sp.z = chooseInducing(s.kernel, candidates, set.Inducing)
	}
	return ok
}

// finish climbs on all rows, from the given point and from any further starts.
func (s *search) finish(ctx context.Context, all evidence, d data, from summit, set Settings) summit {
	best := s.climb(ctx, all, from)
	for i, rng := 1, seeded.Rand(set.Seed, 2); i < set.Restarts && len(s.learnt) > 0 && ctx.Err() == nil; i++ {
		if top := s.climb(ctx, all, s.start(ctx, all, i, rng)); top.value > best.value {
			best = top
		}
	}
	// The best inducing points depend on the kernel, so the two take turns.
	for sp, ok := all.(*sparse); ok && len(s.learnt) > 0; {
		before := sp.z
		s.place(sp, d, best, set)
		if !(s.height(ctx, sp, best.at) > best.value+1) {
			sp.z = before
			break
		}
		best = s.climb(ctx, sp, best)
	}
	return best
}

func (s *search) warnings(top summit) []string {
	var warnings []string
	if !top.converged {
		warnings = append(warnings, "the search for the hyperparameters did not converge; simplify the kernel, or fix some of its parameters")
	}
	for i, p := range s.learnt {
		if p.Role == covar.Length && top.at[i] <= s.low[i] {
			warnings = append(warnings, "a length fell to its lower limit; give it a shorter start, as in length~0.001, or drop that kernel")
		}
	}
	return warnings
}

// NoiseCurve returns the log evidence at noise variances about the best. It
// spoils r.Root.
func (r *Result) NoiseCurve(ctx context.Context) (noises, logEvidences []float64) {
	noise := r.search.noise
	noise.State = covar.Fixed
	r.Weights = slices.Clone(r.Weights)
	for step := -5; step <= 5; step++ {
		value := r.LogEvidence
		if noise.Value = r.Noise * math.Pow(3, float64(step)); step != 0 && ctx.Err() == nil {
			value = r.all.value(ctx)
		}
		if !math.IsInf(value, 0) {
			noises, logEvidences = append(noises, noise.Value), append(logEvidences, value)
		}
	}
	return noises, logEvidences
}

// Memory returns how many numbers Learn holds at once for n rows.
func Memory(n, inducing int) float64 {
	if inducing == 0 {
		return float64(n) * float64(n)
	}
	m := float64(min(inducing, n))
	return m * (8*m + min(float64(n), max(2000, candidatesEach*m)))
}
