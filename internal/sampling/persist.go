package sampling

import (
	"context"
	"math"

	"github.com/occam-bayes/occam/internal/parallel"
	"github.com/occam-bayes/occam/posterior"
)

// Draws that are worth less than poorShare of their number are drawn again,
// thinned to be worth goodShare, while the counted work stays within patience
// nanoseconds.
const (
	poorShare, goodShare = 0.15, 0.3
	patience             = 4e9
	maxRedraws           = 3
	maxGrowth            = 16 // of the thinning, at one redraw
)

// Persist has every chain keep its draws, at the thinning given. If redraw is
// set, the user left the thinning open and the chains mix slowly, those draws
// become warm-up, and the chains go on with more thinning.
func (j *Job) Persist(thin int, redraw bool, sample func(c *Chain, thin int) error) error {
	for round := 0; ; round++ {
		before := j.work()
		if err := j.Each(func(c *Chain) error { return sample(c, thin) }); err != nil {
			return err
		}
		if !redraw || j.Thin != 0 || round == maxRedraws || j.Draws < 100 {
			return nil
		}
		affordable := (patience - j.work()) / (j.work() - before)
		if affordable < 2 {
			return nil
		}
		share := LeastESS(j.Out, j.Threads) / float64(j.Out.Len())
		if !(share < poorShare) {
			return nil
		}
		j.Out.Run.Warmup += j.Draws * thin
		thin *= int(min(math.Ceil(goodShare/share), affordable, maxGrowth))
		j.Out.Run.Thin = thin
		j.Expect(j.Chains * j.Draws * thin)
		for _, c := range j.Chain {
			c.kept = 0
		}
	}
}

// work is roughly the nanoseconds spent so far.
func (j *Job) work() (sum float64) {
	each := Cost(j.Target) + 60 + 2*float64(j.Dim)
	for _, e := range j.evaluators {
		sum += each * (float64(e.gradients) + float64(e.evaluations)/2)
	}
	return sum
}

// LeastESS returns the least effective sample size of a coordinate.
func LeastESS(d *posterior.Draws, threads int) float64 {
	sizes := make([]float64, d.Dim)
	_ = parallel.For(context.Background(), d.Dim, threads, func() func(int) error { // nothing in it fails
		column := make([]float64, d.Len())
		return func(k int) error {
			for i := range column {
				column[i] = d.Points[i*d.Dim+k]
			}
			sizes[k] = posterior.ESS(column, d.Chains)
			return nil
		}
	})
	least := math.Inf(1)
	for _, ess := range sizes {
		if ess < least { // which NaN, of a constant, is not
			least = ess
		}
	}
	return least
}
