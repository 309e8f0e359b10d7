package regression

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Rows is a model's rows under a posterior, as leave-one-out needs them. It is
// safe for concurrent use.
type Rows struct {
	// Counts says how many identical observations each row stands for, of which
	// one is left out. If it is nil, a row is left out whole, with its weight.
	Counts []float64

	model     *Model
	posterior *Posterior
}

// Rows returns the model's rows under p.
func (m *Model) Rows(p *Posterior) *Rows {
	r := &Rows{model: m, posterior: p}
	if m.Counted() {
		r.Counts = m.design.Weights
	}
	return r
}

// weight returns that of row i in the likelihood, and how much of it is left out.
func (r *Rows) weight(i int) (all, out float64) {
	switch w := r.model.design.Weights; {
	case w == nil:
		return 1, 1
	case r.Counts != nil:
		return w[i], min(w[i], 1)
	default:
		return w[i], w[i]
	}
}

// Lone marks the rows that alone inform a coefficient, as the only one of a factor's level does.
func (r *Rows) Lone() map[int]bool {
	lone := map[int]bool{}
	for k := range r.model.Parts {
		d := r.model.Parts[k].Of(r.model.design)
		if d.X == nil {
			continue
		}
		last, users := make([]int, len(d.Names)), make([]float64, len(d.Names))
		for i := range r.model.y {
			all, out := r.weight(i)
			for j, x := range d.X.RawRowView(i) {
				if x != 0 && out > 0 {
					last[j], users[j] = i, users[j]+all/out
				}
			}
		}
		for j, n := range users {
			if n == 1 {
				lone[last[j]] = true
			}
		}
	}
	return lone
}

// LogLik stores in dst[k] the log likelihood of what is left out of rows[k], under each draw.
func (r *Rows) LogLik(dst [][]float64, rows []int) error {
	c := r.model.newScorer(r.posterior)
	for k, i := range rows {
		r.score(c, dst[k], i)
	}
	return nil
}

func (r *Rows) score(c *scorer, dst []float64, i int) {
	_, out := r.weight(i)
	c.move(i)
	c.logLik(dst, 0, i, out)
}

// Screen stores the scores of the rows whose importance ratios are fairly even.
//
// It deals the draws and the rows into as many hands, and scores each hand of
// rows by one hand of draws. Such a score depends on little but the mean and
// covariance of the draws. Every hand is given the mean of them all, and the
// errors of the covariances cancel between hands. So the total is as precise as
// if every row had had every draw. One hand judges all the rows that are not very
// even, since those that seem evenest in their own have too high a score.
func (r *Rows) Screen(ctx context.Context, threads int, elpd, lpd []float64) error {
	const handSize = 250
	p := r.posterior
	hands := p.draws / handSize
	if hands < 2 {
		return nil
	}
	deck, means := seeded.Rand(0, 0).Perm(p.draws), make([]float64, len(p.values)/p.draws)
	for j := range means {
		means[j] = simd.Sum(p.column(j)) / float64(p.draws)
	}
	deal := func(h int) *Posterior { return p.centred(deck[h*(p.draws/hands):][:p.draws/hands], means) }
	bench := deal(0)
	return parallel.Each(ctx, hands, threads, func(h int) error {
		c, judge := r.model.newScorer(deal(h)), r.model.newScorer(bench)
		logLik := make([]float64, c.draws)
		var smoother psis.Smoother
		// Each round of the deal starts at random, lest it follow a period of the table.
		for first, rng := 0, seeded.Rand(0, 1); first < len(elpd) && ctx.Err() == nil; first += hands {
			if i := first + (h+rng.IntN(hands))%hands; i < len(elpd) {
				r.score(c, logLik, i)
				sums := smoother.Sum(logLik)
				score, even := sums.Score(psis.VeryEven)
				if _, may := sums.Score(psis.Even); may && !even {
					r.score(judge, logLik, i)
					_, even = smoother.Sum(logLik).Score(psis.FairlyEven)
				}
				if even {
					elpd[i], lpd[i] = score.ELPD, score.LPD
				}
			}
		}
		return nil
	})
}

// centred returns some of the draws, moved to have the means of all, and spread
// to make up for the variance that this takes away.
func (p *Posterior) centred(draws []int, means []float64) *Posterior {
	n := float64(len(draws))
	some, spread := &Posterior{p.Layout, len(draws), make([]float64, len(means)*len(draws))}, math.Sqrt(n/(n-1)*(1-1/float64(p.draws)))
	for j, mean := range means {
		all, x := p.column(j), some.column(j)
		for k, s := range draws {
			x[k] = all[s]
		}
		simd.Affine(x, 1, x, -simd.Sum(x)/n)
		simd.Affine(x, spread, x, mean)
	}
	return some
}
